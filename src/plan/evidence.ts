/** The gate that holds every quote under one key to its source. */
import type { Draft } from "./draft.js";
import type { Place } from "./faults.js";
import type { Gate } from "./plan.js";
import type { Holes, Scope } from "./scope.js";
import { depthsOf } from "./shape.js";
import type { GateSource } from "./source.js";

export function freezeEvidence(
  written: NonNullable<GateSource["evidence"]>,
  draft: Draft,
  scope: Scope,
  holes: Holes,
  place: Place,
): Gate | undefined {
  const { field, in: source } = typeof written === "string" ? { field: written, in: undefined } : written;
  // Where each item of a list has its own quote, an empty list needs none.
  const depths = depthsOf(draft.schema, field);
  const gate = {
    kind: "evidence",
    field,
    ...(depths.length > 0 && !depths.includes(0) && { optional: true as const }),
  } as const;
  if (source !== undefined) return { ...gate, in: scope.expression(source, place.at("in")) };
  const shown = [
    draft.source.with && scope.expression(draft.source.with, draft.place.at("with")),
    holes.expression,
    scope.variables.has("tool_results") && scope.expression("tool_results", place),
  ].flatMap((part) => part || []);
  if (shown.length === 0)
    return draft.place.fault(`It must quote its data under "${field}", and has no data.`, "Give it some under with.");
  const names = [...new Set(shown.flatMap((part) => part.names))].sort();
  return { ...gate, in: { source: shown.map((part) => part.source), names } };
}
