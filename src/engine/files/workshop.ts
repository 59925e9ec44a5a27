/** What one process needs to work on a run's files. */
import { messageOf } from "../../base/errors.js";
import { createMask } from "../../base/secrets.js";
import type { Change } from "../../core/records.js";
import { CommandGates } from "../../gates/code/command.js";
import type { Plan, Workspace } from "../../plan/plan.js";
import { fill } from "../../plan/template.js";
import { NOTHING_USED } from "../../workers/defaults.js";
import { valuesOfCopies } from "../../workspace/git/copies.js";
import { RemoteError } from "../../workspace/git/remote.js";
import type { Repository, Worktree } from "../../workspace/git/repository.js";
import type { Result } from "../drive/jobs.js";
import type { Run } from "../store/run.js";
import { type Author, repositoryOf } from "./branch.js";

export const SETUP_MS = 60 * 60_000;

const PLAIN: Workspace = { copy: [], protect: [], network: false };

const workshops = new WeakMap<Run, Workshop>();

export async function workshopOf(
  run: Run,
  plan = run.state.root.plan,
  base = run.state.branch?.base,
): Promise<Workshop> {
  const { workspace = PLAIN }: Plan = plan;
  const known = workshops.get(run);
  if (known && JSON.stringify(known.workspace) === JSON.stringify(workspace)) return known;
  await known?.releaseAll();
  const workshop = new Workshop(run.id, await repositoryOf(run), workspace, base as string);
  workshops.set(run, workshop);
  return workshop;
}

export class Workshop {
  readonly commands: CommandGates;
  /** Between the turns of a dialogue, by step: the files that git ignores are then still there for the next. */
  readonly #held = new Map<string, { worktree: Worktree; tries: number; commit: string }>();

  constructor(
    readonly run: string,
    readonly repository: Repository,
    readonly workspace: Workspace,
    readonly base: string,
  ) {
    this.commands = new CommandGates(repository, async (commit, signal) => {
      const worktree = await repository.take({ ...this.wish(commit, signal), forGate: true });
      return { room: worktree.room("write"), release: () => worktree.release() };
    });
  }

  wish(commit: string, signal: AbortSignal): Parameters<Repository["take"]>[0] {
    const { setup, copy, network } = this.workspace;
    const workspace = { setup: setup?.argv.map((part) => fill(part, {})), copy, network };
    return { run: this.run, base: this.base, commit, workspace, signal };
  }

  /** Rejects if a worktree at that commit cannot be set up. */
  async trySetup(commit: string, signal: AbortSignal): Promise<void> {
    if (this.workspace.setup) await (await this.repository.take(this.wish(commit, signal))).release();
  }

  /** Masks the secrets of the files that only gates are given, in what a gate has printed. */
  async conceal(text: string): Promise<string> {
    return createMask({}, [], await valuesOfCopies(this.repository.git.layout, this.workspace.copy))(text);
  }

  /**
   * Does `work` on the files as `from` left them. What a writer leaves is committed however it ended, so that a refused
   * or interrupted attempt can still be looked at.
   */
  async attempt(
    author: Author,
    { from, writes, signal }: { from: Change; writes: boolean; signal: AbortSignal },
    work: (worktree: Worktree) => Promise<Result>,
  ): Promise<Result> {
    let worktree: Worktree;
    try {
      worktree = await this.#take(author, from.commit, signal);
    } catch (error) {
      if (signal.aborted) return { kind: "released" };
      const blameless = from.commit === from.base || error instanceof RemoteError;
      return { kind: blameless ? "misconfigured" : "failed", reason: messageOf(error), usage: NOTHING_USED };
    }
    let result: Result | undefined;
    try {
      result = await work(worktree);
      result = writes ? await this.save(author, worktree, from, result) : { ...result, change: from };
      return result;
    } finally {
      const commit = result?.kind === "turn" ? result.change?.commit : undefined;
      if (commit) this.#held.set(author.step, { worktree, tries: author.tries, commit });
      else await worktree.release();
    }
  }

  async save({ step, tries, subject }: Author, worktree: Worktree, from: Change, result: Result): Promise<Result> {
    const { base } = from;
    const message = `${step}: ${subject}\n\nBelay-Run: ${this.run}\nBelay-Step: ${step}\n`;
    try {
      const commit = await worktree.commit({ parent: base, message });
      // An attempt has one side ref, and not one for each of its turns.
      if (commit)
        await this.repository.keep(
          this.run,
          `${step}@${tries}`,
          commit,
          from.commit === base ? undefined : from.commit,
        );
      return { ...result, change: { base, commit: commit ?? base } };
    } catch (error) {
      const kind = error instanceof RemoteError ? "misconfigured" : "failed";
      return { kind, reason: messageOf(error), usage: result.usage, transcript: result.transcript };
    }
  }

  /** Lets go of the worktrees of dialogues that have ended. */
  async releaseAll(except: (step: string) => boolean = () => false): Promise<void> {
    for (const [step, { worktree }] of this.#held) {
      if (except(step) || !this.#held.delete(step)) continue;
      await worktree.release();
    }
  }

  async #take({ step, tries }: Author, commit: string, signal: AbortSignal): Promise<Worktree> {
    const held = this.#held.get(step);
    this.#held.delete(step);
    if (held?.commit === commit && held.tries === tries) return held.worktree;
    await held?.worktree.release();
    return this.repository.take(this.wish(commit, signal));
  }
}
