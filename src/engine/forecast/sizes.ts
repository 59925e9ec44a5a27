/** How many items each loop had in a run, and how many it would have if nothing were cut. */
import { nestedPlan } from "../../core/graph.js";
import { itemsOf } from "../../core/nodes.js";
import type { Entry } from "../../core/records.js";
import type { Plan, Step } from "../../plan/plan.js";
import { entriesOf } from "../store/history.js";
import type { Run } from "../store/run.js";
import { outermostLoops } from "./outline.js";

export type Items = NonNullable<Entry["items"]>;

export interface Sizes {
  /** Of each outermost loop that was opened, in its latest round. */
  lists: Map<string, Items>;
  /** By step: how many times more data it would be given in the whole run, because a loop before it was cut. */
  growth: Map<string, number>;
}

export async function sizesOf(run: Run): Promise<Sizes> {
  const { root, index } = run.state;
  const sizes: Sizes = { lists: new Map(), growth: new Map() };
  const live = [...index.nodes.values()].filter((node) => node.kind === "loop");
  for (const { name } of outermostLoops(root.plan)) {
    const node = live.find((loop) => loop.name === name);
    let items = node && itemsOf(node);
    if (items === undefined) {
      for await (const entries of entriesOf(run, name, '"items":'))
        items = entries.findLast((entry) => entry.items)?.items ?? items;
    }
    if (items) sizes.lists.set(name, items);
  }
  trace(sizes, root.plan, "", () => 1);
  return sizes;
}

/** Fills in `growth` for a plan's steps, and gives the most that any of their artifacts would grow. */
function trace(sizes: Sizes, plan: Plan, prefix: string, outer: (name: string) => number): number {
  const steps = new Map(plan.steps.map((step) => [step.id, step]));
  const artifacts = new Map<string, number>();
  const most = (names: string[]): number => names.reduce((found, name) => Math.max(found, ofArtifact(name)), 1);
  const ofArtifact = (name: string): number => {
    const step = steps.get(name);
    if (step === undefined) return outer(name);
    // A key of `with` may have its own step's name, which must not be followed round for ever.
    if (!artifacts.has(name)) artifacts.set(name, 1).set(name, ofStep(step));
    return artifacts.get(name) as number;
  };
  const ofStep = (step: Step): number => {
    const name = prefix + step.id;
    const data = [
      ...step.uses,
      ...(step.with?.names ?? []),
      ...("value" in step.action ? step.action.value.names : []),
    ];
    const given = most(step.loop ? (step.loop.each?.names ?? []) : data);
    sizes.growth.set(name, given);
    const items = sizes.lists.get(name);
    const nested = step.loop ? undefined : nestedPlan(step);
    if (nested === undefined) return items?.total === undefined ? given : (given * items.total) / items.count;
    return trace(sizes, nested, `${name}.`, (inner) =>
      most(inner === "inputs" ? [inner, ...(step.with?.names ?? [])] : [inner]),
    );
  };
  return most([...steps.keys()]);
}
