/**
 * The worktrees of one repository, shared by all runs and processes. Each lives in a slot, and has one file in
 * `locks/` whose name says who has it. A slot changes hands by renaming that file, which only one process can do.
 */
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { userCache } from "../cache.js";
import { isDead, thisProcess } from "../holder.js";
import { remove } from "./files.js";
import type { Git } from "./git.js";

export interface Workspace {
  /** A program and its arguments. */
  setup?: string[];
  copy: string[];
  network: boolean | string[];
}

/** What a slot holds. It is kept outside the worktree, where nothing in the sandbox can write. */
export interface Contents {
  /** What was last checked out. */
  commit?: string;
  /** The folder of the outputs that are in it, and the inode that each was given. */
  outputs?: { folder: string; inodes: [path: string, inode: number][] };
  /** The attempt that has it or last had it, whose work must be saved. A gate has none. */
  use?: Use;
}

export interface Use {
  run: string;
  workspace: Workspace;
  prefix: string;
  submodules: string[];
  /** What it last committed, if it has, and whether that is known to be on a ref. */
  recorded?: { commit?: string; kept?: true };
}

export const FREE = "free";
export const lentTo = (name: string): string => `lent ${sha256(name)}`;

export function heldHere(): string {
  const { machine, pid, started } = thisProcess();
  return ["held", machine, pid, started].map(encodeURIComponent).join(" ");
}

export class Slot {
  readonly folder: string;
  /** The top of the worktree. It has the checkout's name, from which some tools take the project's. */
  readonly root: string;
  /** As the last checkout left it. */
  readonly index: string;
  /** Dates from the last checkout. */
  readonly stamp: string;
  /** Dates from the last commit. */
  readonly recordStamp: string;
  readonly #contents: string;
  readonly #lock: string;
  #owner: string;

  constructor(pool: Pool, id: string, owner: string) {
    this.folder = join(pool.folder, id);
    this.root = join(this.folder, "tree", pool.name);
    this.index = join(this.folder, "index");
    this.stamp = join(this.folder, "stamp");
    this.recordStamp = join(this.folder, "record-stamp");
    this.#contents = join(this.folder, "contents.json");
    this.#lock = join(pool.locks, id);
    this.#owner = owner;
  }

  get owner(): string {
    return this.#owner;
  }

  get lent(): boolean {
    return this.#owner.startsWith("lent ");
  }

  /** Its process died while it had it. */
  get abandoned(): boolean {
    const [kind, machine = "", pid, started = ""] = this.#owner.split(" ").map(decodeURIComponent);
    return kind === "held" && isDead({ machine, pid: Number(pid), started });
  }

  /** False if another process got there first. */
  pass(owner: string): boolean {
    try {
      renameSync(`${this.#lock}.${this.#owner}`, `${this.#lock}.${owner}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
      throw error;
    }
    this.#owner = owner;
    return true;
  }

  read(): Contents {
    return orUndefined(() => JSON.parse(readFileSync(this.#contents, "utf8"))) ?? {};
  }

  write(change: Contents): void {
    writeFileSync(`${this.#contents}.new`, JSON.stringify({ ...this.read(), ...change }));
    renameSync(`${this.#contents}.new`, this.#contents);
  }

  async destroy(): Promise<void> {
    // First, so that a tree that is half removed is never saved as somebody's work.
    rmSync(this.#contents, { force: true });
    await remove(this.folder);
    rmSync(`${this.#lock}.${this.#owner}`, { force: true });
  }
}

export class Pool {
  /** Holds the pools of all repositories. */
  readonly home: string;
  readonly folder: string;
  readonly locks: string;
  readonly setups: string;
  readonly name: string;

  constructor({ layout: { top, prefix }, env }: Git) {
    const home = resolve(top, prefix, env.BELAY_WORKTREES || join(userCache(env), "belay", "worktrees"));
    const fix = "Set BELAY_WORKTREES to a folder outside the checkout that you can write.";
    if (`${home}/`.startsWith(`${top}/`)) {
      throw new BelayError("BAD_SETUP", `Worktrees would go to ${home}, which is inside the checkout. ${fix}`);
    }
    this.name = basename(top);
    try {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      this.home = realpathSync(home);
    } catch (error) {
      throw new BelayError("BAD_SETUP", `Worktrees cannot be kept in ${home}: ${messageOf(error)}. ${fix}`);
    }
    this.folder = join(this.home, sha256(top).slice(0, 12));
    this.locks = join(this.folder, "locks");
    this.setups = join(this.folder, "setups");
  }

  slots(): Slot[] {
    return (orUndefined(() => readdirSync(this.locks)) ?? []).flatMap((name) => {
      const [, id, owner] = /^(\w+)\.(.+)$/.exec(name) ?? [];
      return id && owner ? [new Slot(this, id, owner)] : [];
    });
  }

  /** Holds a free slot, or else a new one. */
  hold(): Slot {
    const slot = this.slots().find((each) => each.owner === FREE && each.pass(heldHere()));
    if (slot) return slot;
    // A path is never used twice, so that a process that outlived its worktree cannot write in another.
    const id = randomBytes(5).toString("hex");
    mkdirSync(this.locks, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.locks, `${id}.${heldHere()}`), "");
    return new Slot(this, id, heldHere());
  }
}
