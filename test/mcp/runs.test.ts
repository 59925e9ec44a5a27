import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, test } from "vitest";
import { loadPlan } from "../../src/engine/load/plans.js";
import { startRun } from "../../src/engine/steer/start.js";
import { addNote } from "../../src/engine/store/notes.js";
import { lacking } from "../agents/support.js";
import { belay, CLI, folder, until, write } from "../support/cli.js";
import { repository } from "../support/repository.js";
import { calling, SUM, served } from "./support.js";

const PAID = { steps: { a: { ask: "Say hi.", worker: "openai/gpt-4o-mini" }, ok: { needs: "a", approve: "Go on?" } } };

test("by default there are six tools, in under 8 KB", async () => {
  const { tools } = await (await served()).client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(
    ["start", "status", "next", "submit", "lease", "steer"].map((name) => `belay_${name}`),
  );
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThan(8000);
});

test("groups add the other tools, and an unknown group is refused", async () => {
  const { client } = await served({ tools: ["mission", "Wiki", "verify", "remind", "assembly"] });
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(["mission_start", "wiki_lint", "verify_rollout", "retry_reminder", "orch_t3"]),
  );
  expect(names).not.toContain("mission_extend");
  await expect(served({ tools: ["wikis"] })).rejects.toThrow('Did you mean "wiki"?');
});

test("a call returns at once, and its run outlives the client and the server", async () => {
  const dir = folder({
    "p.yaml": {
      steps: { a: { run: "until [ -e go ]; do sleep 0.05; done; echo 7", output: "number", timeout: "100s" } },
      result: "a",
    },
  });
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, "mcp", "--no-sandbox"],
    cwd: dir,
    env: { HOME: dir },
  });
  await client.connect(transport);
  const { run, status } = await calling(client).call("belay_start", { plan: "p.yaml" });
  process.kill(transport.pid, "SIGKILL");
  await client.close();
  write(dir, { go: "" });
  expect(status).toBe("running");
  await until(() => existsSync(join(dir, `.belay/runs/${run}/artifacts/a.json`)));
  expect((await belay(dir, ["status", run, "--json"])).json()).toMatchObject({ status: "done", result: 7 });
});

test("an agent works a run: it is told why an answer was refused, and a slip costs no attempt", async () => {
  const { call, start } = await served({ files: { "p.yaml": SUM } });
  const { run, next } = await start({ plan: "p.yaml" });
  expect(next).toBe("Call belay_next.");
  const claim = async () => (await call("belay_next", { run })).steps[0];
  const submit = ({ step, token }, output) => call("belay_submit", { run, step, token, output });
  const first = await claim();
  await expect(submit(first, "five, I think")).rejects.toThrow("the lease stands");
  expect((await call("belay_status", { run })).holding).toEqual([{ step: "sum", token: first.token }]);
  expect(await submit(first, { n: 6 })).toMatchObject({ status: "rejected", next: "Call belay_next." });
  const second = await claim();
  expect(second.prompt).toContain("output.n == 5");
  await call("belay_lease", { run, step: "sum", token: second.token, action: "renew" });
  await call("belay_lease", { run, step: "sum", token: second.token, action: "release" });
  await expect(call("belay_lease", { run, step: "sum", token: second.token, action: "renew" })).rejects.toThrow(
    "Claim a step with belay_next.",
  );
  expect(await submit(await claim(), '{"n": 5}')).toMatchObject({ status: "accepted", runStatus: "done", result: 5 });
  expect(await call("belay_status", { run, step: "sum" })).toMatchObject({
    output: { n: 5 },
    attempts: [{ status: "rejected" }, { status: "accepted" }],
  });
  expect((await call("belay_status")).runs).toMatchObject([{ run, status: "done" }]);
});

test("a slow gate goes on after its submit has returned", async () => {
  const plan = {
    steps: { a: { ask: "Hi?", worker: "host", gates: [{ command: "until [ -e go ]; do sleep 0.05; done" }] } },
    result: "a",
  };
  const { call, start, settle, dir } = await served({ files: { "p.yaml": plan } });
  const { run } = await start({ plan: "p.yaml" });
  const [{ step, token }] = (await call("belay_next", { run })).steps;
  expect(await call("belay_submit", { run, step, token, output: "Hi." })).toMatchObject({
    status: "needs_review",
    next: expect.stringContaining("wait_seconds"),
  });
  write(dir, { go: "" });
  expect(await settle(run)).toMatchObject({ status: "done", result: "Hi." });
});

