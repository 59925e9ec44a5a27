/** Real processes that are killed, or that share a run. */
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openRun } from "../../src/engine/store/run.js";
import { belay, folder, ROOT, start, until } from "../support/cli.js";
import {
  artifactsOf,
  doubling,
  doublingServer,
  expectValidReceipt,
  MODEL,
  seeded,
  upTo,
  withEngine,
} from "./support.js";

const sorted = (numbers: number[]) => numbers.toSorted((a, b) => a - b);

function recordedItems(dir: string) {
  return withEngine({ dir }, async (engine) => {
    const numbers: number[] = [];
    for await (const { status, output } of engine.export("r", "doubled"))
      if (status === "accepted") numbers.push(output.n / 2);
    return numbers;
  });
}

/** Runs `actor.mjs` in several processes, which all begin at the same moment. */
async function together(count: number, dir: string, role: string) {
  const actors = upTo(count).map((at) =>
    promisify(execFile)(process.execPath, [join(ROOT, "test/crash/actor.mjs"), role, `actor${at}`], {
      cwd: dir,
      env: {},
    }),
  );
  onTestFinished(() => {
    for (const { child } of actors) child.kill("SIGKILL");
  });
  await Promise.all(
    actors.map((actor) => Promise.race([actor, new Promise((ready) => actor.child.stdout.once("data", ready))])),
  );
  for (const { child } of actors) child.stdin.end();
  return (await Promise.all(actors)).map(({ stdout }) => JSON.parse(stdout.replace("ready\n", "")));
}

test.each(["machine", "process"])("a run with durability %s survives kill -9 again and again", async (durability) => {
  const [kills, concurrency] = [8, 4];
  const { plan, result } = doubling(120, concurrency);
  const dir = folder({ "plan.yaml": plan, "belay.yaml": { durability } });
  const [random, latency] = [seeded(durability), seeded("latency")];
  let onCall = () => {};
  const { env, asked } = await doublingServer(async () => {
    onCall();
    await sleep(latency(10));
  });
  /** For each recorded item, how many calls had been made when it was first seen to be. */
  const recordedAt = new Map<number, number>();
  for (const kill of upTo(kills)) {
    const { child, done } = start(dir, kill === 0 ? ["run", "plan.yaml", "--id", "r", ...MODEL] : ["resume", "r"], env);
    const strike = (afterMs: number) => setTimeout(() => child.kill("SIGKILL"), afterMs);
    let calls = 1 + random(12);
    // Counted in calls, so that the run cannot get ahead however slow this process is. Some die as they start up.
    onCall = () => {
      if (--calls === 0) strike(random(8));
      else if (calls < -concurrency) child.kill("SIGKILL");
    };
    if (kill % 3 === 2) strike(random(400));
    expect((await done).code).toBeNull();
    for (const n of await recordedItems(dir)) if (!recordedAt.has(n)) recordedAt.set(n, asked.length);
    expect(await withEngine({ dir }, (engine) => engine.status("r"))).toMatchObject({ next: "belay resume r" });
  }
  onCall = () => {};
  const status = (await belay(dir, ["resume", "r", "--json"], env)).json();
  expect(status).toMatchObject({ status: "done", result, usage: { calls: 120, inputTokens: 12_000 } });
  expect(recordedAt.size).toBeGreaterThan(0);
  expect(asked.filter((n, at) => at >= recordedAt.get(n))).toEqual([]);
  expect(status.unconfirmed.calls).toBeGreaterThanOrEqual(asked.length - 120);
  expect(status.unconfirmed.calls).toBeLessThanOrEqual(kills * concurrency);
  expect(JSON.parse(artifactsOf(dir)["numbers.json"])).toEqual(result);
  await expectValidReceipt(dir);
});

