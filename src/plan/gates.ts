import { isObject, type Json } from "../base/json.js";
import { freezeCommand } from "./commands.js";
import type { Place } from "./faults.js";
import { chooseOne, explainKey } from "./keys.js";
import type { Gate } from "./plan.js";
import { Holes, type Scope } from "./scope.js";
import { GATE_KINDS, type GateSource, gateSchema } from "./source.js";
import { sift } from "./validate.js";

/** Commands come last: they are slow, and need not run on an output that another gate refuses. */
export function freezeGates(sources: readonly GateSource[], scope: Scope, place: Place, untrusted: boolean): Gate[] {
  return sources
    .flatMap((source, i) => freezeGate(source as Json, scope, place.at(i), untrusted) ?? [])
    .sort((a, b) => Number(a.kind === "command") - Number(b.kind === "command"));
}

function freezeGate(raw: Json, scope: Scope, place: Place, untrusted: boolean): Gate | undefined {
  if (!isObject(raw))
    return place.fault(
      "A gate is a map.",
      `Start it with one of ${GATE_KINDS.join(", ")}, as in "assert: output > 0".`,
    );
  const { assert, message, quote, cite, command } = sift(gateSchema, raw, place, explainKey) as GateSource;
  const kind = chooseOne("kind", GATE_KINDS, raw, place);
  if (message !== undefined && kind && kind !== "assert")
    place.at("message").fault('"message" goes only with assert.', "Remove it.");
  if (assert !== undefined) {
    return { kind: "assert", test: scope.expression(assert, place.at("assert"), "bool"), ...(message && { message }) };
  }
  if (quote) {
    const text = scope.expression(quote.text, place.at("quote", "text"));
    return { kind: "quote", text, in: scope.expression(quote.in, place.at("quote", "in")) };
  }
  if (cite !== undefined) return { kind: "cite", source: scope.expression(cite, place.at("cite")) };
  if (command === undefined) return undefined;
  if (untrusted)
    place
      .at("command")
      .fault("A plan that a model wrote may not hold a command gate.", "Use an assert, quote or cite gate.");
  const holes = new Holes(scope);
  const frozen = freezeCommand(command, holes, place.at("command"));
  return { kind: "command", command: frozen, ...(holes.expression && { holes: holes.expression }) };
}