test.skipIf(lacking())("a slow setup outlasts its call, and is not begun twice", async () => {
  const plan = {
    workspace: { setup: "sleep 0.3" },
    steps: { a: { ask: "Write b.", worker: "host", write: ["b.txt"] } },
  };
  const { call, settle } = await served({ ...repository({ "p.yaml": plan }), patienceMs: 1 });
  const insist = async (tool, args) => {
    let reply = await call(tool, args);
    expect(reply.next).toContain("being set up");
    while (!reply.run) reply = await call(tool, args);
    return reply;
  };
  const { run } = await insist("belay_start", { plan: "p.yaml" });
  await settle(run);
  const [{ step, token, workspace }] = (await insist("belay_next", { run })).steps;
  expect((await call("belay_status")).runs).toHaveLength(1);
  write(workspace, { "b.txt": "b" });
  await call("belay_submit", { run, step, token, output: "Done." });
  expect(await settle(run)).toMatchObject({
    status: "done",
    next: `The user can take the changes with \`belay apply ${run}\`.`,
  });
});

test("a goal begins with its planning", async () => {
  const { call, start } = await served({ files: { "belay.yaml": "worker: mock" } });
  const { run } = await start({ goal: "Name three rivers.", worker: "host" });
  expect((await call("belay_next", { run })).steps).toMatchObject([
    { step: "criteria", prompt: expect.stringContaining("Name three rivers.") },
  ]);
});

