/** One attempt: starts the agent, watches it, and judges what came of it. */
import { join, relative, sep } from "node:path";
import { formatDuration } from "../../base/words.js";
import type { ProcessResult } from "../../workspace/ending.js";
import type { Room } from "../../workspace/room.js";
import type { Failure } from "../http/failure.js";
import type { Bench, Reply, Request } from "../worker.js";
import type { Ending } from "./agent.js";
import type { Bridge } from "./bridge.js";
import { judge } from "./judge.js";
import { type Line, Meter } from "./meter.js";
import type { Setup } from "./setup.js";
import { type Cap, Tab } from "./tab.js";
import { Transcript } from "./transcript.js";

/** As long as the longest command that an agent will wait for, and a little more. */
const IDLE_MS = 11 * 60_000;
/** However short `idle` is, a program has this long to start. */
const START_MS = 60_000;

export interface Terms {
  setup: Setup;
  line: Line | undefined;
  cap: Cap;
  /** What the agent says that it cost is of no account: it is free, or the user has set the price. */
  ownPrice: boolean;
}

export async function runAttempt(terms: Terms, request: Request, signal: AbortSignal, bench: Bench): Promise<Reply> {
  const { setup, line, cap, ownPrice } = terms;
  const { agent, settings } = setup;
  const { room } = bench;
  const tab = new Tab(cap);
  const transcript = new Transcript();

  const ended = new AbortController();
  let stopped: Failure | undefined;
  const stop = (failure: Failure): void => {
    if (!ended.signal.aborted) stopped = failure;
    ended.abort();
  };
  const affords = (): boolean => {
    const { reached } = tab;
    const advice =
      "Do the task in fewer steps. If it needs more, raise cap for this worker in belay.yaml, or the budget.";
    if (reached)
      stop({
        kind: "unusable",
        reason: `${agent.title} was stopped at its cap of ${reached} for one attempt. ${advice}`,
      });
    return !reached && !ended.signal.aborted;
  };

  const idleMs = settings.idle ?? IDLE_MS;
  const fallSilent = (): void => {
    const silence = `for ${formatDuration(idleMs)}. If that is only slow, raise idle in belay.yaml.`;
    if (meter?.waiting) stop({ kind: "outage", reason: `The model of ${agent.title} sent nothing ${silence}` });
    else
      stop({ kind: "unusable", reason: `${agent.title}, or a command that it ran, showed no sign of life ${silence}` });
  };
  let silence = setTimeout(fallSilent, Math.max(idleMs, START_MS));
  const alive = (): void => {
    clearTimeout(silence);
    if (!ended.signal.aborted) silence = setTimeout(fallSilent, idleMs);
  };

  const meter = line && new Meter(line, tab, { alive, stop, affords });
  const call: Bench["call"] = (wanted) => bench.call(wanted).finally(alive);
  let bridge: Bridge | undefined;
  let talk: Promise<Ending | undefined> | undefined;
  let result: ProcessResult;
  let resident = false;
  try {
    if (request.tools?.length) bridge = await (await import("./bridge.js")).openBridge(request.tools, call);
    const url = await meter?.listen();
    const launch = agent.launch({
      room,
      prompt: promptOf(request),
      commands: request.commands,
      maxTurns: request.maxTurns,
      meter: meter && url ? { url, pass: meter.pass, login: !!setup.account?.subscription } : undefined,
      bridge: bridge?.command,
      capUsd: ownPrice ? undefined : cap.usd,
      transcript,
      alive,
      spent(usd) {
        if (!ownPrice) tab.claim(usd);
        if (!meter) affords();
      },
    });
    resident = launch.resident === true;
    const host = url ?? settings.base_url;
    result = await room.run({
      argv: [...(launch.wrapper ? ["/bin/sh", "-c", launch.wrapper, "sh"] : []), ...setup.argv, ...launch.args],
      env: { ...settings.env, ...setup.key, ...launch.env },
      signal: AbortSignal.any([signal, ended.signal]),
      hosts: host ? [host] : [],
      readable: [...setup.readable, process.execPath],
      writable: bridge ? [bridge.folder] : [],
      hidden: foldersOf(room).flatMap((folder) => (launch.hidden ?? []).map((name) => join(folder, name))),
      converse(pipes) {
        talk = launch.talk(pipes).catch(() => undefined);
        if (resident) void talk.then((ending) => ending && ended.abort());
      },
    });
  } finally {
    ended.abort();
    clearTimeout(silence);
    await Promise.all([meter?.close(), bridge?.close()]);
  }

  const ending = await talk;
  if (!meter && talk) tab.add(ending?.tokens ?? { input: 0, output: 0, cached: 0 }, ownPrice ? 0 : null, true);
  if (signal.aborted && meter?.unanswered) {
    const reason = `The model of ${agent.title} sent nothing of a reply in the time allowed. Check that it is working; if it is only slow, raise timeout.`;
    stopped ??= { kind: "outage", reason, unreachable: true };
  }
  if (signal.aborted) stopped ??= { kind: "outage", reason: `${agent.title} was stopped before it had finished.` };
  const reply = stopped ?? judge(agent, { result, ending, resident, meter }, request.schema);
  return { ...reply, usage: tab.usage, transcript: transcript.toString() };
}

/** From the top of the worktree down to where the agent starts. */
function foldersOf({ root, dir }: Room): string[] {
  const names = relative(root, dir).split(sep).filter(Boolean);
  return [root, ...names.map((_, index) => join(root, ...names.slice(0, index + 1)))];
}

/** The first line is plain, since an agent takes a prompt that begins with a slash for a command. */
function promptOf({ messages, begin }: Request): string {
  const last = messages.length - 1;
  const parts = messages.map(({ role, content }, index) => {
    if (role === "system" || index === last) return content;
    return `${role === "user" ? "An example of a task" : "Its answer"}:\n${content}`;
  });
  if (last > 1) parts.splice(last, 0, "Your task:");
  return [
    "Work on your own, as nobody can answer a question. Your last message is taken as your answer.",
    ...parts,
    ...(begin?.trim() ? [`Your answer goes on from this start, and must not repeat it:\n${begin}`] : []),
  ].join("\n\n");
}
