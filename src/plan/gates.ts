import { isObject, type Json } from "../base/json.js";
import { freezeGlobs } from "./access.js";
import { listOf, STRING } from "./cel/types.js";
import { freezeCommand } from "./commands.js";
import type { CompileOptions } from "./compile.js";
import { freezeCrosscheck } from "./crosscheck.js";
import type { Draft } from "./draft.js";
import { freezeEvidence } from "./evidence.js";
import type { Place } from "./faults.js";
import { chooseOne, explainKey } from "./keys.js";
import type { CommandGate, FilesGate, Gate } from "./plan.js";
import { freezeReview } from "./review.js";
import { gateSchema } from "./schemas.js";
import { CHANGE, Holes, type Scope } from "./scope.js";
import { asList, type CommandSource, GATE_KINDS, type GateSource } from "./source.js";
import { sift } from "./validate.js";

/** Gates run cheapest first, since a dear one need not see an output that another refuses. */
const COST: Record<Gate["kind"], number> = {
  assert: 0,
  quote: 0,
  cite: 0,
  evidence: 0,
  files: 1,
  command: 2,
  crosscheck: 3,
  review: 3,
  merge: 4,
};

/** Keys that go with one kind of gate. */
const COMPANIONS = { message: "assert", report: "command", red_first: "command" } as const;

interface Context {
  draft: Draft;
  scope: Scope;
  /** The step's own, which its worker's brief is filled from. */
  holes: Holes;
  options: CompileOptions;
  nextId: (kind: string) => string;
}

export function freezeGates(draft: Draft, stepScope: Scope, holes: Holes, options: CompileOptions): Gate[] {
  const { source, place, access, verb } = draft;
  const writes = access === "write" && verb !== "use";
  const scope = stepScope.plus({
    change: writes && CHANGE,
    tool_results: source.tools !== undefined && listOf(STRING),
  });
  const seen = new Map<string, number>();
  const nextId = (kind: string): string => {
    const nth = (seen.get(kind) ?? 0) + 1;
    seen.set(kind, nth);
    return nth > 1 ? `${kind}${nth}` : kind;
  };
  const written = (source.gates ?? []).flatMap(
    (gate, i) => freezeGate(gate as Json, place.at("gates", i), { draft, scope, holes, options, nextId }) ?? [],
  );
  const gates: Gate[] = written.filter((gate) => gate.kind !== "files");
  if (writes) {
    const protect = written.flatMap((gate) => (gate.kind === "files" ? gate.protect : []));
    const allowEmpty = source.allow_empty ?? verb === "run";
    gates.push({ kind: "files", protect, ...(allowEmpty && { allowEmpty }) }, { kind: "merge" });
  }
  return gates.sort((a, b) => COST[a.kind] - COST[b.kind]);
}

function freezeGate(raw: Json, place: Place, context: Context): Gate | undefined {
  const { scope, options, nextId } = context;
  if (!isObject(raw))
    return place.fault(
      "A gate is a map.",
      `Start it with one of ${GATE_KINDS.join(", ")}, as in "assert: output > 0".`,
    );
  const source = sift(gateSchema, raw, place, explainKey) as GateSource;
  const { assert, message, quote, cite, evidence, protect, command, review } = source;
  const kind = chooseOne("kind", GATE_KINDS, raw, place);
  for (const [key, owner] of Object.entries(COMPANIONS)) {
    if (!(key in source) || !kind || kind === owner) continue;
    const fix = key === "message" && kind === "crosscheck" ? "Move it inside crosscheck." : "Remove it.";
    place.at(key).fault(`"${key}" goes only with ${owner}.`, fix);
  }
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
  if (evidence !== undefined)
    return freezeEvidence(evidence, context.draft, scope, context.holes, place.at("evidence"));
  if (protect !== undefined) return freezeProtect(protect, place.at("protect"), context);
  return command === undefined ? undefined : freezeCommandGate(command, source, place, context);
}

function freezeProtect(globs: string | readonly string[], place: Place, { draft, holes, options }: Context): FilesGate {
  if (draft.access !== "write")
    place.fault(
      "This step changes no files, so there is nothing to protect.",
      "Add access: write, or remove the gate.",
    );
  if (options.untrusted && asList(globs).some((glob) => /^\s*(!|\{\{)/.test(glob)))
    place.fault("A plan that a model wrote may not lift a protection.", "Start each glob with a path.");
  return { kind: "files", protect: freezeGlobs(globs, holes, place) };
}

function freezeCommandGate(
  line: CommandSource,
  { report, red_first }: GateSource,
  place: Place,
  { draft, scope }: Context,
): CommandGate {
  if ((report || red_first) && !draft.access) {
    const key = report ? "report" : "red_first";
    place.at(key).fault(`"${key}" compares two commits, and this step has no workspace.`, "Add access: write or read.");
  }
  const holes = new Holes(scope);
  const command = freezeCommand(line, holes, place.at("command"));
  return {
    kind: "command",
    command,
    ...(holes.expression && { holes: holes.expression }),
    ...(report && { report }),
    ...(red_first && { redFirst: true }),
  };
}
