/** One run as a process holds it: the state, kept in step with the log. All writing goes through `transact`. */
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { createMask } from "../../base/secrets.js";
import { advance, begin } from "../../core/advance.js";
import type { Event, Started } from "../../core/events.js";
import type { Entry } from "../../core/records.js";
import { fromSnapshot, SNAPSHOT_VERSION, toSnapshot } from "../../core/snapshot.js";
import type { Effect, State } from "../../core/state.js";
import { damaged, lostTail } from "../../journal/errors.js";
import type { Commit, Head, Log, Page, Snapshot, Write } from "../../journal/journal.js";
import { PostgresLog } from "../../journal/postgres/journal.js";
import type { Post } from "../fleet/post.js";
import type { Site } from "../site.js";
import type { Tracing } from "../tracing/exporter.js";
import type { RunSpans } from "../tracing/spans.js";
import { Values } from "./values.js";

export interface CommitBody {
  at: number;
  events: (Event | Started)[];
  checkpoint?: true;
}

/** Looks at a replay: at each event before it changes the state, and at each commit once it has. */
export interface Inspector {
  before?: (event: Event | Started) => Promise<void>;
  after?: (body: CommitBody, commit: Commit) => Promise<void>;
}

const BEFORE_FIRST: Head = { row: 0, hash: "" };

/** Events between checkpoints, which bounds what a process has to replay. A large state takes them less often. */
const CHECKPOINT_EVENTS = 1_000;
const SNAPSHOT_BYTES_PER_EVENT = 30;

const STALE_MS = 200;

/** No step can have this name. */
export const NOTES_PAGE = ":notes";

function chain(previous: Head, body: string): string {
  return sha256(previous.hash + body);
}

const sealOf = (head: Head, state: string): string => sha256(`${head.row} ${head.hash} ${state}`);

export function isUsable({ head, version, body, bodyHash }: Snapshot): boolean {
  return version === SNAPSHOT_VERSION && sealOf(head, body) === bodyHash;
}

export class Run {
  readonly id: string;
  readonly site: Site;
  readonly log: Log;
  readonly values: Values;
  /** Hears the effects of every commit, this process's own once they are stored. */
  listener: ((effect: Effect) => void) | undefined;
  /** How many of the state's `artifactChanges` this process knows the files under `artifacts/` to show. */
  filed = 0;
  head: Head = BEFORE_FIRST;
  /** The row of the last checkpoint, and the entries since, by step. */
  checkpoint = 0;
  recent = new Map<string, Entry[]>();
  /** The notes since, as JSON. */
  notes: string[] = [];
  /** The time of the transaction under way. */
  now = 0;
  /** @internal On Postgres, from the first transaction on. */
  post: Post | undefined;
  #state: State | undefined;
  #events: CommitBody["events"] = [];
  #effects: Effect[] = [];
  #sinceCheckpoint = 0;
  #checkpointEvery = CHECKPOINT_EVENTS;
  #spoilt = false;
  #trace: Trace | undefined;
  #mask: { variables: string[]; apply: (text: string) => string } | undefined;

  constructor(site: Site, id: string, log: Log = site.journal.log(id)) {
    this.id = id;
    this.site = site;
    this.log = log;
    this.values = new Values(this);
  }

  get exists(): boolean {
    return this.#state !== undefined;
  }

  get state(): State {
    return this.#state as State;
  }

  /** How many events the transaction under way has. */
  get staged(): number {
    return this.#events.length;
  }

