// LangGraph with its SQLite checkpointer. Variants: `graph` (a self-loop, or Send) and `functional`.
import { Annotation, END, entrypoint, Send, START, StateGraph, task } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { dir, fanOut, IN_FLIGHT, indices, measure, mode, n, sync, variant, work } from "../speed/work.mjs";

const checkpointer = SqliteSaver.fromConnString(`${dir}/db.sqlite`);
checkpointer.setup();
checkpointer.db.pragma(`synchronous = ${sync}`);

function functional() {
  const step = task("step", work);
  return entrypoint({ name: "bench", checkpointer }, async () => {
    if (mode === "fanout") return { count: (await fanOut(n, step)).length };
    let count = 0;
    while (count < n) count = (await step(count)).i + 1;
    return { count };
  });
}

function chain() {
  // The state holds only the latest artifact; earlier ones stay in earlier checkpoints.
  return new StateGraph(Annotation.Root({ count: Annotation(), last: Annotation() }))
    .addNode("step", async ({ count }) => ({ last: await work(count), count: count + 1 }))
    .addEdge(START, "step")
    .addConditionalEdges("step", ({ count }) => (count < n ? "step" : END))
    .compile({ checkpointer });
}

function fanout() {
  const all = Annotation({ reducer: (a, b) => a.concat(b), default: () => [] });
  return new StateGraph(Annotation.Root({ count: Annotation(), all }))
    .addNode("step", async ({ i }) => ({ all: [await work(i)] }))
    .addNode("join", (state) => ({ count: state.all.length }))
    .addConditionalEdges(START, () => indices().map((i) => new Send("step", { i })))
    .addEdge("step", "join")
    .compile({ checkpointer });
}

const app = variant === "functional" ? functional() : mode === "fanout" ? fanout() : chain();
// "sync" makes it store a step before the next one starts, as the others do. It has nothing to do with fsync.
const config = { configurable: { thread_id: "run" }, durability: "sync", recursionLimit: n + 10 };
if (mode === "fanout" && variant === "graph") config.maxConcurrency = IN_FLIGHT;
await measure(async () => (await app.invoke(mode === "resume" ? null : { count: 0 }, config)).count);
