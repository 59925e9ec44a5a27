/** Calling tools: for a `tool` step, for a model between two of its turns, and for an agent while it works. */
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isObject, type JsonObject, type JsonSchema } from "../../base/json.js";
import type { Action, Ask, CommandRules, Step } from "../../plan/plan.js";
import { NOTHING_USED } from "../../workers/defaults.js";
import { readReply } from "../../workers/reply.js";
import { callFileTool, fileTools } from "../../workers/tools/files.js";
import { isMcpTool, type ToolCall, type ToolResult, type ToolSpec, type Turn } from "../../workers/tools/tool.js";
import type { Request, Worker } from "../../workers/worker.js";
import type { Room } from "../../workspace/room.js";
import type { Site } from "../site.js";
import { ask } from "./asking.js";
import { commandsOf, whyNotHeld, whyNotRun } from "./command-rules.js";
import type { Job, Perform, Result } from "./jobs.js";

const PATIENCE_MS = 5 * 60_000;

/** What a step's worker is offered. An agent has tools of its own for files. */
export async function toolsOf(site: Site, step: Step, agent: boolean): Promise<ToolSpec[]> {
  const { access, tools } = step;
  const shell = commandsOf(step)?.allow?.length !== 0;
  const own = access && !agent ? fileTools(access).filter(({ name }) => shell || name !== "shell") : [];
  return [...own, ...(tools ? await (await site.mcp()).tools(tools) : [])];
}

export function toolStep(
  site: Site,
  action: Extract<Action, { verb: "tool" }>,
  input: JsonObject,
  schema?: JsonSchema,
): Perform {
  return async ({ signal }) => {
    const result = await (await site.mcp()).call(action.name, input, signal);
    if (result.kind === "result") {
      // Most servers put their JSON in text.
      if (!schema || schema.type === "string" || typeof result.value !== "string")
        return { kind: "output", value: result.value };
      const read = readReply(result.value, schema);
      return read.kind === "answer" ? { kind: "output", value: read.output } : { ...read, kind: "failed" };
    }
    if (result.kind === "error") return { kind: "failed", reason: `${action.name}: ${result.reason}` };
    if (result.kind === "unknown" && (!action.idempotent || signal.aborted)) return { kind: "interrupted" };
    return { kind: "outage", reason: result.reason, patienceMs: PATIENCE_MS };
  };
}

export interface Kit {
  site: Site;
  offered: ToolSpec[];
  room?: Room;
  commands?: CommandRules;
  /** These calls were begun once already. The files have been put back since, but the world has not. */
  doubtful?: boolean;
}

/** In order, since a later call may count on an earlier one. */
export async function serveCalls(kit: Kit, calls: ToolCall[], { signal }: Job): Promise<Result> {
  const results: ToolResult[] = [];
  for (const call of calls) {
    results.push(await callTool(kit, call, signal));
    if (signal.aborted) return { kind: "interrupted" };
  }
  return { kind: "turn", turn: { role: "tools", results } };
}

async function callTool(
  { site, offered, room, commands, doubtful }: Kit,
  call: ToolCall,
  signal: AbortSignal,
): Promise<ToolResult> {
  const { id, name, input } = call;
  const refuse = (text: string): ToolResult => ({ id, name, text, error: true });
  if (!offered.some((tool) => tool.name === name))
    return refuse(`There is no tool "${name}". Choose from: ${offered.map((tool) => tool.name).join(", ")}.`);
  const barred = commands && name === "shell" && isObject(input) && whyNotRun(commands, String(input.command));
  if (barred) return refuse(barred);
  if (room && !isMcpTool(name)) return callFileTool(room, call, signal);
  if (doubtful)
    return refuse("This call was interrupted, and may or may not have taken effect. Check before repeating it.");
  const result = await (await site.mcp()).call(name, input, signal);
  return result.kind === "result" ? { id, name, text: result.text } : refuse(result.reason);
}

/** What the agent calls through Belay is recorded, so that gates can quote it. */
export async function askAgent(kit: Kit, worker: Worker, step: Step, request: Request, job: Job): Promise<Result> {
  const reason = whyNotHeld(step, worker);
  if (reason) return { kind: "misconfigured", reason, usage: NOTHING_USED };
  const turns: Turn[] = [];
  const call = async (wanted: ToolCall): Promise<ToolResult> => {
    const result = await callTool(kit, wanted, job.signal);
    turns.push({ role: "model", text: "", calls: [wanted] }, { role: "tools", results: [result] });
    return result;
  };
  const { commands, maxTurns } = step.action as Ask;
  const work = (room: Room): Promise<Result> =>
    ask(worker, step, { ...request, commands, maxTurns }, job, { room, call });
  const result = await (kit.room ? work(kit.room) : inEmptyRoom(kit.site, work));
  return { ...result, transcript: [...turns, ...(result.transcript ?? [])] };
}

async function inEmptyRoom({ dir, env }: Site, work: (room: Room) => Promise<Result>): Promise<Result> {
  const { openRoom, sandboxProblem } = await import("../../workspace/sandbox/sandbox.js");
  const reason = await sandboxProblem();
  if (reason) return { kind: "misconfigured", reason, usage: NOTHING_USED };
  const root = await realpath(await mkdtemp(join(tmpdir(), "belay-")));
  try {
    return await work(openRoom({ root, dir: root, access: "read", network: false, hidden: [dir], readable: [], env }));
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}
