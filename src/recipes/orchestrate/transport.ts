/** Transports are Belay's workers. This reads the flags that choose one, and those that would widen what it may do. */
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError } from "../../base/errors.js";
import { isObject } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import { nameOf } from "../../core/paths.js";
import type { Site } from "../../engine/site.js";
import { checkOverrides } from "../../engine/steer/options.js";
import { mutates } from "../../formats/contract/rules.js";
import type { Lane } from "../../formats/orchestrate/orchestration.js";
import { NOTHING_USED } from "../../workers/defaults.js";
import type { Worker } from "../../workers/worker.js";

export const MOCK = "mock";

/** The agents that `--model` goes with, and the variable that gives it. */
const MODEL_VARIABLES = new Map([
  ["claude-cli", "AHK_E2E_CLAUDE_MODEL"],
  ["codex-cli", "AHK_E2E_CODEX_MODEL"],
  ["dsh", ""],
]);

export interface TransportFlags {
  transport?: string;
  model?: string;
  permissionMode?: string;
  sandbox?: string;
  mockDelayMs?: number;
  mockFail?: string[];
  mockFailOnce?: string[];
}

export function splitWorker(worker: string): { transport: string; model: string | null } {
  const [first = "", ...rest] = worker.split("/");
  return MODEL_VARIABLES.has(first)
    ? { transport: first, model: rest.join("/") || null }
    : { transport: worker, model: null };
}

/** `current` is the worker of a run that is being resumed, which the environment does not change. */
export async function workerFor(site: Site, flags: TransportFlags, current?: string): Promise<string> {
  const env = current === undefined ? site.env : {};
  const runtime = /^(codex|kiro)$/.test(env.AHK_RUNTIME ?? "") ? env.AHK_RUNTIME : undefined;
  const asked = flags.transport ?? current ?? (env.AHK_ORCHESTRATE_TRANSPORT || runtime);
  const named = (await site.workers.fallback(asked)).replace(/^(claude|codex|kiro)$/, "$1-cli");
  if (named === "kiro-cli") {
    throw new BelayError(
      "BAD_INPUT",
      "kiro-cli is not supported: it reports no cost, so no budget could hold it. Use claude-cli, codex-cli or an API model.",
    );
  }
  const { transport, model: own } = splitWorker(named);
  const variable = MODEL_VARIABLES.get(transport);
  if (variable === undefined && flags.model !== undefined)
    throw new BelayError("BAD_INPUT", `--model is for an agent. Name any other model as --transport=PROVIDER/MODEL.`);
  const model = variable === undefined ? undefined : flags.model || own || env.AHK_ORCHESTRATE_MODEL || env[variable];
  const worker = model ? `${transport}/${model}` : transport;
  await checkOverrides(site, { worker });
  return worker;
}

const REACHES: Record<string, Record<string, "read" | "write" | "as the lane" | "everything">> = {
  "--permission-mode": {
    plan: "read",
    default: "as the lane",
    dontAsk: "as the lane",
    acceptEdits: "write",
    auto: "everything",
    bypassPermissions: "everything",
  },
  "--sandbox": { "read-only": "read", "workspace-write": "write", "danger-full-access": "everything" },
};

/** A lane's policy decides what it may do, so these flags can only agree with it. */
export function checkReach({ permissionMode, sandbox }: TransportFlags, lanes: Lane[]): void {
  for (const [flag, value] of Object.entries({ "--permission-mode": permissionMode, "--sandbox": sandbox })) {
    if (value === undefined) continue;
    const reaches = new Map(Object.entries(REACHES[flag] ?? {}));
    const reach = reaches.get(value);
    if (!reach)
      throw new BelayError("BAD_INPUT", `There is no ${flag} "${value}". ${suggest(value, [...reaches.keys()])}`);
    const lane = lanes.find((one) => reach !== "as the lane" && reach !== (mutates(one) ? "write" : "read"));
    if (!lane) continue;
    throw new BelayError(
      "BAD_INPUT",
      `${flag}=${value} is ${reach === "read" ? "narrower" : "wider"} than the policy of ${lane.laneId}, which is ${lane.toolPolicy}. Leave it out: each lane gets what its policy gives.`,
    );
  }
}

/** The --mock-* flags change this process's mock and are recorded nowhere, so no resume inherits them. */
export async function scriptMock(site: Site, worker: string, flags: TransportFlags, lanes: Lane[]): Promise<void> {
  const { mockDelayMs, mockFail = [], mockFailOnce = [] } = flags;
  const failing = [...mockFail, ...mockFailOnce];
  if (worker !== MOCK) {
    if (mockDelayMs === undefined && failing.length === 0) return;
    throw new BelayError("BAD_INPUT", `The --mock-* flags are for --transport=mock, and this run's is ${worker}.`);
  }
  const ids = lanes.map(({ id }) => id);
  const stray = failing.find((id) => !ids.includes(id));
  if (stray !== undefined) throw new BelayError("BAD_INPUT", `There is no agent "${stray}". ${suggest(stray, ids)}`);
  const mock = await site.workers.open(MOCK);
  const ask: Worker["ask"] = async (request, signal) => {
    const { id = "", title = request.step } = lanes.find(({ step }) => step === nameOf(request.step)) ?? {};
    if (mockDelayMs) await sleep(mockDelayMs, undefined, { signal }).catch(() => undefined);
    if (!signal.aborted && (mockFail.includes(id) || (mockFailOnce.includes(id) && request.attempt === 1)))
      return { kind: "unusable", reason: `Mock failure for ${title}`, usage: NOTHING_USED };
    const reply = await mock.ask(request, signal);
    if (reply.kind !== "answer") return reply;
    const [{ output }, text] = [reply, `Mock result for ${title}`];
    return { ...reply, output: !isObject(output) ? text : "report" in output ? { ...output, report: text } : output };
  };
  site.workers.give(MOCK, { ...mock, ask });
}
