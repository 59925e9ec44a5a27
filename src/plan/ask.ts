/** An `ask` and its wordings. */
import type { Json, JsonObject } from "../base/json.js";
import type { Type } from "./cel/types.js";
import type { Draft } from "./draft.js";
import type { Place } from "./faults.js";
import { NO_BEGIN } from "./keys.js";
import { wordsOf } from "./minds.js";
import type { Ask, Example, Template, Wording } from "./plan.js";
import type { Holes } from "./scope.js";
import { checkLiteral } from "./shape.js";
import type { ExampleSource, WordingSource } from "./source.js";

/** Keys that come from several places. `at` gives where one was written, which is where its faults belong. */
export interface Layered<T> {
  source: T;
  at(key: keyof T & string): Place;
}

/** The base, and then each of its variants laid over it. */
export function withVariants<T extends object>(
  base: T & { variants?: readonly T[] },
  place: Place,
): [Layered<T>, ...Layered<T>[]] {
  const variants = (base.variants ?? []).map(
    (variant, i): Layered<T> => ({
      source: { ...base, ...variant },
      at: (key) => (Object.hasOwn(variant, key) ? place.at("variants", i, key) : place.at(key)),
    }),
  );
  return [{ source: base, at: (key) => place.at(key) }, ...variants];
}

export function freezeAsk(draft: Draft, holes: Holes): Ask {
  const { source, place, output } = draft;
  const { allow, deny = [] } = source.commands ?? {};
  const [base, ...variants] = withVariants<WordingSource>(source, place);
  for (const [i, variant] of (source.variants ?? []).entries()) {
    if (source.score && variant.begin)
      place.at("variants", i, "begin").fault("A step cannot have both score and begin.", NO_BEGIN);
  }
  return {
    verb: "ask",
    ...freezeWording(base, output, holes),
    ...(variants.length > 0 && { variants: variants.map((variant) => freezeWording(variant, output, holes)) }),
    ...wordsOf(draft),
    ...(source.max_tokens && { maxTokens: source.max_tokens }),
    ...(source.max_turns && { maxTurns: source.max_turns }),
    ...(source.commands && {
      commands: { ...(allow && { allow: [...allow] }), deny: [...deny] },
    }),
    ...(source.score && { scores: source.score === true ? [""] : [...source.score] }),
  };
}

export function freezeWording({ source, at }: Layered<WordingSource>, output: Type, holes: Holes): Wording {
  const text = holes.template(source.ask ?? "", at("ask"));
  const begin = source.begin === undefined ? undefined : holes.template(source.begin, at("begin"));
  const examples = (source.examples ?? []).map((example, i) =>
    freezeExample(example, begin, output, at("examples").at(i)),
  );
  return { text, examples, ...(begin && { begin }) };
}

function freezeExample(source: ExampleSource, start: Template | undefined, output: Type, place: Place): Example {
  checkLiteral(source.output as Json, output, place.at("output"));
  const begin = source.begin ?? (start && plainStart(start, place));
  return {
    with: (source.with ?? {}) as JsonObject,
    output: source.output as Json,
    ...(source.ask && { ask: source.ask }),
    ...(begin && { begin }),
  };
}

/** An example must start as the real reply will, or it teaches the model another form. */
function plainStart(start: Template, place: Place): string | undefined {
  if (start.every((part) => typeof part === "string")) return start.join("");
  return place.fault(
    "The reply's begin has holes, so this example needs a begin of its own.",
    "Add begin, written out with this example's values.",
  );
}
