import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import { openEngine } from "../../src/index.js";
import { processesIn } from "../agents/processes.js";
import { AGENTS, environment, lacking, scriptedModel, settingsFor } from "../agents/support.js";
import { until, write } from "../support/cli.js";
import { git, repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { BLOCK, contract, contracted, FIX, lane, project, REVIEW_FILE, review, script, TASK } from "./rig.js";

const [REVIEWER, WRITER] = ["agent_1", "agent_2"];
const put = (path: string) => ({ write: { path, text: "+\n" } });
const shell = (command: string) => ({ shell: { command } });
const toolResults = (lines) => lines.filter(({ type }) => type === "tool_result").map(({ text }) => text);

describe.skipIf(NO_SANDBOX)("a contract at work", () => {
  test("reviews after the change and on it, on a branch, and writes the decision and the evidence", async () => {
    const { work, json, text, lines, dir, command } = contracted();
    const done = await work([
      { step: WRITER, calls: [FIX], reply: "Trust me." },
      { step: REVIEWER, calls: [[{ read: { path: "src/sum.js" } }, put("src/x.js")]], reply: review() },
    ]);
    expect(done).toMatchObject({ code: 0, taskId: "add", statuses: ["passed", "passed"] });
    const { inputs } = await done.show(REVIEWER);
    expect(inputs.diff).toContain("+export const sum = (a, b) => a + b;");
    expect(JSON.stringify(inputs)).not.toContain("Trust me.");
    expect(toolResults(lines(done.file("transcripts/agent-1.jsonl")))).toEqual([
      expect.stringContaining("a + b"),
      expect.stringContaining('There is no tool "write"'),
    ]);
    expect(text("src/sum.js")).toContain("a - b");
    expect(git(dir, "show", `belay/${done.runId}:src/sum.js`)).toContain("a + b");

    const diffHash = `sha256:${sha256(inputs.diff)}`;
    expect(json(REVIEW_FILE)).toMatchObject({
      reviewer: "math-reviewer",
      decision: "pass",
      confidence: 0.9,
      diffCoverage: { changedFiles: ["src/sum.js"], coverage: 1 },
      provenance: { source: "scripted", diffHash, runtimeProof: done.summary.results[0].runtimeProof },
    });
    expect(json(TASK.evidencePath)).toMatchObject({ status: "passed", diffHash, acceptance: [{ status: "passed" }] });
    write(dir, { [REVIEW_FILE]: { ...json(REVIEW_FILE), summary: "Edited." } });
    expect((await command({ validateRun: done.runId })).errors).toEqual([expect.stringContaining(REVIEW_FILE)]);
  });

  test("no host gets both the change and its review, at the start or on a resume", async () => {
    const { work, run, command } = contracted({ permissions: { allow: ["Read", "Edit(src/**)", "Bash"], deny: [] } });
    const refusal = /both make the change \(agent_2\) and review it \(agent_1\).*another worker/;
    expect((await run({ contract: "add-review", transport: "host" })).error.message).toMatch(refusal);
    const { runId } = await work([{ step: WRITER, reply: { blocked: "No." } }]);
    expect((await command({ resume: runId, transport: "host" })).error.message).toMatch(refusal);
  });

  test("a host's review of the files as they are is marked as self-reported", async () => {
    const { run, dir, env, command, json } = contracted();
    const path = ".harness/reviews/look.json";
    write(dir, { "look.json": contract([lane("look", { role: "review", outputPath: path })]) });
    const { runId } = await run({ contract: "./look.json", transport: "host" });
    const engine = await openEngine({ dir, env, durability: "process" });
    onTestFinished(() => engine.close());
    const [{ step, token }] = (await engine.claim(runId)).steps;
    await engine.submit(runId, step, { token, output: review() });
    await command({ resume: runId });
    expect(json(path)).toMatchObject({ decision: "pass", provenance: { source: "self-reported" } });
  });

  test("fails on a reviewer's block, which no resume asks away", async () => {
    const { work, json, command, verify, dir } = contracted();
    const failed = await work([
      { step: WRITER, calls: [FIX] },
      { step: REVIEWER, reply: BLOCK },
    ]);
    expect(failed).toMatchObject({ code: 1, status: "failed", statuses: ["failed", "passed"] });
    expect(failed.stderr).toContain("math-review says block: It joins text.");
    const again = await command({ resume: failed.runId, transport: script([{ reply: review() }]) });
    expect([again.code, json(REVIEW_FILE).decision, json(TASK.evidencePath).status]).toEqual([1, "block", "failed"]);

    expect(await verify(failed.runId)).toMatchObject({ valid: true, bases: { model: 1 } });
    write(dir, { [REVIEW_FILE]: { ...json(REVIEW_FILE), decision: "pass" } });
    expect((await verify(failed.runId)).problems).toEqual([
      expect.stringMatching(/math-reviewer.json .* at: decision/),
    ]);
  });

  test("refuses changes and commands that the task does not allow, a failed check, and a hollow pass", async () => {
    const { work, lines } = contracted();
    const attempts = [
      [shell("grep a src/sum.js; touch src/made"), shell("grep -c a src/sum.js"), put("README.md")],
      [put("src/frozen.js")],
      [put("src/other.js")],
      [FIX],
    ].map((calls) => ({ calls: [calls] }));
    const hollow = [{ checkedFiles: ["other.js"] }, { confidence: "low" }, { decision: "block" }, {}];
    const rules = [
      { step: WRITER, attempts },
      { step: REVIEWER, attempts: hollow.map((more) => ({ reply: review(more) })) },
    ];
    const { code, summary, file } = await work(rules, { retries: 3 });
    expect(code).toBe(0);
    expect(toolResults(lines(file("transcripts/agent-2.jsonl"))).slice(0, 2)).toEqual([
      expect.stringContaining("may not run touch src/made"),
      "1",
    ]);
    const errors = summary.results.flatMap((row) => row.attempts.map(({ error }) => error ?? "none"));
    const wanted = ["every changed file", "medium confidence", "blocking finding", "none"];
    wanted.push("README.md (added) is outside", "src/frozen.js (added) is protected", "grep -q + src/sum.js", "none");
    expect(errors).toEqual(wanted.map((part) => expect.stringContaining(part)));
  });

  test("holds a criterion to its artifact as well as its command, and says what nothing checks", async () => {
    const verification = { command: "grep -q + src/sum.js", artifact: "src/NOTES.md", manual: "Read it." };
    const { work, json } = contracted({
      acceptance: [{ id: "tests", description: "It adds.", verification }],
      requiredReviewers: [],
      doneRequires: ["lint", "tests", "evidence-bundle"],
    });
    const attempts = [{ calls: [FIX] }, { calls: [[FIX, put("src/NOTES.md")]] }];
    const { summary, stderr } = await work([{ attempts }], { contract: "add-workflow", retries: 1 });
    expect(summary.results[0].attempts.map(({ status }) => status)).toEqual(["failed", "passed"]);
    expect(stderr).toMatch(/verification\.manual.*no acceptance command is for "lint"/s);
    expect(json(TASK.evidencePath)).toMatchObject({
      acceptance: [{ status: "partly-checked", unchecked: ["manual"] }],
      uncheckedDoneRequires: ["lint"],
    });
  });

  test("lets deny win over a test that is allowed by name", async () => {
    const permissions = { allow: ["Read", "Edit(src/**)", "Edit(test/sum.test.js)"], deny: ["Edit(test/**)"] };
    const { work } = contracted({ permissions }, { "test/sum.test.js": "" });
    const { summary } = await work([{ calls: [[FIX, put("test/sum.test.js")]] }]);
    expect(summary.results[0].error).toMatch(/test\/sum.test.js.* is protected/);
  });

  test("shows a red team the change and not its maker's account, and a supervisor cannot ask a block away", async () => {
    const { run, dir, json } = contracted();
    const { lanes, ...head } = json(".harness/orchestration/contracts/add-review.json");
    const attack = lane("attack", { role: "red-team", toolPolicy: "review-only" });
    write(dir, { "c.json": { ...head, pattern: "supervisor", lanes: [...lanes, attack] } });
    const transport = script([
      { step: WRITER, calls: [FIX], reply: "Trust me." },
      { step: "agent_1#2", reply: review() },
      { step: REVIEWER, reply: BLOCK },
      { step: "tracking#2", reply: { unfinished: [], answer: "Done." } },
      { step: "tracking", reply: { unfinished: [{ number: 3, missing: "More." }], answer: "" } },
    ]);
    const { show, summary } = await run({ contract: "c.json", transport });
    const inputs = JSON.stringify((await show("agent_3")).inputs);
    expect([inputs.includes("a + b"), inputs.includes("Trust me.")]).toEqual([true, false]);
    expect(summary.error).toContain("blocks the work");
    expect(summary.results.map(({ attempt }) => attempt)).toEqual([1, 1, 2]);
  });

  test("asks no reviewer, and claims no evidence, when the acceptance command fails", async () => {
    const { run, has, json } = contracted();
    const failed = await run({ contract: "add-review", failFast: false });
    expect(failed).toMatchObject({ code: 1, statuses: ["failed"], pending: 1 });
    expect([has(REVIEW_FILE), json(TASK.evidencePath).acceptance[0].status]).toEqual([false, "not-passed"]);
  });

  test("runs the acceptance commands of a contract that only reviews, and a script replaces no real decision", async () => {
    const { run, text } = contracted({ permissions: { allow: ["Read"] } }, { [REVIEW_FILE]: "Mine." });
    const failed = await run({ contract: "add-review" });
    expect(failed).toMatchObject({
      code: 1,
      statuses: ["passed"],
      summary: { error: expect.stringContaining("grep -q") },
    });
    expect([text(REVIEW_FILE), failed.stderr]).toEqual(["Mine.", expect.stringContaining("is left as it was")]);
  });

  test("is refused where a rule cannot be held: a tracked file not to be read, an agent that takes no rules", async () => {
    const secret = contracted({ permissions: { allow: ["*"], deny: ["Read(src/**)"] } });
    expect((await secret.work([])).stderr).toContain("denies reading src/sum.js");
    const { run, has } = contracted();
    expect((await run({ contract: "add-review", transport: "acp/node a.js" })).stderr).toContain("cannot be held");
    expect(has(".belay/journal.sqlite")).toBe(false);
  });

  test("a lane keeps its place between its turns with tools", async () => {
    const { run, lines } = project(repository({ "a.txt": "" }));
    const transport = script([{ calls: [{ read: { path: "a.txt" } }] }]);
    expect((await run({ pattern: "expert-pool", transport, maxConcurrency: 1 })).code).toBe(0);
    const times = lines(".harness/telemetry.jsonl").flatMap((row) => (row.start_ts ? [row.start_ts, row.end_ts] : []));
    expect([times.length, times]).toEqual([6, times.toSorted()]);
  });

  test("a timeout leaves no process of the lane's", async () => {
    const place = repository({ "a.txt": "" });
    const transport = script([{ calls: [shell("trap '' TERM; (setsid sleep 600 &); sleep 600")] }]);
    const running = project(place).run({ pattern: "pipeline", transport, timeoutMs: 1_500 });
    expect((await running).summary.results[0].error).toContain("timeout");
    await until(() => processesIn(place.env.HOME).length === 0);
  });
});

test.skipIf(lacking(AGENTS.claude.files))(
  "Claude Code is held to the task's commands, and as a reviewer changes nothing",
  async () => {
    const { claude } = AGENTS;
    const here = (request) =>
      /Primary working directory: (.*)/.exec(request.messages.map(({ content }) => content).join("\n"))[1];
    const model = await scriptedModel([
      claude.shell("touch src/unlisted"),
      claude.shell("node -e \"fs.writeFileSync('src/denied', '')\""),
      claude.shell("node make.cjs"),
      (request) => claude.write(join(here(request), "src/written"), "x"),
      "Done.",
      claude.shell("node make.cjs again"),
      JSON.stringify(review({ checkedFiles: ["src/sum.js", "src/written"] })),
    ]);
    const permissions = { allow: ["Read", "Edit(src/**)", "Bash(node:*)"], deny: ["Bash(node -e:*)"] };
    const { dir, env, json, text } = contracted(
      { permissions },
      {
        "make.cjs": 'require("fs").writeFileSync("src/sum.js", "a + b");',
        "belay.yaml": { workers: { coder: settingsFor(claude, model.url) } },
        [REVIEW_FILE]: "Mine.",
      },
    );
    const done = await project({ dir, env: environment(env.HOME) }).run({ contract: "add-review", transport: "coder" });
    expect(done).toMatchObject({ code: 0, scripted: false });
    expect(json(TASK.evidencePath).changedFiles).toEqual(["src/sum.js", "src/written"]);
    expect(text(done.file("transcripts/agent-1.jsonl"))).toMatch(/EROFS|read-only file system/);
    expect(json(REVIEW_FILE).provenance.source).toBe("review-agent");
    expect(text(done.file(`replaced/${REVIEW_FILE}`))).toBe("Mine.");
  },
  120_000,
);
