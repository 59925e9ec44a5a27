/** The commands of a host agent. They always print JSON. */
import { BelayError } from "../base/errors.js";
import type { Json, JsonSchema } from "../base/json.js";
import { parseJson } from "../base/json.js";
import { isDriven } from "../engine/drive/presence.js";
import { statusOf } from "../engine/look/status.js";
import { hasWork } from "../engine/look/waits.js";
import type { Site } from "../engine/site.js";
import * as protocol from "../engine/steer/protocol.js";
import { openRun } from "../engine/store/run.js";
import { isBlocked, readReply } from "../workers/reply.js";
import { readArgument } from "./files.js";
import { EXIT, printJson } from "./output.js";

/** With no other process at work, it first does whatever stands between the host and its next step. */
export async function next(site: Site, flags: protocol.ClaimOptions, id: string): Promise<number> {
  const run = await openRun(site, id);
  let steps = await protocol.claim(run, flags);
  if (steps.length === 0 && run.state.status === "running" && hasWork(run.state) && !isDriven(run)) {
    await (await import("./running.js")).watch(run, { impatient: true });
    steps = await protocol.claim(run, flags);
  }
  const { status, reason, next } = await statusOf(run, false);
  printJson({ run: run.id, steps, ...(steps.length === 0 && { status, reason, next }) });
  return EXIT.done;
}

export async function submit(
  site: Site,
  { token, file }: { token: string; file: string },
  id: string,
  step: string,
): Promise<number> {
  const run = await openRun(site, id);
  const task = run.state.index.leases.get(token);
  const text = await readArgument(site, file);
  const submitted = await protocol.submit(run, step, token, task ? outputIn(text, task.step.schema, file) : null);
  const { status: runStatus, next } = await statusOf(run, false);
  printJson({ run: run.id, ...submitted, runStatus, next });
  return submitted.status === "accepted" || submitted.status === "blocked"
    ? EXIT.done
    : submitted.status === "needs_review"
      ? EXIT.paused
      : EXIT.failed;
}

/** A file that holds no answer at all is a slip, not an attempt, so the lease stands. */
function outputIn(text: string, schema: JsonSchema | undefined, file: string): Json {
  const whole = parseJson(text);
  if (whole !== undefined && (isBlocked(whole) || typeof whole === "string")) return whole;
  if (schema === undefined) return text.trim();
  const reading = readReply(text, schema);
  if (reading.kind === "answer") return reading.output;
  throw new BelayError(
    "BAD_INPUT",
    `${file}: ${reading.reason} Nothing was saved and the lease stands: mend the file, and submit it again.`,
  );
}

export async function renew(site: Site, { token }: { token: string }, id: string, step: string): Promise<number> {
  printJson({ step, expires: await protocol.renew(await openRun(site, id), step, token) });
  return EXIT.done;
}

export async function release(site: Site, { token }: { token: string }, id: string, step: string): Promise<number> {
  await protocol.release(await openRun(site, id), step, token);
  printJson({ step, status: "open" });
  return EXIT.done;
}
