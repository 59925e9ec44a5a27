/** The six patterns, and which of them a task calls for. Their plans are in library/plans/patterns. */
import { BelayError } from "../../base/errors.js";
import { suggest } from "../../base/words.js";

export const PATTERNS = ["pipeline", "fanout", "fanin", "expert-pool", "red-team", "supervisor"] as const;
export type Pattern = (typeof PATTERNS)[number];

export function patternNamed(name: string): Pattern {
  const found = PATTERNS.find((pattern) => pattern === name.toLowerCase());
  if (found) return found;
  throw new BelayError("BAD_INPUT", `There is no pattern "${name}". ${suggest(name, PATTERNS)}`);
}

/** The first row that fits is taken. */
const SIGNS: [Pattern, words: string, need: string][] = [
  [
    "red-team",
    "red.?team|attack|exploit|vulnerab\\w+|threats?|abuse|go wrong|failure modes?|poke holes|stress.test",
    "faults that are hunted for and then checked",
  ],
  [
    "fanin",
    "should (we|i)|choose|decide|pick|compare|versus|vs|trade.?offs?|recommend|best (way|approach|option)",
    "one decision among several options",
  ],
  ["expert-pool", "review|audit|assess|evaluate|critique|sign.off|ready (to|for)", "independent opinions"],
  ["supervisor", "coordinate|subtasks?|milestones?|roadmap|backlog|roll.?out|each of", "parts tracked to completion"],
  ["fanout", "^(where|what|which|how|why|who|find|list|search|survey|map|explain)", "a search from several sides"],
  [
    "pipeline",
    "implement|fix|add|build|create|write|refactor|rename|migrate|upgrade|update|change|remove",
    "stages that build on each other",
  ],
];

/** By the task's words alone, so that choosing costs nothing and a packet needs no model. */
export function choosePattern(task: string): { pattern: Pattern; reason: string } {
  for (const [pattern, words, need] of SIGNS) {
    const [said] = new RegExp(`\\b(${words})\\b`, "i").exec(task) ?? [];
    if (said) return { pattern, reason: `The task says "${said}", which calls for ${need}.` };
  }
  return {
    pattern: "fanout",
    reason: "No word of the task calls for another shape, so it is searched from several sides.",
  };
}
