/** `mind:` is shorthand too: a method and bans for the brief, and a shape and a gate for what it enforces. */
import type { Json, JsonSchema } from "../base/json.js";
import { type Draft, freezeShape, reshaped } from "./draft.js";
import type { Place } from "./faults.js";
import type { Compilation } from "./freeze.js";
import { findMind, type Mind } from "./library.js";
import type { Ask } from "./plan.js";
import { depthsOf, isMapShape, layOver } from "./shape.js";
import { asList } from "./source.js";

const PRESUME_ERRORS = "Presume that there are errors, and look for them.";
const DENSITY_OF_ROLE: Record<string, string> = { diagnose: "zero", audit: "dense", review: "dense" };

export function withMinds(draft: Draft, compilation: Compilation): Draft {
  const place = draft.place.at(draft.has("mind") ? "mind" : "module");
  const minds = asList(draft.source.mind).flatMap((name) => findMind(name, place, compilation) ?? []);
  return minds.reduce((so, mind) => enforce(so, mind, place, compilation), { ...draft, minds });
}

/**
 * The step as it is in a round that a route has brought a mind to. That mind's words replace those of the step's own
 * minds, whose enforcement stays: no choice of mind can lower the bar.
 */
export function inMind(draft: Draft, mind: Mind, place: Place, compilation: Compilation): Draft {
  if (draft.verb === "steps") return { ...draft, handedDown: { mind, place } };
  const thinking = { ...draft, minds: [mind] };
  return draft.minds.some(({ name }) => name === mind.name) ? thinking : enforce(thinking, mind, place, compilation);
}

export function wordsOf({ source, minds, rules, stockBans }: Draft): Pick<Ask, "rules" | "forbidden"> {
  const densities = minds.map(({ source: { density, role = "" } }) => density ?? DENSITY_OF_ROLE[role]);
  const told = [
    ...minds.flatMap((mind) => mind.source.instruction ?? []),
    ...(densities.includes("dense") ? [PRESUME_ERRORS] : []),
    ...rules,
  ];
  const bans = [
    ...minds.flatMap((mind) => asList(mind.source.forbidden)),
    ...(densities.includes("zero") ? [] : stockBans),
  ];
  return {
    forbidden: [...new Set([...bans, ...asList(source.forbidden)])],
    ...(told.length > 0 && { rules: [...new Set(told)] }),
  };
}

function enforce(draft: Draft, mind: Mind, place: Place, { options }: Compilation): Draft {
  const { enforce } = mind.source;
  if (!enforce) return draft;
  const { check } = enforce;
  const added = freezeShape(enforce, mind.place.at("enforce"), options);
  const gates = check
    ? [{ evidence: { field: check.field, ...(check.source !== undefined && { in: check.source }) } }]
    : [];
  const enforced: Draft = {
    ...draft,
    rules: [
      ...draft.rules,
      ...asList(enforce.fill),
      ...(check ? [`Under "${check.field}", quote the source word for word.`] : []),
    ],
    source: {
      ...draft.source,
      forbidden: [...asList(enforce.forbidden), ...asList(draft.source.forbidden)],
      gates: [...(draft.source.gates ?? []), ...gates],
    },
  };
  if (!added && !check) return enforced;
  if (!draft.schema || !isMapShape(draft.schema) || draft.source.score) {
    place.fault(
      `The mind "${mind.name}" adds keys to the output of "${draft.id}", which is not a map.`,
      "Give that step an output such as { text: string }, or choose another mind.",
    );
    return draft;
  }
  const schema = added ? layOver(draft.schema, added) : draft.schema;
  return reshaped(enforced, check ? withRoomFor(check.field, schema) : schema);
}

/** An open shape may hold its quotes anywhere, so the key is only offered there. */
function withRoomFor(field: string, schema: JsonSchema): JsonSchema {
  if (depthsOf(schema, field).length > 0) return schema;
  const closed = schema.additionalProperties === false;
  const quotes: Json = closed ? { type: "array", items: { type: "string" } } : { type: ["array", "string"] };
  return layOver(schema, { properties: { [field]: quotes }, required: closed ? [field] : [] });
}
