import { availableParallelism } from "node:os";
import { expect, it } from "vitest";
import { coreGauge } from "../../../src/workers/local/cores.js";

it("gives up cores while other programs use them, and takes them back", () => {
  const clock = { atMs: 0, oursMs: 0 };
  const gauge = coreGauge(2, () => ({ ...clock }));
  const afterASecondWith = (cores) => {
    clock.atMs += 1000;
    clock.oursMs += cores * 1000;
    return gauge.free();
  };
  expect(gauge.most).toBeLessThanOrEqual(availableParallelism());
  expect([1.9, 1.3, 0.2, 8, Number.NaN].map(afterASecondWith)).toEqual([gauge.most, 1, 1, gauge.most, gauge.most]);
});
