// One of many processes that use the built library at once. It begins when its standard input closes.
import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { openEngine } from "../../dist/index.js";

const [role, actor] = process.argv.slice(2);

/** Answers the steps of run `r` until it has ended, and gives the numbers that it was asked to double. */
async function host() {
  const engine = await openEngine();
  const doubled = [];
  for (;;) {
    const [claimed] = (await engine.claim("r", { actor })).steps;
    if (claimed) {
      const n = Number(/<(\d+)>/.exec(claimed.prompt)[1]);
      const { status } = await engine.submit("r", claimed.step, { token: claimed.token, output: { n: 2 * n } });
      if (status === "accepted") doubled.push(n);
    } else if ((await engine.status("r")).status === "paused") await sleep(20);
    else break;
  }
  await engine.close();
  return doubled;
}

/** In each numbered folder, starts a run of its own and then one whose id the others want too. */
async function found() {
  const outcomes = [];
  for (const dir of readdirSync(".").keys()) {
    const engine = await openEngine({ dir: String(dir) });
    const run = (id) =>
      engine.run("plan.yaml", { id, worker: "mock" }).then(
        ({ status }) => status,
        ({ code, message }) => (code === "REFUSED" ? code : message),
      );
    outcomes.push(`${await run(actor)} ${await run("shared")}`);
    await engine.close();
  }
  return outcomes;
}

if (role === "found") await (await openEngine({ dir: "0" })).check("plan.yaml");
console.log("ready");
await text(process.stdin);
console.log(JSON.stringify(await { host, found }[role]()));
