/** The command gate of a step that changes files: a command on a clean checkout, held against what it did at the base. */
import { stripVTControlCharacters } from "node:util";
import { sha256 } from "../../base/hash.js";
import { LIMITS, LONGEST_TIMER_MS } from "../../base/limits.js";
import { formatDuration } from "../../base/words.js";
import type { Change } from "../../core/records.js";
import { describeEnding, neverStarted, type ProcessResult, printedBy, succeeded } from "../../workspace/ending.js";
import type { Repository } from "../../workspace/git/repository.js";
import type { Room } from "../../workspace/room.js";
import { failWith, type Verdict } from "../verdict.js";
import { runCanary, suspectsAmong, type Visit } from "./canary.js";
import { excerpt } from "./excerpt.js";
import { type Outcomes, readReports, removeReports } from "./junit.js";
import { lostByCount, lostByName } from "./losses.js";
import { Memory } from "./memory.js";
import { belongsToTests } from "./paths.js";
import { reachOf } from "./reach.js";
import { WAY_OUT } from "./rules.js";
import { type Tally, tallyOf } from "./tally.js";

export interface CommandSpec {
  written: string;
  argv: string[];
  env: Record<string, string>;
  stdin: string;
  /** Where the command writes JUnit XML: a path or a glob. */
  report?: string;
  redFirst?: boolean;
  /** For each run of the command. A hang at the base is then a failure there, which a change may mend. */
  timeoutMs?: number;
}

/** Lends a clean, writable, sandboxed checkout. */
export type Open = (commit: string, signal: AbortSignal) => Promise<{ room: Room; release(): Promise<void> }>;

/** What a command did on one tree. */
interface Sighting {
  ending: "succeeded" | "failed" | "unstartable";
  /** Why it did not succeed. */
  reason: string;
  /** The hash of what it was given on stdin. */
  input: string;
  tally?: Tally;
  outcomes?: Outcomes;
}

/** Leaves room in a reason for the command and the words around its output. */
const OUTPUT_CHARACTERS = LIMITS.reasonCharacters - 800;
const ADVICE = `The tests must run to their end and be able to fail. ${WAY_OUT}`;

/** Whichever run it stops, that is neither the worker's fault nor a failure of the tests. */
class NoSandbox extends Error {}

export class CommandGates {
  readonly #repository: Repository;
  readonly #open: Open;
  readonly #sightings = new Memory<Sighting>();
  readonly #canaries = new Memory<string[]>();

  constructor(repository: Repository, open: Open) {
    this.#repository = repository;
    this.#open = open;
  }

  async check(spec: CommandSpec, change: Change, signal: AbortSignal): Promise<Verdict | "interrupted"> {
    try {
      return await this.#judge(spec, change, signal);
    } catch (error) {
      if (signal.aborted) return "interrupted";
      if (error instanceof NoSandbox) return { result: "unchecked", reason: error.message };
      throw error;
    }
  }

  /** Why the command cannot run at all on this commit. To fail there is no error. */
  async tryOn(spec: CommandSpec, commit: string, signal: AbortSignal): Promise<string | undefined> {
    try {
      const seen = await this.#see(spec, commit, signal, "base");
      if (seen.ending === "unstartable") return seen.reason;
      return seen.ending === "succeeded" && spec.report && !seen.outcomes ? noReport(spec) : undefined;
    } catch (error) {
      if (signal.aborted) return undefined;
      if (error instanceof NoSandbox) return error.message;
      throw error;
    }
  }

  async #judge(spec: CommandSpec, change: Change, signal: AbortSignal): Promise<Verdict> {
    const { written } = spec;
    const now = await this.#see(spec, change.commit, signal, "candidate");
    if (now.ending === "failed") return { result: "fail", reason: now.reason };
    const atBase = () => this.#see(spec, change.base, signal, "base");
    if (now.ending === "unstartable")
      return (await atBase()).ending === "unstartable"
        ? { result: "unchecked", reason: now.reason }
        : { result: "fail", reason: `The command could start before the change. Now ${now.reason}` };
    if (spec.report && !now.outcomes) return failWith([noReport(spec)], ADVICE);
    if (spec.redFirst && (await atBase()).ending === "succeeded")
      return failWith([`\`${written}\` passed before the change too, so it shows nothing about the change`], WAY_OUT);

