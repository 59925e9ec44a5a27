/** Checks a whole plan and freezes it. What it returns means something only if no fault was reported. */
import { parse } from "node:path";
import { isObject, type Json, type JsonObject, type JsonSchema } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { count } from "../base/words.js";
import { freezeWorkspace } from "./access.js";
import { mapOf, type Type, typeOfSchema } from "./cel/types.js";
import type { CompileOptions } from "./compile.js";
import { checkCycles } from "./cycles.js";
import { checkSchema, type Draft, draftStep } from "./draft.js";
import type { Place } from "./faults.js";
import { explainKey } from "./keys.js";
import { BUILT_IN, mindsOfPlan } from "./library.js";
import { inMind, withMinds } from "./minds.js";
import { withModule } from "./modules.js";
import type { Plan } from "./plan.js";
import { allRoutes, freezeRouting } from "./routes.js";
import { inputSchema, planSchema } from "./schemas.js";
import { type Roster, Scope } from "./scope.js";
import { checkLiteral, expandShape, isOptionalShape } from "./shape.js";
import type { StepSource } from "./source.js";
import { freezeStep } from "./step.js";
import { sift } from "./validate.js";
import type { Document } from "./yaml.js";

export interface Compilation {
  options: CompileOptions;
  /** The files being compiled, outermost first. */
  files: string[];
  /** How many plans enclose this one. */
  depth: number;
  documents: Map<string, Document | undefined>;
  /** Those that the plan defines itself. */
  minds: ReadonlyMap<string, Document>;
  /** Shared by all the plans, and counts a file's steps each time it is used. */
  total: { steps: number };
  /** Whether a sandboxed command can have an effect beyond its worktree. */
  networked: boolean;
}

/** All the top-level steps of a plan, where the document holds only those that are to be frozen again. */
export interface Whole {
  size: number;
  find(id: string): { written: Json; position: number } | undefined;
  ids(): Iterable<string>;
  /** The steps with a route into one of the document's. */
  routers: string[];
}

const START = "A plan is a map with steps, as in: steps: { greet: { ask: Say hello. } }";

export function freezePlan({ value, place }: Document, compilation: Compilation, whole?: Whole): Plan {
  const name = parse(place.origin.file?.replace(BUILT_IN, "") ?? "plan").name;
  if (!isObject(value)) {
    place.fault(value === null ? "The plan is empty." : "This is not a plan.", START);
    return { name, inputs: {}, steps: [] };
  }
  const source = sift(planSchema, Array.isArray(value.steps) ? refuseList(value, place) : value, place, explainKey);
  if (value.steps === undefined && !source.open) place.fault("The plan has no steps.", START);
  const inputs = Object.entries(source.inputs ?? {}).map(
    ([key, input]) => [key, freezeInput(key, input as Json, place.at("inputs", key), compilation.options)] as const,
  );
  const variables = new Map([["inputs", mapOf(inputs.map(([key, schema]) => [key, typeOfSchema(schema)]))]]);
  // Without its steps, every name in the result would be one more fault.
  const body = source.steps || source.open ? source : {};
  const workspace = source.workspace && freezeWorkspace(source.workspace as Json, place.at("workspace"));
  if (workspace && (compilation.depth > 0 || compilation.options.untrusted))
    place.at("workspace").fault("A run has one workspace, which its outermost plan describes.", "Move it there.");
  if (source.concurrency && (compilation.depth > 0 || compilation.options.untrusted))
    place.at("concurrency").fault("Only the outermost plan limits the attempts at once.", "Move it there.");
  const networked = workspace ? workspace.network !== false : compilation.networked;
  const minds = mindsOfPlan(source.minds ?? {}, place.at("minds"));
  return {
    name: source.name ?? name,
    inputs: Object.fromEntries(inputs),
    ...(source.open && { open: true }),
    ...(workspace && { workspace }),
    ...(source.concurrency && { concurrency: source.concurrency }),
    ...freezeBody(body, variables, undefined, place, { ...compilation, networked, minds }, { whole }),
  };
}

/** The plan under a step's `steps`. */
export function freezeNested({ id, source, place, handedDown }: Draft, within: Scope, compilation: Compilation): Plan {
  const inputs = mapOf([...(within.variables.get("inputs")?.fields ?? []), ...within.given.keys]);
  const deeper = { ...compilation, depth: compilation.depth + 1 };
  return {
    name: id,
    inputs: {},
    ...freezeBody(source, within.plus({ inputs }).variables, within, place, deeper, { handedDown }),
  };
}

