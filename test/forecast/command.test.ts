import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { belay, folder, write } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";

const PLAN = `
steps:
  tickets: { read: "tickets/*.txt" }
  facts:
    each: tickets
    ask: Which order?
    with: { ticket: item.text }
    output: { order: string }
    gates: [{ cite: item.text }]
    tolerate: 25`;

async function setUp() {
  const server = await startModelServer(({ prompt }) => ({ json: { order: /A-\d+/.exec(prompt)?.[0] } }));
  onTestFinished(server.close);
  const tickets = Array.from({ length: 60 }, (_, n) => [`tickets/${n}.txt`, `Order A-${n} is late.`]);
  const dir = folder({
    "plan.yaml": PLAN,
    "belay.yaml": { worker: "openai/gpt-4o-mini" },
    ...Object.fromEntries(tickets),
  });
  return { dir, calls: server.calls, run: (line: string) => belay(dir, line.split(" "), server.env) };
}

test("sample, correct the export, forecast again and run the rest, paying for each item once", async () => {
  const { dir, calls, run } = await setUp();
  const first = await run("forecast plan.yaml --sample 20 --id s");
  expect(first.code).toBe(0);
  expect(first.stdout).toMatch(/20 of 60 items seen.*cost +\$0\.00.*Agreement is not correctness.*--reuse s/s);
  await run("export s facts --out truth.csv");
  write(dir, { "truth.csv": readFileSync(join(dir, "truth.csv"), "utf8").replace(/A-\d+/, "B-1") });
  const second = await run("forecast --from s --truth facts=truth.csv --json");
  expect(second.code).toBe(1);
  expect(second.json()).toMatchObject({
    scripted: false,
    loops: [{ wrong: { count: 1, of: 20 }, truth: { unmatched: [], ignored: [] } }],
    recommendation: { verdict: "out of reach" },
  });
  expect((await run("run plan.yaml --reuse s")).code).toBe(0);
  expect(calls).toHaveLength(60);
});

test("a sample that pauses at its budget says how to go on", async () => {
  const { calls, run } = await setUp();
  const paused = await run("forecast plan.yaml --sample 20 --id s --budget calls=5");
  expect([paused.code, calls.length]).toEqual([3, 5]);
  expect(paused.stdout).toMatch(/belay resume s.*belay forecast --from s/s);
  await run("resume s --budget calls=20");
  expect((await run("forecast --from s --json")).json().loops[0].failed.of).toBe(20);
});

test("a file and --from exclude each other, as do --from and flags for a run", async () => {
  const { calls, run } = await setUp();
  for (const line of ["forecast", "forecast plan.yaml --from s", "forecast --from s --worker mock"])
    expect((await run(line)).code).toBe(2);
  expect(calls).toEqual([]);
});

test("a sample that pauses before its first item is paused, not refused", async () => {
  const paused = await (await setUp()).run("forecast plan.yaml --id s --budget calls=0 --json");
  expect([paused.code, paused.json().status]).toEqual([3, "paused"]);
  expect(paused.stderr).toContain("belay resume s");
});