test("a long result is cut, and says where the rest is", async () => {
  const { start } = await served({ files: { "p.yaml": { steps: { a: { value: "range(9000)" } }, result: "a" } } });
  const { run, result } = await start({ plan: "p.yaml" });
  expect(result).toEqual({
    start: expect.stringMatching(/^\[0,1,.{19995}$/),
    cut: expect.stringContaining(`belay status ${run} --json`),
  });
});

test.each([
  ["belay_start", {}, "Give either `plan`"],
  ["belay_start", { plan: "p.yaml", goal: "g" }, "Give either `plan`"],
  ["belay_start", { goal: "g", yes: true }, 'Unknown key "yes"'],
  ["belay_start", { plan: "../p.yaml" }, "outside the project"],
  ["belay_start", { plan: "p.yaml", inputs: { x: 1 } }, "x"],
  ["belay_next", { run: "r" }, "Start one with belay_start"],
  ["belay_steer", { run: "r", action: "approve" }, "resume, retry or cancel"],
  ["belay_stat", {}, 'Did you mean "belay_start"?'],
])("%s refuses %j with what to do, and saves nothing", async (tool, args, advice) => {
  const { call, dir } = await served({ files: { "p.yaml": SUM } });
  await expect(call(tool, args)).rejects.toThrow(advice);
  expect(readdirSync(dir)).toEqual(["p.yaml"]);
});

describe("an agent cannot", () => {
  test("approve for a person", async () => {
    const { call, start, person } = await served({ files: { "p.yaml": { steps: { ok: { approve: "Ship?" } } } } });
    const { run, next } = await start({ plan: "p.yaml", worker: "host" });
    expect(next).toMatch(`they can run \`belay approve ${run} ok\``);
    expect((await call("belay_next", { run })).steps).toEqual([]);
    await expect(call("belay_submit", { run, step: "ok", token: "", output: { verdict: "approved" } })).rejects.toThrow(
      "Nothing was saved",
    );
    expect((await call("belay_steer", { run, action: "resume" })).status).toBe("paused");
    expect((await person.approve(run, "ok")).status).toBe("done");
  });

  test("raise a budget, by an argument, a plan or a resume", async () => {
    const files = { "p.yaml": { ...PAID, budget: { usd: 999, hours: 999, tokens: 1e12 } } };
    const { call, start, calls } = await served({ files, model: () => "Hi.", dailyUsd: 3 });
    const { run } = await start({ plan: "p.yaml", usd: 1e-9 });
    await call("belay_steer", { run, action: "resume" });
    expect((await call("belay_status", { run, wait_seconds: 45 })).next).toMatch(
      /for the user to decide.*--budget usd=/,
    );
    expect(calls).toEqual([]);
    expect((await call("belay_start", { plan: "p.yaml", usd: 500 })).budget).toEqual({
      usd: 3,
      hours: 24,
      tokens: 5_000_000,
    });
  });

  test("get more by starting more runs, though free ones still start", async () => {
    const { call, start, settle } = await served({
      files: { "p.yaml": PAID, "free.yaml": SUM },
      model: () => "Hi.",
      dailyUsd: 7,
    });
    const started = await Promise.all([1, 2].map(() => call("belay_start", { plan: "p.yaml" })));
    expect(started.map(({ budget }) => budget.usd).sort()).toEqual([2, 5]);
    await expect(start({ plan: "p.yaml" })).rejects.toThrow("ask the user to raise");
    expect((await start({ plan: "free.yaml" })).next).toBe("Call belay_next.");
    const [{ run, budget }] = started;
    const { usd } = await settle(run);
    await call("belay_steer", { run, action: "cancel" });
    expect((await call("belay_start", { plan: "p.yaml" })).budget.usd).toBeCloseTo(budget.usd - usd, 6);
  });

  test("be granted money that another server has granted meanwhile", async () => {
    const { call, site } = await served({ files: { "p.yaml": PAID }, model: () => "Hi.", dailyUsd: 5 });
    const open = site.workers.open.bind(site.workers);
    // A start opens its workers after it has worked out its grant, and before it is recorded.
    site.workers.open = async (name) => {
      site.workers.open = open;
      const furnish = async (run) => addNote(run, { grantedUsd: 5 });
      await startRun(site, await loadPlan(site, "p.yaml"), { id: "other", furnish });
      return open(name);
    };
    await expect(call("belay_start", { plan: "p.yaml" })).rejects.toThrow("ask the user to raise");
    expect(await site.journal.runs(9)).toEqual(["other"]);
  });

  test("review its own work", async () => {
    const plan = {
      steps: { a: { ask: "Hi?", worker: "host", gates: [{ review: { criteria: "It greets.", worker: "host" } }] } },
    };
    const { call, start, as } = await served({ files: { "p.yaml": plan } });
    const { run } = await start({ plan: "p.yaml" });
    const [{ step, token }] = (await call("belay_next", { run })).steps;
    await call("belay_submit", { run, step, token, output: "Hi." });
    expect(await call("belay_next", { run })).toMatchObject({
      steps: [],
      next: expect.stringContaining("your own work"),
    });
    await expect(call("belay_next", { run, actor: "bob" })).rejects.toThrow('Unknown key "actor"');
    expect((await as("bob").call("belay_next", { run })).steps).toHaveLength(1);
  });

  test("cancel or retry the user's run, or take up one that was cancelled", async () => {
    const { call, person } = await served();
    await person.run(SUM, { id: "r" });
    for (const action of ["cancel", "retry"])
      await expect(call("belay_steer", { run: "r", action })).rejects.toThrow(`Ask them to run \`belay ${action} r\``);
    await person.cancel("r");
    await expect(call("belay_steer", { run: "r", action: "resume" })).rejects.toThrow("Ask the user");
  });

  test("go round a mission's own tools", async () => {
    const { call, text } = await served({ tools: ["mission"] });
    await text("mission_start", { goal: "g", success_criteria: ["c"], mission_id: "m" });
    for (const [tool, args] of [
      ["belay_next", {}],
      ["belay_steer", { action: "cancel" }],
      ["belay_submit", { step: "s", token: "t", output: 1 }],
    ])
      await expect(call(tool, { run: "m", ...args })).rejects.toThrow("commands of its own");
  });

  test.each([{ setup: "npm ci" }, { network: true }, { copy: [".env"] }])("grant its plan %j", async (workspace) => {
    const { start } = await served({ files: { "p.yaml": { ...SUM, workspace } }, confined: true });
    await expect(start({ plan: "p.yaml" })).rejects.toThrow("only the user can grant");
  });

  test.skipIf(lacking())("use a plan to reach files or keys outside the project", async () => {
    const outside = folder({ "notes.txt": "private" });
    const steps = {
      a: { run: `cat ${outside}/notes.txt 2>/dev/null; echo "[$OPENAI_API_KEY]"` },
      b: { read: `${outside}/notes.txt`, tolerate: true },
    };
    const { start } = await served({
      files: { "p.yaml": { steps, result: "[a.stdout, outcome(b).status]" } },
      confined: true,
    });
    expect((await start({ plan: "p.yaml" })).result).toEqual(["[]\n", "failed"]);
  });
});
