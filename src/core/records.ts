/** What events and history are made of. The journal stores these as JSON, so changing one changes its format. */

export type Ending = "accepted" | "failed" | "blocked" | "skipped";

/** A JSON value in the journal. */
export interface Ref {
  /** Its place in the run's log. */
  at: number;
  hash: string;
}

/**
 * What a task was given. JSON that is no longer than a hash is kept here in place of one. Large values stay where they
 * are, so that a thousand items can share one copy.
 */
export type Inputs = (Ref | { json: string }) & {
  /** By their keys in `with`. The rest holds their hashes. */
  shared?: Record<string, Artifact>;
};

/** Equal for equal inputs, in any run. */
export function identityOf(inputs: Inputs | undefined): string {
  return inputs === undefined ? "" : "json" in inputs ? inputs.json : inputs.hash;
}

/** A loop's outputs, in order. They are gathered from the entries of its items, and never stored as one value. */
export interface ListRef {
  /** The place of the loop's list, which tells its items from those of the same step in another round or scope. */
  list: number;
  name: string;
  count: number;
}

export type Artifact = Ref | ListRef;

/** A commit, and the one that it was made on. They are the same where nothing was changed. */
export interface Change {
  base: string;
  commit: string;
}

/** What one call used. */
export interface Usage {
  /** Cached ones included. */
  inputTokens: number;
  /** Reasoning included. */
  outputTokens: number;
  /** Input read from a cache. */
  cachedTokens: number;
  /** Null when the price is unknown. */
  usd: number | null;
  /** An agent left some of its calls out of these counts. */
  incomplete?: true;
}

export interface Lease {
  token: string;
  /** A driver's id, or the name that a host gave. */
  actor: string;
  lane: string;
  /** A driver's lease has none: it lasts as long as the driver does. */
  expires?: number;
  reserve?: Usage;
  /** The model behind a named worker. */
  model?: string;
  /** The commit that a host's worktree was made at. */
  base?: string;
}

export interface GateVerdict {
  gate: string;
  result: "pass" | "fail" | "unchecked";
  reason?: string;
}

/** An output, with the verdicts that it has so far. */
export interface Answer {
  output: Ref;
  verdicts: GateVerdict[];
  /** The quotes and offsets that its gates found. */
  evidence?: Ref;
  /** Of a sample: the hash of what it votes for, and how probable its tokens were if the worker says. */
  ballot?: { key: string; probability?: number };
  /** Of a gate's call: what its answer means for the output that is being checked. */
  opinion?: GateVerdict;
}

/** Who made an output, and at what cost. */
export interface Origin {
  worker?: string;
  model?: string;
  attempt?: number;
  usage?: Usage;
  /** A host's token, so that a repeated submit can be told what became of the first. */
  token?: string;
  /** The run that the output was kept from. */
  from?: string;
  /** For a kept output, the brief that it answered, which a retry may have reworded since. */
  answered?: string;
  /** The host that made it, who may not also check it. */
  actor?: string;
  /** The path below which its gates' calls are recorded, and for a kept output the one in the run it came from. */
  checkedAt?: string;
  checkedBefore?: string;
  /** By gate, the turn of its first call. A kept output is checked in the same words, so that the calls are kept too. */
  turns?: Record<number, number>;
  /** How many samples gave each answer, the winner first. */
  votes?: number[];
  /** The files that it made or read. Once it is accepted, the commit is the one on the run's branch. */
  change?: Change;
  /** The turns of its dialogue with tools, and an agent's own log. */
  transcript?: Ref[];
  /**
   * For a change on the branch: the start of the hash of the step whose gates it passed, and a mark that is taken from
   * the attempt's own commit, and so stays the same wherever it is merged.
   */
  landed?: { step: string; mark: number };
}

export interface Settings {
  /** The worker of steps that name none. */
  worker: string;
  /** The only actor who may amend the plan. */
  owner: string;
  durability: "machine" | "process";
  /** Variables whose values are masked, by whichever process records output. */
  keyVariables: string[];
  /** The most items that an outermost `each` takes. */
  limit?: number;
  /** `limit` also cuts `repeat`, and with a seed takes its items at random from a list whose order does not matter. */
  sample?: { seed?: number };
  /** Set if a recipe keeps the run, and alone hands out and reopens its steps: the command that shows how to go on. */
  keeper?: string;
  /** A model wrote its commands, so those that run in the working folder do so in a sandbox. */
  confined?: true;
  /** If workers on other machines share the run. */
  fleet?: {
    /** The folder where it began. */
    home: string;
    /** How long a silent driver keeps its leases. */
    leaseMs: number;
    /** Once it has a branch: which repository that is in, and which folder of it. */
    clone?: string;
  };
  /** The run to take unchanged answers from. */
  reuse?: string;
}

/** One line of a step's history: a refused attempt, or how it settled. */
export interface Entry extends Origin {
  path: string;
  status: Ending | "rejected";
  /** For an item: its loop's `ListRef.list`, and its position. */
  list?: number;
  index?: number;
  reason?: string;
  /** The start of the step's `briefHash`. With `inputs`, it identifies the brief. */
  brief?: string;
  inputs?: Inputs;
  /** What was accepted, or what was refused. */
  output?: Artifact;
  verdicts?: GateVerdict[];
  evidence?: Ref;
  ballot?: Answer["ballot"];
  opinion?: GateVerdict;
  /** It was dropped while its command may have been taking effect. */
  unknown?: true;
  /** For a loop: its items, even if it failed. */
  items?: ListRef & { pages: Ref; total?: number; carry?: Ref };
}
