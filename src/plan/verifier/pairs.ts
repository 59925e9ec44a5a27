/** From pairs of candidates to the judge's calls, and from its scores back to a reward for each side. */

/** The positions of two candidates. */
export type Pair = [number, number];

/** How thoroughly one thing is judged. */
export type Effort = { criteria: string[]; repeats: number };

/** `a` and `b` are the candidates shown in those slots. `key` names the call in its path. */
export type Call = { key: string; a: number; b: number; criterion: number };

/** A step of judge calls, once it has settled. A call that failed has no scores, and `failure` says why. */
export type Round<C = Call, S = { A: number; B: number }> = {
  calls: C[];
  scores: (S | null)[];
  failure: string | null;
};

export type Comparison = { a: number; b: number; reward_a: number; reward_b: number; calls: number };

export type Preference = {
  preferred: "A" | "B" | "tie";
  reward_a: number;
  reward_b: number;
  /** `reward_a` less `reward_b`. */
  margin: number;
  /** How many calls gave scores. */
  details: { calls: number };
};

/** Calls that share their slots are neighbours, so that all but the criterion is read from a prefix cache. */
export function callsFor(pairs: Pair[], { criteria, repeats }: Effort): Call[] {
  return pairs.flatMap(([first, second]) =>
    range(repeats).flatMap((repeat) => {
      const [a, b] = repeat % 2 === 0 ? [first, second] : [second, first];
      return criteria.map((_, criterion) => ({ key: `${a}v${b}-${criterion}-${repeat}`, a, b, criterion }));
    }),
  );
}

/** Throws if a pair has no scores at all, since any number put in their place would pick a winner. */
export function comparisonsOf({ calls, scores, failure }: Round): Comparison[] {
  const pairs = new Map<string, { a: number; b: number; straight: Pair[]; swapped: Pair[] }>();
  for (const [at, { a, b }] of calls.entries()) {
    const pair = pairs.get(pairKey(a, b)) ?? { a, b, straight: [], swapped: [] };
    pairs.set(pairKey(a, b), pair);
    const score = scores[at];
    if (score && a === pair.a) pair.straight.push([score.A, score.B]);
    else if (score) pair.swapped.push([score.B, score.A]);
  }
  return [...pairs.values()].map(({ a, b, straight, swapped }) => {
    // Each order weighs the same however many calls it has, or a liking for one slot would not cancel.
    const orders = [straight, swapped].filter((order) => order.length > 0);
    if (orders.length === 0) throw unscored(`candidates ${a} and ${b}`, failure);
    const reward = (side: 0 | 1): number => mean(orders.map((order) => mean(order.map((both) => both[side]))));
    return { a, b, reward_a: tidy(reward(0)), reward_b: tidy(reward(1)), calls: straight.length + swapped.length };
  });
}

/** Of a round with one pair. A margin of `tie` or less, either way, prefers neither. */
export function preferenceOf(round: Round, tie: number): Preference {
  const { reward_a, reward_b, calls } = comparisonsOf(round)[0] as Comparison;
  const margin = tidy(reward_a - reward_b);
  const preferred = Math.abs(margin) <= tie ? "tie" : margin > 0 ? "A" : "B";
  return { preferred, reward_a, reward_b, margin, details: { calls } };
}

export function unscored(what: string, failure: string | null): Error {
  return new Error(`The judge gave no readable score for ${what}. ${failure ?? ""}`.trim());
}

export function pairKey(a: number, b: number): string {
  return `${Math.min(a, b)} ${Math.max(a, b)}`;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Drops the noise of floating point, which would otherwise decide ties. */
export function tidy(value: number): number {
  return Math.round(value * 1e9) / 1e9 + 0;
}
