/** The pivot tournament: a ring finds a few strong candidates, and every other one is then compared with those. */
import { type Comparison, mean, type Pair, pairKey, range, tidy } from "./pairs.js";

/** For each candidate, the position of the first that is identical to it. */
export type Field = number[];

export type Selection = {
  best_index: number;
  best_reward: number;
  rewards: number[];
  details: { pivots: number[]; comparisons: Comparison[] };
};

export function fieldOf(candidates: string[]): Field {
  const firsts = new Map<string, number>();
  for (const [at, text] of candidates.entries()) if (!firsts.has(text)) firsts.set(text, at);
  return candidates.map((text) => firsts.get(text) as number);
}

/** Each candidate is in slot A once and in slot B once. */
export function ringPairs(field: Field): Pair[] {
  const ring = shuffled(entrantsOf(field));
  const pairs = ring.map((entrant, at): Pair => [entrant, ring[(at + 1) % ring.length] as number]);
  return unjudged(pairs, []);
}

export function pivotsOf(field: Field, ring: Comparison[], count: number): number[] {
  const margins = marginsOf(ring);
  const strength = (entrant: number): number => tidy(mean([...(margins.get(entrant)?.values() ?? [])].map(softWin)));
  return entrantsOf(field)
    .sort((a, b) => strength(b) - strength(a))
    .slice(0, count);
}

export function pivotPairs(field: Field, ring: Comparison[], pivots: number[]): Pair[] {
  const pairs = entrantsOf(field).flatMap((entrant) => pivots.map((pivot): Pair => [entrant, pivot]));
  return unjudged(pairs, ring);
}

/**
 * A reward is the mean soft win against all others. Two that never met are set apart by how each did against the
 * pivots: counting only the meetings would favour a pivot, which meets the weak, over a better one that does not.
 */
export function standings(field: Field, comparisons: Comparison[], pivots: number[]): Selection {
  const margins = marginsOf(comparisons);
  const over = (a: number, b: number): number | undefined => (a === b ? 0 : margins.get(a)?.get(b));
  const entrants = entrantsOf(field);
  const lead = new Map(entrants.map((a) => [a, mean(pivots.map((pivot) => over(a, pivot) as number))]));
  const margin = (a: number, b: number): number =>
    over(a, b) ?? Math.max(-1, Math.min(1, (lead.get(a) as number) - (lead.get(b) as number)));
  const majority = majorityOf(field);
  const rewards = field.map((a) =>
    majority === undefined
      ? tidy(mean(entrants.filter((b) => b !== a).map((b) => softWin(margin(a, b)))))
      : Number(a === majority),
  );
  const best = rewards.reduce((most, reward) => Math.max(most, reward));
  return { best_index: rewards.indexOf(best), best_reward: best, rewards, details: { pivots, comparisons } };
}

/** Those that need judging: none if more than half are identical. */
function entrantsOf(field: Field): number[] {
  return majorityOf(field) === undefined ? [...new Set(field)] : [];
}

function majorityOf(field: Field): number | undefined {
  const median = field.toSorted((a, b) => a - b)[Math.floor(field.length / 2)];
  return field.filter((first) => first === median).length * 2 > field.length ? median : undefined;
}

function unjudged(pairs: Pair[], judged: Comparison[]): Pair[] {
  const seen = new Set(judged.map(({ a, b }) => pairKey(a, b)));
  return pairs.filter(([a, b]) => a !== b && !seen.has(pairKey(a, b)) && seen.add(pairKey(a, b)));
}

/** For each candidate, its margin over each that it met. */
function marginsOf(comparisons: Comparison[]): Map<number, Map<number, number>> {
  const margins = new Map<number, Map<number, number>>();
  for (const { a, b, reward_a, reward_b } of comparisons) {
    margins.set(a, (margins.get(a) ?? new Map()).set(b, reward_a - reward_b));
    margins.set(b, (margins.get(b) ?? new Map()).set(a, reward_b - reward_a));
  }
  return margins;
}

function softWin(margin: number): number {
  return 1 / (1 + Math.exp(-margin));
}

/** Always the same order, so that a retry meets the pairs that are already judged. */
function shuffled(items: number[]): number[] {
  const left = [...items];
  let state = 1;
  return range(items.length).flatMap(() => {
    state = (state * 48_271) % 2_147_483_647;
    return left.splice(state % left.length, 1);
  });
}
