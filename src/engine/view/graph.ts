/** A run's plan with how each step stands, read from the state alone. */
import { own } from "../../base/json.js";
import type { Span, Trail } from "../../core/course.js";
import { nestedPlan } from "../../core/graph.js";
import { isSingle } from "../../core/paths.js";
import type { Node, Scope, State } from "../../core/state.js";
import { type Arrow, arrowsOf, traitsOf } from "../../plan/diagram.js";
import type { Plan, Step } from "../../plan/plan.js";
import { liveStatus, type StepStatus, stepStatus } from "../look/status.js";
import { line } from "./text.js";

/** A picture of more is no use. Past the first, nested plans stay folded; past the second, steps are left out. */
const UNFOLDED_STEPS = 30;
const DRAWN_STEPS = 120;

/** `person`: only a person can move it. */
export type Standing = StepStatus["status"] | "person";

/** Of a loop's items, or of the executions of a step that is inside one. */
export interface Counts {
  settled: number;
  failed: number;
  /** Attempts. */
  refused: number;
}

export interface Box {
  id: string;
  /** Where to see more: its latest execution, or that of the loop around it. */
  path: string;
  traits: string[];
  status: Standing;
  reason?: string;
  round: number;
  spans: Span[];
  counts: Counts;
  /** How many items it has, if it is a loop that has begun. */
  total?: number;
  inner?: Graph;
}

export interface Graph {
  boxes: Box[];
  /** `taken` counts the uses of a route. */
  arrows: (Arrow & { taken: number })[];
  /** How many steps are not drawn. */
  omitted: number;
}

interface Level {
  plan: Plan;
  /** What the names and the paths of its steps begin with. */
  name: string;
  path: string;
  /** The path of the loop that it is inside. */
  loop?: string;
}

export function standingOf(node: Node): Standing {
  const asksPerson = node.kind === "task" && (node.hold || (node.step.action.verb === "approve" && !node.due));
  return asksPerson ? "person" : liveStatus(node);
}

export function trailOf({ course }: State, name: string): Trail {
  return own(course.trails, name) ?? { spans: [], counts: {} };
}

export function countsOf({ counts }: Trail): Counts {
  const { accepted = 0, skipped = 0, failed = 0, blocked = 0, rejected = 0 } = counts;
  return { settled: accepted + skipped + failed + blocked, failed: failed + blocked, refused: rejected };
}

export function drawGraph(state: State, top: Level = { plan: state.root.plan, name: "", path: "" }): Graph {
  const busy = new Map<string, Standing>();
  for (const node of state.index.nodes.values())
    if (busy.get(node.name) !== "person") busy.set(node.name, standingOf(node) === "person" ? "person" : "active");

  const folded: [Box, Level][] = [];
  const draw = (level: Level): Graph => {
    const nameOf = (id: string): string => (level.name ? `${level.name}.${id}` : id);
    const boxes = mostTelling(level.plan.steps.map((step) => boxOf(state, level, step, nameOf(step.id), busy)));
    const drawn = new Set(["stop", "fail", ...boxes.map(({ id }) => id)]);
    const steps = new Map(level.plan.steps.map((step) => [step.id, step]));
    for (const box of boxes) {
      const [step, name] = [steps.get(box.id) as Step, nameOf(box.id)];
      const plan = nestedPlan(step) ?? trailOf(state, name).plan;
      if (plan) folded.push([box, { plan, name, path: box.path, loop: level.loop ?? (step.loop && box.path) }]);
    }
    const arrows = arrowsOf(level.plan)
      .filter(({ from, to }) => drawn.has(from) && drawn.has(to))
      .map((arrow) => ({ ...arrow, taken: own(trailOf(state, nameOf(arrow.from)).routes, arrow.to) ?? 0 }));
    return { boxes, arrows, omitted: steps.size - boxes.length };
  };

  const graph = draw(top);
  let room = UNFOLDED_STEPS - graph.boxes.length;
  // `folded` grows as it is read, so outer plans unfold before inner ones.
  for (const [box, level] of folded) {
    if (level.plan.steps.length > room) continue;
    room -= level.plan.steps.length;
    box.inner = draw(level);
  }
  return graph;
}

function boxOf(state: State, level: Level, step: Step, name: string, busy: Map<string, Standing>): Box {
  const trail = trailOf(state, name);
  const { spans, counts, items, reason } = trail;
  const box = { id: step.id, traits: traitsOf(step), spans, counts: countsOf(trail) };
  if (level.loop !== undefined) {
    const settled = (["failed", "blocked", "accepted", "skipped"] as const).find((status) => counts[status]);
    return { ...box, path: level.loop, status: busy.get(name) ?? settled ?? "waiting", round: 1 };
  }
  const last = spans.at(-1);
  const slot = (state.index.nodes.get(level.path) as Scope | undefined)?.slots?.get(step.id);
  const settled: Pick<Box, "status" | "reason"> = slot
    ? stepStatus(step.id, slot)
    : { status: last?.status ?? "waiting", reason };
  const node = slot?.node;
  return {
    ...box,
    path: node?.path ?? last?.path ?? (level.path ? `${level.path}.${step.id}` : step.id),
    status: node ? (busy.get(name) === "person" ? "person" : standingOf(node)) : settled.status,
    reason: settled.reason && line(settled.reason),
    round: slot?.round ?? Number(/#(\d+)$/.exec(last?.path ?? "")?.[1] ?? 1),
    total: node?.kind === "loop" ? node.count : items && (step.loop?.until ? box.counts.settled : items.count),
  };
}

/** What is in trouble or under way goes before what is finished or has not begun. The order is kept. */
function mostTelling(boxes: Box[]): Box[] {
  const rank = ({ status }: Box): number =>
    ["person", "failed", "blocked"].includes(status) ? 0 : ["active", "open", "needs_review"].includes(status) ? 1 : 2;
  const chosen = new Set(boxes.toSorted((a, b) => rank(a) - rank(b)).slice(0, DRAWN_STEPS));
  return boxes.filter((box) => chosen.has(box));
}

/** The latest execution of a step outside any loop, which is all that a trail speaks of. */
export function latestSpan(trail: Trail, path: string): Span | undefined {
  const span = trail.spans.at(-1);
  return isSingle(path) && span?.path === path ? span : undefined;
}
