/**
 * The setups that the samples speak for. A smaller lead is replayed on the answers that each item really drew, and an
 * escalation on what two workers did with the same item, so mistakes that go together stay together.
 */
import { SAMPLES_PER_LEAD, weightOf } from "../../core/polls.js";
import type { Vote } from "../../plan/plan.js";
import { FREE, plus } from "./cost.js";
import type { Item, ItemResult, Try } from "./items.js";
import type { LoopSample, Observed } from "./observe.js";
import { askingSteps } from "./outline.js";
import type { Trial } from "./predict.js";
import type { Setup } from "./report.js";

export type Contender = Pick<Setup, "worker" | "lead" | "escalate"> & Trial;

export function contendersOf(samples: Observed[]): Contender[] {
  const contenders = samples.map(asRun);
  const simple = samples.filter(({ loops }) => loops.every(isReplayable));
  for (const first of simple) {
    for (const lead of leadsOf(first)) {
      const alone = replayed(first, lead);
      contenders.push(alone);
      for (const second of simple) if (second !== first) contenders.push(...escalating(first, second, lead));
    }
  }
  const names = contenders.map(({ worker, lead, escalate }) => JSON.stringify([worker, lead, escalate]));
  return contenders.filter((_, at) => names.indexOf(names[at] as string) === at);
}

function asRun(sample: Observed): Contender {
  const steps = askingSteps({ name: "", inputs: {}, steps: sample.loops.map(({ step }) => step) }).map(
    ({ step }) => step,
  );
  const [lead = null, ...otherLeads] = new Set(steps.flatMap(({ vote }) => vote?.lead ?? []));
  const workers = steps.flatMap(({ vote, worker }) => vote?.workers ?? worker ?? sample.worker);
  return {
    ...sample,
    worker: [...new Set(workers)].join(" and "),
    lead: otherLeads.length > 0 ? null : lead,
    escalate: [...new Set(steps.flatMap(({ escalate }) => escalate))],
  };
}

function isReplayable({ step, items }: LoopSample): boolean {
  return step.action.verb === "ask" && !step.bestOf && items.every(({ cost }) => cost);
}

/** Without truth a smaller lead would always look as good, since all that it loses is correctness. */
function leadsOf(sample: Observed): (number | null)[] {
  const { lead } = asRun(sample);
  const graded = sample.loops.every(({ step, items }) => !step.vote || items.some(({ grader }) => grader));
  return lead !== null && graded ? Array.from({ length: lead }, (_, at) => at + 1) : [lead];
}

function replayed(sample: Observed, lead: number | null): Contender {
  const loops = sample.loops.map((loop) => ({ ...loop, items: loop.items.map((item) => replay(loop, item, lead)) }));
  return { ...asRun(sample), lead, escalate: [], loops };
}

/** Nothing unless the second worker was measured on every item, and takes over at least one. */
function escalating(first: Observed, second: Observed, lead: number | null): Contender[] {
  const [alone, next] = [replayed(first, lead), replayed(second, lead)];
  const alike = first.loops.every(({ items }, at) =>
    items.every(({ source }, place) => second.loops[at]?.items[place]?.source === source),
  );
  const failures = alone.loops.some(({ items }) => items.some(({ status }) => status === "failed"));
  if (!alike || !failures || alone.worker === next.worker) return [];
  const loops = alone.loops.map((loop, at) => ({
    ...loop,
    stretch: loop.stretch + (next.loops[at]?.stretch ?? 0),
    items: loop.items.map((item, place): ItemResult => {
      const rescue = next.loops[at]?.items[place] as ItemResult;
      return item.status === "failed" ? { ...rescue, cost: plus(item.cost ?? FREE, rescue.cost ?? FREE) } : item;
    }),
  }));
  return [{ ...alone, escalate: [next.worker], loops }];
}

/** The tries of the step's first worker, in the order in which they were asked for. */
export function firstTries({ step }: LoopSample, item: Item): Try[] {
  const tries = item.tries.toSorted((a, b) => a.number - b.number);
  const own = step.vote?.workers ?? [tries[0]?.worker];
  return tries.filter(({ worker }) => own.includes(worker));
}

function replay(loop: LoopSample, item: Item, lead: number | null): ItemResult {
  if (item.status === "skipped") return item;
  const tries = firstTries(loop, item);
  const { vote } = loop.step;
  if (vote) return recount(tries, { ...vote, lead: lead ?? vote.lead });
  const { status, right } = tries.at(-1) ?? { status: "failed" };
  return { status, right, cost: tries.reduce((sum, { cost }) => plus(sum, cost), FREE) };
}

function recount(samples: Try[], vote: Vote): ItemResult {
  const ballots = new Map<string, { weight: number; right: boolean | undefined }>();
  let cost = FREE;
  for (const { status, ballot, right, cost: price } of samples.slice(0, SAMPLES_PER_LEAD * vote.lead)) {
    cost = plus(cost, price);
    if (status !== "accepted" || ballot === undefined) continue;
    const votes = ballots.get(ballot.key) ?? { weight: 0, right };
    votes.weight += weightOf(vote, ballot.probability);
    ballots.set(ballot.key, votes);
    if (
      [...ballots.values()].every((other) => other === votes || votes.weight - other.weight >= vote.lead) &&
      votes.weight >= vote.lead
    )
      return { status, right: votes.right, cost };
  }
  return { status: "failed", cost };
}
