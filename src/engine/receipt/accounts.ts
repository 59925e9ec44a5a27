/** Who stands behind each verdict. */
import { isObject } from "../../base/json.js";
import { HOST_LANE } from "../../core/leases.js";
import { isSample } from "../../core/paths.js";
import type { Entry } from "../../core/records.js";
import { verdictsOf } from "../../core/routes.js";
import type { Step } from "../../plan/plan.js";
import type { Basis, StepAccount, Verification } from "./findings.js";

/** Their verdicts are counted where they were given, which says by whom. */
const ASKED = ["crosscheck", "review"];

/** Whether a route is chosen by its answer, or its answer is a judgement that a later step may act on. */
function givesVerdict(step: Step): boolean {
  const { verdict, decision } = isObject(step.schema?.properties) ? step.schema.properties : {};
  return verdictsOf(step).length > 0 || [verdict, decision].some((field) => isObject(field) && "enum" in field);
}

export class Accounts {
  readonly #found: Verification;
  readonly #byName = new Map<string, StepAccount>();

  constructor(found: Verification) {
    this.#found = found;
  }

  /** `step` is known for an entry that a worker has just answered. */
  add(name: string, entry: Entry, step: Step | undefined): void {
    const { status, verdicts = [], opinion, worker } = entry;
    const by: Basis = worker === HOST_LANE ? "self-reported" : "model";
    if (opinion?.result === "pass") this.#count(name.slice(0, name.lastIndexOf(".")), opinion.gate, by);
    if (isSample(entry.path) || /@\d+\./.test(entry.path.replace(/\[[^\]]*\]/g, "")) || entry.items) return;
    if (status === "rejected") this.#of(name).refused++;
    if (status !== "accepted") return;
    const account = this.#of(name);
    account.accepted++;
    if (worker && !account.workers.includes(worker)) account.workers.push(worker);
    for (const { gate } of verdicts) if (!ASKED.includes(gate)) this.#count(name, gate, "mechanical");
    if (entry.votes) this.#count(name, "choice among samples", "model");
    if (step?.action.verb === "approve") this.#count(name, "approval", "person");
    else if (step?.action.verb === "ask" && givesVerdict(step)) this.#count(name, "its own verdict", by);
    else if (worker === HOST_LANE && verdicts.every(({ gate }) => gate === "shape"))
      this.#count(name, "its own word", by);
  }

  /** A recipe's record of a verdict that somebody typed in. */
  addSelfReported(what: string): void {
    this.#count("(the run)", what, "self-reported");
  }

  #count(name: string, gate: string, basis: Basis): void {
    const { verdicts } = this.#of(name);
    const known = verdicts.find((one) => one.gate === gate && one.basis === basis);
    if (known) known.count++;
    else verdicts.push({ gate, basis, count: 1 });
    this.#found.bases[basis]++;
  }

  #of(step: string): StepAccount {
    let account = this.#byName.get(step);
    if (account === undefined) {
      account = { step, accepted: 0, refused: 0, workers: [], verdicts: [] };
      this.#byName.set(step, account);
      this.#found.steps.push(account);
    }
    return account;
  }
}
