/** Everything that can happen to a run. The journal stores these as JSON, so changing one changes its format. */
import type { JsonObject } from "../base/json.js";
import type { Budget, Plan, Step } from "../plan/plan.js";
import type { Answer, Artifact, Change, GateVerdict, Inputs, Lease, Origin, Ref, Settings, Usage } from "./records.js";
import type { Driver, Stall } from "./state.js";

export interface Started {
  type: "started";
  /** So that the chain of hashes covers the run's id. */
  run?: string;
  plan: Plan;
  source: Ref;
  inputs: Ref;
  settings: Settings;
  /** Laid over the plan's. */
  budget?: Budget;
  scripted?: true;
}

/** The values that a node needed in order to begin. */
export interface Opened {
  type: "opened";
  path: string;
  /** A task's evaluated `with` and holes, or a scope's `inputs`. */
  inputs?: Inputs;
  /** A loop's items, how many there were if `limit` has cut them, and the value of its `carry`. */
  items?: { pages: Ref; count: number; total?: number; carry?: Ref };
  /** A plan computed in the run. */
  plan?: Plan;
  /** An output that needs no worker: a computed value, or one kept from earlier. */
  answer?: Answer & { origin?: Origin };
  wakeAt?: number;
  /** The same command was dropped earlier with its outcome unknown. */
  unknown?: true;
}

/** How a lease ended. */
export type Report =
  | ({ kind: "answer" } & Answer)
  /** The verdict of the gate that the lease was for. */
  | { kind: "verdict"; verdict: GateVerdict }
  /** A model's calls for tools, or their results. The attempt goes on. */
  | { kind: "turn"; turn: Ref; ms: number }
  | { kind: "failed"; reason: string; output?: Ref }
  | { kind: "unfit"; reason: string }
  | { kind: "blocked"; reason: string }
  | { kind: "outage"; reason: string; patienceMs: number; retryAfterMs?: number; unreachable?: true }
  | { kind: "misconfigured"; reason: string }
  /** Given back untouched. */
  | { kind: "released" }
  /** Stopped midway, so that its outcome is unknown. */
  | { kind: "interrupted" };

export interface Submitted {
  type: "submitted";
  token: string;
  report: Report;
  usage?: Usage;
  /** What the attempt has done to the files, or what a merge has made of that. */
  change?: Change;
  /** What an agent called, and its own log. */
  transcript?: Ref[];
}

/** What a step's route is chosen by. */
export interface Ruling {
  verdict?: string;
  /** Equal for rounds in which nothing changed. */
  signature?: string;
  /** The output's own `reason`, for when the route is to fail. */
  reason?: string;
}

export interface Amended {
  type: "amended";
  /** The new plan, in which an unchanged step is only its id. Absent when a retry changes nothing. */
  change?: { plan: Omit<Plan, "steps">; steps: (Step | string)[]; source: Ref; inputs: Ref };
  /** Instead of a whole plan: the steps that are new or different, in the plan's order, and those that are gone. */
  patch?: { steps: Step[]; drop: string[]; source: Ref };
  /** Steps to do again even if unchanged. */
  reopen: string[];
  /** A task whose answer so far may not be kept, and why. */
  discard?: { path: string; reason: string };
  /** Unfinished loops keep their accepted items under a new wording. */
  retry?: true;
}

export type Event =
  // The values of expressions, for a node that is due.
  | { type: "keyed"; path: string; key: string }
  | Opened
  | { type: "skipped"; path: string; reason: string; unfinished?: true }
  | { type: "tested"; path: string; holds: boolean; signature?: string }
  /** `trace` is a hash of all that was done in the plan, if any step runs after it. */
  | { type: "concluded"; path: string; result: Artifact; trace?: string }
  | ({ type: "routed"; path: string } & Ruling)
  | { type: "picked"; path: string; index: number }
  /** The node cannot go on, and no other attempt would help. */
  | { type: "faulted"; path: string; reason: string }
  // The claim protocol.
  | { type: "claimed"; path: string; lease: Lease; scripted?: true }
  | { type: "renewed"; token: string; expires: number }
  | Submitted
  /** The true cost of a call that answered after its lease had ended. */
  | { type: "charged"; lane: string; reserve: Usage; usage: Usage }
  | { type: "stalled"; lane: string; cause: Exclude<Stall["cause"], "outage">; reason: string; more?: Budget }
  // Processes and time.
  | { type: "joined"; driver: string; holder: Driver["holder"]; worker?: true }
  | { type: "beat"; driver: string }
  | { type: "left"; driver: string }
  | { type: "ticked" }
  // Steering.
  | { type: "branched"; base: string; head?: string; clone?: string }
  | { type: "resumed"; worker?: string; budget?: Budget; keyVariables?: string[] }
  /** A person has decided that a command of unknown outcome may run again. */
  | { type: "freed"; path: string }
  | Amended
  | { type: "closed" }
  | { type: "cancelled" }
  /** A recipe's record of something that is no step. */
  | { type: "noted"; note: JsonObject };
