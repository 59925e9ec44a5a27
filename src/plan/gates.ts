import { isObject, type Json } from "../base/json.js";
import { freezeCommand } from "./commands.js";
import type { CompileOptions } from "./compile.js";
import { freezeCrosscheck } from "./crosscheck.js";
import type { Place } from "./faults.js";
import { chooseOne, explainKey } from "./keys.js";
import type { Gate } from "./plan.js";
import { freezeReview } from "./review.js";
import { Holes, type Scope } from "./scope.js";
import { GATE_KINDS, type GateSource, gateSchema } from "./source.js";
import { sift } from "./validate.js";

/** Gates run cheapest first, since a dear one need not see an output that another refuses. */
const COST: Record<Gate["kind"], number> = { assert: 0, quote: 0, cite: 0, command: 1, crosscheck: 2, review: 2 };

export function freezeGates(
  sources: readonly GateSource[],
  scope: Scope,
  place: Place,
  options: CompileOptions,
): Gate[] {
  const seen = new Map<string, number>();
  const nextId = (kind: string): string => {
    const nth = (seen.get(kind) ?? 0) + 1;
    seen.set(kind, nth);
    return nth > 1 ? `${kind}${nth}` : kind;
  };
  return sources
    .flatMap((source, i) => freezeGate(source as Json, nextId, scope, place.at(i), options) ?? [])
    .sort((a, b) => COST[a.kind] - COST[b.kind]);
}

function freezeGate(
  raw: Json,
  nextId: (kind: string) => string,
  scope: Scope,
  place: Place,
  options: CompileOptions,
): Gate | undefined {
  if (!isObject(raw))
    return place.fault(
      "A gate is a map.",
      `Start it with one of ${GATE_KINDS.join(", ")}, as in "assert: output > 0".`,
    );
  const { assert, message, quote, cite, command, review } = sift(gateSchema, raw, place, explainKey) as GateSource;
  const kind = chooseOne("kind", GATE_KINDS, raw, place);
  if (message !== undefined && kind && kind !== "assert")
    place
      .at("message")
      .fault('"message" goes only with assert.', kind === "crosscheck" ? "Move it inside crosscheck." : "Remove it.");
  if (isObject(raw.crosscheck))
    return freezeCrosscheck(nextId("crosscheck"), raw.crosscheck, scope, place.at("crosscheck"), options);
  if (review !== undefined || isObject(raw.review))
    return freezeReview(nextId("review"), raw.review as Json, scope, place.at("review"), options);
  if (assert !== undefined) {
    return { kind: "assert", test: scope.expression(assert, place.at("assert"), "bool"), ...(message && { message }) };
  }
  if (quote) {
    const text = scope.expression(quote.text, place.at("quote", "text"));
    return { kind: "quote", text, in: scope.expression(quote.in, place.at("quote", "in")) };
  }
  if (cite !== undefined) return { kind: "cite", source: scope.expression(cite, place.at("cite")) };
  if (command === undefined) return undefined;
  if (options.untrusted)
    place
      .at("command")
      .fault(
        "A plan that a model wrote may not hold a command gate.",
        "Use an assert, quote, cite, crosscheck or review gate.",
      );
  const holes = new Holes(scope);
  const frozen = freezeCommand(command, holes, place.at("command"));
  return { kind: "command", command: frozen, ...(holes.expression && { holes: holes.expression }) };
}
