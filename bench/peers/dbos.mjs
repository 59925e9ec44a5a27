// DBOS queues: each step is a queued workflow, and in a chain it enqueues the next. `dir` is the database's URL.
import { DBOS } from "@dbos-inc/dbos-sdk";
import { indices, measure, mode, n, dir as url, work } from "../speed/work.mjs";

const all = Promise.withResolvers();
let done = 0;
const enqueue = (i) => DBOS.startWorkflow(task, { queueName: "steps", workflowID: `step-${i}` })(i);
const task = DBOS.registerWorkflow(
  async (i) => {
    await DBOS.runStep(() => work(i), { name: "work" });
    if (mode === "chain" && i + 1 < n) await enqueue(i + 1);
    if (++done === n) all.resolve(done);
  },
  { name: "task" },
);
const nothing = DBOS.registerWorkflow(async () => {}, { name: "nothing" });

DBOS.setConfig({
  name: "bench",
  systemDatabaseUrl: url,
  applicationVersion: "1",
  enableOTLP: false,
  logLevel: "error",
});
await DBOS.launch();
// By default it polls once a second.
await DBOS.registerQueue("steps", { minPollingIntervalMs: 5 });
await (await DBOS.startWorkflow(nothing, { queueName: "steps" })()).getResult();

await measure(async () => {
  await Promise.all((mode === "fanout" ? indices() : [0]).map(enqueue));
  return all.promise;
});