  /** Reads the last snapshot and what follows it. */
  async load(): Promise<this> {
    // Read first, since it is written last: it may lag behind the log, and never leads it.
    const witness = this.log.witness();
    const snapshot = await this.log.snapshot();
    const usable = snapshot !== undefined && isUsable(snapshot);
    this.#state = usable ? fromSnapshot(snapshot.body) : undefined;
    this.head = usable ? snapshot.head : BEFORE_FIRST;
    this.#startInterval(snapshot?.body.length ?? 0);
    this.values.reset();
    await this.catchUp();
    if (witness && witness.row > this.head.row) throw lostTail(this.site, this.id, this.head.row, witness.row);
    if (witness && !(await this.#holds(witness)) && this.log.witness()?.hash === witness.hash)
      throw damaged(this.site, `run ${this.id} in it is not the one that was recorded in this folder`);
    this.#spoilt = false;
    return this;
  }

  async #holds({ row, hash }: Head): Promise<boolean> {
    return (row === this.head.row ? this.head : (await this.log.commitsAfter(row - 1))[0])?.hash === hash;
  }

  async catchUp(): Promise<void> {
    while (await this.readMore());
  }

  /** Replays some of the commits that it has not seen, and returns whether there were any. */
  async readMore({ before, after }: Inspector = {}): Promise<boolean> {
    const commits = await this.log.commitsAfter(this.head.row);
    for (const commit of commits) {
      if (chain(this.head, commit.body) !== commit.hash) {
        throw damaged(this.site, `in run ${this.id}, the commit at row ${commit.row} does not match its hash`);
      }
      const body = JSON.parse(commit.body) as CommitBody;
      for (const event of body.events) {
        if (before) await before(event);
        for (const effect of this.#apply(event, body.at)) this.listener?.(effect);
      }
      this.head = { row: commit.row, hash: commit.hash };
      if (after) await after(body, commit);
      if (body.checkpoint) this.#startInterval();
    }
    return commits.length > 0;
  }

  /**
   * Takes the write lock, catches up, and commits whatever `decide` emits, wholly or not at all. Nothing may be done
   * about a decision until this has resolved.
   */
  async transact<T>(decide: () => T | Promise<T>): Promise<T> {
    const { log } = this;
    if (this.site.tracing) this.#trace ??= await openTrace(this.site.tracing, this.id);
    if (log instanceof PostgresLog) {
      await this.openPost(log);
      // Others would wait while all that it has missed was read under the lock.
      if (!this.#spoilt && this.site.clock() - this.now > STALE_MS) await this.catchUp();
    }
    await log.lock((this.site.durability ?? this.#state?.settings.durability) !== "process");
    try {
      await (this.#spoilt ? this.load() : this.catchUp());
      this.now = this.site.clock();
      if (this.post) await this.post.begin();
      const result = await decide();
      if (this.post) await this.post.end();
      if (this.#events.length > 0) await this.#commit();
      return result;
    } finally {
      // Events that were not stored have changed the state, so it has to be read again.
      this.#spoilt ||= this.#events.length > 0;
      this.#events = [];
      this.#effects = [];
      this.#trace?.spans.staged.splice(0);
      this.values.dropUnsaved();
      log.unlock();
    }
  }

  /** @internal */
  async openPost(log: PostgresLog): Promise<Post> {
    this.post ??= await (await import("../fleet/post.js")).postOf(this, log);
    return this.post;
  }

  emit(event: Event | Started): void {
    this.#events.push(event);
    this.#trace?.spans.before(this.#state, event, this.now);
    const effects = this.#apply(event, this.now);
    this.#trace?.spans.after(this.state, effects, this.now);
    for (const effect of effects) this.#effects.push(effect);
  }

  /** Makes the commit under way a checkpoint if that saves the next process anything. */
  settleUp(): void {
    if (this.#sinceCheckpoint > Math.max(CHECKPOINT_EVENTS / 10, this.#checkpointEvery / 100))
      this.#sinceCheckpoint = this.#checkpointEvery;
  }

  mask(text: string): string {
    const variables = this.#state?.settings.keyVariables ?? this.site.workers.keyVariables;
    if (this.#mask?.variables !== variables) {
      // A worker may have keys under names that the run's own belay.yaml does not know.
      const { env, withheld, workers } = this.site;
      const names = [...variables, ...workers.keyVariables, ...Object.keys(withheld)];
      this.#mask = { variables, apply: createMask({ ...env, ...withheld }, names) };
    }
    return this.#mask.apply(text);
  }

  /** The same for what goes into an event whole. */
  masked<T>(value: T): T {
    const text = JSON.stringify(value);
    const masked = this.mask(text);
    return masked === text ? value : JSON.parse(masked);
  }

  /** Makes a sentence fit to be recorded. */
  reason(text: string): string {
    const masked = this.mask(text);
    const over = masked.length - LIMITS.reasonCharacters;
    if (over <= 0) return masked;
    const half = LIMITS.reasonCharacters / 2;
    return `${masked.slice(0, half)}\n[${over} characters left out]\n${masked.slice(-half)}`;
  }

  /** The entries and notes since the last checkpoint, as the next one would store them. */
  pages(): Page[] {
    const pages = [...this.recent].map(([name, entries]) => ({ name, body: JSON.stringify(entries) }));
    return this.notes.length === 0 ? pages : [...pages, { name: NOTES_PAGE, body: `[${this.notes.join()}]` }];
  }

  #apply(event: Event | Started, at: number): Effect[] {
    this.#sinceCheckpoint++;
    if (event.type === "started") {
      this.#state = begin(event, at);
      return [];
    }
    if (event.type === "noted") this.notes.push(JSON.stringify(event.note));
    const effects = advance(this.state, event, at);
    for (const effect of effects) {
      if (effect.type !== "entry") continue;
      const entries = this.recent.get(effect.name);
      if (entries) entries.push(effect.entry);
      else this.recent.set(effect.name, [effect.entry]);
    }
    return effects;
  }

  async #commit(): Promise<void> {
    const checkpoint = this.#sinceCheckpoint >= this.#checkpointEvery || undefined;
    const body = JSON.stringify({ at: this.now, events: this.#events, checkpoint } satisfies CommitBody);
    const values = this.values.takeUnsaved();
    const head = { row: this.head.row + values.length + 1, hash: chain(this.head, body) };
    const write: Write = { values, commit: { row: head.row, hash: head.hash, body } };
    if (checkpoint) {
      const state = toSnapshot(this.state);
      const snapshot = { head, version: SNAPSHOT_VERSION, body: state, bodyHash: sealOf(head, state) };
      write.checkpoint = { snapshot, pages: this.pages() };
    }
    await this.log.append(write);
    this.#trace?.tracing.send(this.#trace.spans.staged);
    const effects = this.#effects;
    this.head = head;
    this.#events = [];
    this.#effects = [];
    if (write.checkpoint) this.#startInterval(write.checkpoint.snapshot.body.length);
    if (this.listener) for (const effect of effects) this.listener(effect);
  }

  #startInterval(snapshotBytes?: number): void {
    this.checkpoint = this.head.row;
    this.recent = new Map();
    this.notes = [];
    this.#sinceCheckpoint = 0;
    if (snapshotBytes === undefined) return;
    this.#checkpointEvery = Math.max(CHECKPOINT_EVENTS, snapshotBytes / SNAPSHOT_BYTES_PER_EVENT);
  }
}

interface Trace {
  tracing: Tracing;
  spans: RunSpans;
}

async function openTrace(wanted: NonNullable<Site["tracing"]>, run: string): Promise<Trace> {
  wanted.opened ??= import("../tracing/exporter.js").then(({ openTracing }) => openTracing());
  const tracing = await wanted.opened;
  return { tracing, spans: tracing.follow(run) };
}

/** Loads a run that must exist. */
export async function openRun(site: Site, id: string): Promise<Run> {
  return new Run(site, await resolveRunId(site, id)).load();
}

/** `last` stands for this folder's newest run. One that the journal has lost still resolves, so that loading it can say so. */
export async function resolveRunId(site: Site, id: string): Promise<string> {
  const known = id === "last" ? (await recentRuns(site, 1, true))[0] : await site.journal.find(id);
  if (known !== undefined) return known;
  if (isRunId(id) && site.journal.log(id).witness()) return id;
  const recent = await recentRuns(site, 5);
  const where = site.database ? "the database" : site.dir;
  throw new BelayError(
    "UNKNOWN_RUN",
    recent.length === 0
      ? `There are no runs in ${where}. Start one with \`belay run FILE\`${site.database ? "" : ", or go to the folder where it was started"}.`
      : id === "last"
        ? `No run has begun in this folder. Name one. The latest in ${where} are: ${recent.join(", ")}.`
        : `There is no run "${id}" in ${where}. The latest are: ${recent.join(", ")}.`,
  );
}

/** It holds all the reminders of a folder, and is not a run that anyone started. */
export const REMINDERS_RUN = "reminders";

export async function recentRuns({ journal }: Site, limit: number, here?: boolean): Promise<string[]> {
  return (await journal.runs(limit + 1, here)).filter((id) => id !== REMINDERS_RUN).slice(0, limit);
}

/** An id is also the name of a folder. */
export function isRunId(id: string): boolean {
  return /^\w[\w.-]{0,99}$/.test(id) && id !== "last";
}
