/** How commits travel between machines. Each has a ref of its own, so no push can conflict with another or undo it. */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError } from "../../base/errors.js";
import { type Env, execute } from "./execute.js";
import type { Git } from "./git.js";
import { REMOTE_VARIABLE } from "./names.js";

const WAITS_MS = [500, 2_000, 5_000];
const TIMEOUT_MS = 10 * 60_000;

/** These say how to reach a server, and not which repository to work on. */
const OF_TRANSPORT = /^GIT_(SSH|SSH_COMMAND|SSH_VARIANT|ASKPASS|SSL_\w+|PROXY_\w+)$/;

/** No fault of the work that was being sent or fetched. */
export class RemoteError extends BelayError {}

const refOf = (commit: string): string => `refs/belay-commits/${commit}`;

/** Machines spell a remote in different ways, so it is given a name that it keeps itself, as a ref under this. */
const NAMES = "refs/belay-names/";

export class Remote {
  readonly #git: Git;
  readonly #name: string;
  readonly #env: Env;
  readonly #here = new Set<string>();
  readonly #there = new Set<string>();

  /** `name` is that of one of the repository's remotes, or a URL. */
  constructor(git: Git, name: string, env: Env) {
    this.#git = git;
    this.#name = name;
    const transport = Object.entries(env).filter(([variable]) => OF_TRANSPORT.test(variable));
    this.#env = { ...git.env, ...Object.fromEntries(transport), GIT_TERMINAL_PROMPT: "0" };
  }

  /** What this clone is known by: a name of the remote, and the working folder's place in the repository. */
  async clones(): Promise<string[]> {
    const refs = (await this.#run(["ls-remote"], `${NAMES}*`)).match(/\w+$/gm) ?? [];
    return refs.map((name) => `${name}/${this.#git.layout.prefix}`);
  }

  /** One of those, naming the remote if it has no name. A ref needs a commit, and any will do. */
  async nameClone(commit: string): Promise<string> {
    const [known] = await this.clones();
    if (known) return known;
    await this.#push(commit, NAMES + randomBytes(8).toString("hex"));
    return (await this.clones())[0] as string;
  }

  async push(commit: string): Promise<void> {
    if (this.#there.has(commit)) return;
    await this.#push(commit, refOf(commit));
    this.#there.add(commit);
  }

  async fetch(commit: string): Promise<void> {
    if (this.#here.has(commit)) return;
    // A commit can be here before its files are, while another fetch is under way.
    const whole = await this.#git.ask(["rev-list", "--quiet", "--objects", commit, "--not", "--all"]);
    if (whole.code !== 0) {
      const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
      await this.#run(["fetch", ...flags], `${refOf(commit)}:${refOf(commit)}`);
      this.#there.add(commit);
    }
    this.#here.add(commit);
  }

  async #push(commit: string, ref: string): Promise<void> {
    await this.#run(
      ["push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"],
      `${commit}:${ref}`,
    );
  }

  async #run(command: string[], ref: string): Promise<string> {
    const argv = ["git", "-c", "core.hooksPath=/dev/null", ...command, "--", this.#name, ref];
    for (let tries = 0; ; tries++) {
      const { code, stdout, stderr } = await execute(argv, {
        cwd: this.#git.layout.top,
        env: this.#env,
        timeout: TIMEOUT_MS,
      });
      if (code === 0) return stdout.toString();
      if (tries === WAITS_MS.length) {
        const said = stderr.replace(/\/\/[^/\s]*@/g, "//") || "it did not answer";
        throw new RemoteError(
          "BAD_SETUP",
          `git ${command[0]} failed on the remote that ${REMOTE_VARIABLE} names: ${said}\nSee that this machine can push to it and fetch from it.`,
        );
      }
      await sleep(WAITS_MS[tries]);
    }
  }
}