test.each([
  ["approve", "sent\n"],
  ["retry", "sent\nsent\n"],
])("a command cut off by kill -9 pauses the run, and %s goes on", async (command, ledger) => {
  const send = "echo sent >> ledger; [ -e killed ] || { touch killed; sleep 100; }";
  const plan = { steps: { send: { run: send }, after: { value: "1", needs: ["send"] } }, result: "after" };
  const dir = folder({ "plan.yaml": plan });
  const { child, done } = start(dir, ["run", "plan.yaml", "--id", "r", "--worker", "mock"]);
  await until(() => existsSync(join(dir, "killed")));
  child.kill("SIGKILL");
  await done;
  for (const _ of upTo(2)) {
    const paused = await belay(dir, ["resume", "r", "--json"]);
    expect(paused.code).toBe(3);
    expect(paused.json()).toMatchObject({ waiting: [{ cause: "unknown", step: "send" }], next: "belay retry r send" });
  }
  expect((await belay(dir, [command, "r", "send"])).code).toBe(0);
  expect((await belay(dir, ["status", "r", "--json"])).json()).toMatchObject({ status: "done", result: 1 });
  expect(readFileSync(join(dir, "ledger"), "utf8")).toBe(ledger);
  await expectValidReceipt(dir);
});

test("two resumes at once make each call once, and report the same result", async () => {
  const { plan, result } = doubling(60);
  const dir = folder({ "plan.yaml": plan });
  await withEngine({ dir }, (engine) => engine.run("plan.yaml", { id: "r", worker: "host" }));
  let resumes = [];
  const { env, asked } = await doublingServer(async () => {
    await until(async () => (await driversOf(dir)) === resumes.length || asked.length > 4);
  });
  resumes = upTo(2).map(() => belay(dir, ["resume", "r", "--json", ...MODEL], env));
  for (const ended of await Promise.all(resumes)) {
    expect(ended.json()).toMatchObject({ status: "done", result, usage: { calls: 60 }, unconfirmed: { calls: 0 } });
    expect(ended.code).toBe(0);
  }
  expect(sorted(asked)).toEqual(upTo(60));
  await expectValidReceipt(dir);
});

async function driversOf(dir: string) {
  const site = openSite({ dir });
  return openRun(site, "r")
    .then(({ state }) => Object.keys(state.drivers).length)
    .finally(() => closeSite(site));
}

test("processes that create a journal at once each get their run, and only one gets a shared id", async () => {
  const [processes, folders] = [6, 12];
  const dir = folder(
    Object.fromEntries(upTo(folders).map((at) => [`${at}/plan.yaml`, { steps: { a: { value: "1" } } }])),
  );
  const reports = await together(processes, dir, "found");
  for (const at of upTo(folders)) {
    const outcomes = reports.map((report) => report[at]).sort();
    expect(outcomes).toEqual([...upTo(processes - 1).map(() => "done REFUSED"), "done done"]);
    const runs = await withEngine({ dir: join(dir, `${at}`) }, (engine) => engine.runs());
    expect(runs).toHaveLength(processes + 1);
    for (const { run } of runs) await expectValidReceipt(join(dir, `${at}`), run);
  }
});

test("16 processes claim and submit on one run, and no step is lost or doubled", async () => {
  const { plan, result } = doubling(400, 32);
  const dir = folder({ "plan.yaml": plan });
  await withEngine({ dir }, (engine) => engine.run("plan.yaml", { id: "r", worker: "host" }));
  const shares = await together(16, dir, "host");
  expect(sorted(shares.flat())).toEqual(upTo(400));
  const status = await withEngine({ dir }, (engine) => engine.status("r"));
  expect(status).toMatchObject({ status: "done", result, tally: { accepted: 401, failed: 0 } });
  await expectValidReceipt(dir);
});

test("16 of belay next at once get different steps, and their submits all count", async () => {
  const { plan, result } = doubling(16, 16);
  const dir = folder({ "plan.yaml": plan, ...Object.fromEntries(result.map((n, at) => [`doubled[${at}]`, { n }])) });
  await withEngine({ dir }, (engine) => engine.run("plan.yaml", { id: "r", worker: "host" }));
  const host = async () => {
    const [{ step, token }] = (await belay(dir, ["next", "r"])).json().steps;
    expect((await belay(dir, ["submit", "r", step, "--token", token, "--file", step])).code).toBe(0);
    return step;
  };
  expect(new Set(await Promise.all(upTo(16).map(host))).size).toBe(16);
  expect(await withEngine({ dir }, (engine) => engine.status("r"))).toMatchObject({ status: "done", result });
  await expectValidReceipt(dir);
});
