import type { Json, JsonObject, JsonSchema } from "../base/json.js";
import type { Usage } from "../core/records.js";
import type { CommandRules, Example } from "../plan/plan.js";
import type { Room } from "../workspace/room.js";
import type { ToolCall, ToolResult, ToolSpec, Turn } from "./tools/tool.js";

/** All that a worker is told for one attempt. */
export interface Brief {
  /** The task. */
  fill: string;
  /** What the gates will hold the answer to. */
  rules: string[];
  /** The shape of the answer; null for free text. */
  schema: JsonSchema | null;
  /** The step's `with`, and `feedback` in a later round. */
  data: JsonObject;
  /** The files that the worker may change. */
  write: string[];
  /** Absent when the step has no workspace. */
  access?: Room["access"];
  /** The files that it must leave as they are. */
  protect?: string[];
  forbidden: string[];
  examples: Example[];
  /** How the reply starts. It is no part of the answer. */
  begin?: string;
  /** Why the last attempt was refused. */
  refusal?: string;
}

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Request {
  /** The step's path. */
  step: string;
  /** From 1, on this worker. Of a vote, the number of the sample. */
  attempt: number;
  /** Absent when the answer should be as repeatable as the model allows. Else it should vary, by this if possible. */
  seed?: number;
  /** Text for the reply to go on from. The answer is what follows it. */
  begin?: string;
  /** Asks for `Reply.tokens`, from a worker that has them. */
  probabilities?: true;
  /** Ends with a user message. All before that is the same for every item of a step, and worth caching. */
  messages: Message[];
  schema: JsonSchema | null;
  /** The brief's `data`, which `messages` already holds as text. */
  data: JsonObject;
  /** The step's own ceiling on the reply; absent means the worker's. */
  maxTokens?: number;
  /** What it may call. An agent is given only MCP tools here, since it brings its own for files. */
  tools?: ToolSpec[];
  /** For a model with tools: what has happened since `messages`. */
  turns?: Turn[];
  /** For an agent: what is left of the budget, which its ceiling should not pass. */
  usdLeft?: number;
  /** For an agent: the step's own limits, if it sets any. */
  commands?: CommandRules;
  maxTurns?: number;
}

/** What an agent is given to work with. */
export interface Bench {
  /** A step with no `access` gets an empty folder to read. */
  room: Room;
  /** Calls one of the request's `tools`. */
  call(call: ToolCall): Promise<ToolResult>;
}

export type { Usage };

/** A token that the model chose, and what else it might have written there. */
export interface WrittenToken {
  text: string;
  probability: number;
  /** The likeliest tokens at this place, up to 20. */
  alternatives: { text: string; probability: number }[];
}

/** Each `reason` is a sentence for the user, and says what to do where something can be done. */
export type Reply = {
  /** Absent when the call may have been charged for and no count came back: the budget then keeps its reservation. */
  usage?: Usage;
  /** An agent's account of what it did, as lines of text. */
  transcript?: string;
} & (
  | /** Text if no schema was given, else the parsed value, not yet checked against the schema. */
  { kind: "answer"; output: Json; tokens?: WrittenToken[] }
  /** A model wants these tools called, and is then asked again. */
  | { kind: "calls"; turn: Extract<Turn, { role: "model" }> }
  /** The model answered, but not usably: cut off, empty, not JSON. Uses an attempt; `reason` goes to the next one. */
  | { kind: "unusable"; reason: string; text?: string }
  /** This worker can never do this brief, such as one longer than its context. The next worker, if any, gets it. */
  | { kind: "unfit"; reason: string }
  /**
   * No answer, and trying later may help. Uses no attempt. `retryAfterMs` is the wait that the server named;
   * `unreachable` means that no connection could be made.
   */
  | { kind: "outage"; reason: string; retryAfterMs?: number; unreachable?: true }
  /** No answer until a person acts: a wrong key, an unknown model, no credit. Uses no attempt, and pauses at once. */
  | { kind: "misconfigured"; reason: string }
);

/** A model. It never retries, waits out a limit or keeps a conversation: the engine does what is needed of those. */
export interface Worker {
  /** How many calls it takes at once. */
  readonly concurrency: number;
  /** Its answers come from a script, so a run that uses it is marked as scripted. */
  readonly scripted: boolean;
  /** It is a program with its own loop and tools: one call is a whole attempt, and comes with a bench. */
  readonly agent?: true;
  /** Of an agent: it holds its shell to a request's `commands`. */
  readonly heedsCommands?: true;
  /** How long an outage may last before the run pauses. */
  readonly patienceMs: number;
  /** How long a call may take where the step sets no `timeout`. */
  readonly timeoutMs: number;
  /** The most that this request can use. The budget reserves it before the call. */
  ceiling(request: Request): Usage;
  /**
   * Does slow setting-up, such as a download, before the first call and outside any call's deadline. Rejects with a
   * BelayError that says what to do.
   */
  warm?(notify: (notice: Notice) => void, signal: AbortSignal): Promise<void>;
  /** Resolves on failure too, and soon after `signal` aborts. */
  ask(request: Request, signal: AbortSignal, bench?: Bench): Promise<Reply>;
  close?(): Promise<void>;
}

/** News for the user from a worker that is setting up. One with `progress` replaces the last such. */
export interface Notice {
  message: string;
  progress?: { done: number; total: number };
}
