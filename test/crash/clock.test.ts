/** A process that is frozen while time goes on, and a computer that sleeps. */
import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { loadPlan } from "../../src/engine/load/plans.js";
import { statusOf } from "../../src/engine/look/status.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { claim, submit } from "../../src/engine/steer/protocol.js";
import { startRun } from "../../src/engine/steer/start.js";
import { openRun } from "../../src/engine/store/run.js";
import { folder, start, until } from "../support/cli.js";
import { doubling, doublingServer, expectValidReceipt, MODEL, upTo } from "./support.js";

const HOUR_MS = 3_600_000;

function siteAt(dir: string, time: { aheadMs: number }, options = {}) {
  const site = openSite({ dir, env: { PATH: process.env.PATH }, ...options });
  onTestFinished(() => closeSite(site));
  const looked = { times: 0 };
  site.clock = () => {
    looked.times++;
    return Date.now() + time.aheadMs;
  };
  /** Resolves once a driver on this site has had a whole turn. */
  const turned = (since = looked.times) => until(() => looked.times > since + 1);
  return Object.assign(site, { turned });
}

function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  onTestFinished(open);
  return { open, opened };
}

test("a frozen driver loses its lease, and on waking can add only the charge", async () => {
  const { plan, result } = doubling(1);
  const dir = folder({ "plan.yaml": plan });
  const thaw = latch();
  const { env, asked } = await doublingServer(async ({ number }) => {
    if (number > 1) return undefined;
    await thaw.opened;
    return { json: { n: -1 }, usage: { input: 100, output: 10 } };
  });
  const frozen = start(dir, ["run", "plan.yaml", "--id", "r", "--json", ...MODEL], env);
  await until(() => asked.length === 1);
  const run = await openRun(siteAt(dir, { aheadMs: 120_000 }, { env }), "r");
  // Stopped while this process has the write lock, since nothing can take that from a frozen holder.
  await run.transact(async () => {
    frozen.child.kill("SIGSTOP");
    await until(() =>
      execFileSync("ps", ["-o", "stat=", "-p", `${frozen.child.pid}`], { encoding: "utf8" }).includes("T"),
    );
  });
  await drive(run);
  expect(await statusOf(run)).toMatchObject({ status: "done", result, usage: { calls: 1 }, unconfirmed: { calls: 1 } });
  thaw.open();
  frozen.child.kill("SIGCONT");
  const woken = (await frozen.done).json();
  expect(woken).toMatchObject({ status: "done", result, tally: { accepted: 2 } });
  // Its late answer is either heard and charged, or given up and left reserved.
  expect(woken.usage.calls + woken.unconfirmed.calls).toBe(2);
  expect(asked).toEqual([0, 0]);
  await expectValidReceipt(dir);
});

test.each([1, 2])("sleep costs no lease, attempt or hours, with %i at work", async (drivers) => {
  const steps = Object.fromEntries(upTo(drivers).map((at) => [`work${at}`, { call: `work${at}` }]));
  const dir = folder({
    "plan.yaml": { budget: { hours: 1 }, steps: { ...steps, last: { call: "work0", needs: Object.keys(steps) } } },
  });
  const [time, finish, calls] = [{ aheadMs: 0 }, latch(), []];
  const work = (_, { step, attempt }) => {
    calls.push(`${step} ${attempt}`);
    return finish.opened;
  };
  const sites = upTo(drivers).map((at) => siteAt(dir, time, { functions: { [`work${at}`]: work } }));
  const functions = Object.fromEntries(Object.keys(steps).map((name) => [name, work]));
  const starter = siteAt(dir, time, { functions });
  await startRun(starter, await loadPlan(starter, "plan.yaml"), { id: "r", worker: "mock" });
  const driving = Promise.all(sites.map(async (site) => drive(await openRun(site, "r"))));
  await until(() => calls.length === drivers);
  for (const _ of upTo(4)) {
    time.aheadMs += 8 * HOUR_MS;
    await Promise.all(sites.map((site) => site.turned()));
  }
  finish.open();
  await driving;
  const status = await statusOf(await openRun(starter, "r"));
  expect(calls.sort()).toEqual(["last", ...Object.keys(steps)].map((step) => `${step} 1`));
  expect(status.status).toBe("done");
  expect(status.workedMs).toBeLessThan(HOUR_MS);
});

test("sleep does not cost a host its lease, where a driver is there to see it", async () => {
  const dir = folder({ "plan.yaml": { steps: { title: { ask: "Name it." } }, result: "title" } });
  const time = { aheadMs: 0 };
  const [site, hostSite] = [siteAt(dir, time), siteAt(dir, time)];
  const run = await startRun(site, await loadPlan(site, "plan.yaml"), { id: "r", worker: "host" });
  const leave = new AbortController();
  const driving = drive(run, { lingerMs: 24 * HOUR_MS, signal: leave.signal });
  onTestFinished(() => {
    leave.abort();
    return driving;
  });
  const hosted = await openRun(hostSite, "r");
  const [{ step, token }] = await claim(hosted, {});
  await site.turned();
  time.aheadMs += 8 * HOUR_MS;
  await site.turned();
  expect(await submit(hosted, step, token, "Belay")).toMatchObject({ status: "accepted" });
});
