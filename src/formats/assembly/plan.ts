/** An assembly as a plan. Routes alone give the order, and inputs are read with `latest()`, which waits for nothing. */
import { type Json, type JsonObject, own } from "../../base/json.js";
import type { MindSource } from "../../plan/definitions.js";
import { literal } from "../../plan/literal.js";
import { CHOSEN_MIND } from "../../plan/plan.js";
import type { PlanSource, RouteSource, StepSource } from "../../plan/source.js";
import { escapeHoles } from "../../plan/template.js";
import { type Assembly, type Field, fieldAt, STOP, sourcePathOf, type Unit } from "./assembly.js";
import { isFieldName } from "./fields.js";
import { waysOf } from "./flow.js";

/** How often a cycle goes round if its assembly sets no limit. */
const ROUNDS = 3;
/** Verdicts that mean something else to a plan. */
const RESERVED = ["failed", "blocked", "__proto__"];
const VERDICT_KEYS = ["verdict", "category", CHOSEN_MIND];

export interface Casting {
  /** For a host agent, who reads files itself. `minds` are those that it has chosen, by field. */
  host?: { attempts: number; minds: Record<string, string> };
  /** The texts of the feedback files that exist, by path. */
  feedback?: Record<string, string>;
  /** The MCP servers that a worker can be given. */
  servers?: readonly string[];
}

export function planOf(assembly: Assembly, casting: Casting = {}): PlanSource {
  const steps = assembly.units.map((unit): [string, StepSource] => {
    const members = unit.fields.map((field): [string, StepSource] => [
      field.name,
      stepOf(assembly, unit, field, casting),
    ]);
    const work =
      members.length > 1
        ? { steps: Object.fromEntries(members), result: Object.fromEntries(members.map(([name]) => [name, name])) }
        : members[0]?.[1];
    return [unit.id, { ...work, ...routesOf(assembly, unit) }];
  });
  const used = new Set([
    ...[...assembly.fields.values()].flatMap((field) => mindsOf(assembly, field, own(casting.host?.minds, field.name))),
    ...assembly.units.flatMap(waysOf).map(({ mind }) => mind),
  ]);
  const minds = [...assembly.minds]
    .filter(([id]) => used.has(id))
    .map(([id, mind]): [string, MindSource] => {
      const [{ enforce }, path] = [mind.source, sourcePathOf(mind)];
      if (!enforce?.check || path === undefined) return [id, mind.source];
      return [
        id,
        { ...mind.source, enforce: { ...enforce, check: { ...enforce.check, source: fileOf(assembly, path) } } },
      ];
    });
  const reached = assembly.units.flatMap(({ fields }) => fields);
  return {
    name: assembly.id,
    inputs: { files: { type: "object", default: { ...casting.feedback, ...assembly.sources } } },
    minds: Object.fromEntries(minds),
    steps: Object.fromEntries(steps),
    result: Object.fromEntries(reached.map(({ name }) => [name, artifactOf(assembly, name)])),
  };
}

/** The texts that a plan of this assembly holds for its evidence sources. */
export function sourcesIn(plan: PlanSource, { sources }: Assembly): Assembly["sources"] {
  const { files } = plan.inputs as { files: { default: Assembly["sources"] } };
  return Object.fromEntries(Object.entries(files.default).filter(([path]) => Object.hasOwn(sources, path)));
}

/** A mind that the host chooses replaces the field's own, except those that enforce something. */
export function mindsOf({ minds }: Assembly, field: Field, chosen: string | undefined): string[] {
  return chosen ? [chosen, ...field.minds.filter((id) => id !== chosen && minds.get(id)?.source.enforce)] : field.minds;
}

/** The key that holds a discriminator's verdict, where that can be told beforehand. */
function verdictKey({ module: { required } }: Field): string | undefined {
  return required.length === 1 || VERDICT_KEYS.includes(required[0] as string) ? required[0] : undefined;
}

/** An expression of `output`. */
export function verdictOf(field: Field): string {
  const key = verdictKey(field);
  if (key !== undefined) return `output[${JSON.stringify(key)}]`;
  return `${JSON.stringify(field.module.required)}.map(key, output[key]).filter(value, type(value) == "string")[?0]`;
}

function stepOf(assembly: Assembly, unit: Unit, field: Field, casting: Casting): StepSource {
  const { host, servers = [] } = casting;
  const { required, properties, closed, forbidden, mcp } = field.module;
  const [key, verdicts] = [verdictKey(field), [...field.routing.keys()]];
  const choices = !host && key !== undefined && verdicts.length > 0 && { [key]: { type: "string", enum: verdicts } };
  const tools = mcp.filter((server) => servers.includes(server)).map((server) => `${server}/*`);
  const message = `The ${key ?? "verdict"} must be one of: ${verdicts.join(", ")}.`;
  return {
    ask: escapeHoles(taskOf(assembly, field)),
    with: dataOf(assembly, unit, field, casting),
    schema: {
      type: "object",
      properties: { ...properties, ...choices },
      required,
      ...(closed && { additionalProperties: false }),
    },
    mind: mindsOf(assembly, field, own(host?.minds, field.name)),
    forbidden: [...forbidden, ...field.forbidden].filter(Boolean),
    gates: verdicts.length > 0 ? [{ assert: `${verdictOf(field)} in ${JSON.stringify(verdicts)}`, message }] : [],
    ...(tools.length > 0 && { tools }),
    ...(host && { attempts: host.attempts }),
  };
}

