import type { CommandRules } from "../../plan/plan.js";
import type { Pipes } from "../../workspace/process.js";
import type { Room } from "../../workspace/room.js";
import type { ProviderName } from "../providers.js";
import type { Transcript } from "./transcript.js";

/** All that is particular to one coding agent. */
export interface Agent {
  title: string;
  command: string[];
  /** What to do when its program is missing. */
  install: string;
  /** Whose API it calls. Absent when Belay is not told, and so cannot meter it. */
  provider?: ProviderName;
  /** Absent for the agent's own choice. */
  model?: string;
  subscription?: Subscription;
  /** It holds its shell to a task's `commands`. */
  heedsCommands?: true;
  launch(task: Task): Launch;
}

export interface Subscription {
  /** Where its calls go, if not to the provider's API. */
  url?: string;
  /** How to log in, or to log in again. */
  advice: string;
  /** The login as it now stands, if there is one. */
  read(env: NodeJS.ProcessEnv): Login | undefined;
}

export interface Login {
  token: string;
  headers?: Record<string, string>;
  expiresAt?: number;
}

/** One attempt, as an agent is told of it. */
export interface Task {
  room: Room;
  prompt: string;
  commands?: CommandRules;
  maxTurns?: number;
  /** The meter, which it takes for its provider. `url` has no path, and `pass` is good for nothing else. */
  meter?: { url: string; pass: string; login: boolean };
  /** The command of the MCP server that has the step's tools. */
  bridge?: string[];
  /** The cap, for an agent that knows its own prices. Absent where those are of no account. */
  capUsd?: number;
  transcript: Transcript;
  /** Tells of a sign of life that the meter cannot see. */
  alive(): void;
  /** Tells what the agent says that the attempt has cost so far. */
  spent(usd: number): void;
}

export interface Launch {
  args: string[];
  env: Record<string, string>;
  /** What it would obey, in its folder or one above, whatever it is told. The sandbox hides these. */
  hidden?: string[];
  /** A shell script that starts the program, which it has as "$@". */
  wrapper?: string;
  /** It does not exit when it has answered, and so is stopped. */
  resident?: true;
  /** Gives it the task, and reads until it has ended. */
  talk(pipes: Pipes): Promise<Ending | undefined>;
}

/** An agent's closing word. `tokens` matter only where there is no meter. */
export type Ending = { tokens?: { input: number; output: number; cached: number } } & (
  | { text: string }
  | { error: string; kind?: "outage" | "misconfigured" }
);

/** The name of the MCP server, which agents put before the names of its tools. */
export const BRIDGE = "belay";

/** How often an agent tries a call again. The meter allows it only where stopping would lose work. */
export const RETRIES = 2;

/** Puts an agent's own deadlines for its model and its tools out of the way of the attempt's. */
export const NEVER_MS = 86_400_000;

/**
 * The mode of the sandbox that Codex and dsh start inside the room. Their workspace-write would only repeat its walls,
 * while leaving placeholders in the worktree or taking away the home that toolchains need. On macOS none can nest.
 */
export function ownSandbox({ access }: Room): string {
  return access === "read" && process.platform === "linux" ? "read-only" : "danger-full-access";
}
