/** The user's git repository, as runs use it. Paths are relative to the working folder, which may be below the top. */
import type { Change } from "../../core/records.js";
import type { Env } from "./execute.js";
import { type Git, openGit } from "./git.js";
import { contains, type Difference, differences, leadsOutside, MODES, replay, treeEntries } from "./history.js";
import { branchOf, REMOTE_VARIABLE } from "./names.js";
import { fromTop, fromWorkingFolder } from "./paths.js";
import { createBranch, keep, moveBranch } from "./refs.js";
import { Remote } from "./remote.js";
import { type Snapshot, snapshot } from "./snapshot.js";
import { type Worktree, type WorktreeRequest, Worktrees } from "./worktrees.js";

export type { Workspace } from "./pool.js";
export { isSecretFile } from "./secret-files.js";
export { SetupError } from "./setup.js";
export type { Worktree, WorktreeRequest };

type DiffFormat = "patch" | "text" | "binary" | "stat";

/** A rename is a deletion and an addition. */
export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** A symbolic link's target. */
  link?: string;
  /** That target is outside the repository. */
  outside?: true;
  submodule?: true;
}

/** One that is `shared` with other machines pushes each commit that it keeps, and fetches those that it lacks. */
export async function openRepository(dir: string, env: Env, shared = false): Promise<Repository> {
  const git = await openGit(dir, env);
  const remote = shared && env[REMOTE_VARIABLE]?.trim();
  return new Repository(git, remote ? new Remote(git, remote, env) : undefined);
}

export class Repository {
  readonly git: Git;
  readonly remote: Remote | undefined;
  readonly #trees = new Map<string, string>();
  readonly #kept = new Set<string>();
  #worktrees: Worktrees | undefined;

  constructor(git: Git, remote?: Remote) {
    this.git = git;
    this.remote = remote;
  }

  async fetch(...commits: string[]): Promise<void> {
    for (const commit of commits) await this.remote?.fetch(commit);
  }

  /** Brings the branch up to a head that another machine may have made. One with commits of the user's own stays. */
  async follow(run: string, head: string): Promise<void> {
    if (!this.remote) return;
    await this.fetch(head);
    const tip = await this.git.lookUp(`refs/heads/${branchOf(run)}`);
    if (!tip || (await contains(this.git, head, tip))) await moveBranch(this.git, run, head, tip ?? head);
  }

  /** HEAD and the user's uncommitted work, less ignored and secret files and `exclude`. HEAD itself if there is none. */
  snapshot({ exclude = [] }: { exclude?: string[] } = {}): Promise<Snapshot> {
    return snapshot(this.git, exclude);
  }

  async treeOf(commit: string): Promise<string> {
    await this.fetch(commit);
    const tree = this.#trees.get(commit) ?? (await this.git.line(["rev-parse", "--verify", `${commit}^{tree}`]));
    this.#trees.set(commit, tree);
    return tree;
  }

  async contains(head: string, commit: string): Promise<boolean> {
    await this.fetch(head, commit);
    return contains(this.git, head, commit);
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    await this.fetch(to, from);
    const found = await differences(this.git, from, to);
    const isLink = ({ mode }: { mode: string }): boolean => mode === MODES.link;
    const entries = found.some(isLink) ? await treeEntries(this.git, to) : [];
    const links = new Map(entries.filter(isLink).map(({ path, object }) => [path, object]));
    const targetOf = async (path: string): Promise<string | undefined> => {
      const object = links.get(path);
      return object && (await this.git.bytes(["cat-file", "blob", object])).toString();
    };
    const changes: FileChange[] = [];
    for (const difference of found) {
      const { path, mode, before } = difference;
      const change: FileChange = { path: fromWorkingFolder(this.git.layout, path), status: statusOf(difference) };
      if (isLink(difference)) change.link = await targetOf(path);
      if (isLink(difference) && (await leadsOutside(path, targetOf))) change.outside = true;
      if (mode === MODES.submodule || before.mode === MODES.submodule) change.submodule = true;
      changes.push(change);
    }
    return changes;
  }