function taskOf({ minds }: Assembly, { task, module, criteria, routing }: Field): string {
  const offers = module.required[0] === CHOSEN_MIND ? [...routing] : [];
  return [
    `Task: ${task}`,
    module.action && `Method: ${module.action}`,
    module.verify && `It is judged by: ${module.verify}`,
    ...criteria.map((criterion) => `It must hold that: ${criterion}`),
    ...offers.map(
      ([verdict, { mind = "" }]) =>
        minds.get(mind)?.source.description && `${verdict}: ${minds.get(mind)?.source.description}`,
    ),
    module.skills.length > 0 && `Load and follow these skills: ${module.skills.join(", ")}`,
    module.mcp.length > 0 && `Use these MCP servers: ${module.mcp.join(", ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function dataOf(assembly: Assembly, unit: Unit, field: Field, { host, feedback = {} }: Casting): JsonObject {
  const named = (input: Json): Json => {
    if (!isFieldName(input)) return literal(input);
    return assembly.unitOf.get(input) === unit ? input : artifactOf(assembly, input);
  };
  const data: JsonObject = Object.fromEntries(
    Object.entries(field.inputs).map(([key, input]) => [key, Array.isArray(input) ? input.map(named) : named(input)]),
  );
  if (host) {
    // A host's judge may have read any file, so its verdict is not kept once any work before it has been done anew.
    const before = assembly.units.slice(0, assembly.units.indexOf(unit)).map(({ id }) => `latest(${id})`);
    return field.kind === "discriminate" ? { ...data, "all before it": before } : data;
  }
  const arriving = assembly.units.flatMap((from) =>
    waysOf(from)
      .filter(({ to }) => assembly.unitOf.get(to) === unit)
      .map((way) => ({ from, ...way })),
  );
  const judges = arriving.filter(({ from }) => isBackward(assembly, from, unit)).map(({ from }) => from.id);
  // A step is given its judges' artifacts unasked, but the members of a group have to ask.
  if (judges.length > 0 && unit.fields.length > 1) data.feedback = "feedback";
  const notes = field.feedback.filter((path) => {
    const other = fieldAt(path, assembly.fields);
    return other === undefined ? Object.hasOwn(feedback, path) : !judges.includes(other);
  });
  if (notes.length > 0)
    data.feedback_files = `[${notes.map((path) => fileOf(assembly, path))}].filter(file, file != null)`;
  const minds = [...field.minds, ...arriving.flatMap(({ mind }) => mind ?? [])];
  const sources = new Set(minds.flatMap((id) => sourcePathOf(assembly.minds.get(id)) ?? []));
  if (sources.size > 0) data.source_to_quote = [...sources].map((path) => fileOf(assembly, path));
  return data;
}

function isBackward({ units }: Assembly, from: Unit, to: Unit): boolean {
  return units.indexOf(to) <= units.indexOf(from);
}

function routesOf(assembly: Assembly, unit: Unit): StepSource {
  const route = (to: string, limit?: number, mind?: string): Exclude<RouteSource, string> => {
    const target = assembly.unitOf.get(to);
    if (!target) return { to: STOP, limit };
    if (!isBackward(assembly, unit, target)) return { to: target.id, limit, mind };
    return { to: target.id, limit: limit ?? roundsBetween(assembly, target, unit), mind, jump: true };
  };
  if (unit.next !== undefined) return { then: route(unit.next) };
  const field = unit.fields[0] as Field;
  const prefix = RESERVED.some((verdict) => field.routing.has(verdict)) ? "is " : "";
  const routes = [...field.routing].map(([verdict, { to, limit, escalate, mind }]) => [
    prefix + verdict,
    { ...route(to, limit, mind), ...(limit && escalate && { else: route(escalate) }) },
  ]);
  return { route_on: (prefix && `"${prefix}" + `) + verdictOf(field), routes: Object.fromEntries(routes) };
}

/** The way back from a repair must be open for as long as the routes that lead to it are. */
function roundsBetween(assembly: Assembly, first: Unit, last: Unit): number {
  const { units } = assembly;
  const limits = units.slice(units.indexOf(first), units.indexOf(last)).flatMap((from) =>
    waysOf(from).map(({ to, limit = 0 }) => {
      const target = assembly.unitOf.get(to);
      return target && !isBackward(assembly, from, target) ? limit : 0;
    }),
  );
  return Math.max(
    ROUNDS,
    limits.reduce((sum, limit) => sum + limit, 0),
  );
}

function artifactOf(assembly: Assembly, field: string): string {
  const unit = assembly.unitOf.get(field);
  if (!unit) return "null";
  return unit.fields.length > 1 ? `latest(${unit.id}).?${field}` : `latest(${field})`;
}

function fileOf(assembly: Assembly, path: string): string {
  const field = fieldAt(path, assembly.fields);
  return field === undefined ? `inputs.files[${JSON.stringify(path)}]` : artifactOf(assembly, field);
}
