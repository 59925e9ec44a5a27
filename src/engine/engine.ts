import { BelayError } from "../base/errors.js";
import type { Amendment } from "../plan/amend.js";
import type { PlanSource } from "../plan/source.js";
import { drive } from "./drive/driver.js";
import type { Applied, Cleaned, CleanOptions, RunDiff } from "./files/changes.js";
import type { WorkOptions } from "./fleet/station.js";
import type { ForecastOptions } from "./forecast/forecast.js";
import type { Forecast } from "./forecast/report.js";
import type { SampleOptions } from "./forecast/sample.js";
import type { Loaded } from "./load/plans.js";
import type { Judged, Judging, Questions } from "./load/verifier.js";
import type { Costs } from "./look/costs.js";
import { follow, type RunEvent } from "./look/events.js";
import { type ExportRow, exportRows } from "./look/export.js";
import type { Preview } from "./look/preview.js";
import { type StepReport, showStep } from "./look/show.js";
import { listRuns, type RunStatus, statusOf } from "./look/status.js";
import type { Verification } from "./receipt/verify.js";
import { closeSite, type EngineOptions, openSite, type Site } from "./site.js";
import { type Decision, decide } from "./steer/decisions.js";
import type { Overrides } from "./steer/options.js";
import * as protocol from "./steer/protocol.js";
import type { StartOptions } from "./steer/start.js";
import * as steer from "./steer/steer.js";
import { DEFAULT_OWNER } from "./steer/steer.js";
import { openRun, type Run, resolveRunId } from "./store/run.js";

/** A plan, or the path of its file from the working folder. */
export type PlanInput = PlanSource | string;

export interface Watch {
  /** Hears what happens while this call works on the run. If it throws, the run pauses and the call rejects. */
  onEvent?: (event: RunEvent) => void;
  /** Pauses the run. */
  signal?: AbortSignal;
}

/** A run that fails or pauses is a status, not an error. A method rejects, with a BelayError, if it cannot be done. */
export class Engine {
  /** @internal */
  protected readonly site: Site;
  readonly #closing = new AbortController();
  readonly #busy = new Set<Promise<unknown>>();
  /** Held between calls, so that a host's claim and submit need not load the run again. */
  #lent: Run | undefined;

  constructor(options: EngineOptions) {
    this.site = openSite(options);
  }

