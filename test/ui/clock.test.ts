import { expect, test } from "vitest";
import { axisOf } from "../../web/clock.js";

const MINUTE = 60_000;
const readings = (...minutes: number[]) => minutes.map((at) => [at * MINUTE, 0, 0, 0]);

test("a night's wait is drawn short, and a call that took all night is not", () => {
  const night = [[0, 500 * MINUTE], readings(0, 5, 10, 490, 500)];
  const waited = axisOf(...night, 20 * MINUTE);
  expect(waited.folds).toEqual([[10 * MINUTE, 490 * MINUTE]]);
  expect([0, 10, 490, 500].map((at) => Math.round(waited.x(at * MINUTE) * 2))).toEqual([0, 91, 109, 200]);
  const worked = axisOf(...night, 500 * MINUTE);
  expect([worked.folds, worked.x(250 * MINUTE)]).toEqual([[], 50]);
});

test("a run that did nothing but wait keeps an even axis", () => {
  expect(axisOf([0, 10 * MINUTE], readings(0, 10), 0).x(5 * MINUTE)).toBe(50);
});
