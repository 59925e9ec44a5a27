/** The regular expressions that users and models write. JavaScript's own can backtrack for years; RE2's cannot. */
import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { messageOf } from "./errors.js";
import { LIMITS } from "./limits.js";
import { memoized } from "./memo.js";
import { count } from "./words.js";

export type Pattern = RE2JS;

/** Its message is a clause that quotes nothing of the pattern, which may be data. */
export class PatternError extends Error {}

const CACHED = 64;

/** Takes JavaScript's spellings as well as RE2's. */
export const patternOf: (source: string) => Pattern = memoized(CACHED, compile);

function compile(source: string): Pattern {
  const tooLarge = `the pattern is over ${count(LIMITS.patternSize, "character")}, with its repeats written out`;
  if (source.length > LIMITS.patternSize) throw new PatternError(tooLarge);
  // Required here, because few plans have a pattern, and the callers are synchronous.
  const engine: typeof RE2JS = createRequire(import.meta.url)("re2js").RE2JS;
  let pattern: Pattern;
  try {
    pattern = engine.compile(engine.translateRegExp(source), engine.LOOKBEHINDS);
  } catch (error) {
    throw new PatternError(
      /\(\?[=!]|\\[1-9k]/.test(source)
        ? "the pattern is not a valid regular expression of RE2, which has no lookahead and no backreferences; test each condition with a pattern of its own"
        : `the pattern is not a valid regular expression (${messageOf(error).replace(/^error parsing regexp: |: `.*/gs, "")})`,
    );
  }
  if (pattern.programSize() > LIMITS.patternSize) throw new PatternError(tooLarge);
  return pattern;
}
