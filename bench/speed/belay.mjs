// Belay as a contender. The variant `unjoined` leaves out the step that receives a fan-out's whole list.
import { openEngine } from "../../dist/index.js";
import { dir, IN_FLIGHT, measure, mode, n, sync, variant, work } from "./work.mjs";

const engine = await openEngine({
  dir,
  durability: sync === "FULL" ? "machine" : "process",
  functions: { work: ({ i }) => work(i), join: ({ all }) => all.length },
});

function plan() {
  if (mode !== "fanout") {
    const chain = { repeat: n, carry: { i: -1 }, call: "work", with: { i: "previous.i + 1" } };
    return { name: "chain", steps: { chain }, result: "chain.i + 1" };
  }
  const items = { each: `range(${n})`, concurrency: IN_FLIGHT, call: "work", with: { i: "item" } };
  const join = variant === "unjoined" ? { needs: ["items"], value: `${n}` } : { call: "join", with: { all: "items" } };
  return { name: "fanout", steps: { items, total: join }, result: "total" };
}

// The peers import their modules and create their tables before the clock starts. A run of one constant does that here.
if (mode !== "resume") await engine.run({ steps: { ready: { value: "true" } } });

await measure(async () => {
  const { status, result, reason } = await (mode === "resume"
    ? engine.resume("run")
    : engine.run(plan(), { id: "run" }));
  if (status !== "done") throw new Error(`The run is ${status}: ${reason}`);
  return result;
});
