/** A snapshot only saves time: with a bad one or none, the state is the same. */
import { expect, test } from "vitest";
import { toSnapshot } from "../../src/core/snapshot.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openRun } from "../../src/engine/store/run.js";
import { folder } from "../support/cli.js";
import { expectValidReceipt, tamper, upTo, withEngine } from "./support.js";

const plan = {
  steps: {
    doubled: { each: JSON.stringify(upTo(900)), call: "double", with: { n: "item" } },
    sure: { approve: "Sure?", needs: ["doubled"] },
    total: { value: "sum(doubled)", needs: ["sure"] },
  },
  result: "total",
};

async function stateIn(dir: string) {
  const site = openSite({ dir });
  try {
    const run = await openRun(site, "r");
    return { state: JSON.parse(toSnapshot(run.state)), head: run.head, checkpoint: run.checkpoint };
  } finally {
    await closeSite(site);
  }
}

test.each([
  ["is missing", "DELETE FROM snapshots"],
  ["is cut short", "UPDATE snapshots SET body = substr(body, 1, 100)"],
  ["holds another state", `UPDATE snapshots SET body = replace(body, '"running"', '"cancelled"')`],
  ["is of a newer version", "UPDATE snapshots SET version = version + 1"],
  ["is of an older version", "UPDATE snapshots SET version = version - 1"],
  ["names an earlier row", "UPDATE snapshots SET row = row - 1"],
  ["names a later row", "UPDATE snapshots SET row = row + 1"],
  ["names another hash", "UPDATE snapshots SET hash = body_hash"],
])("a snapshot that %s is ignored", async (_, damage) => {
  const dir = folder();
  const functions = { double: ({ n }) => 2 * n };
  await withEngine({ dir, functions }, (engine) => engine.run(plan, { id: "r", worker: "mock" }));
  const before = await stateIn(dir);
  expect(before.checkpoint).toBeGreaterThan(0);
  tamper(dir, damage);
  expect(await stateIn(dir)).toEqual(before);
  await expectValidReceipt(dir);
  const status = await withEngine({ dir }, (engine) => engine.approve("r", "sure"));
  expect(status).toMatchObject({ status: "done", result: 899 * 900 });
  await expectValidReceipt(dir);
});