    if (change.commit === change.base) return { result: "pass" };
    const paths = await this.#repository.list(change.base);
    const reach = await reachOf(this.#repository, change.base, paths, written);
    if (!reach.tests && !spec.report) return { result: "pass" };
    const before = await atBase();
    let faults: string[] = [];
    if (before.outcomes && now.outcomes) faults = lostByName(before.outcomes, now.outcomes);
    else if (before.tally && now.tally && !(await this.#revisesTests(change)))
      faults = lostByCount(before.tally, before.ending === "succeeded", now.tally);
    if (faults.length === 0) faults = await this.#canaryFaults(spec, change, paths, reach.checkers, signal);
    if (faults.length === 0) return { result: "pass" };
    return failWith([`\`${written}\` exited with 0, but ${faults[0]}`, ...faults.slice(1)], ADVICE);
  }

  /** The gate on files has allowed it, so the number of tests may fall. */
  async #revisesTests({ base, commit }: Change): Promise<boolean> {
    const files = await this.#repository.changes(base, commit);
    return files.some(({ path, status }) => status !== "added" && belongsToTests(path));
  }

  /** What a canary shows of the candidate and not of the base: the worker is not blamed for what was so before. */
  async #canaryFaults(
    spec: CommandSpec,
    change: Change,
    paths: string[],
    named: Set<string>,
    signal: AbortSignal,
  ): Promise<string[]> {
    const old = suspectsAmong(paths, named);
    if (old.length === 0) return [];
    // The new tests get a canary too, since the command's filter may select none but them.
    const suspects = {
      tests: suspectsAmong(await this.#repository.list(change.commit), named),
      old: new Set(old),
      named,
    };
    const run = (commit: string): Promise<string[]> =>
      runCanary(this.#visit(commit, signal), suspects, async (room, nodeOptions) => {
        const NODE_OPTIONS = `${spec.env.NODE_OPTIONS ?? ""} ${nodeOptions}`.trim();
        return succeeded(await start(room, { ...spec, env: { ...spec.env, NODE_OPTIONS } }, signal));
      });
    // Kept under the diff, so that a merge, which holds up every other, does not repeat it.
    const key = keyOf(spec, await this.#repository.diff(change.base, change.commit));
    const faults = await this.#canaries.recall(
      key,
      () => run(change.commit),
      (found) => found.length === 0,
    );
    if (faults.length === 0) return [];
    const excused = await this.#canaries.recall(keyOf(spec, change.base), () => run(change.base));
    return faults.filter((fault) => !excused.includes(fault));
  }

  async #see(spec: CommandSpec, commit: string, signal: AbortSignal, as: "base" | "candidate"): Promise<Sighting> {
    const key = keyOf(spec, await this.#repository.treeOf(commit));
    const look = () => this.#visit(commit, signal)((room) => observe(room, spec, signal));
    // A failure may be a fluke, and a missing program may be installed: a candidate always gets a run of its own.
    if (as === "base") return this.#sightings.recall(key, look, ({ ending }) => ending !== "unstartable");
    const known = this.#sightings.peek(key);
    const seen = known?.ending === "succeeded" && known.input === sha256(spec.stdin) ? known : await look();
    if (seen.ending === "succeeded") this.#sightings.keep(key, seen);
    return seen;
  }

  #visit(commit: string, signal: AbortSignal): Visit {
    return async (use) => {
      signal.throwIfAborted();
      const { room, release } = await this.#open(commit, signal);
      try {
        return await use(room);
      } finally {
        await release();
      }
    };
  }
}

/** Without stdin, which tells of the attempt, and would have the base run again for each one. */
function keyOf({ argv, env, report }: CommandSpec, subject: string): string {
  return sha256(JSON.stringify([argv, env, report, subject]));
}

function noReport({ written, report }: CommandSpec): string {
  return `\`${written}\` exited with 0, but wrote no JUnit report with a test in it to ${report}`;
}

async function start(
  room: Room,
  { argv, env, stdin, timeoutMs }: CommandSpec,
  signal: AbortSignal,
): Promise<Exclude<ProcessResult, { kind: "aborted" }>> {
  const late = new AbortController();
  const timer =
    timeoutMs === undefined ? undefined : setTimeout(() => late.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  const result = await room.run({ argv, env, stdin, signal: AbortSignal.any([signal, late.signal]) });
  clearTimeout(timer);
  signal.throwIfAborted();
  if (result.kind === "aborted")
    return { kind: "overflow", reason: `it did not finish within its timeout of ${formatDuration(timeoutMs ?? 0)}` };
  if (result.kind === "unstartable" && result.sandbox) throw new NoSandbox(result.reason);
  return result;
}

async function observe(room: Room, spec: CommandSpec, signal: AbortSignal): Promise<Sighting> {
  if (spec.report) await removeReports(room, spec.report);
  const result = await start(room, spec, signal);
  const output = stripVTControlCharacters(printedBy(result))
    .replaceAll("\r\n", "\n")
    // The next attempt works in another folder.
    .replaceAll(`${room.dir}/`, "");
  const seen: Sighting = {
    input: sha256(spec.stdin),
    ending: succeeded(result) ? "succeeded" : neverStarted(result) ? "unstartable" : "failed",
    reason: describeEnding(spec.written, result, excerpt(output, OUTPUT_CHARACTERS)),
  };
  if ("reason" in result) return seen;
  return { ...seen, tally: tallyOf(output), outcomes: spec.report ? await readReports(room, spec.report) : undefined };
}
