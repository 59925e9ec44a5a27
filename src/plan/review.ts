/** The gate that has a model judge the output against criteria. */
import { isObject, type Json } from "../base/json.js";
import type { CompileOptions } from "./compile.js";
import type { Place } from "./faults.js";
import { explainKey } from "./keys.js";
import type { Ask, AskingGate, Template } from "./plan.js";
import { reviewSchema } from "./schemas.js";
import { Holes, type Scope } from "./scope.js";
import { sealInner } from "./seal.js";
import { expandShape } from "./shape.js";
import { asList, type ReviewSource } from "./source.js";
import { sift } from "./validate.js";
import { checkWorkers } from "./workers.js";

const OPENING = "Judge the work against these criteria:";
const RULES = `

If the work meets every criterion, give no findings and the verdict "pass".
If not, give a finding for each criterion that it breaks, and the verdict "fail".
In a finding, "quote" is copied exactly from the work, and "problem" says what is wrong.
If something is missing, quote the passage nearest to where it belongs.
Do not fail the work for anything outside the criteria.`;

/** The findings come first, so that the verdict is written in their light. */
const REPORT: Json = { findings: [{ quote: "string", problem: "string" }], verdict: ["pass", "fail"] };

export function freezeReview(id: string, raw: Json, scope: Scope, place: Place, options: CompileOptions): AskingGate {
  const source = (
    isObject(raw) ? sift(reviewSchema, raw, place, explainKey) : { criteria: raw }
  ) as Partial<ReviewSource>;
  const { criteria, worker, count = 1 } = source;
  checkWorkers(worker, place.at("worker"), options);
  if (source.with?.work !== undefined)
    place
      .at("with", "work")
      .fault('"work" is the name under which a reviewer sees the output.', "Choose another name.");
  // Where files were changed they are the work, and the output is only the producer's account of it.
  const { with: given, keys } = scope.data(
    { ...source.with, work: scope.variables.has("change") ? "change.diff" : "output" },
    place.at("with"),
  );
  // Like `output`, it has no place in the criteria.
  keys.delete("work");

  const holes = new Holes(scope.alsoKnowing(keys));
  const listed = isObject(raw) ? place.at("criteria") : place;
  const numbered = asList(criteria).flatMap((criterion, i) => [
    `\n${i + 1}. `,
    ...freezeCriterion(criterion.trim(), holes, Array.isArray(criteria) ? listed.at(i) : listed),
  ]);
  const action: Ask = { verb: "ask", text: [OPENING, ...numbered, RULES], examples: [], forbidden: [] };
  const schema = expandShape(REPORT, place);
  const step = sealInner(id, action, { with: given, holes: holes.expression, schema, attempts: 3, worker });
  return { kind: "review", checks: [{ step }], counts: [count].flat() };
}

function freezeCriterion(text: string, holes: Holes, place: Place): Template {
  const template = holes.template(text, place);
  for (const part of template) {
    if (
      typeof part !== "string" &&
      holes.scope.expression(part.hole, place).names.some((name) => name === "output" || name === "change")
    ) {
      place.fault(
        "A criterion cannot name output, or the work could set its own bar.",
        'Call it "the work": the reviewer is shown all of it.',
      );
    }
  }
  return template;
}
