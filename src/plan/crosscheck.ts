/** The gate that asks a model another question, and tests its answer against the output. */
import type { JsonObject } from "../base/json.js";
import { freezeWording, withVariants } from "./ask.js";
import { STRING, typeOfSchema } from "./cel/types.js";
import type { CompileOptions } from "./compile.js";
import { freezeShape } from "./draft.js";
import type { Place } from "./faults.js";
import { explainKey, ONE_SHAPE } from "./keys.js";
import type { Ask, AskingGate, Check } from "./plan.js";
import { crosscheckSchema } from "./schemas.js";
import { Holes, type Scope } from "./scope.js";
import { sealInner } from "./seal.js";
import type { CheckSource, CrosscheckSource } from "./source.js";
import { sift } from "./validate.js";
import { checkWorkers } from "./workers.js";

export function freezeCrosscheck(
  id: string,
  raw: JsonObject,
  scope: Scope,
  place: Place,
  options: CompileOptions,
): AskingGate {
  const base = sift(crosscheckSchema, raw, place, explainKey) as Partial<CrosscheckSource>;
  const { worker, max_tokens: maxTokens, count = [1, 2], message } = base;
  checkWorkers(worker, place.at("worker"), options);
  if (raw.output !== undefined && raw.schema !== undefined)
    place.at("schema").fault("A cross-check cannot have both output and schema.", ONE_SHAPE);
  const shapes = [base, ...(base.variants ?? [])].map((own, i) =>
    freezeShape(own, i === 0 ? place : place.at("variants", i - 1), options),
  );

  const checks = withVariants<CheckSource>(base, place).map((layered, i): Check => {
    const { source, at } = layered;
    const schema = shapes[i] ?? shapes[0];
    const answer = schema || raw.schema !== undefined ? typeOfSchema(schema) : STRING;
    const { with: given, keys } = scope.data(source.with, at("with"));
    const holes = new Holes(scope.alsoKnowing(keys));
    const action: Ask = {
      verb: "ask",
      ...freezeWording(layered, answer, holes),
      forbidden: [],
      ...(maxTokens && { maxTokens }),
    };
    return {
      step: sealInner(id, action, { with: given, holes: holes.expression, schema, attempts: 2, worker }),
      test: holes.scope.plus({ answer }).expression(source.assert ?? true, at("assert"), "bool"),
    };
  });
  return { kind: "crosscheck", checks, counts: [count].flat(), ...(message && { message }) };
}