  /** A patch, whose paths are from the top as git's always are. */
  async diff(from: string, to: string, format?: DiffFormat): Promise<string> {
    return (await this.diffBytes(from, to, format)).toString();
  }

  async diffBytes(from: string, to: string, format: DiffFormat = "patch"): Promise<Buffer> {
    await this.fetch(to, from);
    const flags = ["-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", `--${format}`];
    if (format === "text") flags.push("--patch");
    return this.git.bytes(["diff-tree", ...flags, from, to]);
  }

  async list(commit: string): Promise<string[]> {
    await this.fetch(commit);
    return (await treeEntries(this.git, commit)).map(({ path }) => fromWorkingFolder(this.git.layout, path));
  }

  async read(commit: string, path: string): Promise<string | undefined> {
    await this.fetch(commit);
    const { code, stdout } = await this.git.ask(["cat-file", "blob", `${commit}:${fromTop(this.git.layout, path)}`]);
    return code === 0 ? stdout.toString() : undefined;
  }

  /** Puts the commit on a side ref, in place of one that it `supersedes` under that name. The name may be any text. */
  async keep(run: string, name: string, commit: string, supersedes?: string): Promise<string> {
    const ref = await keep(this.git, run, name, commit, supersedes);
    await this.remote?.push(commit);
    this.#kept.add(`${run} ${commit}`);
    return ref;
  }

  async createBranch(run: string, commit: string): Promise<void> {
    await this.remote?.push(commit);
    return createBranch(this.git, run, commit);
  }

  /**
   * Somebody else's commit on the branch is first saved on a side ref. If the user has the branch checked out it is
   * left alone, the commit goes on a side ref, and the answer is false.
   */
  async moveBranch(run: string, commit: string, expected: string): Promise<boolean> {
    await this.remote?.push(commit);
    return moveBranch(this.git, run, commit, expected);
  }

  /** The change as one commit on `head`, which need not descend from the change's base. */
  async merge(head: string, change: Change): Promise<{ commit: string } | { conflicts: string[] }> {
    const { git } = this;
    await this.fetch(head, change.commit);
    const raw = (await git.bytes(["cat-file", "commit", change.commit])).toString();
    if (head === change.base && raw.includes(`\nparent ${head}\nauthor `)) return { commit: change.commit };
    const merged = await replay(git, head, change);
    if ("conflicts" in merged)
      return { conflicts: merged.conflicts.map((path) => fromWorkingFolder(git.layout, path)) };
    return { commit: await git.commitTree(merged.tree, head, raw.slice(raw.indexOf("\n\n"))) };
  }

  /** A worktree that is exactly at the commit, and set up. */
  async take(request: WorktreeRequest): Promise<Worktree> {
    await this.fetch(request.commit, request.base);
    return this.worktrees.take(request);
  }

  /** A worktree that outlives this process, until it is released. The same name gives the same one. */
  async lend(name: string, request: WorktreeRequest): Promise<Worktree> {
    await this.fetch(request.commit, request.base);
    return this.worktrees.reclaim(name) ?? this.worktrees.take(request, name);
  }

  async reclaim(name: string): Promise<Worktree | undefined> {
    return this.worktrees.reclaim(name);
  }

  get worktrees(): Worktrees {
    this.#worktrees ??= new Worktrees(this.git, {
      treeOf: (commit) => this.treeOf(commit),
      ensureKept: async (run, name, commit) => this.#kept.has(`${run} ${commit}`) || this.keep(run, name, commit),
    });
    return this.#worktrees;
  }
}

function statusOf({ mode, before }: Difference): FileChange["status"] {
  if (before.mode === MODES.absent) return "added";
  return mode === MODES.absent ? "deleted" : "modified";
}
