import { appendFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import { NOTHING_USED } from "../../src/workers/defaults.js";
import { folder, until, write } from "../support/cli.js";
import { DUMMY_KEY } from "../support/model-server.js";
import { contract, lane, project, script } from "./rig.js";

const CONTRACT = ".harness/orchestration/contracts/look.json";
const TELEMETRY = ".harness/telemetry.jsonl";

/** Stands in for the mock, so that a test can watch its calls. */
function watched(ask) {
  const mock = { concurrency: 8, scripted: true, patienceMs: 0, timeoutMs: 60_000, ceiling: () => NOTHING_USED, ask };
  return project(undefined, { mock });
}
const ANSWER = { kind: "answer", output: "Done.", usage: NOTHING_USED };

test("with no --run it writes a packet, says why it chose the pattern, and starts nothing", async () => {
  const { command, text, has } = project();
  const packet = await command({}, ["Review", "the", "parser"]);
  expect(packet).toMatchObject({
    code: 0,
    pattern: "expert-pool",
    agents: 3,
    task: "Review the parser",
    contractId: null,
  });
  expect(packet.stderr).toContain('The task says "Review"');
  expect(packet.path).toMatch(/^\.harness\/docs\/orchestration\/[\dT-]+Z-expert-pool\.md$/);
  expect(text(packet.path).match(/^(#|- \[).*/gm)).toEqual([
    "# Orchestration Packet: expert-pool",
    "## Agent prompts",
    "### agent-1: Architecture review",
    "### agent-2: Security review",
    "### agent-3: Reliability review",
    "## Completion checklist",
    "- [ ] Architecture review",
    "- [ ] Security review",
    "- [ ] Reliability review",
    "- [ ] Main agent synthesizes results and chooses next step",
  ]);
  expect(has(".belay")).toBe(false);
});

test("a run leaves its files, with proofs that hold, and a mock run is marked in every one", async () => {
  const { run, json, text, lines } = project();
  const { code, summary, file, runId, scripted } = await run({ pattern: "fanout" });
  expect([code, scripted]).toEqual([0, true]);
  expect(json(file("manifest.json"))).toMatchObject({ runId, transport: "mock", maxTurns: 8, retries: 0, scripted });
  expect(summary).toMatchObject({ status: "passed", passed: 3, scripted, closing: [{ agentId: "synthesis" }] });
  const [{ runtimeProof, transcriptPath, output }] = summary.results;
  expect(output).toBe("Mock result for Search implementation patterns");
  expect(runtimeProof).toEqual({
    type: "orchestration-run",
    eventId: `${runId}:agent-1`,
    inputHash: `sha256:${sha256(text(transcriptPath))}`,
    path: `.harness/orchestration/${runId}/summary.json`,
    scripted,
  });
  expect(lines(transcriptPath)).toMatchObject([{ type: "result", subtype: "mock", is_error: false, scripted }]);
  for (const name of ["summary.md", "synthesis.md"]) expect(text(file(name))).toContain("Scripted");
  expect(lines(TELEMETRY).map((row) => row.scripted && row.event)).toEqual([
    "skill_invoked",
    ...Array(3).fill(["eval_run", "provider_call"]).flat(),
    "provider_call",
    "orchestration_summary",
  ]);
});

test.each([true, false])(
  "a pipeline's lanes build on each other, and none outlives a failure (fail-fast %s)",
  async (failFast) => {
    const { run, command } = project();
    const failed = await run({ pattern: "pipeline", mockFail: ["agent-2"], failFast });
    expect(failed).toMatchObject({ code: 1, status: "failed", statuses: ["passed", "failed"], pending: 2 });
    const resumed = await command({ resume: failed.runId });
    expect((await resumed.show("agent_3")).inputs.earlier).toMatchObject([
      { report: "Mock result for Plan implementation" },
    ]);
  },
);

test("a failure stops new lanes, unless --no-fail-fast, and there is no synthesis either way", async () => {
  const { run } = project();
  const flags = { pattern: "fanout", maxConcurrency: 1, mockFail: ["agent-1"] };
  expect(await run(flags)).toMatchObject({ statuses: ["failed"], pending: 2 });
  const all = await run({ ...flags, failFast: false });
  expect(all).toMatchObject({ code: 1, statuses: ["failed", "passed", "passed"], summary: { closing: [] } });
});

test("no more lanes run at once than --max-concurrency", async () => {
  let [now, most] = [0, 0];
  const { run } = watched(async () => {
    most = Math.max(most, ++now);
    await until(() => most >= 2);
    await new Promise(setImmediate);
    now--;
    return ANSWER;
  });
  expect((await run({ pattern: "fanout", maxConcurrency: 2 })).code).toBe(0);
  expect(most).toBe(2);
});

test("no resume does a passed lane again, inherits a --mock flag, or repeats telemetry", async () => {
  const { run, command, lines } = project();
  const { runId, outDir } = await run({ pattern: "pipeline", mockFail: ["agent-2"] });
  const second = await command({ resume: outDir, mockFail: ["agent-4"], maxTurns: 3, retries: 1 });
  expect(second.statuses).toEqual(["skipped", "passed", "passed", "failed"]);
  const third = await command({ resume: runId });
  expect(third).toMatchObject({ code: 0, passed: 4, statuses: ["skipped", "skipped", "skipped", "passed"] });
  expect(third.summary).toMatchObject({ resumed: true, retries: 1, maxTurns: 3, totalRetries: 1 });
  expect(third.summary.results.map(({ attempts }) => attempts.length)).toEqual([1, 2, 1, 3]);
  expect(lines(TELEMETRY).filter(({ event }) => event === "provider_call")).toHaveLength(7);
  expect((await command({ validateRun: runId })).errors).toEqual([]);
});

test("cancel stops running lanes, leaves a valid run that can be resumed, and refuses a wrong id", async () => {
  let [held, stopped] = [0, 0];
  const { run, command, has, dir } = watched(async ({ step }, signal) => {
    if (step === "agent_1" || stopped > 0) return ANSWER;
    held++;
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    stopped++;
    return { kind: "outage", reason: "Stopped." };
  });
  const running = run({ pattern: "fanout", maxConcurrency: 2 });
  await until(() => held === 2);
  expect(await command({ cancel: "last" })).toMatchObject({ code: 0, status: "cancelled" });
  await running;
  const valid = await command({ validateRun: "last" });
  expect([stopped, valid.errors, has(valid.file("CANCELLED"))]).toEqual([2, [], true]);
  expect(valid.summary.results.map(({ error }) => error)).toEqual([null, "run cancelled", "run cancelled"]);

  expect(await command({ resume: "last" })).toMatchObject({ code: 0, statuses: ["skipped", "passed", "passed"] });
  expect(has(valid.file("CANCELLED"))).toBe(false);
  expect(await command({ cancel: "nope" })).toMatchObject({ code: 1, error: { code: "UNKNOWN_RUN" } });
  expect(readdirSync(join(dir, ".harness/orchestration"))).toHaveLength(1);
});

test("a lane that takes too long fails, and a resume can give it longer", async () => {
  const { run, command, lines } = project();
  const late = await run({ pattern: "pipeline", timeoutMs: 1, mockDelayMs: 60_000 });
  expect(lines(late.file("transcripts/agent-1.jsonl"))).toMatchObject([{ subtype: "timeout", is_error: true }]);
  expect((await command({ resume: late.runId, timeoutMs: 60_000, mockDelayMs: 120 })).code).toBe(0);
});

test("failed attempts are paid for, times are each attempt's own, and the budget holds", async () => {
  const usage = { inputTokens: 100, outputTokens: 10, cachedTokens: 40, usd: 0.25 };
  const { run, command, lines } = watched(async () => ({ ...ANSWER, usage }));
  const paused = await run({ pattern: "pipeline", budget: ["calls=2"] });
  expect(paused).toMatchObject({ code: 1, status: "paused", passed: 2, pending: 2, totalCostUSD: 0.5 });
  expect((await command({ resume: "last", budget: ["calls=4"] })).code).toBe(0);

  const flaky = watched(async ({ attempt }) =>
    attempt > 1 ? { ...ANSWER, usage } : { kind: "unusable", reason: "Cut.", usage },
  );
  const { summary, file } = await flaky.run({ pattern: "pipeline", retries: 1, mockDelayMs: 5 });
  expect(summary).toMatchObject({ totalCostUSD: 2, totalTokens: 880, totalRetries: 4, cacheReadInputTokens: 320 });
  expect(summary.results[0]).toMatchObject({ costUSD: 0.5, inputTokens: 120, totalTokens: 220, retries: 1 });
  expect(flaky.has(file("transcripts/agent-1.attempt-2.jsonl"))).toBe(true);
  const calls = flaky.lines(TELEMETRY).filter(({ event }) => event === "provider_call");
  const times = calls.flatMap(({ start_ts, end_ts }) => [start_ts, end_ts]);
  expect(times).toEqual(times.toSorted());
  expect(new Set(times).size).toBeGreaterThan(8);
  expect(lines(TELEMETRY).filter(({ event }) => event === "orchestration_summary")).toHaveLength(1);
});

test("a task that holds a key makes no packet", async () => {
  const { command, has } = project({ dir: folder(), env: { OPENAI_API_KEY: DUMMY_KEY } });
  const { code, stderr } = await command({}, [`Why is ${DUMMY_KEY} refused?`]);
  expect([code, stderr, has(".harness")]).toEqual([1, expect.stringContaining("holds a key"), false]);
});

describe("--validate-run", () => {
  test("names each file that was edited, added or removed", async () => {
    const { run, command, text } = project();
    const { runId, file, summary } = await run({ pattern: "fanout", mockFail: ["agent-3"] });
    expect(await command({ validateRun: runId })).toMatchObject({ code: 0, manifestAgents: 3, summaryResults: 3 });
    writeFileSync(file("summary.json"), JSON.stringify({ ...summary, status: "passed", results: [] }));
    appendFileSync(file("transcripts/agent-1.jsonl"), '{"type":"result"}\n');
    writeFileSync(file("transcripts/agent-9.jsonl"), text(file("transcripts/agent-2.jsonl")));
    rmSync(file("manifest.json"));
    const { code, errors } = await command({ validateRun: runId });
    expect([code, ...errors]).toEqual([
      1,
      "manifest.json is missing.",
      "transcripts/agent-1.jsonl is not what the journal holds.",
      "summary.json is not what the journal holds, at: status, results.",
      "transcripts/agent-9.jsonl is there, and the journal has no such file.",
    ]);
  });

  test("holds an output that a later run wrote to that run's journal", async () => {
    const { run, command, dir, json } = project();
    write(dir, { "c.json": contract([lane("a", { outputPath: "a.json" })]) });
    const { runId } = await run({ contract: "c.json" });
    await run({ contract: "c.json" });
    expect(await command({ validateRun: runId })).toMatchObject({ errors: [] });
    write(dir, { "a.json": { ...json("a.json"), output: "Forged." } });
    expect((await command({ validateRun: runId })).errors).toEqual([expect.stringMatching(/a.json .* at: output/)]);
  });

  test("belay verify too fails on an edited file, and only reports one that was cleared away", async () => {
    const { run, verify } = project();
    const { runId, file } = await run({ pattern: "fanout" });
    rmSync(file("summary.md"));
    expect(await verify(runId)).toMatchObject({ valid: true, unchecked: [expect.stringContaining("summary.md")] });
    appendFileSync(file("transcripts/agent-1.jsonl"), "{}\n");
    expect((await verify(runId)).problems).toEqual([expect.stringContaining("agent-1.jsonl")]);
  });

  test("fails, as does the run, when the journal does not verify", async () => {
    const { run, command, dir } = project();
    const { runId } = await run({ pattern: "fanout" });
    writeFileSync(join(dir, ".belay/runs", runId, "artifacts/synthesis.json"), '"Forged."');
    expect((await command({ validateRun: runId })).errors).toEqual([expect.stringContaining("synthesis.json")]);
    expect(await command({ resume: runId })).toMatchObject({ code: 1, status: "passed", validation: "failed" });
  });

  test("passes in a project that has been moved, where a resume goes on too", async () => {
    const before = project();
    const { runId } = await before.run({ pattern: "pipeline", mockFail: ["agent-3"], outDir: join(before.dir, "out") });
    const dir = join(folder(), "déplacé ici");
    renameSync(before.dir, dir);
    const { command } = project({ dir, env: before.env });
    expect((await command({ validateRun: "./out" })).errors).toEqual([]);
    expect(await command({ resume: runId })).toMatchObject({ code: 0, outDir: join(dir, "out") });
  });
});

describe("a contract's lanes", () => {
  test("leave their outputs under the run's id, and an optional one may fail", async () => {
    const { dir, run, json, has } = project();
    write(dir, { [CONTRACT]: contract([lane("docs", { required: false }), lane("code")]) });
    const done = await run({ contract: "look", mockFail: ["agent-1"] });
    expect(done).toMatchObject({ code: 0, status: "passed", statuses: ["failed", "passed"], contractId: "look" });
    expect(json(done.file("lanes/code.json"))).toMatchObject({ output: "Mock result for code", scripted: true });
    expect(has(done.file("lanes/docs.json"))).toBe(false);
    expect((await done.show("synthesis")).inputs.reports).toMatchObject([{ lane: "code" }]);
  });

  test.each(["pipeline", "fanout", "fanin", "expert-pool", "red-team", "supervisor"])(
    "take the shape of %s",
    async (pattern) => {
      const { dir, run, text } = project();
      const lanes = [
        lane("sum", { role: "synthesis" }),
        lane("judge", { role: "review" }),
        lane("a", { prompt: "{{ 'x" }),
      ];
      write(dir, { [CONTRACT]: contract(lanes) });
      const done = await run({ contract: "look", pattern });
      expect(done).toMatchObject({ code: 0, pattern, passed: 3 });
      expect(text(done.file("synthesis.md"))).not.toContain("undefined");
    },
  );

  test("are sent back by a supervisor until they are finished", async () => {
    const { dir, run } = project();
    write(dir, { [CONTRACT]: contract([lane("a"), lane("b")], { pattern: "supervisor" }) });
    const transport = script([
      { step: "tracking", match: "Mended.", reply: { unfinished: [], answer: "Done." } },
      { step: "tracking", reply: { unfinished: [{ number: 2, missing: "the docs" }], answer: "" } },
      { match: "the docs", reply: "Mended." },
    ]);
    const { code, summary } = await run({ contract: "look", transport });
    expect([code, ...summary.results.map(({ attempts }) => attempts.length)]).toEqual([0, 1, 2]);
  });
});

test.each([
  [{ pattern: "fanot" }, 'Did you mean "fanout"?'],
  [{ transport: "mokc" }, 'Did you mean "mock"?'],
  [{ transport: "kiro-cli" }, "not supported"],
  [{ permissionMode: "bypassPermissions" }, "wider than the policy of agent-1"],
  [{ sandbox: "workspace-write" }, "wider than the policy"],
  [{ sandbox: "readonly" }, 'Did you mean "read-only"?'],
  [{ mockFail: ["agent-9"] }, 'no agent "agent-9"'],
  [{ transport: "claude-cli", mockDelayMs: 1 }, "for --transport=mock"],
  [{ contract: "lok" }, 'Did you mean "look"?'],
  [{ contract: "look" }, "read-only permissionProfile cannot contain mutating lanes"],
  [{ contract: "./proof.json" }, "requires evidence"],
  [{ outDir: "old" }, "already holds summary.md"],
])("%j is refused, and starts nothing", async (flags, message) => {
  const { dir, run, has } = project();
  write(dir, { [CONTRACT]: contract([lane("a", { toolPolicy: "mutating" })]), "old/summary.md": "Mine." });
  write(dir, { "proof.json": contract([lane("a")], { requiredArtifacts: ["evidence"] }) });
  expect(await run(flags)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(has(".belay")).toBe(false);
});
