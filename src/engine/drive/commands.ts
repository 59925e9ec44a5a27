/** Running a plan's commands: `run` steps, and the command gates of steps that have no workspace. */
import { type JsonObject, parseJson } from "../../base/json.js";
import { stateFolder } from "../../journal/folder.js";
import type { Command } from "../../plan/plan.js";
import { fill } from "../../plan/template.js";
import { flawOf } from "../../workers/reply/json-text.js";
import { describeEnding, neverStarted, type ProcessResult, succeeded } from "../../workspace/ending.js";
import type { Room } from "../../workspace/room.js";
import type { Run } from "../store/run.js";
import type { Job, Result } from "./jobs.js";
import { gateResult } from "./jobs.js";

/** Where a command is run: in a sandbox, or as the user would. */
export type Runner = Pick<Room, "run">;

export interface Call {
  command: Command;
  holes: JsonObject;
  stdin: string;
}

export function inWorkingFolder({ site: { dir, env }, state }: Run): Runner {
  const { confined } = state.settings;
  return {
    async run(request) {
      if (confined) {
        const { openRoom } = await import("../../workspace/sandbox/sandbox.js");
        const hidden = [stateFolder(dir)];
        return openRoom({ root: dir, dir, access: "write", network: false, hidden, readable: [], env }).run(request);
      }
      const { argv, env: added, stdin = "", signal } = request;
      const { runProcess } = await import("../../workspace/process.js");
      return runProcess({ argv, env: { ...env, ...added }, cwd: dir, stdin, signal });
    },
  };
}

export async function runCommand(runner: Runner, job: Job, call: Call, parse: boolean): Promise<Result> {
  const { command } = call;
  const result = await spawn(runner, job, call);
  if (result.kind === "aborted") return { kind: "interrupted" };
  if (!succeeded(result)) return { kind: "failed", reason: describeEnding(command.written, result) };
  const { stdout, stderr } = result;
  if (!parse) return { kind: "output", value: { stdout, stderr } };
  // A command may print a file as it was saved, with a byte-order mark.
  const value = parseJson(stdout.trim());
  const flaw = value === undefined ? undefined : flawOf(stdout);
  if (value !== undefined && !flaw) return { kind: "output", value };
  const reason = flaw
    ? `\`${command.written}\` printed JSON that cannot be kept. ${flaw}`
    : `the step has a shape, so \`${command.written}\` must print JSON, and it did not`;
  return { kind: "failed", reason, text: stdout };
}

export async function runGate(runner: Runner, job: Job, call: Call): Promise<Result> {
  const result = await spawn(runner, job, call);
  if (result.kind === "aborted") return { kind: "interrupted" };
  if (succeeded(result)) return gateResult("command", { result: "pass" });
  const reason = describeEnding(call.command.written, result);
  return gateResult("command", { result: neverStarted(result) ? "unchecked" : "fail", reason });
}

export function invocationOf(command: Command, holes: JsonObject): { argv: string[]; env: Record<string, string> } {
  return {
    argv: command.argv.map((part) => fill(part, holes)),
    env: Object.fromEntries(Object.entries(command.env).map(([name, value]) => [name, fill(value, holes)])),
  };
}

function spawn(runner: Runner, job: Job, { command, holes, stdin }: Call): Promise<ProcessResult> {
  const { argv, env } = invocationOf(command, holes);
  const place = { BELAY_RUN: job.run, BELAY_STEP: job.step, BELAY_ATTEMPT: String(job.attempt) };
  return runner.run({ argv, env: { ...place, ...env }, stdin, signal: job.signal });
}
