/** The verifier's arithmetic, as functions that its plans `call`. Journaled plans name them, so the names are fixed. */
import type { Json } from "../../base/json.js";
import { callsFor, comparisonsOf, type Effort, type Round } from "./pairs.js";
import { type Field, fieldOf, pivotPairs, pivotsOf, ringPairs, standings } from "./tournament.js";

export const BUILT_INS: Record<string, (input: never) => Json> = {
  "belay.ring": ({ candidates, ...effort }: Effort & { candidates: string[] }) => {
    const field = fieldOf(candidates);
    return { field, calls: callsFor(ringPairs(field), effort) };
  },

  "belay.pivots": ({ field, ring, count, ...effort }: Effort & { field: Field; ring: Round; count: number }) => {
    const comparisons = comparisonsOf(ring);
    const pivots = pivotsOf(field, comparisons, count);
    return { pivots, calls: callsFor(pivotPairs(field, comparisons, pivots), effort) };
  },

  "belay.standings": ({ field, rounds, pivots }: { field: Field; rounds: Round[]; pivots: number[] }) => {
    const comparisons = rounds.flatMap(comparisonsOf);
    return { ...standings(field, comparisons, pivots), details: { pivots, comparisons } };
  },
};
