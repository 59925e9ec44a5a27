/** Runs `workspace.setup` as seldom as is safe, and never outside the sandbox on a tree that a model has changed. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { createMask } from "../../base/secrets.js";
import { shellWord } from "../../base/words.js";
import { type ProcessResult, succeeded } from "../ending.js";
import { runProcess } from "../process.js";
import { checkOut, untracked } from "./checkout.js";
import { lineage, makeFolder, touchedSince } from "./files.js";
import type { Git } from "./git.js";
import { differences, MODES, type TreeEntry, treeEntries } from "./history.js";
import { manifestsOf } from "./manifests.js";
import { findOutputs, type Outputs, storeOutputs } from "./outputs.js";
import { fromWorkingFolder } from "./paths.js";
import type { Pool, Slot, Workspace } from "./pool.js";
import { roomIn } from "./rooms.js";
import { fillSubmodules, submodulesIn } from "./submodules.js";

export interface SetupRequest {
  run: string;
  /** The run's base: the user's own code. */
  base: string;
  commit: string;
  workspace: Workspace;
  signal: AbortSignal;
}

export class SetupError extends BelayError {
  /** The manifests that differ from the user's. If there are any, the change may be at fault and not the plan. */
  readonly changed: string[];

  constructor(message: string, changed: string[]) {
    super("BAD_SETUP", message);
    this.changed = changed;
  }
}

/** What a setup depends on at a run's base. */
interface Basis {
  key: string;
  submodules: TreeEntry[];
  /** Those too that the user has not checked out. */
  submodulePaths: string[];
}

export class Setups {
  readonly #git: Git;
  readonly #pool: Pool;
  readonly #bases = new Map<string, Basis>();
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(git: Git, pool: Pool) {
    this.#git = git;
    this.#pool = pool;
  }

  async basisOf({ base, workspace: { setup } }: SetupRequest): Promise<Basis> {
    const git = this.#git;
    const name = JSON.stringify([base, setup]);
    let basis = this.#bases.get(name);
    if (!basis) {
      const entries = await treeEntries(git, base);
      const isManifest = manifestsOf(git.layout, setup ?? []);
      const manifests = setup ? entries.filter(({ path }) => isManifest(path)) : [];
      const submodules = submodulesIn(git, entries);
      // Native modules are built for one version of Node.
      const key = keyOf(setup, git.layout.prefix, manifests, submodules, process.versions.modules);
      const submodulePaths = entries.filter(({ mode }) => mode === MODES.submodule).map(({ path }) => path);
      basis = { key, submodules, submodulePaths };
      this.#bases.set(name, basis);
    }
    return basis;
  }

  /** What a worktree needs beside the commit's own files. The slot is used to make it, if need be. */
  async outputsFor(slot: Slot, request: SetupRequest): Promise<{ outputs?: Outputs; made: boolean }> {
    const git = this.#git;
    const { run, base, commit, workspace, signal } = request;
    const { setup: argv, network } = workspace;
    const { key, submodules, submodulePaths } = await this.basisOf(request);
    if (!argv && submodules.length === 0) return { made: false };

    let made = false;
    const trusted = await this.#once(slot, key, submodulePaths, async () => {
      made = true;
      await checkOut(git, slot, base);
      await fillSubmodules(git, submodules, slot.root);
      if (!argv) return;
      const cwd = join(slot.root, git.layout.prefix);
      this.#judge(await runProcess({ argv, env: git.env, cwd, stdin: "", signal }), request, []);
    });
    if (!argv || commit === base) return { outputs: trusted, made };

    const isManifest = manifestsOf(git.layout, argv);
    const changed = (await differences(git, base, commit)).filter(({ path }) => isManifest(path));
    if (changed.length === 0) return { outputs: trusted, made };
    // What a model's code had a hand in is not passed to other runs.
    const outputs = await this.#once(slot, keyOf(key, changed, network, run, base), submodulePaths, async () => {
      made = true;
      // With the user's outputs in place, a change that adds no package needs no network.
      await checkOut(git, slot, commit, trusted);
      const room = roomIn(git, this.#pool, { root: slot.root, access: "write", network });
      const paths = changed.map(({ path }) => fromWorkingFolder(git.layout, path));
      this.#judge(await room.run({ argv, signal }), request, paths);
    });
    return { outputs, made };
  }

  /** Finds the outputs that have this key, or has them made. Worktrees that want the same ones wait for the first. */
  async #once(slot: Slot, key: string, submodules: string[], make: () => Promise<void>): Promise<Outputs> {
    const folders: [string, string] = [join(this.#pool.setups, key), join(slot.folder, "setups", key)];
    for (;;) {
      const found = findOutputs(folders[0]) ?? findOutputs(folders[1]);
      if (found) return found;
      const running = this.#running.get(key);
      if (!running) break;
      await running.catch(() => {});
    }
    const making = make()
      .then(async () => storeOutputs(slot, await this.#made(slot, submodules), folders))
      .finally(() => this.#running.delete(key));
    this.#running.set(key, making);
    return making;
  }

  async #made(slot: Slot, submodules: string[]): Promise<string[]> {
    // For its unlocking of what the command left.
    await touchedSince(slot.root, slot.stamp);
    // A working folder in which nothing is tracked yet is not itself an output.
    const homes = new Set(lineage(this.#git.layout.prefix));
    const opened = (path: string): string[] =>
      homes.has(path) && makeFolder(slot.root, path)
        ? readdirSync(join(slot.root, path)).flatMap((name) => opened(`${path}/${name}`))
        : [path];
    slot.write({ outputs: undefined });
    const filled = submodules.filter((path) => makeFolder(slot.root, path));
    return [...(await untracked(this.#git, slot)).flatMap(opened), ...filled];
  }

  #judge(result: ProcessResult, { workspace, signal }: SetupRequest, changed: string[]): void {
    if (succeeded(result)) return;
    signal.throwIfAborted();
    const output = "reason" in result ? result.reason : `${result.stdout}${result.stderr}`.trim();
    const shown = createMask(this.#git.env, [])(output).slice(-LIMITS.reasonCharacters / 2);
    const ending = result.kind === "exited" ? `exited with ${result.code}` : "did not finish";
    const fix =
      changed.length > 0
        ? `It ran in the sandbox because ${changed.join(", ")} changed. Undo that, or let workspace.network allow what it downloads.`
        : "Mend workspace.setup so that it works in a fresh clone, which has no ignored or secret files.";
    const command = workspace.setup?.map(shellWord).join(" ");
    throw new SetupError([`The setup ${ending}: ${command}`, shown, fix].filter(Boolean).join("\n"), changed);
  }
}

const keyOf = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 24);
