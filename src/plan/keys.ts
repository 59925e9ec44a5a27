/** Which keys of a step go together. */
import type { JsonObject } from "../base/json.js";
import type { Advice, Place } from "./faults.js";
import { type StepSource, VERBS, type Verb } from "./source.js";

/** What other workflow tools call our keys. */
const OTHER_NAMES = new Map(
  Object.entries({
    prompt: "ask",
    model: "worker",
    command: "run",
    shell: "run",
    depends_on: "needs",
    after: "needs",
    if: "when",
    for_each: "each",
    foreach: "each",
    retries: "attempts",
    retry: "attempts",
    input: "with",
    inputs: "with",
    uses: "use",
    output: "result",
    outputs: "result",
    on: "route_on",
  }),
);

const CHECKED: Verb[] = ["ask", "run", "call", "tool", "value", "read"];
const VERBS_OF_KEY: Partial<Record<keyof StepSource, Verb[]>> = {
  output: CHECKED,
  schema: CHECKED,
  gates: CHECKED,
  attempts: ["ask", "run", "call", "tool", "read"],
  timeout: ["ask", "run", "call", "tool", "read", "approve"],
  module: ["ask"],
  mind: ["ask"],
  worker: ["ask"],
  escalate: ["ask"],
  capabilities: ["ask", "run", "call", "tool"],
  forbidden: ["ask"],
  examples: ["ask"],
  max_tokens: ["ask"],
  begin: ["ask"],
  variants: ["ask"],
  score: ["ask"],
  vote: ["ask"],
  best_of: ["ask"],
  env: ["run"],
  access: ["ask", "run", "value", "use"],
  write: ["ask", "run"],
  allow_empty: ["ask"],
  tools: ["ask", "use"],
  max_turns: ["ask"],
  commands: ["ask"],
  workers: ["use"],
  idempotent: ["run", "tool", "call"],
  as: ["read"],
  result: ["steps"],
  budget: ["steps", "use"],
};
const REQUIRES: Partial<Record<keyof StepSource, (keyof StepSource)[]>> = {
  key: ["each"],
  concurrency: ["each"],
  until: ["repeat"],
  carry: ["each", "repeat"],
  route_on: ["routes"],
  commands: ["access", "write"],
};
export const ONE_SHAPE = "Keep one: output is the shorthand, and schema is JSON Schema.";
export const NO_BEGIN = "Remove begin: the form of a scored reply is fixed.";
const CONFLICTS: [keyof StepSource, keyof StepSource, string][] = [
  ["repeat", "each", "Keep one, or put a step with repeat inside the steps of one with each."],
  ["concurrency", "carry", "Remove concurrency: with carry, items go one at a time."],
  ["schema", "output", ONE_SHAPE],
  ["score", "module", "Remove score: the module gives the shape."],
  ["output", "score", "Remove output: score gives the shape."],
  ["schema", "score", "Remove schema: score gives the shape."],
  ["begin", "score", NO_BEGIN],
  ["vote", "score", "Remove vote, as scores seldom match exactly. To steady a score, repeat the step and average."],
  ["attempts", "vote", "Remove attempts: a vote draws more samples instead."],
  ["best_of", "vote", "Keep one: vote for answers that can match exactly, best_of for those that must be judged."],
];

export function explainKey(key: string, known: string[]): Advice | undefined {
  const ours = OTHER_NAMES.get(key);
  if (ours && known.includes(ours)) return { message: `Unknown key "${key}".`, fix: `Did you mean "${ours}"?` };
  if (["assert", "quote", "cite", "evidence", "protect", "crosscheck", "review"].includes(key)) {
    return { message: `"${key}" is a gate.`, fix: `List it under a step's gates: gates: [{ ${key}: ... }].` };
  }
  return undefined;
}

/** The one of `choices` that a step or a gate has as a key. */
export function chooseOne<T extends string>(
  noun: string,
  choices: readonly T[],
  source: JsonObject,
  place: Place,
): T | undefined {
  const [first, second] = choices.filter((key) => Object.hasOwn(source, key));
  if (second) place.at(second).fault(`It has more than one ${noun}: ${first} and ${second}.`, "Split it in two.");
  if (!first) place.fault(`It has no ${noun}.`, `Add one of: ${choices.join(", ")}.`);
  return first;
}

/** Gives the step's verb, and reports the keys that make no sense beside it or beside each other. */
export function checkKeys(written: JsonObject, place: Place): Verb | undefined {
  const onlyModule = Object.hasOwn(written, "module") && !VERBS.some((verb) => Object.hasOwn(written, verb));
  const step: JsonObject = onlyModule ? { ...written, ask: "" } : written;
  const has = (key: string): boolean => Object.hasOwn(step, key);
  const verb = chooseOne("verb", VERBS, step, place);
  for (const key of Object.keys(step)) {
    if (key in Object.prototype) continue;
    const verbs = VERBS_OF_KEY[key as keyof StepSource];
    if (verb && verbs && !verbs.some(has)) {
      place.at(key).fault(`"${key}" means nothing beside ${verb}.`, `Remove it. It goes with: ${verbs.join(", ")}.`);
    }
    const required = REQUIRES[key as keyof StepSource];
    if (required && !required.some(has)) {
      place
        .at(key)
        .fault(`"${key}" means nothing without ${required.join(" or ")}.`, `Add ${required[0]}, or remove ${key}.`);
    }
  }
  for (const [key, other, fix] of CONFLICTS) {
    if (has(key) && has(other)) place.at(key).fault(`A step cannot have both ${other} and ${key}.`, fix);
  }
  if (typeof step.tolerate === "number" && !has("each")) {
    place.at("tolerate").fault("A number of failures means nothing without each.", "Write tolerate: true.");
  }
  return verb;
}