function freezeBody(
  source: Pick<StepSource, "steps" | "result" | "budget">,
  variables: ReadonlyMap<string, Type>,
  within: Scope | undefined,
  place: Place,
  compilation: Compilation,
  { handedDown, whole }: { handedDown?: Draft["handedDown"]; whole?: Whole },
): Pick<Plan, "steps" | "result" | "budget"> {
  const entries = Object.entries(source.steps ?? {});
  if (!admit(entries.length, place.at("steps"), compilation)) return { steps: [] };
  const drafted = new Map<string, Draft>();
  const draftOf = (id: string, step: Json, position: number): Draft => {
    const written = draftStep(id, step, position, place.at("steps", id), compilation.options);
    const own = withMinds(withModule(written, compilation), compilation);
    const draft = handedDown && own.verb === "ask" ? inMind(own, handedDown.mind, handedDown.place, compilation) : own;
    drafted.set(id, draft);
    return draft;
  };
  for (const [i, [id, step]] of entries.entries()) draftOf(id, step as Json, whole?.find(id)?.position ?? i);
  const wanted = new Set(drafted.values());
  const drafts: Roster<Draft> = {
    get(id) {
      const found = drafted.has(id) ? undefined : whole?.find(id);
      return found ? draftOf(id, found.written, found.position) : drafted.get(id);
    },
    keys: () => whole?.ids() ?? drafted.keys(),
  };
  const routed = [...new Set([...wanted, ...(whole?.routers ?? []).flatMap((id) => drafts.get(id) ?? [])])]
    .sort((a, b) => a.position - b.position)
    .map((draft) => ({ draft, routing: freezeRouting(draft, drafts) }));
  const reopened = new Set(
    routed.flatMap(({ routing }) => allRoutes(routing).flatMap(({ to, backward }) => (backward ? to : []))),
  );

  const level = { steps: drafts, within };
  const steps = routed
    .filter(({ draft }) => wanted.has(draft))
    .map(({ draft, routing }) => {
      const scope = new Scope(level, draft, variables).plus({ feedback: reopened.has(draft.id) && { kind: "map" } });
      return freezeStep(draft, routing, scope, compilation);
    });
  checkCycles(steps, place.at("steps"));
  const result =
    source.result === undefined
      ? undefined
      : new Scope(level, undefined, variables).expression(source.result, place.at("result"));
  return { ...(source.budget && { budget: source.budget }), steps, ...(result && { result }) };
}

function admit(steps: number, place: Place, { depth, total }: Compilation): boolean {
  if (total.steps > LIMITS.planSteps) return false;
  total.steps += steps;
  if (total.steps > LIMITS.planSteps) {
    place.fault(
      `The plan has more than ${count(LIMITS.planSteps, "step")}.`,
      "Write steps that are alike as one step with each.",
    );
  } else if (depth > LIMITS.planDepth) {
    place.fault(`Plans are nested more than ${LIMITS.planDepth} deep.`, "Move the inner steps outwards.");
  }
  return total.steps <= LIMITS.planSteps && depth <= LIMITS.planDepth;
}

function refuseList({ steps: _, ...rest }: JsonObject, place: Place): JsonObject {
  place
    .at("steps")
    .fault("The steps are a list, but must be a map.", 'Put each step under its name, with no "-" before it.');
  return rest;
}

function freezeInput(name: string, source: Json, place: Place, options: CompileOptions): JsonSchema {
  if (name in Object.prototype)
    place.fault(`"${name}" is a reserved word, and cannot name an input.`, "Choose another name.");
  if (typeof source === "string" || Array.isArray(source)) {
    return { ...expandShape(source, place), ...(isOptionalShape(source) && { default: null }) };
  }
  if (!isObject(source)) {
    place.fault(
      "An input needs a type.",
      source === null
        ? `Write ${name}: string, or another type.`
        : `Write { type: ${typeof source}, default: ${source} }.`,
    );
    return {};
  }
  const { required, ...rest } = source;
  const flagged = typeof required === "boolean";
  if (flagged) place.at("required").fault("An input is required unless it has a default.", "Remove this key.");
  const schema = sift(inputSchema, flagged ? rest : source, place) as JsonSchema;
  if (schema.default !== undefined) checkLiteral(schema.default, typeOfSchema(schema), place.at("default"));
  checkSchema(schema, place, options);
  return schema;
}
