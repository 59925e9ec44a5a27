import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { invariant } from "../../base/errors.js";
import type { Room } from "../room.js";
import { checkOut, touchedIn } from "./checkout.js";
import { bringCopies } from "./copies.js";
import { anyTouchedSince, clear, lookAt, stamp, touchedSince } from "./files.js";
import type { Git } from "./git.js";
import { FREE, heldHere, lentTo, Pool, type Slot, type Workspace } from "./pool.js";
import { record } from "./record.js";
import { roomIn } from "./rooms.js";
import { type SetupRequest, Setups } from "./setup.js";

export interface WorktreeRequest extends SetupRequest {
  /** Brings in the files of `workspace.copy`. What happens in a gate's worktree is thrown away. */
  forGate?: boolean;
}

export interface Worktree {
  readonly root: string;
  /** The place in it that matches the user's working folder. */
  readonly dir: string;
  room(access: Room["access"]): Room;
  /** One commit of all that is there. Undefined if nothing differs from the parent; REFUSED tells the worker why not. */
  commit(options: { parent: string; message: string }): Promise<string | undefined>;
  /** Gives it back. Work that was not committed and kept goes on a side ref before anything removes it. */
  release(): Promise<void>;
}

/** What worktrees need of the repository. */
export interface Keeper {
  treeOf(commit: string): Promise<string>;
  /** Quick for a commit that is kept already. */
  ensureKept(run: string, name: string, commit: string): Promise<unknown>;
}

export class Worktrees {
  readonly pool: Pool;
  readonly #git: Git;
  readonly #keeper: Keeper;
  readonly #setups: Setups;

  constructor(git: Git, keeper: Keeper) {
    this.pool = new Pool(git);
    this.#git = git;
    this.#keeper = keeper;
    this.#setups = new Setups(git, this.pool);
  }

  async take(request: WorktreeRequest, lendTo?: string): Promise<Worktree> {
    const git = this.#git;
    const { run, commit, workspace, forGate } = request;
    request.signal.throwIfAborted();
    const abandoned = this.pool.slots().filter((slot) => slot.abandoned && slot.pass(heldHere()));
    // One that cannot be saved stays as it is, for `belay clean` to report.
    await Promise.allSettled(abandoned.map((slot) => this.retire(slot)));

    const slot = this.pool.hold();
    const touched = await touchedIn(slot);
    await this.#save(slot, touched);
    try {
      const { outputs, made } = await this.#setups.outputsFor(slot, request);
      await checkOut(git, slot, commit, outputs, made ? undefined : touched);
      if (forGate) return this.#open(slot, workspace, await bringCopies(git.layout, workspace.copy, slot.root));
      const { submodulePaths: submodules } = await this.#setups.basisOf(request);
      slot.write({ use: { run, workspace, prefix: git.layout.prefix, submodules } });
      if (lendTo !== undefined) slot.pass(lentTo(lendTo));
      return this.#open(slot, workspace, []);
    } catch (error) {
      await slot.destroy();
      throw error;
    }
  }

  reclaim(name: string): Worktree | undefined {
    const slot = this.pool.slots().find(({ owner }) => owner === lentTo(name));
    const use = slot?.read().use;
    return slot && use && existsSync(slot.root) ? this.#open(slot, use.workspace, []) : undefined;
  }

  /** Those that a run of this working folder has lent, each with a test for the name that it was lent under. */
  lentBy(run: string): { isNamed(name: string): boolean; release(): Promise<void> }[] {
    return this.pool.slots().flatMap((slot) => {
      const { use } = slot.lent ? slot.read() : {};
      if (use?.run !== run || use.prefix !== this.#git.layout.prefix) return [];
      return { isNamed: (name) => slot.owner === lentTo(name), release: this.#open(slot, use.workspace, []).release };
    });
  }

  /** Saves and removes a slot that this process holds. Something may still be writing there, so it is not used again. */
  async retire(slot: Slot): Promise<void> {
    await this.#save(slot, await touchedIn(slot));
    await slot.destroy();
  }

  /** Puts on a side ref whatever the slot's attempt has left that is on none. */
  async #save(slot: Slot, touched: string[] | undefined): Promise<void> {
    await this.#keepRecorded(slot);
    const { use, commit } = slot.read();
    if (use && commit && touched && (!use.recorded || anyTouchedSince(slot.root, touched, slot.recordStamp))) {
      const tree = await record(this.#git, slot, touched, true);
      if (tree && tree !== (await this.#keeper.treeOf(use.recorded?.commit ?? commit))) {
        const saved = await this.#git.commitTree(tree, commit, "Save the work of an attempt that was cut short");
        await this.#keeper.ensureKept(use.run, "interrupted", saved);
      }
    }
    if (use) slot.write({ use: undefined });
  }

  async #keepRecorded(slot: Slot): Promise<void> {
    const { use } = slot.read();
    if (!use?.recorded?.commit || use.recorded.kept) return;
    await this.#keeper.ensureKept(use.run, "unjudged", use.recorded.commit);
    slot.write({ use: { ...use, recorded: { ...use.recorded, kept: true } } });
  }

  async #commit(slot: Slot, parent: string, message: string): Promise<string | undefined> {
    const { use, commit: checkedOut } = slot.read();
    invariant(use && checkedOut, "only an attempt commits");
    slot.write({ use: { ...use, recorded: undefined } });
    await stamp(slot.recordStamp);
    const [tree = await this.#keeper.treeOf(checkedOut), before] = await Promise.all([
      record(this.#git, slot, await touchedSince(slot.root, slot.stamp), false),
      this.#keeper.treeOf(parent),
    ]);
    const commit = tree === before ? undefined : await this.#git.commitTree(tree, parent, message);
    slot.write({ use: { ...use, recorded: { commit } } });
    return commit;
  }

  #open(slot: Slot, { network }: Workspace, copies: string[]): Worktree {
    const { root } = slot;
    // What must not lie about in an idle worktree: keys, and a repository whose settings would run for whoever looks in.
    const litter = new Set(copies);
    let running = 0;
    let released: Promise<void> | undefined;

    const release = async (): Promise<void> => {
      const { lent } = slot;
      if (lent && !slot.pass(heldHere())) return;
      // A host agent is in no sandbox, so nothing says that it has stopped.
      if (lent || running > 0) return this.retire(slot);
      // Anything written after a commit is saved by the next to take the slot, who has to look it over anyway.
      const { use } = slot.read();
      if (use?.recorded) await this.#keepRecorded(slot);
      else if (use) await this.#save(slot, await touchedIn(slot));
      try {
        for (const path of litter) await clear(root, path);
      } catch {
        return slot.destroy();
      }
      slot.pass(FREE);
    };

    return {
      root,
      dir: resolve(root, this.#git.layout.prefix),
      room: (access) => {
        const room = roomIn(this.#git, this.pool, { root, access, network });
        const run: Room["run"] = (request) => {
          running++;
          if (access === "write") litter.add(".git/HEAD");
          // Were it now a link, the sandbox would open what it leads to.
          const ownGit = access === "write" && lookAt(join(root, ".git"))?.isDirectory() ? [join(root, ".git")] : [];
          const writable = [...(request.writable ?? []), ...ownGit];
          return room.run({ ...request, writable }).finally(() => running--);
        };
        return { root, dir: room.dir, access, run };
      },
      commit: ({ parent, message }) => this.#commit(slot, parent, message),
      release: () => {
        released ??= release();
        return released;
      },
    };
  }
}
