/** The two ways to make one answer of several: `vote` and `best_of`. */
import { isObject, withoutUndefined } from "../base/json.js";
import type { Draft } from "./draft.js";
import { type Compilation, freezePlan } from "./freeze.js";
import { explainKey } from "./keys.js";
import { readObject } from "./object.js";
import type { BestOf, Vote } from "./plan.js";
import { bestOfSchema, voteSchema } from "./schemas.js";
import type { Scope } from "./scope.js";
import { sealInner } from "./seal.js";
import { asList, type BestOfSource, type VoteSource } from "./source.js";
import { sift } from "./validate.js";
import { selectPlan } from "./verifier/select.js";
import { checkWorkers } from "./workers.js";

const SURE = 0.99;

export function freezeVote(
  { source, written, place }: Draft,
  scope: Scope,
  { options }: Compilation,
): Vote | undefined {
  if (typeof source.vote === "number") return { lead: source.vote, sure: SURE };
  if (!isObject(written.vote)) return undefined;
  const here = place.at("vote");
  const {
    lead = 1,
    on,
    workers,
    sure = SURE,
  } = sift(voteSchema, written.vote, here, explainKey) as Partial<VoteSource>;
  checkWorkers(workers, here.at("workers"), options);
  return withoutUndefined({
    lead,
    on: on === undefined ? undefined : scope.expression(on, here.at("on")),
    workers: workers?.length ? asList(workers) : undefined,
    sure: typeof sure === "number" ? sure : undefined,
  });
}

export function freezeBestOf({ source, written, place }: Draft, compilation: Compilation): BestOf | undefined {
  if (written.best_of === undefined) return undefined;
  const here = place.at("best_of");
  const { count, criteria, repeats, pivots, worker }: Partial<BestOfSource> = isObject(written.best_of)
    ? sift(bestOfSchema, written.best_of, here, explainKey)
    : { count: source.best_of as number | undefined };
  checkWorkers(worker, here.at("worker"), compilation.options);
  for (const [i, criterion] of asList(criteria).entries()) {
    if (criterion.includes("{{")) {
      (Array.isArray(criteria) ? here.at("criteria", i) : here.at("criteria")).fault(
        "The criteria of best_of take no holes.",
        "Put the value in the step's ask or with, which the judge is shown as the task.",
      );
    }
  }
  if (count === undefined) return undefined;

  const select = selectPlan({
    criteria,
    repeats,
    pivots,
    // The host wrote the candidates, and no actor judges its own work.
    worker: worker ?? (source.worker === "host" ? undefined : source.worker),
  });
  const document = readObject(select, here);
  if (!document) return undefined;
  // The worker has been checked where its name was written.
  const options = { ...compilation.options, checkWorker: undefined };
  const plan = freezePlan(document, { ...compilation, options, depth: compilation.depth + 1 });
  return { count, judge: sealInner("judge", { verb: "use", plan }, {}) };
}
