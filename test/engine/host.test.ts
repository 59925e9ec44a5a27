import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { rig } from "./rig.js";

const ONE = `
  steps:
    a: { ask: Pick., worker: host, output: { n: integer }, gates: [assert: output.n > 1] }
  result: a.n`;
const STALE = { code: "STALE_LEASE" };

test("two claims never get the same step, even from two engines at once", async () => {
  const { run, engine, open } = await rig();
  await run(`steps: { a: { each: "[1, 2, 3, 4, 5]", ask: Go., worker: host } }`);
  const claims = await Promise.all([engine, engine, await open()].map((one) => one.claim("r", { limit: 2 })));
  const taken = claims.flatMap(({ steps }) => steps.map(({ step }) => step));
  expect(taken.sort()).toEqual(["a[0]", "a[1]", "a[2]", "a[3]", "a[4]"]);
});

test("a refused answer is claimed again with the reason, until the attempts are used", async () => {
  const { run, take, answer, engine } = await rig();
  await run(ONE);
  expect(await answer({ n: 0 })).toMatchObject({ status: "rejected", reason: expect.stringContaining("n > 1") });
  const { token, prompt } = await take();
  expect(prompt).toContain("output.n > 1");
  expect((await engine.submit("r", "a", { token, output: "prose" })).status).toBe("rejected");
  expect((await answer({ n: 1 })).status).toBe("failed");
  expect((await engine.status("r")).status).toBe("failed");
});

test("a released step costs no attempt, and its token is dead", async () => {
  const { run, take, answer, engine } = await rig();
  await run(ONE);
  for (let times = 0; times < 4; times++) {
    const { token } = await take();
    await engine.release("r", "a", token);
    await expect(engine.submit("r", "a", { token, output: { n: 9 } })).rejects.toMatchObject(STALE);
  }
  await answer({ n: 2 });
  expect((await engine.show("r", "a")).history).toMatchObject([{ attempt: 1, status: "accepted" }]);
});

test("renewing moves the expiry, and needs the lease's own token", async () => {
  const { run, take, engine } = await rig();
  await run(ONE);
  const { token, expires } = await take();
  await sleep(5);
  expect(Date.parse(await engine.renew("r", "a", token))).toBeGreaterThan(Date.parse(expires));
  await expect(engine.renew("r", "a", "wrong")).rejects.toMatchObject(STALE);
});

test("a token is good for its own step only", async () => {
  const { run, take, engine } = await rig();
  await run(`steps: { a: { each: "[1, 2]", ask: Go., worker: host } }`);
  const [{ token }] = [await take(), await take()];
  await expect(engine.submit("r", "a[1]", { token, output: "x" })).rejects.toMatchObject(STALE);
});

test("cancelling or going back takes a host's lease away", async () => {
  const { run, take, engine } = await rig();
  await run(`
    steps:
      a: { value: "1" }
      work: { ask: Go., worker: host, needs: [a] }
      ok: { approve: Right?, needs: [a], routes: { reject: { to: a, limit: 1 } } }`);
  const first = await take();
  await engine.reject("r", "ok");
  await expect(engine.submit("r", first.step, { token: first.token, output: "x" })).rejects.toMatchObject(STALE);
  const second = await take();
  expect(second.step).toBe("work#2");
  await engine.cancel("r");
  await expect(engine.submit("r", second.step, { token: second.token, output: "x" })).rejects.toMatchObject(STALE);
});

test("a blocked answer can be routed", async () => {
  const { run, answer, engine } = await rig();
  await run(`
    steps:
      a: { ask: Go., worker: host, routes: { blocked: why } }
      why: { value: outcome(a) }
    result: why`);
  await answer({ blocked: "no access" });
  expect(await engine.status("r")).toMatchObject({
    status: "done",
    result: { status: "blocked", reason: "no access" },
  });
});

test("a step goes only to an actor with its capabilities", async () => {
  const { run, take, engine } = await rig();
  const paused = await run("steps: { a: { ask: Go., worker: host, capabilities: [web, pdf] } }");
  expect(paused.next).toMatch(/^belay next r --capabilities /);
  expect((await engine.claim("r", { capabilities: ["web"] })).steps).toEqual([]);
  expect((await take({ capabilities: ["pdf", "web", "more"] })).step).toBe("a");
});

test("a model can escalate to the host", async () => {
  const { run, answer, engine } = await rig({ model: () => "prose" });
  await run("{ steps: { a: { ask: Go., output: { n: integer }, attempts: 1, escalate: [host] } }, result: a.n }");
  await answer({ n: 7 });
  expect((await engine.status("r")).result).toBe(7);
});
