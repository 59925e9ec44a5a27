/** How large a value would be as JSON, without writing it. A few lists that hold each other twice are terabytes. */
import { LIMITS } from "./limits.js";

interface Weight {
  characters: number;
  depth: number;
}

/** Below this many characters, weighing a part again is quicker than looking it up. */
const WORTH_KEEPING = 2_000;
const weights = new WeakMap<object, Weight>();

/**
 * Never over the truth, and only counted up to the limit of an artifact. Infinity if it nests too deep.
 * The value must never change afterwards.
 */
export function weigh(value: unknown): number {
  return weighAt(value, { depth: 0 }, 0);
}

/** `deepest` is raised to the depth that the value reaches. */
function weighAt(value: unknown, deepest: { depth: number }, depth: number): number {
  if (typeof value === "string") return value.length + 2;
  if (typeof value === "number") return (value > 9 ? Math.ceil(Math.log10(value)) : 1) + (value % 1 === 0 ? 0 : 2);
  if (typeof value !== "object" || value === null) return 4;
  const known = weights.get(value);
  const own = { depth: depth + (known?.depth ?? 1) };
  if (own.depth > LIMITS.valueDepth) return Infinity;
  let characters = known?.characters ?? 1;
  if (!known) {
    const isList = Array.isArray(value);
    if (!isList) for (const key of Object.keys(value)) characters += key.length + 3;
    for (const part of isList ? value : Object.values(value)) {
      characters += weighAt(part, own, depth + 1) + 1;
      if (characters > LIMITS.artifactBytes) return characters;
    }
    if (characters >= WORTH_KEEPING) weights.set(value, { characters, depth: own.depth - depth });
  }
  deepest.depth = Math.max(deepest.depth, own.depth);
  return characters;
}
