/** Goes through the history of a step that asks a model: counts what happened, and charges each call to its item. */
import { isSample } from "../../core/paths.js";
import type { Entry } from "../../core/records.js";
import { load } from "../evaluate/bindings.js";
import { entriesOf, refusedBy } from "../store/history.js";
import type { Run } from "../store/run.js";
import { costOf, FREE, plus } from "./cost.js";
import { type Item, itemId } from "./items.js";
import { errandNames, hasChecks, type Named } from "./outline.js";
import type { Cost, StepMeasure } from "./report.js";
import { rateOf } from "./statistics.js";

interface Execution {
  failed?: boolean;
  disagreed?: boolean;
  escalated?: boolean;
}

/** `items` are those of the outermost loop that the step is, or is in. Calls for any other item are passed over. */
export async function measureStep(run: Run, named: Named, items: Map<string, Item> | undefined): Promise<StepMeasure> {
  const { name, step } = named;
  let cost = FREE;
  async function* charged(history: string): AsyncIterable<[Entry, Item | undefined]> {
    for await (const entries of entriesOf(run, history)) {
      for (const entry of entries) {
        const item = items?.get(itemId(entry.path));
        if (items && !item) continue;
        cost = plus(cost, costOf(entry.usage));
        const kept = entry.from !== undefined && entry.from !== run.id;
        if (item?.cost) item.cost = kept ? undefined : plus(item.cost, costOf(entry.usage));
        yield [entry, item];
      }
    }
  }

  const checks = new Map<string, Cost>();
  for (const errand of errandNames(named)) {
    for await (const [{ path, usage }] of charged(errand)) {
      const checked = path.slice(0, path.lastIndexOf("."));
      checks.set(checked, plus(checks.get(checked) ?? FREE, costOf(usage)));
    }
  }

  const executions = new Map<string, Execution>();
  const refusals = new Map<string, number>();
  let tries = 0;
  for await (const [entry, item] of charged(name)) {
    const { path, status, worker = "", votes } = entry;
    const sample = isSample(entry.path);
    if (status === "skipped" || (step.loop && entry.index === undefined && !sample)) continue;
    const own = sample ? path.slice(0, path.lastIndexOf("@")) : path;
    const execution = executions.get(own) ?? {};
    executions.set(own, execution);
    if (!sample && status !== "rejected") execution.failed = status !== "accepted";
    if (votes && votes.length > 1) execution.disagreed = true;
    if (entry.attempt === undefined) continue;
    tries++;
    if (step.escalate.includes(worker)) execution.escalated = true;
    if (status === "rejected") {
      const gate = refusedBy(entry);
      refusals.set(gate, (refusals.get(gate) ?? 0) + 1);
      if (gate === "crosscheck" || gate === "review") execution.disagreed = true;
    }
    if (item && own.indexOf("]") === own.length - 1) {
      const accepted = status === "accepted";
      item.tries.push({
        number: sample ? Number(path.slice(own.length + 1)) : item.tries.length + 1,
        worker,
        status: accepted ? "accepted" : "failed",
        right: accepted ? item.grader?.(await load(run, entry.output)) : undefined,
        ballot: entry.ballot,
        cost: plus(costOf(entry.usage), checks.get(entry.checkedAt ?? "") ?? FREE),
      });
    }
  }

  const settled = [...executions.values()].filter(({ failed }) => failed !== undefined);
  const rate = (what: keyof Execution): StepMeasure["failed"] =>
    rateOf(settled.filter((one) => one[what]).length, settled.length);
  return {
    step: name,
    refused: Object.fromEntries([...refusals].map(([gate, times]) => [gate, rateOf(times, tries)])),
    disagreed: step.vote || hasChecks(step) ? rate("disagreed") : null,
    escalated: rate("escalated"),
    failed: rate("failed"),
    ...cost,
    ms: cost.calls * msPerCall(run),
  };
}

/** The journal times a run, not its calls. This is wall time, so it holds the sample's concurrency. */
export function msPerCall({ state }: Run): number {
  return state.workedMs / Math.max(1, state.account.spent.calls);
}
