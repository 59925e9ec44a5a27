// OpenWorkflow on node:sqlite. A run holds at most 1,000 steps, so larger jobs are child runs of 1,000.
import { setTimeout as sleep } from "node:timers/promises";
import { OpenWorkflow } from "openworkflow";
import { BackendSqlite } from "openworkflow/sqlite";
import { dir, fanOut, measure, mode, n, sync, work } from "../speed/work.mjs";

const RUN_STEPS = 1000;
const backend = BackendSqlite.connect(`${dir}/db.sqlite`);
// It syncs every commit and has no option for that, so the setting goes to its private connection.
backend.db.exec(`PRAGMA synchronous = ${sync}`);
const engine = new OpenWorkflow({ backend });

async function inOrder(length, step) {
  const results = [];
  for (let i = 0; i < length; i++) results.push(await step(i));
  return results;
}
const each = mode === "fanout" ? fanOut : inOrder;

const child = engine.defineWorkflow({ name: "child" }, async ({ input: { from, count }, step }) => {
  return (await each(count, (i) => step.run({ name: `s${i}` }, () => work(from + i)))).length;
});
const parent = engine.defineWorkflow({ name: "parent" }, async ({ step }) => {
  const counts = await each(n / RUN_STEPS, (i) =>
    step.runWorkflow(child.workflow.spec, { from: i * RUN_STEPS, count: RUN_STEPS }, { name: `c${i}` }),
  );
  return counts.reduce((a, b) => a + b);
});
const worker = engine.newWorker();

await measure(async () => {
  // After a crash the worker takes the old run up by itself, once its fixed lease of 30 s has expired.
  const handle = mode === "resume" ? null : await (n > RUN_STEPS ? parent.run() : child.run({ from: 0, count: n }));
  for (;;) {
    // Ticked by hand, so that its idle polling (100 ms to 1 s) is not counted against it.
    await worker.tick();
    await sleep(1);
    const run = handle && (await backend.getWorkflowRun({ workflowRunId: handle.workflowRun.id }));
    if (run?.status === "completed") return run.output;
    if (run?.status === "failed") throw new Error(JSON.stringify(run.error));
  }
});
