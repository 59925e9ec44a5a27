/** Each attempt of an orchestration, with its times and its cost, as its run's events tell them. */
import { BelayError } from "../../base/errors.js";
import { addUsage } from "../../core/dialogues.js";
import type { Event, Started } from "../../core/events.js";
import { nameOf } from "../../core/paths.js";
import type { Entry, Ref, Usage } from "../../core/records.js";
import type { Effect, State } from "../../core/state.js";
import { ORCHESTRATION } from "../../engine/load/formats.js";
import type { Site } from "../../engine/site.js";
import { openRun, Run } from "../../engine/store/run.js";
import { sourceOf } from "../../engine/store/source.js";
import type { Limits, Orchestration } from "../../formats/orchestrate/orchestration.js";

export interface Attempt {
  path: string;
  /** How often the run had been resumed. */
  sitting: number;
  worker: string;
  scripted: boolean;
  startedAt: number;
  endedAt?: number;
  usage?: Usage;
  passages: Ref[];
  /** An attempt that has ended with none was interrupted. */
  entry?: Entry;
}

export async function inputsOf(run: Run): Promise<{ task: string; orchestration: Orchestration }> {
  if ((await sourceOf(run)).format !== ORCHESTRATION)
    throw new BelayError("BAD_INPUT", `Run ${run.id} is not an orchestration. See it with \`belay status ${run.id}\`.`);
  return (await run.values.load(run.state.root.inputs as Ref)) as never;
}

export async function orchestrationNamed(site: Site, id: string): Promise<Run | undefined> {
  const run = (await site.journal.find(id)) ? await openRun(site, id) : undefined;
  return run && (await sourceOf(run)).format === ORCHESTRATION ? run : undefined;
}

export class Ledger {
  /** A reader of its own, which has seen every event. */
  readonly run: Run;
  readonly task: string;
  readonly orchestration: Orchestration;
  /** By step. */
  readonly attempts = new Map<string, Attempt[]>();
  /** Those that resumes have changed. */
  readonly limits: Limits = {};
  firstWorker = "";
  sitting = 0;
  /** When this sitting began, and when it or the run's status last changed. */
  satAt = 0;
  changedAt = 0;
  readonly #open = new Map<string, Attempt>();
  readonly #leases = new Map<string, { attempt: Attempt; asking: boolean }>();
  #status: State["status"] | undefined;
  #lastAt = 0;

  private constructor(run: Run, task: string, orchestration: Orchestration) {
    this.run = new Run(run.site, run.id);
    this.task = task;
    this.orchestration = orchestration;
  }

  static async of(run: Run): Promise<Ledger> {
    const { task, orchestration } = await inputsOf(run);
    const ledger = new Ledger(run, task, orchestration);
    await ledger.catchUp();
    return ledger;
  }

  /** Returns whether there was anything new. */
  async catchUp(): Promise<boolean> {
    const { run } = this;
    const { row } = run.head;
    const heard: (Event | Started | Effect)[] = [];
    run.listener = (effect) => heard.push(effect);
    const before = async (event: Event | Started): Promise<void> => void heard.push(event);
    const after = async ({ at }: { at: number }): Promise<void> => {
      // The lease of a killed process ended when that was last heard from, not when it was missed.
      const stoppedAt = heard.some(({ type }) => type === "left") ? this.#lastAt : at;
      for (const news of heard.splice(0)) this.#hear(news, at, stoppedAt);
      if (run.state.status !== this.#status) this.changedAt = at;
      [this.#status, this.#lastAt] = [run.state.status, at];
    };
    while (await run.readMore({ before, after }));
    return run.head.row > row;
  }

  #hear(news: Event | Started | Effect, at: number, stoppedAt: number): void {
    switch (news.type) {
      case "started":
        [this.firstWorker, this.satAt] = [news.settings.worker, at];
        break;
      case "noted":
      case "resumed":
        if (news.type === "noted") Object.assign(this.limits, news.note.limits);
        this.sitting++;
        this.satAt = this.changedAt = at;
        break;
      case "claimed": {
        const { path, lease, scripted = false } = news;
        const asking = !lease.lane.startsWith(":");
        const attempt = this.#open.get(path) ?? (asking ? this.#begin(path, at) : undefined);
        if (!attempt) break;
        if (asking) attempt.worker = lease.model ?? lease.lane;
        attempt.scripted ||= scripted;
        attempt.sitting = this.sitting;
        this.#leases.set(lease.token, { attempt, asking });
        break;
      }
      case "submitted": {
        const { attempt, asking } = this.#leases.get(news.token) ?? {};
        if (!attempt) break;
        attempt.usage = addUsage(attempt.usage, news.usage);
        attempt.passages.push(...(news.report.kind === "turn" ? [news.report.turn] : (news.transcript ?? [])));
        if (asking && news.report.kind === "interrupted") this.#end(attempt.path, at);
        break;
      }
      case "revoke": {
        const { attempt, asking } = this.#leases.get(news.token) ?? {};
        if (attempt && asking) this.#end(attempt.path, stoppedAt);
        break;
      }
      case "entry":
        this.#end(news.entry.path, at, news.entry);
    }
  }

  #begin(path: string, startedAt: number): Attempt {
    const attempt: Attempt = { path, sitting: this.sitting, worker: "", scripted: false, startedAt, passages: [] };
    const step = nameOf(path);
    this.attempts.set(step, [...(this.attempts.get(step) ?? []), attempt]);
    this.#open.set(path, attempt);
    return attempt;
  }

  #end(path: string, endedAt: number, entry?: Entry): void {
    const attempt = this.#open.get(path);
    this.#open.delete(path);
    if (attempt) Object.assign(attempt, { endedAt, entry });
  }
}
