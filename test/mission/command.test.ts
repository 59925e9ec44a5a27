import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";
import { race } from "./crew.mjs";
import { task } from "./rig.js";

test("each tool is a command, whose exit code tells a refusal from a failed check, and mission.json is current after it", async () => {
  const dir = folder({ "my tasks.json": `\uFEFF${JSON.stringify([task("a")])}` });
  const mission = (...args: string[]) => belay(dir, ["mission", ...args]);
  const criteria = ["--success-criteria", "One, with a comma.", "--success-criteria", "Two."];
  await mission("start", "Index the notes.", ...criteria, "--mission-id", "m", "--budget", '{"maxRounds": 5}');
  expect((await mission("add-tasks", "--tasks", "@my tasks.json", "--json")).json().text).toContain("Added 1 task");
  expect(JSON.parse(readFileSync(join(dir, ".mission/m/mission.json"), "utf8"))).toMatchObject({
    successCriteria: ["One, with a comma.", "Two."],
    budget: { maxRounds: 5 },
    tasks: { a: { status: "open" } },
  });
  expect(await mission("claim", "a", "--lease-seconds", "soon")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Expected a number"),
  });
  expect(await mission("check", "--final")).toMatchObject({ code: 1, stdout: expect.stringContaining("FAIL") });
});

test("worker processes that are killed as they go accept every task exactly once", { timeout: 180_000 }, async () => {
  const tasks = 24;
  expect(await race(folder(), { tasks, workers: 3, kills: 2, leaseSeconds: 1 })).toMatchObject({
    killed: 2,
    acceptedByEngine: tasks,
    acceptedInFile: tasks,
    submissions: tasks,
    reviews: tasks,
    toldTwice: 0,
    check: "mission_check: PASS",
    verified: true,
  });
});
