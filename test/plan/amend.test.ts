import { expect, test } from "vitest";
import { graphOf } from "../../src/core/graph.js";
import { stepsNaming } from "../../src/core/patch.js";
import { compileAmendment } from "../../src/plan/amend.js";
import { faultsFrom, planOf, stepsOf } from "./support.js";

/** `read` lists the old steps whose text was looked at. */
function amend(steps: object, amendment: unknown, read = new Set<string>()) {
  const plan = planOf({ steps });
  const written = new Map(Object.entries(steps));
  const get = written.get.bind(written);
  written.get = (id) => read.add(id) && get(id);
  const naming = (name: string) => stepsNaming(plan, name);
  return compileAmendment({ head: {}, written, graph: graphOf(plan), naming }, amendment, {});
}

const STEPS = { a: { value: { n: 1 } }, b: { value: "a.n" }, c: { value: "b + 1" } };

test("only the steps that an amendment names are looked at, however long the plan", () => {
  const chain = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`s${i}`, { value: i ? `s${i - 1}` : 0 }]));
  const read = new Set<string>();
  const { steps } = amend(chain, { base: 1, add: { last: { value: "s199" } } }, read);
  expect(steps.map(({ id }) => id)).toEqual(["last"]);
  expect([...read]).toEqual(["s199"]);
});

test.each([
  ["a new step takes a name that was a key of with", { a: { ask: "{{ x }}", with: { x: "1" } } }, { x: { value: 2 } }],
  ["a new step routes back to it", { a: { ask: "Go." } }, { z: { ask: "Go.", then: { to: "a", limit: 1 } } }],
])("an old step is frozen as in a whole plan when %s", (_, before, add) => {
  const frozen = { ...stepsOf({ steps: before }) };
  for (const step of amend(before, { base: 1, add }).steps) frozen[step.id] = step;
  expect(frozen).toEqual(stepsOf({ steps: { ...before, ...add } }));
});

test.each([
  ["a cycle through unchanged steps", { replace: { a: { value: "c" } } }, /wait for each other/],
  ["a type that an unchanged step cannot take", { replace: { a: { ask: "Go.", output: { m: "number" } } } }, /"n"/],
  ["a dropped step that is still used", { drop: ["b"] }, /Unknown name "b"/],
])("%s is found", (_, change, message) => {
  expect(faultsFrom(() => amend(STEPS, { base: 1, ...change }))[0]?.message).toMatch(message);
});

test("every fault is told at once", () => {
  const amendment = { add: { a: {} }, replace: { b: {}, toString: {} }, drop: ["b", "x"], remove: [] };
  const places = faultsFrom(() => amend(STEPS, amendment)).map(({ at }) => at);
  expect(places).toEqual(["base", "remove", "replace.toString", "drop[0]", "drop[1]", "add.a"]);
});

test.each([null, "text", { base: 1 }])("%j is no amendment", (amendment) => {
  expect(faultsFrom(() => amend(STEPS, amendment))).toHaveLength(1);
});
