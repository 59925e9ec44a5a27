/** A rollout's attempts, of which those that failed are null and stay out of the tournament. */
import type { Selection } from "./tournament.js";

export type Rollout = Omit<Selection, "rewards"> & {
  /** Null for an attempt that failed. */
  rewards: (number | null)[];
  winner: string;
  /** The path of each attempt's step. */
  rollout_sessions: string[];
};

export function finishedOf(attempts: (string | null)[], failure: string | null): string[] {
  const texts = attempts.filter((text) => text !== null);
  if (texts.length >= 2) return texts;
  throw new Error(`A rollout needs two attempts that finish, and has ${texts.length}. ${failure}`);
}

/** Renumbers a selection among the finished attempts by the positions of all. */
export function winnerOf(
  attempts: (string | null)[],
  { best_index, best_reward, rewards, details }: Selection,
): Rollout {
  const positions = attempts.flatMap((text, at) => (text === null ? [] : [at]));
  const position = (finisher: number): number => positions[finisher] as number;
  return {
    best_index: position(best_index),
    best_reward,
    rewards: attempts.map((_, at) => rewards[positions.indexOf(at)] ?? null),
    winner: attempts[position(best_index)] as string,
    rollout_sessions: attempts.map((_, at) => `attempts[${at}]`),
    details: {
      pivots: details.pivots.map(position),
      comparisons: details.comparisons.map((pair) => ({ ...pair, a: position(pair.a), b: position(pair.b) })),
    },
  };
}
