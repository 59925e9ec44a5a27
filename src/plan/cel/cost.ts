/**
 * What the evaluation under way has cost. Evaluations are synchronous and never nest, so there is one meter. Work and
 * memory are counted before they are spent, wherever their amount can be known.
 */
import { LIMITS } from "../../base/limits.js";
import { weigh } from "../../base/weigh.js";
import { count, megabytes } from "../../base/words.js";
import type { Value } from "./values.js";

/** Not a Problem, which `||` and `exists` would set aside to try the next case. Its message is a clause. */
export class TooCostly extends Error {}

const CHARACTERS_PER_OPERATION = 100;
const OPERATIONS_BETWEEN_CLOCKS = 100_000;
/** Roughly what V8 takes. */
const BYTES = { list: 48, item: 8, map: 56, entry: 24 };

const SPLIT_IT = "split the work with `each`, or do it in a `run` step";

let operations = 0;
let nextClock = 0;
let startedAt: number | undefined;
/** Bytes of the values that may still be in use, and of those that are kept to the end. */
let [held, kept] = [0, 0];

export function startMeter(): void {
  operations = held = kept = 0;
  nextClock = OPERATIONS_BETWEEN_CLOCKS;
  startedAt = undefined;
}

export function spend(amount: number): void {
  operations += amount;
  if (operations < nextClock) return;
  if (operations > LIMITS.expressionOperations) {
    const fix = "to match two long lists, index one with groupBy()";
    throw new TooCostly(`it takes over ${count(LIMITS.expressionOperations, "operation")}; ${fix}, or ${SPLIT_IT}`);
  }
  nextClock = operations + OPERATIONS_BETWEEN_CLOCKS;
  checkClock();
}

/** For work that cannot be counted. It is the processor's time, so that neither load nor sleep fails a step. */
export function checkClock(): void {
  const seconds = process.cpuUsage().user / 1e6;
  startedAt ??= seconds;
  if (seconds - startedAt > LIMITS.expressionSeconds)
    throw new TooCostly(`it takes over ${LIMITS.expressionSeconds} seconds; ${SPLIT_IT}`);
}

export function scan(characters: number): void {
  spend(characters / CHARACTERS_PER_OPERATION);
}

/** For going through all of a value, as writing it does. Gives its size as JSON. */
export function traverse(value: Value): number {
  const characters = requireFit(value);
  spend(typeof value === "string" ? characters / CHARACTERS_PER_OPERATION : characters / 4);
  return characters;
}

export function requireFit(value: Value): number {
  const characters = weigh(value);
  if (characters === Infinity) throw new TooCostly(`a value in it nests over ${LIMITS.valueDepth} deep`);
  if (characters > LIMITS.artifactBytes) throw tooLarge();
  return characters;
}

export function makeText(characters: number): void {
  if (characters > LIMITS.artifactBytes) throw tooLarge();
  scan(characters);
  hold(characters);
}

export function makeList(items: number, bytesEach = 0): void {
  spend(items);
  hold(BYTES.list + items * (BYTES.item + bytesEach));
}

/** A list of new, short texts. */
export function makePieces(items: number): void {
  makeList(items, BYTES.entry);
}

export function makeMap(entries: number): void {
  spend(4 * entries);
  hold(BYTES.map + entries * BYTES.entry);
}

/** A mark to give to `release` or `keep`. */
export function heldNow(): number {
  return held;
}

/** All that was made since the mark is garbage, unless the result is a list or a map, which may hold it. */
export function release(mark: number, result: Value): void {
  if (typeof result === "string") held = Math.min(held, mark + result.length);
  else if (typeof result !== "object") held = mark;
}

export function keep(mark: number): void {
  kept += held - mark;
  held = mark;
}

function hold(bytes: number): void {
  held += bytes;
  if (held + kept > LIMITS.expressionBytes)
    throw new TooCostly(`it needs over ${megabytes(LIMITS.expressionBytes)} of memory; ${SPLIT_IT}`);
}

function tooLarge(): TooCostly {
  return new TooCostly(`a value in it is over ${megabytes(LIMITS.artifactBytes)} as JSON; ${SPLIT_IT}`);
}
