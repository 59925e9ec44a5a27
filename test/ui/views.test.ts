import { describe, expect, test, vi } from "vitest";
import { Run } from "../../src/engine/store/run.js";
import { renderReport } from "../../src/ui/report.js";
import { latch } from "../engine/rig.js";
import { mission, task } from "../mission/rig.js";
import { until } from "../support/cli.js";
import { repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { SIGN_OFF, TICKETS, ticketModel, viewed } from "./support.js";

const statuses = ({ boxes }) => Object.fromEntries(boxes.map(({ id, status }) => [id, status]));
const marks = ({ verdicts }) =>
  verdicts.flatMap(({ excerpts }) =>
    excerpts.flatMap(({ parts }) => parts.flatMap((part) => (part.quoted ? part.text : []))),
  );

/** Every seventh item fails. */
const many = (count: number) => `
  steps:
    all:
      each: "${JSON.stringify(Array.from({ length: count }, (_, at) => at))}"
      key: "'Row ' + string(item)"
      tolerate: true
      value: item
      gates: [{ assert: output % 7 != 0 }]`;

describe("the overview", () => {
  test("has the routes that were taken, the rounds, and the spend by step and worker", async () => {
    const { run, view } = await viewed(({ step }) =>
      step.startsWith("judge") ? { verdict: step === "judge#3" ? "pass" : "revise" } : step,
    );
    await run(`
      steps:
        draft: { ask: Write. }
        judge:
          ask: Judge.
          with: { draft: draft }
          output: { verdict: [pass, revise, reject] }
          routes: { pass: send, reject: bin, revise: { to: draft, limit: 5 } }
        send: { value: "1" }
        bin: { value: "0" }`);
    const { graph, costs, readings } = await view("overview");
    expect(statuses(graph)).toEqual({ draft: "accepted", judge: "accepted", send: "accepted", bin: "skipped" });
    const routes = graph.arrows.filter(({ label }) => label).map(({ to, taken }) => [to, taken]);
    expect(Object.fromEntries(routes)).toEqual({ send: 1, bin: 0, draft: 2 });
    expect(graph.boxes[1].spans.map(({ path, route }) => `${path} ${route.to}`)).toEqual([
      "judge draft",
      "judge#2 draft",
      "judge#3 send",
    ]);
    expect(graph.boxes[0]).toMatchObject({ round: 3, path: "draft#3" });
    expect(costs.steps.rows.map(({ name, usd }) => [name, usd])).toEqual([
      ["draft", 0.03],
      ["judge", 0.03],
    ]);
    expect(costs.workers.rows).toMatchObject([{ name: "model", calls: 6 }]);
    expect(readings.at(-1)[1]).toBeCloseTo(0.06);
    expect((await view("step", { path: "draft" })).attempts).toMatchObject([{ output: "draft" }]);
  });

  test("draws nested plans, and one that was computed, after they have ended", async () => {
    const { run, view } = await viewed();
    await run(`
      steps:
        made: { use: { plan: "{ 'steps': { 'inner': { 'ask': 'Go.' } } }" } }
        parts: { each: "[1, 2]", steps: { half: { value: item, gates: [{ assert: output == 1 }] } }, tolerate: true }`);
    const [made, parts] = (await view("overview")).graph.boxes;
    expect(made.inner.boxes).toMatchObject([{ path: "made.inner", status: "accepted" }]);
    expect(parts.inner.boxes).toMatchObject([{ path: "parts", status: "failed", counts: { settled: 2, failed: 1 } }]);
    expect((await view("step", { path: "made.inner" })).attempts[0].brief).toContain("Go.");
    expect((await view("step", { path: "parts[1]" })).below).toMatchObject([
      { path: "parts[1].half", status: "failed" },
    ]);
  });

  test("of a loop that was satisfied early has nothing left to do, and names the inputs that were given", async () => {
    const { run, view } = await viewed();
    await run(`
      inputs: { goal: { type: string, default: Count. }, note: { type: string, default: "" } }
      steps: { count: { repeat: 90, value: index, until: output == 1 } }`);
    expect(await view("overview")).toMatchObject({ items: { total: 0 }, graph: { boxes: [{ total: 2 }] } });
    expect((await view("items", { path: "count" })).next).toBeUndefined();
    expect(await view("inputs")).toEqual([{ name: "goal", text: "Count." }]);
  });

  test("counts each item once after a retry", async () => {
    let mended = false;
    const { run, view, act } = await viewed((request) => ticketModel(mended ? { ...request, step: "" } : request));
    await run(TICKETS);
    expect((await view("overview")).items).toEqual({ settled: 3, failed: 1, total: 3 });
    mended = true;
    expect((await act("retry")).items).toEqual({ settled: 3, failed: 0, total: 3 });
    expect((await view("items", { path: "facts" })).rows.map(({ label }) => label)).toEqual(["t0", "t1", "t2"]);
  });

  test("of a mission that is out of rounds calls for a person", async () => {
    const host = await mission({ budget: { maxRounds: 1 } });
    await host.add(task("a"), task("b"));
    const { api } = await viewed(undefined, { dir: host.dir });
    const waits = async () => [(await api("/runs")).runs[0].waiting[0].next, (await api("/runs/m")).waiting[0].next];
    expect(await waits()).toEqual(Array(2).fill(expect.stringContaining("mission status")));
    await host.accept("a");
    expect(await waits()).toEqual(Array(2).fill(expect.stringContaining("mission extend")));
  });

  test("of a large plan keeps what failed, and says how much it leaves out", async () => {
    const { engine, view } = await viewed();
    const steps = Object.fromEntries(Array.from({ length: 199 }, (_, at) => [`s${at}`, { value: "1" }]));
    await engine.run({ steps: { ...steps, last: { value: "s0", gates: [{ assert: "false" }] } } }, { id: "r" });
    const { boxes, omitted } = (await view("overview")).graph;
    expect([boxes.length, omitted, boxes.at(-1).id, boxes.at(-1).status]).toEqual([120, 80, "last", "failed"]);
  });
});

describe("a loop's items", () => {
  test("come a page at a time, each once, and a view reads neither the whole log nor every page", async () => {
    const { run, view, site } = await viewed();
    await run(many(3_000));
    const all = async (query: object) => {
      const rows = [];
      for (let after = "0-0"; after; ) {
        const page = await view("items", { path: "all", after, ...query });
        rows.push(...page.rows.map(({ index }) => index));
        after = page.next;
      }
      return rows;
    };
    const indices = Array.from({ length: 3_000 }, (_, at) => at);
    expect(await all({})).toEqual(indices);
    expect((await all({ show: "failed" })).sort((a, b) => a - b)).toEqual(indices.filter((index) => index % 7 === 0));
    expect(await all({ find: "row 299" })).toEqual([299, ...indices.slice(2_990)]);

    const log = Object.getPrototypeOf(new Run(site, "r").log);
    const [commits, pages] = [vi.spyOn(log, "commitsAfter"), vi.spyOn(log, "pages")];
    await view("overview");
    await view("step", { path: "all" });
    expect(pages).not.toHaveBeenCalled();
    const { checkpoint } = await new Run(site, "r").load();
    expect(checkpoint).toBeGreaterThan(0);
    expect(Math.min(...commits.mock.calls.map(([row]) => row))).toBeGreaterThanOrEqual(checkpoint - 1);
    vi.restoreAllMocks();
  });

  test("are in the order of their list, though a slow one is still at work or settled last", async () => {
    const gate = latch();
    const { run, view } = await viewed(({ data }) => (data.n === 3 ? gate.opened.then(() => "late") : "fine"));
    const list = JSON.stringify(Array.from({ length: 700 }, (_, at) => at));
    const running = run(`steps: { all: { each: "${list}", ask: Go., with: { n: item } } }`, { budget: { usd: 10 } });
    await until(async () => (await view("overview")).items?.settled === 699);
    const live = await view("items", { path: "all" });
    gate.open();
    await running;
    const ended = await view("items", { path: "all" });
    expect([live.rows[3], ended.rows[3]]).toMatchObject([{ status: "active" }, { detail: "late" }]);
    for (const { rows, next } of [live, ended]) {
      const both = [...rows, ...(await view("items", { path: "all", after: next })).rows];
      expect(both.map(({ index }) => index)).toEqual(JSON.parse(list).slice(0, 100));
    }
  });

  test("a link to the next page stays true while the run goes on", async () => {
    const gate = latch();
    const { run, view } = await viewed(({ data }) => (data.n === 60 ? gate.opened.then(() => "late") : "fine"));
    const running = run("steps: { all: { repeat: 500, ask: Go., with: { n: index } } }", { budget: { usd: 10 } });
    await until(async () => (await view("items", { path: "all", show: "open" })).rows?.[0]?.index === 60);
    const { next } = await view("items", { path: "all" });
    gate.open();
    await running;
    const { rows } = await view("items", { path: "all", after: next });
    expect([rows[0].index, rows.at(-1).index]).toEqual([50, 99]);
  });
});

test("a report holds the answers that the server gives", async () => {
  const { run, api, site } = await viewed(ticketModel);
  await run(TICKETS);
  const html = await renderReport(await new Run(site, "r").load());
  const { report, ...answers } = JSON.parse(/id="answers">(.*?)<\/script>/.exec(html)[1]);
  expect(Object.keys(answers)).toContain("/runs/r/step?path=facts%5Bt2%5D");
  for (const address in answers) expect(answers[address], address).toEqual(await api(address));
});

describe("a step", () => {
  test("that asks a person has the question alone, with nothing that is meant for a model", async () => {
    const { run, view } = await viewed();
    await run(SIGN_OFF);
    expect((await view("step", { path: "sign_off" })).attempts).toMatchObject([{ brief: "Send fine?" }]);
  });

  test("has each attempt's own brief, and the source with what was quoted from it", async () => {
    const { run, view, asked } = await viewed(ticketModel);
    await run(TICKETS);
    const { attempts } = await view("step", { path: "facts[t1]" });
    expect(attempts.map(({ status }) => status)).toEqual(["rejected", "accepted"]);
    const told = (text: string) => text.includes(attempts[0].reason);
    const sent = asked.filter(({ step }) => step === "facts[t1]").map(({ messages }) => messages.at(-1).content);
    expect([sent.map(told), attempts.map(({ brief }) => told(brief))]).toEqual([
      [false, true],
      [false, true],
    ]);
    expect(attempts.map(marks)).toEqual([[], ["Order A-2 is late."]]);
    expect(attempts[0].verdicts[1].excerpts[0].parts[0].text).toContain("Order A-2");
    expect((await view("step", { path: "facts[2]" })).attempts.map(({ status }) => status)).toEqual([
      "rejected",
      "rejected",
    ]);
  });

  test("marks a quote in a long source that is none of its own data, and cuts long text openly", async () => {
    const { run, view } = await viewed(() => ({ quote: "the  needle", rest: "y".repeat(60_000) }));
    await run(`
      steps:
        notes: { value: "['nothing', '${"x".repeat(2_000)} the needle ${"z".repeat(2_000)}']" }
        found: { ask: Quote., output: { quote: string, rest: string }, gates: [{ quote: { text: output.quote, in: notes } }] }`);
    const [attempt] = (await view("step", { path: "found" })).attempts;
    expect(marks(attempt)).toEqual(["the needle"]);
    expect(attempt.verdicts[1].excerpts).toMatchObject([
      { place: "[1]", parts: [{ text: expect.stringContaining("[…]") }, {}, {}] },
    ]);
    expect(attempt.output).toMatch(/\[10,0\d\d characters left out\]$/);
  });

  test("has its votes, each sample in its own wording, and the calls of its gates", async () => {
    const { run, view, asked } = await viewed(({ step, attempt }) =>
      step.includes(".") ? true : attempt === 2 ? 2 : 1,
    );
    await run(`
      steps:
        pick:
          ask: First wording.
          variants: [{ ask: Second wording. }]
          output: integer
          vote: 2
          gates: [{ crosscheck: { ask: Sure?, with: { n: output }, output: boolean, assert: answer, count: 1 } }]`);
    const { attempts, below, answers } = await view("step", { path: "pick" });
    expect(answers).toEqual([
      { text: "1", samples: 3 },
      { text: "2", samples: 1 },
    ]);
    expect(attempts).toMatchObject([{ votes: [3, 1], output: "1" }]);
    expect(below.map(({ path }) => path).sort()).toEqual(asked.map(({ step }) => step).sort());
    for (const { step, messages } of asked) {
      const [wording] = /\w+ wording|Sure\?/.exec(JSON.stringify(messages));
      expect((await view("step", { path: step })).attempts[0].brief).toContain(wording);
    }
  });

  test.skipIf(NO_SANDBOX)("has the transcript and the diff of each attempt (needs bubblewrap)", async () => {
    const writes = (text: string) => ({ calls: [{ write: { path: "a.txt", text } }], reply: "Done." });
    const { run, view } = await viewed(
      undefined,
      repository({ "a.txt": "a\n", "replies.yaml": [{ attempts: [writes("wrong\n"), writes("right\n")] }] }),
    );
    await run("steps: { fix: { ask: Fix., access: write, gates: [{ command: grep -q right a.txt }] } }", {
      worker: "mock/replies.yaml",
    });
    const [refused] = (await view("step", { path: "fix" })).attempts;
    expect(refused.transcript).toMatchObject([{ kind: "call", tool: "write" }, { kind: "result" }]);
    expect((await view("patch", refused.change)).patch).toContain("-a\n+wrong");
    expect((await view("patch")).patch).toContain("-a\n+right");
  });
});
