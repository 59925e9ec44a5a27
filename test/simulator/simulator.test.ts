import { expect, test } from "vitest";
import { loadSimulator } from "./bundle.mjs";

const SEEDS = 2_000;

const { simulate, describeFailure, Coverage } = await loadSimulator();

test(`the promises hold for ${SEEDS} seeds, which between them reach every case`, { timeout: 600_000 }, async () => {
  const coverage = new Coverage();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { failure } = await simulate(seed, coverage);
    if (failure) expect.fail(describeFailure(failure));
  }
  expect(coverage.unreached()).toEqual([]);
});

test("a seed replays the same events, whatever ran before it", async () => {
  // The engine draws a host's token, and the id of the driver of its gates, at random.
  const traceOf = ({ audit }) => audit.trace().map((line) => line.replace(/(token|driver):[0-9a-f]{8,}/g, "$1"));
  const fresh = await loadSimulator();
  const traces = [];
  for (let seed = 1; seed <= 30; seed++) traces[seed] = traceOf(await simulate(seed));
  for (let seed = 30; seed >= 1; seed--) expect(traceOf(await fresh.simulate(seed))).toEqual(traces[seed]);
});
