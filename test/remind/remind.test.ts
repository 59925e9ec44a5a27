import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadPlan } from "../../src/engine/load/plans.js";
import { verifyRun } from "../../src/engine/receipt/verify.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { startRun } from "../../src/engine/steer/start.js";
import { cancel } from "../../src/engine/steer/steer.js";
import { openRun } from "../../src/engine/store/run.js";
import { closeMissions } from "../../src/recipes/mission/desk.js";
import { MISSION_TOOLS } from "../../src/recipes/mission/tools.js";
import { deliverDue } from "../../src/recipes/remind/deliver.js";
import { list } from "../../src/recipes/remind/reminders.js";
import { REMIND_TOOLS } from "../../src/recipes/remind/tools.js";
import { callTool } from "../../src/recipes/tool.js";
import { belay, folder } from "../support/cli.js";

/** Each `open` is as a new process, on one folder and one clock. */
function world() {
  const dir = folder();
  const clock = { now: new Date(2030, 0, 1, 12, 0, 10).getTime() };
  const open = (session = "ann") => {
    const site = openSite({ dir, env: {}, durability: "process" });
    site.clock = () => clock.now;
    onTestFinished(() => closeMissions(site).then(() => closeSite(site)));
    const call = (name, args = {}) =>
      callTool(
        [...REMIND_TOOLS, ...MISSION_TOOLS].find((tool) => tool.name === name),
        { site, session },
        args,
      );
    const deliver = async (send?) => {
      const texts = [];
      await deliverDue(site, (owner) => owner === session, send ?? ((text) => texts.push(text)));
      return texts;
    };
    const set = async (args) =>
      /sched-\w+/.exec(await call("schedule_reminder", { note: "Look", delay_seconds: 60, ...args }))[0];
    return { site, call, deliver, set, states: async () => (await list(site, session)).map(({ state }) => state) };
  };
  return { dir, clock, open, ...open() };
}

test("a reminder arrives once, when it is due, and its note stays text", async () => {
  const { clock, set, deliver, call, site } = world();
  const note = 'Check {{ inputs.at }} "x" \\ 检查';
  const id = await set({ note });
  clock.now += 59_999;
  expect(await deliver()).toEqual([]);
  clock.now += 1;
  expect(await call("list_reminders")).toMatch(`${id} [due]`);
  expect([await deliver(), await deliver()]).toEqual([[`Reminder ${id}: ${note}`], []]);
  expect(await call("list_reminders")).toBe("No reminders.");
  expect((await verifyRun(site, "reminders")).problems).toEqual([]);
});

test("one that came due while no host ran arrives after a restart, marked as missed", async () => {
  const { clock, set, site, open } = world();
  const id = await set({});
  await closeSite(site);
  clock.now += 2 * 86_400_000 + 60_000;
  expect(await open().deliver()).toEqual([`Reminder ${id} (missed: it was due 2d ago): Look`]);
});

test("a session cannot list, cancel, retry or receive another's", async () => {
  const { clock, set, open, states, site } = world();
  const [id, bob] = [await set({}), open("bob")];
  clock.now += 60_000;
  expect(await bob.call("list_reminders")).toBe("No reminders.");
  expect(await bob.call("cancel_reminder", { id })).toMatch("There is no reminder");
  await expect(bob.call("retry_reminder", { id })).rejects.toThrow("There is no reminder");
  expect([await bob.deliver(), await states()]).toEqual([[], ["due"]]);
  expect(await list(site)).toHaveLength(1);
});

test("processes that set and deliver at once lose none and repeat none", async () => {
  const { clock, open } = world();
  const hosts = [open(), open(), open()];
  const ids = await Promise.all([...hosts, ...hosts].map((host) => host.set({})));
  clock.now += 60_000;
  const texts = (await Promise.all(hosts.map((host) => host.deliver()))).flat();
  expect(texts.sort()).toEqual(ids.sort().map((id) => `Reminder ${id}: Look`));
});

test("cancel removes one, and retry makes one due now", async () => {
  const { set, call, deliver } = world();
  const [first, second] = [await set({}), await set({ delay_seconds: 9999 })];
  expect(await call("cancel_reminder", { id: first })).toBe(`Reminder ${first} is cancelled.`);
  await call("retry_reminder", { id: second });
  expect(await deliver()).toEqual([`Reminder ${second}: Look`]);
  expect(await call("list_reminders")).toBe("No reminders.");
});

test("a delivery that fails is parked with its reason, and holds up no other", async () => {
  const { clock, set, call, deliver } = world();
  const [bad, good] = [await set({}), await set({ delay_seconds: 61 })];
  clock.now += 60_000;
  await deliver(() => Promise.reject(new Error("the session is gone")));
  clock.now += 1_000;
  expect(await deliver()).toEqual([`Reminder ${good}: Look`]);
  expect(await call("list_reminders")).toMatch(/\[parked\] .* attempts=1\n.*\n {2}Parked: .*the session is gone/);
  await call("retry_reminder", { id: bad });
  expect(await deliver()).toEqual([`Reminder ${bad}: Look`]);
});

