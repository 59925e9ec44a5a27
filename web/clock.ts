/** The timeline's axis. A long wait is drawn short, or a night's wait would squeeze the work into a corner. */
import { scaleLinear, scaleTime } from "d3-scale";
import { formatDuration } from "../src/base/words.js";
import type { Reading } from "../src/core/course.js";

/** In percent of the axis. */
const FOLD_WIDTH = 9;
const TICK_ROOM = 14;

export type Stretch = [from: number, to: number];
type Tick = [at: number, text: string];

export interface Axis {
  /** From a time to a percentage. */
  x: (time: number) => number;
  folds: Stretch[];
  ticks: Tick[];
}

const lengthOf = ([from, to]: Stretch): number => to - from;

/** A silence that is longer than the run was ever idle is a long call, and keeps its length. */
export function axisOf([began, end]: Stretch, readings: Reading[], workedMs: number): Axis {
  const whole = end - began;
  const folds = readings
    .slice(1)
    .map(([at], before): Stretch => [(readings[before] as Reading)[0], at])
    .filter((gap) => lengthOf(gap) > Math.max(60_000, whole / 4) && lengthOf(gap) < 1.1 * (whole - workedMs));
  const drawn = whole - folds.reduce((sum, fold) => sum + lengthOf(fold), 0);
  if (drawn <= 0) folds.length = 0;
  const perMs = folds.length > 0 ? (100 - FOLD_WIDTH * folds.length) / drawn : 100 / whole;
  const times = [began, ...folds.flat(), end];
  let reached = 0;
  const places = times.map((time, at) => {
    if (at > 0) reached += at % 2 ? perMs * (time - (times[at - 1] as number)) : FOLD_WIDTH;
    return reached;
  });
  const x = scaleLinear(times, places);
  const stretches = times.flatMap((from, at): Stretch[] => (at % 2 ? [] : [[from, times[at + 1] as number]]));
  const candidates = whole < 300_000 && folds.length === 0 ? secondsOf(began, end) : clockTicks(stretches, whole);
  const ticks: Tick[] = [];
  for (const tick of candidates) {
    const last = ticks.at(-1);
    if (!last || x(tick[0]) - x(last[0]) >= TICK_ROOM) ticks.push(tick);
  }
  return { x, folds, ticks };
}

/** A short run is read by the time since it began, and a long one by the clock. */
function secondsOf(began: number, end: number): Tick[] {
  return scaleTime([0, end - began], [0, 1])
    .ticks(4)
    .map((tick) => [began + +tick, +tick === 0 ? "0" : +tick < 10_000 ? `${+tick / 1000}s` : formatDuration(+tick)]);
}

function clockTicks(stretches: Stretch[], wholeMs: number): Tick[] {
  const weekday = wholeMs > 86_400_000 ? "short" : undefined;
  const format = new Intl.DateTimeFormat(undefined, { weekday, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  return stretches
    .flatMap((stretch) =>
      lengthOf(stretch) < 300_000 ? [stretch[0]] : scaleTime(stretch, [0, 1]).ticks(6).map(Number),
    )
    .map((at) => [at, format.format(at)]);
}
