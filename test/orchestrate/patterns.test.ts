import { expect, onTestFinished, test } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { loadPlan } from "../../src/engine/load/plans.js";
import { showStep } from "../../src/engine/look/show.js";
import { statusOf } from "../../src/engine/look/status.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { startRun } from "../../src/engine/steer/start.js";
import { choosePattern, PATTERNS } from "../../src/formats/orchestrate/patterns.js";
import { folder } from "../support/cli.js";
import { repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { script } from "./rig.js";

async function use(pattern: string, rules: object[], { lanes, access, place = { dir: folder() } } = {}) {
  const site = openSite({ ...place, durability: "process" });
  onTestFinished(() => closeSite(site));
  const given = { task: "'Cache the lookups'", ...(lanes && { lanes: JSON.stringify(lanes) }) };
  const plan = { steps: { team: { use: `belay:patterns/${pattern}`, with: given, access } }, result: "team" };
  const run = await startRun(site, await loadPlan(site, plan), { worker: script(rules) });
  await drive(run);
  const show = (step: string) => showStep(run, `team.${step}`);
  return { ...(await statusOf(run)), show, given: async (step: string) => (await show(step)).inputs };
}

const says = (slice: string, reply: unknown) => ({ step: "lanes", match: `<slice>\n${slice}`, reply });

test.each(PATTERNS)("any plan can use %s, with nothing but a task", async (pattern) => {
  expect(await use(pattern, [])).toMatchObject({ status: "done", result: { answer: expect.stringMatching(/./) } });
});

test("a pipeline hands each output on", async () => {
  const run = await use("pipeline", [says("a", "A"), says("b", "B"), says("c", "C")], { lanes: ["a", "b", "c"] });
  expect([(await run.given("lanes[1]")).earlier, (await run.given("lanes[2]")).earlier]).toEqual(["A", "B"]);
  expect(run.result.answer).toBe("C");
});

test("a fanout ends in a synthesis of every lane", async () => {
  const rules = [says("a", "A"), says("b", "B"), { step: "synthesis", reply: "Both." }];
  const run = await use("fanout", rules, { lanes: ["a", "b"] });
  expect((await run.given("synthesis")).reports).toEqual([
    { lane: "a", report: "A" },
    { lane: "b", report: "B" },
  ]);
  expect(run.result.answer).toBe("Both.");
});

test("a fanin gives one decision, which must be among the candidates", async () => {
  const run = await use("fanin", [
    { step: "opening", reply: { candidates: ["Redis", "A map"] } },
    { step: "decision", attempts: [3, 2].map((number) => ({ reply: { reason: "Simple.", number } })) },
  ]);
  expect(await run.given("lanes[0]")).toEqual({ task: "Cache the lookups", slice: "Redis" });
  expect(run.result).toMatchObject({ choice: "A map", reason: "Simple." });
  expect(run.tally.refusals).toEqual({ assert: 1 });
});

test("experts are kept apart, and their dissent is reported", async () => {
  const [yes, no] = ["support", "oppose"].map((stance) => ({ report: `I ${stance}.`, stance }));
  const rules = [says("b", no), { reply: yes }];
  const run = await use("expert-pool", rules, { lanes: ["a", "b", "c"] });
  expect(await run.given("lanes[2]")).toEqual({ task: "Cache the lookups", slice: "c" });
  expect(run.result).toMatchObject({ stance: "support", dissent: [{ lane: "b", ...no }] });
  expect(run.result.answer).toMatch(/^Majority: support\. Dissent: b \(oppose\)\./);
  expect((await use("expert-pool", rules, { lanes: ["a", "b"] })).result.stance).toBe("split");
});

test("each finding of a red team is checked once, by a fresh call", async () => {
  const [stale, slow] = ["stale", "slow"].map((claim) => ({ claim, evidence: "cache.js" }));
  const run = await use("red-team", [
    { step: "lanes", reply: { report: "Looked.", findings: [stale, slow] } },
    { step: "checks", match: "stale", reply: { reason: "Never cleared.", verdict: "confirmed" } },
    { step: "checks", reply: { reason: "It is a map.", verdict: "refuted" } },
  ]);
  expect(run.result).toMatchObject({ confirmed: [stale], refuted: [slow] });
  expect(run.usage.calls).toBe(3 + 2);
});

test("a supervisor sends back only what is unfinished, and fails if it stays so", async () => {
  const open = { unfinished: [{ number: 2, missing: "the eviction" }], answer: "" };
  const rules = [
    { step: "opening", reply: { subtasks: ["a", "b"] } },
    { step: "lanes", match: "the eviction", reply: "Evicts now." },
  ];
  const done = { step: "tracking", match: "Evicts now.", reply: { unfinished: [], answer: "All done." } };
  const run = await use("supervisor", [...rules, done, { step: "tracking", reply: open }]);
  expect(run.result.answer).toBe("All done.");
  expect(run.usage.calls).toBe(1 + 2 + 1 + 1 + 1);
  expect((await use("supervisor", [...rules, { step: "tracking", reply: open }])).status).toBe("failed");
});

test.skipIf(NO_SANDBOX)("with access: read, a used pattern reads the repository", async () => {
  const rules = [{ step: "lanes", calls: [{ read: { path: "a.txt" } }] }];
  const run = await use("fanout", rules, { lanes: ["a"], access: "read", place: repository({ "a.txt": "Seen." }) });
  expect(JSON.stringify((await run.show("lanes[0]")).history[0].transcript)).toContain("Seen.");
});

test.each([
  ["Should we use Redis or a map?", "fanin"],
  ["Review the upload handler", "expert-pool"],
  ["What can go wrong with this rollout?", "red-team"],
  ["Where do we add headers?", "fanout"],
  ["Add a --since flag", "pipeline"],
  ["Coordinate the release", "supervisor"],
  ["Addresses", "fanout"],
])("%s is given %s", (task, pattern) => {
  expect(choosePattern(task)).toEqual({ pattern, reason: expect.stringMatching(/task/) });
});
