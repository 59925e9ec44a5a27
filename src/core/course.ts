/**
 * The course of a run in brief: when each step was at work, how it fared and where it led, and how the totals grew. It
 * is as large as the plan however long the run, so that a run can be drawn from its snapshot. Nothing is decided by it.
 */
import type { Plan } from "../plan/plan.js";
import { isSingle, nameOf } from "./paths.js";
import type { Ending, Entry } from "./records.js";
import type { Effect, Node, State } from "./state.js";

const KEPT_SPANS = 20;
const KEPT_READINGS = 128;

export interface Span {
  /** Absent where the span stands for all the executions of a step that is inside a loop. */
  path?: string;
  began: number;
  ended?: number;
  status?: Ending;
  route?: { verdict: string; to: string };
}

/** Only `spans` and `routes` outlast a round or a retry, and those of the steps inside it do not. */
export interface Trail {
  /** The latest. */
  spans: Span[];
  /** Its refused attempts, and how its items or its executions inside a loop ended. */
  counts: Partial<Record<Entry["status"], number>>;
  /** How often it led to each target. */
  routes?: Record<string, number>;
  /** The ids of the steps inside it, and of its gates' calls. */
  inner?: Record<string, true>;
  reason?: string;
  items?: Entry["items"];
  /** The plan that was computed for it. */
  plan?: Plan;
}

export type Reading = [at: number, usd: number, tokens: number, accepted: number];

export interface Course {
  /** By the name of a step. */
  trails: Record<string, Trail>;
  readings: Reading[];
  /** The least time between two readings. */
  everyMs: number;
}

export function beginCourse(now: number): Course {
  return { trails: {}, readings: [[now, 0, 0, 0]], everyMs: 10 };
}

export function readingOf({ now, account: { spent }, tally }: State): Reading {
  return [now, spent.usd, spent.inputTokens + spent.outputTokens, tally.accepted];
}

/** Before time moves on to `now`, so that a reading holds all that happened at its time. */
export function takeReading(state: State, now: number): void {
  const { course } = state;
  const last = (course.readings.at(-1) as Reading)[0];
  if (now <= state.now || now - last < course.everyMs) return;
  if (course.readings.push(readingOf(state)) <= KEPT_READINGS) return;
  course.readings = course.readings.filter((_, at) => at % 2 === 0);
  course.everyMs *= 2;
}

export function noteOpened({ course, now }: State, { path, name, index }: Node, plan: Plan | undefined): void {
  if (index !== undefined) return;
  const trail = trailOf(course, name);
  if (isSingle(path)) {
    beginSpan(course, name, path, now);
    trail.plan = plan;
  } else trail.spans[0] ??= { began: now };
}

export function noteEffects({ course, now }: State, effects: Effect[]): void {
  for (const effect of effects) {
    if (effect.type === "entry") noteEntry(course, effect.name, effect.entry, now);
    if (effect.type !== "route") continue;
    const { path, verdict, to } = effect;
    const trail = trailOf(course, nameOf(path));
    trail.routes = { ...trail.routes, [to]: (trail.routes?.[to] ?? 0) + 1 };
    const span = trail.spans.at(-1);
    if (span?.path === path) span.route = { verdict, to };
  }
}

export function dropTrail(course: Course, name: string): void {
  for (const id in course.trails[name]?.inner) dropTrail(course, `${name}.${id}`);
  delete course.trails[name];
}

function noteEntry(course: Course, name: string, { path, status, reason, items, index }: Entry, now: number): void {
  const trail = trailOf(course, name);
  const last = trail.spans.at(-1);
  if (status !== "rejected" && isSingle(path)) {
    // A step that is skipped, or cannot begin, is never opened.
    const span = last?.path === path ? last : beginSpan(course, name, path, now);
    span.ended = now;
    span.status = status;
    trail.reason = reason;
    trail.items = items;
    return;
  }
  if (last && last.path === undefined) last.ended = now;
  // A sample is no item, and neither is a loop that lies inside another.
  const isItem = path.lastIndexOf("@") <= path.lastIndexOf("]") && (index !== undefined || !items);
  if (status === "rejected" || isItem) trail.counts[status] = (trail.counts[status] ?? 0) + 1;
}

function beginSpan(course: Course, name: string, path: string, now: number): Span {
  const { spans } = trailOf(course, name);
  const [last, span] = [spans.at(-1), { path, began: now }];
  if (last) {
    last.ended ??= now;
    restart(course, name);
  }
  if (spans.push(span) > KEPT_SPANS) spans.shift();
  return span;
}

function restart(course: Course, name: string): void {
  const trail = trailOf(course, name);
  Object.assign(trail, { counts: {}, reason: undefined, items: undefined, plan: undefined });
  for (const id in trail.inner) {
    restart(course, `${name}.${id}`);
    Object.assign(trailOf(course, `${name}.${id}`), { spans: [], routes: undefined });
  }
}

function trailOf(course: Course, name: string): Trail {
  let trail = course.trails[name];
  if (trail) return trail;
  trail = { spans: [], counts: {} };
  course.trails[name] = trail;
  const dot = name.lastIndexOf(".");
  if (dot < 0) return trail;
  const outer = trailOf(course, name.slice(0, dot));
  outer.inner ??= {};
  outer.inner[name.slice(dot + 1)] = true;
  return trail;
}
