import { checkTool } from "./access.js";
import { freezeAsk } from "./ask.js";
import { freezeCommand, freezeEnv } from "./commands.js";
import type { CompileOptions } from "./compile.js";
import type { Draft } from "./draft.js";
import type { Place } from "./faults.js";
import { type Compilation, freezeNested } from "./freeze.js";
import { SITE_FUNCTIONS, SKILL_FUNCTIONS } from "./functions.js";
import type { Action, ReadFormat } from "./plan.js";
import type { Holes, Scope } from "./scope.js";
import { asList } from "./source.js";
import { parseWait } from "./time.js";
import { freezeUse } from "./use.js";
import { BUILT_INS } from "./verifier/built-ins.js";

/** Stands for an action that has a fault, in a plan that will never be returned. */
const FAULTY: Action = { verb: "value", value: { source: null, names: [] } };

export function freezeAction(draft: Draft, scope: Scope, holes: Holes, compilation: Compilation): Action {
  const { source, place } = draft;
  const { untrusted } = compilation.options;
  if (source.ask !== undefined) return freezeAsk(draft, holes);
  if (source.run !== undefined) {
    const command = freezeCommand(source.run, holes, place.at("run"));
    const env = { ...freezeEnv(source.env, holes, place.at("env")), ...command.env };
    const contained = draft.access !== undefined && !compilation.networked;
    return { verb: "run", command: { ...command, env }, idempotent: source.idempotent ?? contained };
  }
  if (source.tool !== undefined) {
    checkTool(source.tool, place.at("tool"), compilation.options);
    if (source.tool.includes("*")) place.at("tool").fault("A step calls one tool.", "Name it, with no *.");
    return { verb: "tool", name: source.tool, idempotent: source.idempotent ?? false };
  }
  if (source.read !== undefined) {
    const paths = asList(source.read).map((path) => holes.template(path, place.at("read")));
    return { verb: "read", paths, as: (source.as ?? "text") as ReadFormat, ...(untrusted && { confined: true }) };
  }
  if (source.value !== undefined) return { verb: "value", value: scope.expression(source.value, place.at("value")) };
  if (source.call !== undefined) {
    checkFunction(source.call, compilation.options, place.at("call"));
    return { verb: "call", name: source.call, ...(source.idempotent === false && { idempotent: false }) };
  }
  if (source.steps !== undefined) return { verb: "steps", plan: freezeNested(draft, scope, compilation) };
  if (source.use !== undefined) return freezeUse(source.use, draft, scope, compilation) ?? FAULTY;
  if (source.approve !== undefined)
    return { verb: "approve", text: holes.template(source.approve, place.at("approve")) };
  if (source.wait === undefined) return FAULTY;

  const text = String(source.wait);
  if (!text.includes("{{") && parseWait(text, 0) === undefined) {
    place
      .at("wait")
      .fault(`"${text}" is not a duration or a time.`, "Write one like 30s, 2 days, 09:00 or 2030-01-31T09:00:00Z.");
  }
  return { verb: "wait", until: holes.template(text, place.at("wait")) };
}

function checkFunction(name: string, { functions: given, untrusted }: CompileOptions, place: Place): void {
  const known = name.startsWith("belay.")
    ? [...Object.keys(BUILT_INS), ...(untrusted ? [] : [...SITE_FUNCTIONS, ...SKILL_FUNCTIONS])]
    : given;
  if (!known || known.includes(name)) return;
  const fix = known.length > 0 ? place.report.suggest(name, () => known) : "Give it to openEngine() under functions.";
  place.fault(`There is no function "${name}".`, fix);
}