  /** Starts a run, and works on it until it is done, has failed or has to pause. */
  run(plan: PlanInput, options: StartOptions & Watch = {}): Promise<RunStatus> {
    return this.#track(async () => {
      const { startRun } = await import("./steer/start.js");
      return this.#drive(await startRun(this.site, await this.#load(plan), options), options);
    });
  }

  resume(id: string, options: Overrides & Watch = {}): Promise<RunStatus> {
    return this.#steerAndDrive(id, options, (run) => steer.resume(run, options));
  }

  /** Does again what failed and what follows from it, keeping every answer that still fits. */
  retry(id: string, options: Omit<steer.RetryOptions, "plan"> & { plan?: PlanInput } & Watch = {}): Promise<RunStatus> {
    return this.#steerAndDrive(id, options, (run) => steer.retry(run, options));
  }

  /** Which of two answers to a task is better. This and the next three are runs like any other. */
  compare(question: Questions["compare"]): Promise<Judged<"compare">> {
    return this.#judge("compare", question);
  }

  /** The best of several answers. */
  select(question: Questions["select"]): Promise<Judged<"select">> {
    return this.#judge("select", question);
  }

  /** How near to done a task was after each step. */
  track(question: Questions["track"]): Promise<Judged<"track">> {
    return this.#judge("track", question);
  }

  /** Makes several attempts at a task, and selects the best. */
  rollout(question: Questions["rollout"]): Promise<Judged<"rollout">> {
    return this.#judge("rollout", question);
  }

  /** Rejects with BAD_PLAN, and every fault, if the plan has any. */
  async check(plan: PlanInput): Promise<void> {
    await this.#load(plan);
  }

  /** Says which calls a run would make. It makes none, and records nothing. */
  dryRun(plan: PlanInput, options: StartOptions = {}): Promise<Preview> {
    return this.#track(async () =>
      (await import("./look/preview.js")).previewRun(this.site, await this.#load(plan), options),
    );
  }

  /** Runs a sample of a plan's items, and predicts the whole run from it. */
  forecast(plan: PlanInput, options: SampleOptions & Watch = {}): Promise<Forecast> {
    return this.#track(async () => {
      const { forecastPlan } = await import("./forecast/sample.js");
      return forecastPlan(this.site, await this.#load(plan), options, (run) => this.#drive(run, options));
    });
  }

  /** The same from a run that exists, or from several with different workers. It makes no calls. */
  forecastFrom(ids: string | string[], options: ForecastOptions = {}): Promise<Forecast> {
    return this.#track(async () => {
      const runs = await Promise.all([ids].flat().map((id) => openRun(this.site, id)));
      return (await import("./forecast/forecast.js")).forecastRuns(runs, options);
    });
  }

  status(id: string): Promise<RunStatus> {
    return this.#with(id, (run) => statusOf(run));
  }

  /** The newest first, without their results. */
  runs(limit = 20): Promise<RunStatus[]> {
    return this.#track(() => listRuns(this.site, limit));
  }

  /** What the latest runs, or all of them, have spent: by run, step and worker. */
  costs(limit?: number): Promise<Costs> {
    return this.#track(async () => (await import("./look/costs.js")).costsOf(this.site, limit));
  }

  show(id: string, step: string): Promise<StepReport> {
    return this.#with(id, (run) => showStep(run, step));
  }

  /** A row for each item of a step, whatever became of it. */
  async *export(id: string, step: string): AsyncIterable<ExportRow> {
    yield* (await this.#track(async () => exportRows(await openRun(this.site, id), step)))();
  }

  /** Every step event and stall from the run's beginning, from any process, until it ends or the engine closes. */
  events(id: string): AsyncIterable<RunEvent> {
    return follow(this.site, id, this.#closing.signal);
  }

  /** Verifies a run, and if it is valid writes its receipt to a file. */
  exportReceipt(id: string, file: string): Promise<Verification> {
    return this.#track(async () =>
      (await import("./receipt/file.js")).exportReceipt(this.site, await resolveRunId(this.site, id), file),
    );
  }

  /** What a run has changed on its branch. */
  diff(id: string, options: { stat?: boolean } = {}): Promise<RunDiff> {
    return this.#with(id, async (run) => (await import("./files/changes.js")).diffOf(run, options));
  }

  /** Makes those changes in the working files, wholly or not at all. */
  apply(id: string, options: { partial?: boolean } = {}): Promise<Applied> {
    return this.#with(id, async (run) => (await import("./files/changes.js")).applyRun(run, options));
  }

  /** Removes idle worktrees and cached setups. */
  clean(options: CleanOptions = {}): Promise<Cleaned> {
    return this.#track(async () => (await import("./files/changes.js")).clean(this.site, options));
  }

  /** Takes ready steps whose worker is `host`. */
  claim(id: string, options: protocol.ClaimOptions = {}): Promise<{ steps: protocol.ClaimedStep[] }> {
    return this.#with(id, async (run) => ({ steps: await protocol.claim(run, { files: false, ...options }) }));
  }

  /** Resolves once the step's gates have spoken. */
  submit(id: string, step: string, { token, output }: { token: string; output: unknown }): Promise<protocol.Submitted> {
    return this.#with(id, (run) => protocol.submit(run, step, token, output, this.#closing.signal));
  }

  /** Resolves to the ISO time at which the lease now runs out. */
  renew(id: string, step: string, token: string): Promise<string> {
    return this.#with(id, (run) => protocol.renew(run, step, token));
  }

  release(id: string, step: string, token: string): Promise<void> {
    return this.#with(id, (run) => protocol.release(run, step, token));
  }

  approve(id: string, step: string, decision: Decision = {}): Promise<RunStatus> {
    return this.#steer(id, (run) => decide(run, step, true, decision));
  }

  reject(id: string, step: string, decision: Decision = {}): Promise<RunStatus> {
    return this.#steer(id, (run) => decide(run, step, false, decision));
  }

  cancel(id: string): Promise<RunStatus> {
    return this.#steer(id, steer.cancel);
  }

  amend(id: string, amendment: Amendment, { actor = DEFAULT_OWNER } = {}): Promise<RunStatus> {
    return this.#steer(id, (run) => steer.amend(run, amendment, actor));
  }

  /** Lets a plan with `open: true` end. */
  closePlan(id: string, { actor = DEFAULT_OWNER } = {}): Promise<RunStatus> {
    return this.#steer(id, (run) => steer.close(run, actor));
  }

  /** Serves as `belay worker` does, with this engine's functions and models, until `signal` has drained it. */
  work(options: WorkOptions = {}): Promise<void> {
    return this.#track(async () =>
      (await import("./fleet/work.js")).work(this.site, { ...options, force: this.#closing.signal }),
    );
  }

  /** Stops all work, leaving its runs to be resumed, and lets go of the journal and the models. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#busy);
    await closeSite(this.site);
  }

  /** For a recipe that steers a run itself. `closing` aborts when the engine closes, which then waits for the work. */
  protected attend<T>(work: (closing: AbortSignal) => Promise<T>): Promise<T> {
    return this.#track(() => work(this.#closing.signal));
  }

  async #judge<K extends Judging>(kind: K, question: Questions[K]): Promise<Judged<K>> {
    const { plan, options } = (await import("./load/verifier.js")).planJudging(kind, question);
    return (await this.run(plan, options)) as Judged<K>;
  }

  async #load(plan: PlanInput): Promise<Loaded> {
    return (await import("./load/plans.js")).loadPlan(this.site, plan);
  }

  async #drive(run: Run, { onEvent, signal }: Watch): Promise<RunStatus> {
    await drive(run, { onEvent, signal, force: this.#closing.signal });
    return statusOf(run);
  }

  #steerAndDrive(id: string, watch: Watch, change: (run: Run) => Promise<unknown>): Promise<RunStatus> {
    return this.#with(id, async (run) => {
      await change(run);
      return this.#drive(run, watch);
    });
  }

  #steer(id: string, change: (run: Run) => Promise<unknown>): Promise<RunStatus> {
    return this.#with(id, async (run) => {
      await change(run);
      return statusOf(run);
    });
  }

  /** Each call has a run to itself, so that none sees another's transaction half-way. */
  #with<T>(id: string, use: (run: Run) => Promise<T>): Promise<T> {
    return this.#track(async () => {
      const lent = this.#lent?.id === id ? this.#lent : undefined;
      this.#lent = undefined;
      await lent?.catchUp();
      const run = lent ?? (await openRun(this.site, id));
      const result = await use(run);
      this.#lent = run;
      return result;
    });
  }

  async #track<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing.signal.aborted)
      throw new BelayError("REFUSED", "This engine is closed. Open another with openEngine().");
    const promise = work();
    this.#busy.add(promise);
    try {
      return await promise;
    } finally {
      this.#busy.delete(promise);
    }
  }
}
