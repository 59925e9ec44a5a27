/** The verifier's arithmetic, as functions that its plans `call`. Journaled plans name them, so the names are fixed. */
import type { Json } from "../../base/json.js";
import { finishedOf, winnerOf } from "./attempts.js";
import { callsFor, comparisonsOf, type Effort, preferenceOf, type Round } from "./pairs.js";
import { type PrefixCall, prefixCalls, progressOf } from "./progress.js";
import { type Field, fieldOf, pivotPairs, pivotsOf, ringPairs, type Selection, standings } from "./tournament.js";

type Attempts = { attempts: (string | null)[] };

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

  "belay.standings": ({ field, rounds, pivots }: { field: Field; rounds: Round[]; pivots: number[] }) =>
    standings(field, rounds.flatMap(comparisonsOf), pivots),

  "belay.pair": (effort: Effort) => ({ calls: callsFor([[0, 1]], effort) }),
  "belay.preference": ({ round, tie }: { round: Round; tie: number }) => preferenceOf(round, tie),

  "belay.prefixes": ({ steps, ...effort }: Effort & { steps: number }) => ({ calls: prefixCalls(steps, effort) }),
  "belay.progress": ({ round }: { round: Round<PrefixCall, number> }) => progressOf(round),

  "belay.finished": ({ attempts, failure }: Attempts & { failure: string | null }) => finishedOf(attempts, failure),
  "belay.winner": ({ attempts, selection }: Attempts & { selection: Selection }) => winnerOf(attempts, selection),
};
