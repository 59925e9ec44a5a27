import { closest, distance } from "fastest-levenshtein";

/** `3 steps`, `1 step`. */
export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${n.toLocaleString("en-US")} ${n === 1 ? noun : plural}`;
}

/** Points from a name that does not exist to the one that was probably meant, or else to those that do. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "There are none.";
  const near = known.find((other) => other.toLowerCase() === name.toLowerCase()) ?? closest(name, known);
  if (distance(name.toLowerCase(), near.toLowerCase()) <= Math.max(2, name.length / 3)) return `Did you mean "${near}"?`;
  const more = known.length > 20 ? ` and ${known.length - 20} more` : "";
  return `Choose from: ${known.slice(0, 20).join(", ")}${more}.`;
}
