import type { ProcessResult } from "./ending.js";
import type { ProcessRequest } from "./process.js";

/** Where one attempt works: a folder, and the only way to run a program in it. */
export interface Room {
  /** The top of the worktree. */
  readonly root: string;
  /** The place in it that matches the user's working folder. Programs start here. */
  readonly dir: string;
  /** With `read`, the sandbox refuses every write to the worktree. */
  readonly access: "read" | "write";
  /** Runs a program in the sandbox. Never rejects, and resolves only once all that it started has ended. */
  run(request: RoomRequest): Promise<ProcessResult>;
}

export interface RoomRequest {
  argv: string[];
  /** Laid over a clean environment, which holds none of the user's keys. */
  env?: Record<string, string>;
  stdin?: string;
  signal: AbortSignal;
  /** Servers that it may reach besides those that the plan allows, as URLs. They may be on this machine. */
  hosts?: string[];
  /** Paths outside the worktree that it may read, such as its own installation. */
  readable?: string[];
  /** Folders outside the worktree that it may write, such as an agent's private home. */
  writable?: string[];
  /** Paths in the worktree that it must not see, such as settings that it would obey. */
  hidden?: string[];
  converse?: ProcessRequest["converse"];
}

/** What a room is made from. */
export interface Walls {
  root: string;
  dir: string;
  access: Room["access"];
  /** The plan's `workspace.network`: anywhere, nowhere, or these hosts. */
  network: boolean | string[];
  /** Folders that must be out of sight wherever they are: the user's checkout, `.belay/`, other worktrees. */
  hidden: string[];
  /** Paths that stay readable even inside those, such as git's objects. */
  readable: string[];
  /** The user's environment, from which only what is harmless is passed on. */
  env: Record<string, string | undefined>;
}
