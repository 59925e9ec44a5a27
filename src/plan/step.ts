/** The second pass over a step, which checks its expressions and freezes it. */
import { withoutUndefined } from "../base/json.js";
import { freezeGlobs, freezeTools } from "./access.js";
import { freezeAction } from "./actions.js";
import { ANY, type Type, WHOLE } from "./cel/types.js";
import type { Draft } from "./draft.js";
import type { Compilation } from "./freeze.js";
import { freezeGates } from "./gates.js";
import { findMind } from "./library.js";
import { inMind } from "./minds.js";
import type { Expression, Loop, Step } from "./plan.js";
import { checkVerdicts, type Routing } from "./routes.js";
import { freezeBestOf, freezeVote } from "./sampling.js";
import { Holes, type Scope } from "./scope.js";
import { seal } from "./seal.js";
import { asList, type StepSource } from "./source.js";
import { parseDuration } from "./time.js";
import { checkWorkers } from "./workers.js";

/** How many items of a step with access are open at a time, since each takes a worktree. */
const WORKTREES = 8;

/** `outer` holds the names that the step has before its own loop adds any. */
export function freezeStep(draft: Draft, routing: Routing, outer: Scope, compilation: Compilation): Step {
  // These go first, since whatever they name is a dependency of the step itself.
  const minds = [...draft.brought].flatMap(([name, place]): [string, Step][] => {
    const mind = findMind(name, place, compilation);
    return mind ? [[name, freezeForm(inMind(draft, mind, place, compilation), routing, outer, compilation)]] : [];
  });
  return freezeForm(draft, routing, outer, compilation, minds.length > 0 ? Object.fromEntries(minds) : undefined);
}

function freezeForm(
  draft: Draft,
  routing: Routing,
  outer: Scope,
  compilation: Compilation,
  minds?: Step["minds"],
): Step {
  const { id, source, place, schema, verb } = draft;
  for (const [i, name] of asList(source.needs).entries()) outer.need(name, place.at("needs", i));
  const { loop, when, inner } = freezeLoop(draft, outer);

  const { with: given, keys } = inner.data(source.with, place.at("with"));
  const holes = new Holes(inner.knowing(keys, true));
  const action = freezeAction(draft, inner.knowing(keys, false), holes, compilation);
  const gateScope = holes.scope.plus({ output: draft.output });
  const write = source.write && freezeGlobs(source.write, holes, place.at("write"));
  const gates = freezeGates(draft, gateScope, holes, compilation.options);
  const vote = freezeVote(draft, gateScope, compilation);
  if (loop && source.until !== undefined) {
    loop.until = gateScope.knowing(keys, false).expression(source.until, place.at("until"), "bool");
  }
  const routeOn = source.route_on
    ? outer.knowing(keys, false).plus({ output: draft.artifact }).check(source.route_on, place.at("route_on"))
    : undefined;
  checkVerdicts(draft, routeOn?.type);
  for (const key of ["worker", "escalate"] as const) checkWorkers(source[key], place.at(key), compilation.options);

  return seal(id, action, {
    uses: [...draft.uses].sort(),
    needs: [...draft.needs].filter((name) => !draft.uses.has(name)).sort(),
    when,
    loop,
    with: given,
    holes: holes.expression,
    schema,
    access: draft.access,
    write: write || undefined,
    tools: freezeTools(draft, compilation.options),
    gates,
    vote,
    bestOf: freezeBestOf(draft, compilation),
    attempts: source.attempts ?? (verb === "ask" ? 3 : 1),
    worker: source.worker,
    escalate: asList(source.escalate),
    capabilities: asList(source.capabilities),
    timeoutMs: freezeTimeout(draft),
    routes: routing.routes,
    routeOn: routeOn?.expression,
    minds,
    then: routing.then,
    keep: source.keep ? (true as const) : undefined,
    tolerate: source.tolerate === true ? (true as const) : undefined,
  });
}

function freezeLoop(
  { source, place, has, access }: Draft,
  outer: Scope,
): { loop?: Loop; when?: Expression; inner: Scope } {
  const check = (scope: Scope, key: keyof StepSource, wanted?: Type["kind"]): Expression | undefined =>
    source[key] === undefined ? undefined : scope.expression(source[key] as string, place.at(key), wanted);
  if (!has("each") && !has("repeat")) return { when: check(outer, "when", "bool"), inner: outer };

  const each = source.each === undefined ? undefined : outer.check(source.each, place.at("each"), "list");
  const variables = {
    item: has("each") && (each?.type.of ?? ANY),
    index: WHOLE,
    previous: (has("carry") || has("repeat")) && ANY,
  };
  const inner = outer.plus(variables);
  const when = check(inner, "when", "bool");
  const perItem = Object.entries(variables).some(([name, type]) => type && when?.names.includes(name));
  const loop = withoutUndefined({
    each: each?.expression,
    repeat: source.repeat,
    key: check(inner, "key"),
    concurrency: source.concurrency ?? (access && each && !has("carry") ? WORKTREES : undefined),
    carry: check(outer, "carry"),
    when: perItem ? when : undefined,
    tolerate:
      source.tolerate === true && each
        ? Number.MAX_SAFE_INTEGER
        : typeof source.tolerate === "number"
          ? source.tolerate
          : undefined,
  });
  return { loop, when: perItem ? undefined : when, inner };
}

function freezeTimeout({ source: { timeout }, place }: Draft): number | undefined {
  if (timeout === undefined) return undefined;
  const fix = "Write a duration above zero, such as 30s, 5 min or 1h30m.";
  return parseDuration(timeout) || place.at("timeout").fault(`"${timeout}" cannot be a timeout.`, fix);
}
