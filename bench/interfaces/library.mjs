// Every method of the library's engine, on one engine that stays open.
import { Engine, openEngine } from "../../dist/index.js";
import { times } from "../limits/measure.mjs";
import { ANSWER, answerOf } from "./project.mjs";

const NOT_PUBLIC = ["constructor", "attend"];

export function listMethods(prototype = Engine.prototype) {
  if (prototype === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(prototype).filter((name) => !NOT_PUBLIC.includes(name));
  return [...own, ...listMethods(Object.getPrototypeOf(prototype))];
}

export async function timeMethods({ dir, env, size, note }) {
  const engine = await openEngine({ dir, env });
  const timed = async (name, ...args) => {
    const [began, cpu] = [performance.now(), process.cpuUsage()];
    const result = await engine[name](...args);
    if (result?.[Symbol.asyncIterator]) for await (const _ of result);
    const { user, system } = process.cpuUsage(cpu);
    note(name, { ms: performance.now() - began, cpuMs: (user + system) / 1000 });
    if (result?.status === "failed" && name !== "retry") throw new Error(`${name}: ${result.reason}`);
    return result;
  };

  try {
    await timed("check", "open.yaml");
    await timed("dryRun", "extract.yaml");
    const { run } = await timed("run", "extract.yaml");
    await timed("forecast", "extract.yaml");
    for (const name of ["forecastFrom", "status", "events", "verify"]) await timed(name, run);
    for (const name of ["show", "export"]) await timed(name, run, "facts");
    await timed("exportReceipt", run, ".belay/library.jsonl");
    await timed("runs");
    await timed("costs");
    await timed("retry", "failed");

    const { run: open } = await engine.run("open.yaml");
    await timed("approve", open, "yes");
    await timed("reject", open, "no");
    await timed("amend", open, { base: 1, add: { more: { value: "s0" } } });
    await timed("closePlan", open);
    await timed("resume", open);

    const { run: hosted } = await engine.run("hosted.yaml");
    const [first, second] = (await timed("claim", hosted, { limit: 2 })).steps;
    await timed("renew", hosted, first.step, first.token);
    await timed("submit", hosted, first.step, { token: first.token, output: ANSWER });
    await timed("release", hosted, second.step, second.token);
    await timed("cancel", hosted);

    const [task, answers] = ["Explain", times(size.answers, answerOf)];
    await timed("compare", { task, candidate_a: answers[0], candidate_b: answers[1] });
    await timed("select", { task, candidates: answers });
    await timed("track", { task, trajectory: answers });
    await timed("rollout", { task, n: Math.min(8, size.answers) });

    const { run: changed } = await engine.run("library.yaml");
    await timed("diff", changed);
    await timed("apply", changed);
    await timed("do", "Make the first number negative", { check: ["false"] });
    await timed("clean");
    const script = times(size.fields, (i) => `@v${i} echo ${i ? `$v${i - 1}` : "first"}`).join("\n");
    await timed("runScript", script, { commands: { echo: (args) => String(args) } });
    await timed("work", { signal: AbortSignal.abort() });
  } finally {
    await timed("close");
  }
}