test("a crash during delivery parks it, rather than risk a second", async () => {
  const { clock, set, deliver, open } = world();
  const id = await set({});
  clock.now += 60_000;
  await new Promise((begun) => deliver(() => new Promise(() => begun(undefined))));
  const next = open();
  expect([await next.deliver(), await next.states()]).toEqual([[], ["delivering"]]);
  clock.now += 61_000;
  await next.set({ delay_seconds: 999 });
  expect([await next.deliver(), await next.states()]).toEqual([[], ["parked", "pending"]]);
  expect(await next.call("list_reminders")).toMatch("may or may not have arrived");
  await next.call("retry_reminder", { id });
  expect(await next.deliver()).toHaveLength(1);
});

test("a task that is its subject stays that of the mission in which it was set", async () => {
  const { set, call, states, site } = world();
  const begin = async (mission_id) => {
    await call("mission_start", { goal: "g", success_criteria: ["c"], mission_id });
    await call("mission_add_tasks", { tasks: [{ title: "t", acceptance: ["a"], kind: "research" }] });
  };
  await expect(begin("Reminders")).rejects.toThrow("Choose another mission_id");
  await begin("first");
  await set({ subject: "t-01" });
  await begin("second");
  await cancel(await openRun(site, "second"));
  expect(await states()).toEqual(["pending"]);
  await cancel(await openRun(site, "first"));
  expect(await states()).toEqual([]);
});

test("it cancels itself when its run or its task settles", async () => {
  const { clock, site, set, call, deliver, dir } = world();
  const run = await startRun(site, await loadPlan(site, { steps: { a: { approve: "Go?" } } }), { id: "build" });
  await call("mission_start", { goal: "g", success_criteria: ["c"] });
  await call("mission_add_tasks", { tasks: [{ id: "t", title: "t", acceptance: ["a"], kind: "research" }] });
  for (const subject of ["build", "t"]) await set({ subject });
  const other = await set({ subject: "job-7" });
  expect(await list(site)).toHaveLength(3);
  await cancel(run);
  writeFileSync(join(dir, "out.txt"), "x");
  await call("mission_claim", { task_id: "t", assignee: "w" });
  await call("mission_submit", { task_id: "t", worker: "w", evidence: ["out.txt"] });
  await call("mission_review", { task_id: "t", verdict: "pass", reviewer: "r" });
  clock.now += 60_000;
  expect(await deliver()).toEqual([`Reminder ${other} about job-7: Look`]);
  await expect(set({ subject: "build" })).rejects.toThrow("has already settled");
});

test.each([
  [{ at: "12:00:30" }, new Date(2030, 0, 1, 12, 0, 30)],
  [{ at: "9:15" }, new Date(2030, 0, 2, 9, 15)],
  [{ at: "2031-05-04T14:30:00+02:00" }, new Date("2031-05-04T12:30Z")],
  [{ at: "9:15", delay_seconds: 5 }, new Date(2030, 0, 1, 12, 0, 15)],
])("reads the time in %j", async (when, due) => {
  expect(await world().call("schedule_reminder", { note: "n", ...when })).toContain(due.toISOString());
});

test.each([
  [{}, "Say when"],
  [{ delay_seconds: -1 }, "Use at least 0"],
  [{ delay_seconds: 0.4 }, "Give a later time"],
  [{ delay_seconds: 1e20 }, "Give it in seconds"],
  [{ at: "2020-01-01" }, "in the past"],
  [{ at: "25:00" }, "Write it like"],
  [{ at: "30" }, "Write it like"],
])("refuses %j, and saves nothing", async (when, advice) => {
  const { call, dir } = world();
  await expect(call("schedule_reminder", { note: "n", ...when })).rejects.toThrow(advice);
  expect(readdirSync(dir)).toEqual([]);
});

test("a damaged journal is an error, and never an empty list", async () => {
  const { set, site, dir, open } = world();
  await set({});
  await closeSite(site);
  const journal = join(dir, ".belay/journal.sqlite");
  writeFileSync(journal, "");
  await expect(open().call("list_reminders")).rejects.toMatchObject({ code: "JOURNAL" });
  await expect(open().set({})).rejects.toMatchObject({ code: "JOURNAL" });
  expect(readFileSync(journal, "utf8")).toBe("");
});

test("reminders are not the last run, and go on after their run is cancelled", async () => {
  const { site, set, clock, deliver } = world();
  await startRun(site, await loadPlan(site, { steps: { a: { approve: "Go?" } } }), { id: "build" });
  await set({});
  expect((await openRun(site, "last")).id).toBe("build");
  await cancel(await openRun(site, "reminders"));
  await set({});
  clock.now += 60_000;
  expect(await deliver()).toHaveLength(2);
});

test("the command sets one, and a later process waits for it", async () => {
  const dir = folder();
  const { stdout } = await belay(dir, ["remind", "schedule", "--in", "600ms", "Water", "the", "plants"]);
  const [id] = /sched-\w+/.exec(stdout);
  expect((await belay(dir, ["remind", "due", "--wait"])).stdout).toMatch(
    new RegExp(`^Reminder ${id}.*: Water the plants\n$`),
  );
  expect((await belay(dir, ["remind", "list", "--json"])).json()).toEqual({ reminders: [] });
});
