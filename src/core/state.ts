/**
 * A run's state is a tree of live nodes. A *scope* is one execution of a plan and has a *slot* for each of its steps;
 * a *loop* is an `each` or `repeat` with a window of open items; a *task* is a step or item that a worker does, and
 * may send *errands*: further nodes below it for the samples of a vote, the calls of a gate, or a judge. A node
 * leaves the tree when it settles, so the state holds the frontier and never the history. Values live in the journal,
 * and the state only points at them.
 */
import type { Budget, Plan, Step } from "../plan/plan.js";
import type { Course } from "./course.js";
import type {
  Answer,
  Artifact,
  Change,
  Ending,
  Entry,
  Inputs,
  Lease,
  ListRef,
  Origin,
  Ref,
  Settings,
  Usage,
} from "./records.js";

export interface Outcome {
  status: Ending;
  artifact?: Artifact;
  reason?: string;
  /** The path of the step where the trouble began. */
  root?: string;
  /** What it was given. For a nested plan, a hash that stands for what its steps were given. */
  inputs?: Inputs;
  /** For a loop whose artifact is only its last output: all of its items. */
  items?: ListRef;
  /** It took the route `stop`, or lies on a branch that did: who is skipped for it. A person's no stops even its readers. */
  stopped?: "followers" | "all";
  /** The step that its forward route chose. */
  next?: string;
  /** Stands for the changes that it, or anything in it, has put on the branch. */
  mark?: number;
  /** It fails its plan. */
  fatal?: true;
  /** It, or something in it, failed or was cut short, so a retry has work to do here. */
  redo?: true;
  /** It was left unfinished only because its plan had failed. */
  cutShort?: true;
}

/**
 * Which of its earlier answers a reopened step may keep: those to the `same` brief, or also `items` whose inputs are
 * the same though the wording of the task has changed.
 */
export type Keep = "same" | "items";

/** The expressions that a node waits for the engine to evaluate. */
export type Due = "key" | "inputs" | "until" | "result" | "verdict" | "pick";

/** How many times in a row a loop has come round with nothing changed. */
export interface Rut {
  signature: string;
  times: number;
}

interface NodeBase {
  path: string;
  /** The path without keys and rounds, shared by every execution of one step. */
  name: string;
  step: Step;
  /** Only the root has none. */
  parent: Node | undefined;
  /** Its position, if it is an item of its parent. */
  index: number | undefined;
  keep: Keep | undefined;
  due: Due | undefined;
  inputs: Inputs | undefined;
  /** Held here from the end of its work until its route is known. */
  outcome: Outcome | undefined;
  /** `Outcome.mark`, so far. */
  mark?: number;
}

export interface Scope extends NodeBase {
  kind: "scope";
  inputs: Ref | undefined;
  plan: Plan;
  slots: Map<string, Slot>;
  unsettled: number;
  /** Slots that have a node. */
  live: number;
  /** Only if the plan has a budget of its own; the root's is `State.account`. */
  account?: Account;
  failure?: Outcome;
  /** It or a plan around it has failed: what is in flight may finish, and nothing more starts. */
  halted?: true;
}

export interface Slot {
  /** From 1. */
  round: number;
  /** How many of the steps that it waits for have not settled. */
  waiting: number;
  node?: Node;
  outcome?: Outcome;
  /** Its last artifact, from any round. */
  latest?: Artifact;
  /** By judge. */
  feedback?: Record<string, Outcome>;
  /** The mind that a route has brought to this round. */
  mind?: string;
  /** By step: whether its route counts as leading there, where a jump has overruled its outcome. */
  leads?: Record<string, boolean>;
  /** How often each of its routes has been taken. */
  taken?: Record<string, number>;
  rut?: Rut;
  keep?: Keep;
  /** In the root plan: `State.artifactChanges` when it last gained or lost its artifact. */
  changed?: number;
}

export interface Loop extends NodeBase {
  kind: "loop";
  /** The pages of its items. */
  list: Ref | undefined;
  count: number;
  /** How many items it would have, if `limit` has cut it. */
  total?: number;
  /** What `previous` was for its first item. */
  carry?: Ref;
  /** The index of the next item to open. */
  next: number;
  items: Set<Node>;
  failed: number;
  firstFailure?: Outcome;
  /** What the first item to be accepted with a tolerated failure inside it said. */
  firstFlaw?: string;
  previous?: Artifact;
  /** What `previous` was for the item that gave it, which is what `until` sees. */
  before?: Artifact;
  /** The path of the item that gave `previous`. */
  previousPath?: string;
  rut?: Rut;
  /** `until` has held. */
  satisfied?: true;
  /** An item was neither done nor failed, so the loop cannot give an artifact. */
  cutShort?: true;
  redo?: true;
  halted?: true;
}

export interface Task extends NodeBase {
  kind: "task";
  /** 0 for the step's own worker, then one more for each of `escalate`. */
  tier: number;
  /** From 1, on this tier. */
  attempt: number;
  expiries: number;
  /** Why the last attempt was refused. */
  refusal: string | undefined;
  lease: Lease | undefined;
  /** A submitted output that has gates still to pass. */
  candidate: Candidate | undefined;
  /** When a `wait` ends, or an approval runs out. */
  wakeAt: number | undefined;
  hold: Hold | undefined;
  /** The number of the try under way, from 1 and across tiers. Each sample is a try. */
  tries: number;
  /** What it does for the task above it, if that is a task. */
  errand?: Errand;
  /** Its own errands in flight. */
  errands?: Set<Node>;
  /** How many calls each of its gates has made on this tier, so that the next can be put differently. */
  asked?: Record<number, number>;
  poll?: Poll;
  dialogue?: Dialogue;
  halted?: true;
}

