import type { Call } from "../support/model-server.js";

/** Gives each candidate, or a trajectory, the last letter that it is marked with, as in "grade:B". */
export function byGrade({ prompt }: Call) {
  const grade = (tag: string) => new RegExp(`<${tag}>.*grade:(\\w).*</${tag}>`, "s").exec(prompt)?.[1] ?? "?";
  if (prompt.includes("<steps>")) return `<score>${grade("steps")}</score>`;
  return `<score_A>${grade("candidate_A")}</score_A>\n<score_B>${grade("candidate_B")}</score_B>`;
}

export const graded = (letters: string) => [...letters].map((letter) => `grade:${letter}`);
