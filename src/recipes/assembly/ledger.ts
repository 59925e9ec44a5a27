/** What has happened to each field, read from the journal. */
import type { Json } from "../../base/json.js";
import { DISCARDED } from "../../core/amend.js";
import { isOpen } from "../../core/leases.js";
import type { Entry } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import { Run } from "../../engine/store/run.js";
import type { Assembly, Field } from "../../formats/assembly/assembly.js";
import { verdictOf } from "../../formats/assembly/plan.js";
import { ExpressionError, evaluate } from "../../plan/expression.js";

const CLASS_OF_GATE: Record<string, string> = { assert: "routing_invalid", evidence: "acceptance_failed" };
/** With a third failure of one class, a field needs reorchestration. */
export const STRIKES = 3;
/** Enough for each of the three classes to fail twice before that. */
export const ATTEMPTS = 3 * (STRIKES - 1) + 1;

export type Standing = "pending" | "failed" | "passed" | "skipped" | "needs_reorchestration";

export interface Row {
  field: Field;
  entry: Entry;
  at: number;
}

export class Ledger {
  readonly #byField = new Map<string, Entry[]>();

  private constructor(
    readonly run: Run,
    readonly assembly: Assembly,
    /** Oldest first. */
    readonly rows: Row[],
  ) {
    for (const name of assembly.fields.keys()) this.#byField.set(name, []);
    for (const { field, entry } of rows) this.#entries(field.name).push(entry);
  }

  /** Only a replay has the order and the times of different steps' entries. */
  static async of(run: Run, assembly: Assembly): Promise<Ledger> {
    const [replay, rows] = [new Run(run.site, run.id), [] as Row[]];
    replay.listener = (effect) => {
      const field = effect.type === "entry" && assembly.fields.get(effect.name.replace(/.*\./, ""));
      if (field) rows.push({ field, entry: effect.entry, at: replay.state.now });
    };
    await replay.catchUp();
    return new Ledger(run, assembly, rows);
  }

  /** The field's task, if it is its turn. */
  task(field: string): Task | undefined {
    const { status, root } = this.run.state;
    const { node } = root.slots.get(this.assembly.unitOf.get(field)?.id ?? "") ?? {};
    const task = node?.kind === "scope" ? node.slots.get(field)?.node : node;
    return status === "running" && task?.kind === "task" && isOpen(task) ? task : undefined;
  }

  ready(): Field[] {
    return [...this.assembly.fields.values()].filter(({ name }) => this.task(name));
  }

  standing(field: string): Standing {
    const slot = this.run.state.root.slots.get(this.assembly.unitOf.get(field)?.id ?? "");
    if (!slot) return "skipped";
    const last = this.last(field)?.status;
    if (this.task(field)) return last === "rejected" ? "failed" : "pending";
    const outcome = slot.node?.kind === "scope" ? slot.node.slots.get(field)?.outcome : slot.outcome;
    if (!outcome || outcome.cutShort) return "pending";
    if (outcome.status === "skipped") return "skipped";
    // A group that has failed does not say which of its members did.
    if (outcome.status === "accepted" || last === "accepted") return "passed";
    return last === "failed" || last === "blocked" ? "needs_reorchestration" : "pending";
  }

  last(field: string): Entry | undefined {
    return this.#entries(field).at(-1);
  }

  /** The last to be accepted, in any round. */
  async artifact(field: string): Promise<Json | undefined> {
    const output = this.#entries(field).findLast(({ status }) => status === "accepted")?.output;
    return output && this.run.values.load(output);
  }

  /** The classes of its failures since it was last accepted, given up or reset. */
  failures(field: string): string[] {
    const entries = this.#entries(field);
    const ends = (entry: Entry): boolean =>
      entry.status === "skipped" ? markOf(entry) === "reset" : entry.status !== "rejected";
    return entries
      .slice(entries.findLastIndex(ends) + 1)
      .flatMap((entry) => (entry.status === "rejected" ? classOf(entry) : []));
  }

  #entries(field: string): Entry[] {
    return this.#byField.get(field) as Entry[];
  }
}

export function classOf({ verdicts }: Entry): string {
  return CLASS_OF_GATE[verdicts?.at(-1)?.gate ?? ""] ?? "field_missing";
}

/** `retry` or `reset`, for an entry that one of those commands made. */
export function markOf({ brief, reason }: Entry): string | undefined {
  return brief === DISCARDED ? reason : undefined;
}

/** Undefined for a generate field, and for an artifact from before the field had its present module. */
export function verdictIn(field: Field, output: Json | undefined): string | undefined {
  if (field.kind === "generate" || output === undefined) return undefined;
  try {
    return String(evaluate({ source: verdictOf(field), names: ["output"] }, { output }));
  } catch (error) {
    if (error instanceof ExpressionError) return undefined;
    throw error;
  }
}
