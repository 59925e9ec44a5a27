import { expect, test } from "vitest";
import { amendSource } from "../../src/plan/amend.js";
import { faultsFrom } from "./support.js";

const source = Object.freeze({
  name: "p",
  steps: Object.freeze({ a: { value: 1 }, b: { value: 2 }, c: { value: 3 } }),
});

test("a replaced step keeps its position, and an added one goes last", () => {
  const amended = amendSource(source, { base: 1, add: { d: { value: 4 } }, replace: { a: { value: 0 } }, drop: ["b"] });
  expect(JSON.stringify(amended)).toBe('{"name":"p","steps":{"a":{"value":0},"c":{"value":3},"d":{"value":4}}}');
});

test("every fault is told at once", () => {
  const amendment = { add: { a: {} }, replace: { b: {}, toString: {} }, drop: ["b", "x"], remove: [] };
  const places = faultsFrom(() => amendSource(source, amendment)).map(({ at }) => at);
  expect(places).toEqual(["base", "remove", "replace.toString", "drop[0]", "drop[1]", "add.a"]);
});

test.each([null, "text", { base: 1 }])("%j is no amendment", (amendment) => {
  expect(faultsFrom(() => amendSource(source, amendment))).toHaveLength(1);
});
