// A Temporal worker and client in one process. `dir` is the server's address.
import { join } from "node:path";
import { Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { dir as address, measure, mode, n, work } from "../speed/work.mjs";

Runtime.install({ logger: new DefaultLogger("ERROR") });
const connection = await NativeConnection.connect({ address });
const workflowsPath = join(import.meta.dirname, "temporal-workflow.mjs");
const worker = await Worker.create({ connection, taskQueue: "steps", workflowsPath, activities: { work } });
void worker.run();

const { workflow } = new Client({ connection });
const run = (count) =>
  workflow.execute("steps", { taskQueue: "steps", workflowId: `of-${count}`, args: [mode, count] });
await run(0);
await measure(() => run(n));