/** An attempt by a model with tools, so far. Each turn has a lease of its own. */
export interface Dialogue {
  /** The model's and the tools', alternately. */
  turns: Ref[];
  change?: Change;
  usage?: Usage;
  spentMs: number;
  /** The calls that are due were begun once already, and may have had their effect. */
  doubtful?: true;
}

export interface Errand {
  role: "sample" | "check";
  /** From 0: how many such errands came before it on this tier. */
  turn: number;
}

/** The samples that a `vote` or a `best_of` has drawn on one tier. */
export interface Poll {
  drawn: number;
  /** The different answers, in the order in which they first came. */
  ballots: Ballot[];
  /** Whether the worker's answers come with probabilities. Unknown until the first does or does not. */
  weighed?: boolean;
  lastRefusal?: string;
  /** What the judge of a `best_of` said. */
  judgement?: Artifact;
}

export interface Ballot {
  key: string;
  samples: number;
  weight: number;
  /** The first sample that gave it. */
  candidate: Candidate;
}

export type Node = Scope | Loop | Task;

/** A task that only a person can move: its command may or may not have happened, or its gate cannot run. */
export interface Hold {
  cause: "unknown" | "gate";
  reason: string;
}

export interface Candidate extends Answer {
  origin: Origin;
  /** How many calls of the gate under way have agreed. */
  agreed?: number;
}

export interface Spend {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** For the calls whose price is known. */
  usd: number;
  unpricedTokens: number;
  /** An agent left some of its calls out of these counts. */
  incomplete?: true;
}

export interface Account {
  budget: Budget;
  spent: Spend;
  /** For calls in flight. */
  reserved: Spend;
  /** What was reserved for calls that never reported back. It may have been charged, so it stays counted. */
  unconfirmed: Spend;
  /** The run's `workedMs` when the account was opened. */
  sinceMs: number;
}

/** A lane that hands out no work: until a time, or until the run is resumed. */
export interface Stall {
  cause: "outage" | "setup" | "budget";
  reason: string;
  until?: number;
  /** A budget to suggest, under which the run could go on. */
  more?: Budget;
  tries: number;
  waitedMs: number;
}

/** A process that is working on the run. */
export interface Driver {
  holder: { machine: string; pid: number; started: string };
  expires: number;
  leases: number;
  /** It is one of a fleet's workers. */
  worker?: true;
}

/** Tasks that wait for the same kind of actor, oldest first. */
export interface Queue {
  lane: string;
  capabilities: string[];
  /** Its tasks carry on work that has been paid for, so they go before new ones. */
  urgent: boolean;
  tasks: Set<Task>;
}

/** What can be derived from the tree, kept up as it changes. Pending effects are `due` and `queues`. */
export interface Index {
  nodes: Map<string, Node>;
  due: Set<Node>;
  queues: Map<string, Queue>;
  /** By token. */
  leases: Map<string, Task>;
  /** Leases by lane. */
  active: Map<string, number>;
  /** Tasks with a `wakeAt` or a lease that expires. */
  timed: Set<Task>;
  /** No timer of `timed` is earlier. */
  soonest: number;
  /** The step of each of the latest `artifactChanges`, as far back as this index goes. */
  changed: string[];
  /** Of the event being applied. */
  effects: Effect[];
}

export interface State {
  status: "running" | "done" | "failed" | "cancelled";
  root: Scope;
  result?: Artifact;
  settings: Settings;
  /** The plan as written, with the files that it uses. */
  source: Ref;
  /** What the latest amendment changed in that text. It leads to those before it. */
  amendment?: Ref;
  /** From 1; each amendment and retry adds one. */
  revision: number;
  /** How often a step of the root plan has gained or lost its artifact. */
  artifactChanges: number;
  closed?: true;
  /** Commits, if any step has access. The git branch follows `head`, and is never read back. */
  branch?: { base: string; head: string };
  scripted?: true;
  startedAt: number;
  /** The time of the latest event. */
  now: number;
  workedMs: number;
  account: Account;
  /** By worker. A worker that has ever answered is here. */
  workers: Record<string, Spend>;
  /** By the name of a step that has called a model. */
  steps: Record<string, Spend>;
  /** By worker: dollars a token, from calls that cost more than was reserved, as when a dearer model answered. */
  overruns: Record<string, number>;
  /** By lane. */
  stalls: Record<string, Stall>;
  drivers: Record<string, Driver>;
  tally: Tally;
  course: Course;
  index: Index;
}

export interface Tally {
  /** Tasks accepted, and how many of them were kept from earlier. */
  accepted: number;
  kept: number;
  failed: number;
  escalations: number;
  votes: { decided: number; split: number; samples: number };
  /** By gate. */
  refusals: Record<string, number>;
  lastRefusal?: { path: string; reason: string };
}

export type Effect =
  | { type: "entry"; name: string; entry: Entry }
  /** Whoever holds this lease should stop. */
  | { type: "revoke"; token: string }
  | { type: "route"; path: string; verdict: string; to: string; backward: boolean; reason?: string }
  | { type: "stall"; lane: string; stall: Stall };

export function emptyIndex(): Index {
  return {
    nodes: new Map(),
    due: new Set(),
    queues: new Map(),
    leases: new Map(),
    active: new Map(),
    timed: new Set(),
    soonest: Number.POSITIVE_INFINITY,
    changed: [],
    effects: [],
  };
}
