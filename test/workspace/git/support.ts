import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { openRepository, type WorktreeRequest } from "../../../src/workspace/git/repository.js";
import { folder, write } from "../../support/cli.js";
import { git } from "../../support/repository.js";

export function commitAll(dir: string, files: Record<string, string | object> = {}) {
  write(dir, files);
  git(dir, "add", "-A");
  git(dir, "commit", "-qm", "By the user");
  return git(dir, "rev-parse", "HEAD");
}

export function checkout(files: Record<string, string | object>) {
  const dir = join(folder({ "my prøject/.keep": "" }), "my prøject");
  git(dir, "init", "-q", "--template=", "-b", "main");
  return {
    dir,
    base: commitAll(dir, files),
    env: { PATH: process.env.PATH, HOME: folder(), GIT_CONFIG_NOSYSTEM: "1" },
  };
}

export async function project(files: Record<string, string | object>, workspace = {}) {
  return opened(checkout(files), workspace);
}

export async function opened({ dir, base, env }: ReturnType<typeof checkout>, workspace = {}) {
  const repository = await openRepository(dir, env);
  const wish = (more: Partial<WorktreeRequest> = {}) => ({
    run: "r",
    base,
    commit: base,
    workspace: { copy: [], network: false, ...workspace },
    signal: new AbortController().signal,
    ...more,
  });
  const take = (more?: Partial<WorktreeRequest>) => repository.take(wish(more));
  /** The commit that a shell line makes, as an attempt's work. */
  const change = async (line: string, parent = base) => {
    const worktree = await take({ commit: parent });
    try {
      sh(worktree.dir, line);
      const commit = (await worktree.commit({ parent, message: line })) as string;
      if (commit) await repository.keep("r", "try", commit);
      return { base: parent, commit };
    } finally {
      await worktree.release();
    }
  };
  return { dir, base, env, repository, wish, take, change };
}

export function sh(dir: string, line: string) {
  return execFileSync("sh", ["-ec", line], { cwd: dir, env: { PATH: process.env.PATH }, encoding: "utf8" }).trim();
}

/** Every file and link but git's own and Belay's. An executable's name ends with a star. */
export function filesOf(dir: string, prefix = ""): Record<string, string> {
  const entries = readdirSync(join(dir, prefix)).flatMap((name) => {
    const [path, full] = [prefix + name, join(dir, prefix, name)];
    const stats = lstatSync(full);
    if ([".git", ".belay", ".keep"].includes(path)) return [];
    if (stats.isDirectory()) return Object.entries(filesOf(dir, `${path}/`));
    if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(full)}`]];
    return [[stats.mode & 0o100 ? `${path}*` : path, readFileSync(full, "utf8")]];
  });
  return Object.fromEntries(entries);
}

/** All that the user would notice. */
export function stateOf(dir: string) {
  return { files: filesOf(dir), index: readFileSync(join(dir, ".git/index")), head: git(dir, "rev-parse", "HEAD") };
}

export const sideRefs = (dir: string) =>
  git(dir, "for-each-ref", "--format=%(refname)", "refs/belay/").split("\n").filter(Boolean);
