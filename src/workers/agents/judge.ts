import type { JsonSchema } from "../../base/json.js";
import type { ProcessResult } from "../../workspace/ending.js";
import { readBlocked, readReply } from "../reply.js";
import type { Reply } from "../worker.js";
import type { Agent, Ending } from "./agent.js";
import type { Meter } from "./meter.js";

const STDERR_CHARACTERS = 600;

export interface Evidence {
  result: ProcessResult;
  ending: Ending | undefined;
  resident: boolean;
  meter: Meter | undefined;
}

/** For an attempt that nothing cut short. An answer needs a closing event, a clean exit and a model that finished. */
export function judge(agent: Agent, { result, ending, resident, meter }: Evidence, schema: JsonSchema | null): Reply {
  if (result.kind === "unstartable") return { kind: "misconfigured", reason: result.reason };
  if (result.kind === "overflow") return { kind: "unusable", reason: result.reason };
  if (ending && "text" in ending && (resident || (result.kind === "exited" && result.code === 0))) {
    // An agent may pass off a reply that was cut as its answer.
    return meter?.failure ?? readBlocked(ending.text) ?? readReply(ending.text, schema);
  }
  if (meter?.failure) return meter.failure;
  const error = ending && "error" in ending ? ending : undefined;
  if (error && meter?.abandoned) return meter.abandoned;
  const how = result.kind === "exited" ? `exited with code ${result.code}` : "was killed";
  const why = error?.error ?? `it ${how} and gave no answer. ${result.stderr.trim().slice(-STDERR_CHARACTERS)}`;
  const reason = `${agent.title} failed: ${why.trim()}`;
  if (!meter) return { kind: error?.kind ?? "unusable", reason };
  if (meter.answered > 0 || meter.abandoned) return { kind: "unusable", reason };
  return {
    kind: "misconfigured",
    reason: `${reason}\nIt had not called its model. Check that it is up to date: ${agent.install}`,
  };
}
