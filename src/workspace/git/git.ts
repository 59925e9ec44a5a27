/** Finds the user's repository, and runs git on it so that nothing in a worktree can make git run a program. */
import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { BelayError } from "../../base/errors.js";
import { type Env, type Exit, execute, fieldsOf } from "./execute.js";

/** The first whose merge-tree merges without a worktree. */
const OLDEST = { major: 2, minor: 38 };

/** These say where git and the user's settings are. The others would point it at another repository or index. */
const KEPT_VARIABLES = /^GIT_(EXEC_PATH|CEILING_DIRECTORIES|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

const VARIABLES = {
  GIT_AUTHOR_NAME: "Belay",
  GIT_AUTHOR_EMAIL: "belay@localhost",
  GIT_COMMITTER_NAME: "Belay",
  GIT_COMMITTER_EMAIL: "belay@localhost",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
};

const SETTINGS = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "core.untrackedCache": "false",
  "core.splitIndex": "false",
  "core.sparseCheckout": "false",
  "core.ignoreStat": "false",
  "core.trustCtime": "true",
  "core.checkStat": "default",
  "core.safecrlf": "false",
  "core.quotePath": "false",
  // The journal names commits, so they must outlast a power cut as it does.
  "core.fsync": "committed",
  "core.filesRefLockTimeout": "10000",
  "index.sparse": "false",
  "submodule.recurse": "false",
  "commit.gpgSign": "false",
  "i18n.commitEncoding": "UTF-8",
  "merge.directoryRenames": "false",
  "merge.renormalize": "false",
  // Large files come from the local store or stay pointers: a worktree's .lfsconfig must not choose a server.
  "lfs.url": "file:///dev/null",
  "lfs.skipDownloadErrors": "true",
};

/** Where a repository is. */
export interface Layout {
  /** The top of the user's checkout. */
  top: string;
  /** From there to the working folder: empty, or ending with a slash. */
  prefix: string;
  gitDir: string;
  /** Holds the objects and refs. It differs from `gitDir` when the checkout is a linked worktree. */
  commonDir: string;
}

export interface GitOptions {
  input?: string | Buffer;
  /** An index of Belay's own. Without one, git has none. */
  index?: string;
  /** A worktree to work on, in place of the user's checkout. */
  tree?: string;
}

export class Git {
  readonly layout: Layout;
  /** The user's, less what would mislead git. */
  readonly env: Env;
  readonly config: ReadonlyMap<string, string>;
  readonly #inCheckout: Env;
  readonly #inWorktree: Env;

  constructor(layout: Layout, env: Env, config: ReadonlyMap<string, string>) {
    this.layout = layout;
    this.env = env;
    this.config = config;
    const matching = (pattern: RegExp, value: string): [string, string][] =>
      [...config.keys()].filter((key) => pattern.test(key)).map((key) => [key, value]);
    // The user's merge drivers and filters are often scripts in the tree, or programs that load some.
    const settings = [...Object.entries(SETTINGS), ...matching(/^merge\..+\.driver$/, "git merge-file %A %O %B")];
    this.#inCheckout = { ...env, ...VARIABLES, ...asVariables(settings), GIT_DIR: layout.gitDir };
    this.#inWorktree = {
      ...this.#inCheckout,
      ...asVariables([
        ...settings,
        ...matching(/^filter\.(?!lfs\.).+\.(clean|smudge|process)$/, ""),
        ...matching(/^filter\.(?!lfs\.).+\.required$/, "false"),
      ]),
    };
  }

  /** For commands whose exit code is an answer. */
  ask(args: string[], { input, index, tree }: GitOptions = {}): Promise<Exit> {
    const cwd = tree ?? this.layout.top;
    const places = { GIT_WORK_TREE: cwd, GIT_INDEX_FILE: index ?? join(this.layout.gitDir, "no-index") };
    const env = { ...(tree ? this.#inWorktree : this.#inCheckout), ...places };
    return execute(["git", ...args], { cwd, env, input });
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const outcome = await this.ask(args, options);
    if (outcome.code !== 0) throw this.failure(args, outcome);
    return outcome.stdout;
  }

  async line(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }

  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return fieldsOf(await this.bytes(args, options));
  }

  /** The object that a name stands for, if any. */
  async lookUp(name: string): Promise<string | undefined> {
    const { code, stdout } = await this.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", name]);
    return code === 0 ? stdout.toString().trim() : undefined;
  }

  commitTree(tree: string, parent: string | undefined, message: string): Promise<string> {
    const input = `${message.replaceAll("\0", "").trim()}\n`;
    return this.line(["commit-tree", ...(parent ? ["-p", parent] : []), tree], { input });
  }

  failure([command]: string[], { stderr }: Exit): BelayError {
    return new BelayError("BAD_SETUP", `git ${command} failed in ${this.layout.top}: ${stderr || "it was killed"}`);
  }
}

export async function openGit(dir: string, userEnv: Env): Promise<Git> {
  const env = Object.fromEntries(
    Object.entries(userEnv).filter(([name]) => !name.startsWith("GIT_") || KEPT_VARIABLES.test(name)),
  );
  const problem = await gitProblem(env);
  if (problem) throw new BelayError("BAD_INPUT", problem);

  const git = (...args: string[]): Promise<Exit> => execute(["git", "-C", dir, ...args], { cwd: "/", env });
  const [found, settings] = await Promise.all([
    git("rev-parse", "--show-toplevel", "--show-prefix", "--absolute-git-dir", "--git-common-dir"),
    git("config", "--list", "-z"),
  ]);
  if (found.code !== 0) throw new BelayError("BAD_INPUT", whyNoCheckout(dir, found.stderr));
  const [top = "", prefix = "", gitDir = "", common = ""] = found.stdout.toString().split("\n");
  const config = fieldsOf(settings.stdout).map((entry): [string, string] => {
    const [key = "", ...lines] = entry.split("\n");
    return [key, lines.length > 0 ? lines.join("\n") : "true"];
  });
  const commonDir = realpathSync(resolve(top, prefix, common));
  return new Git({ top, prefix, gitDir, commonDir }, env, new Map(config));
}

/** Why git cannot be used, with the fix. */
async function gitProblem(env: Env): Promise<string | undefined> {
  const needed = `Steps that work on files need git ${OLDEST.major}.${OLDEST.minor} or later`;
  const answer = await execute(["git", "version"], { cwd: "/", env }).catch(() => undefined);
  const [version, major, minor] = /(\d+)\.(\d+)\S*/.exec(answer?.stdout.toString() ?? "") ?? [];
  if (!version) return `${needed}, and git was not found. Install it: https://git-scm.com/downloads`;
  if ((Number(major) - OLDEST.major || Number(minor) - OLDEST.minor) >= 0) return undefined;
  return `${needed}, and this is git ${version}. Upgrade it: https://git-scm.com/downloads`;
}

function whyNoCheckout(dir: string, stderr: string): string {
  if (stderr.includes("not a git repository")) {
    return `${dir} is not in a git repository, and steps that work on files need one. Run "git init" there first.`;
  }
  if (stderr.includes("must be run in a work tree")) {
    return `${dir} is a bare repository or a .git folder, so it has no files to work on. Run Belay in a clone of it.`;
  }
  return `git cannot open ${dir}: ${stderr}`;
}

function asVariables(settings: [string, string][]): Env {
  const pairs = settings.flatMap(([key, value], n) => [
    [`GIT_CONFIG_KEY_${n}`, key],
    [`GIT_CONFIG_VALUE_${n}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(settings.length) };
}
