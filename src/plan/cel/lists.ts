/** The functions of lists and maps that do more than one call of JavaScript's. */

import { canonicalJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/words.js";
import { heldNow, makeList, makeMap, makeText, release, spend, traverse } from "./cost.js";
import { add, safe, whole } from "./numbers.js";
import { compare, describe, equal, Problem, type Value, type ValueMap } from "./values.js";

/** Marks a list as one that was just made, or is about to be copied. */
export function made<T>(list: T[]): T[] {
  makeList(list.length);
  return list;
}

/** Going over the keys of a large map takes several times as long as over a list. */
export function keysOf(map: ValueMap): string[] {
  const keys = made(Object.keys(map));
  spend(4 * keys.length);
  return keys;
}

export function merge(a: ValueMap, b: ValueMap): ValueMap {
  makeMap(Object.keys(a).length + Object.keys(b).length);
  return { ...a, ...b };
}

export function concat(a: Value[], b: Value[]): Value[] {
  makeList(a.length + b.length);
  return a.concat(b);
}

export function flatten(list: Value[]): Value[] {
  makeList(list.reduce<number>((length, item) => length + (Array.isArray(item) ? item.length || 1 : 1), 0));
  return list.flat();
}

export function sum(list: Value[]): number {
  spend(list.length);
  return list.reduce<number>((total, x, i) => {
    if (typeof x === "number") return add(total, x);
    const fix = x === null ? "filter(x, x != null) leaves those out" : "double() converts text";
    throw new Problem(`sum() adds numbers, but item ${i} is ${describe(x)}; ${fix}`);
  }, 0);
}

export function extreme(name: string, list: Value[], sign: number): Value {
  if (list.length === 0) throw new Problem(`${name}() was given an empty list`);
  return list.reduce((best, x) => (compare(x, best) === sign ? x : best));
}

export function range(start: number, end: number): number[] {
  const length = Math.max(0, safe(whole(end)) - safe(whole(start)));
  if (length > LIMITS.items) throw new Problem(`range() makes at most ${count(LIMITS.items, "item")}`);
  makeList(length);
  const list = new Array<number>(length);
  for (let i = 0; i < length; i++) list[i] = start + i;
  return list;
}

export function distinct(list: Value[]): Value[] {
  const mark = heldNow();
  makeMap(list.length);
  const [plain, written] = [new Set<Value>(), new Set<string>()];
  const firsts = list.filter((item) => {
    if (typeof item !== "object") return plain.size < plain.add(item).size;
    makeText(traverse(item));
    return written.size < written.add(canonicalJson(item)).size;
  });
  release(mark, 0);
  return made(firsts);
}

export function slice(list: Value[], start: number, end?: number): Value[] {
  return made(list.slice(whole(start), end === undefined ? end : whole(end)));
}

/** A list that is searched a second time gets an index, so that `a.filter(x, x in b)` is linear. */
const indexes = new WeakMap<Value[], Set<Value> | undefined>();
const WORTH_AN_INDEX = 32;

export function includes(list: Value[], value: Value): boolean {
  if (typeof value === "object" || list.length < WORTH_AN_INDEX) return list.some((item) => equal(item, value));
  if (!indexes.has(list)) {
    indexes.set(list, undefined);
    return list.some((item) => equal(item, value));
  }
  let index = indexes.get(list);
  if (!index) {
    makeMap(list.length);
    index = new Set(list);
    indexes.set(list, index);
  }
  return index.has(value);
}
