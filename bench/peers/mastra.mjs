// Mastra on LibSQL, with input validation and step events off. Variants: `v1` (snapshots) and `v2` (a journal).
import { setTimeout as sleep } from "node:timers/promises";
import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { dir, IN_FLIGHT, indices, measure, mode, n, sync, variant, work } from "../speed/work.mjs";

const shapes = { inputSchema: z.any(), outputSchema: z.any() };
const options = { validateInputs: false, emitStepEvents: false, storageVersion: variant === "v2" ? 2 : 1 };
const step = (id, body) => createStep({ id, ...shapes, execute: async ({ inputData }) => body(inputData) });

const bench = createWorkflow({ id: "bench", ...shapes, options });
if (mode === "fanout") {
  bench.foreach(step("step", work), { concurrency: IN_FLIGHT }).then(step("join", (all) => ({ i: all.length - 1 })));
} else {
  bench.dountil(
    step("step", (previous) => work(previous.i + 1)),
    async ({ inputData }) => inputData.i + 1 >= n,
  );
}
bench.commit();

const storage = new LibSQLStore({ id: "bench", url: `file:${dir}/db.sqlite` });
const mastra = new Mastra({ workflows: { bench }, storage, logger: false });
await storage.init();
await storage.client.execute(`PRAGMA synchronous = ${sync}`);

/** It refuses until the dead process's lease has expired. */
async function restart(run) {
  for (;;) {
    try {
      return await run.restart();
    } catch (error) {
      if (error.id !== "WORKFLOW_RESTART_RUN_OWNED") throw error;
      await sleep(Math.max(10, Date.parse(error.details.leaseExpiresAt) - Date.now()));
    }
  }
}

await measure(async () => {
  const run = await mastra.getWorkflow("bench").createRun({ runId: "run" });
  const inputData = mode === "fanout" ? indices() : { i: -1 };
  const outcome = await (mode === "resume" ? restart(run) : run.start({ inputData }));
  if (outcome.status !== "success") throw new Error(`${outcome.status}: ${JSON.stringify(outcome.error)}`);
  return outcome.result.i + 1;
});
