import { chmodSync, cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { openEngine } from "../../src/index.js";
import { rig, yaml } from "../engine/rig.js";
import { belay, folder } from "../support/cli.js";
import { git, repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";

const ITEMS = [0, 1, 2];
const REPLIES = [
  ...ITEMS.map((n) => ({
    step: `edit[${n}]`,
    calls: [{ write: { path: `f${n}`, text: `transcript-${n}` } }],
    reply: `artifact-${n}`,
  })),
  { reply: { findings: [], verdict: "pass" } },
];
const PLAN = `
  steps:
    edit:
      each: [0, 1, 2]
      concurrency: 1
      ask: Write file {{ item }}.
      access: write
      gates: [assert: output.startsWith("artifact"), command: test -s a.txt, review: It is fine.]`;

async function open(dir: string, env: object) {
  const engine = await openEngine({ dir, env: { ...env }, durability: "process" });
  onTestFinished(() => engine.close());
  return engine;
}

async function finishedRun() {
  const { dir, env } = repository({
    "a.txt": "a\n",
    "belay.yaml": { worker: "m", workers: { m: { model: "mock", replies: REPLIES } } },
  });
  const engine = await open(dir, env);
  expect((await engine.run(yaml(PLAN), { id: "r" })).reason).toBeNull();
  await engine.close();
  return { dir, env };
}

function rewrite(dir: string, change: (body: string) => string, commits: boolean, nth = 0) {
  const db = new DatabaseSync(join(dir, ".belay/journal.sqlite"));
  const rows = db.prepare(`SELECT id, body FROM log WHERE hash IS ${commits ? "NOT" : ""} NULL`).all();
  const { id, body } = rows.filter((row) => change(row.body) !== row.body)[nth];
  db.prepare("UPDATE log SET body = ? WHERE id = ?").run(change(body), id);
  db.close();
}

function objectFile(dir: string, name: string) {
  const id = git(dir, "rev-parse", name);
  return join(dir, ".git/objects", id.slice(0, 2), id.slice(2));
}

const TAMPERINGS = {
  artifact: (dir, n) => rewrite(dir, (body) => body.replace(`artifact-${n}`, "artifact-x"), false),
  transcript: (dir, n) => rewrite(dir, (body) => body.replace(`transcript-${n}`, "transcript-x"), false),
  verdict: (dir, n) =>
    rewrite(dir, (body) => body.replace('"command","result":"pass"', '"command","result":"fail"'), true, n),
  "dropped commit": (dir, n) => git(dir, "branch", "-f", "belay/r", `belay/r~${3 - n}`),
  "file in a commit": (dir, n) => {
    const file = objectFile(dir, `belay/r:f${n}`);
    chmodSync(file, 0o644);
    writeFileSync(file, deflateSync("blob 1\0x"));
  },
};

describe.skipIf(NO_SANDBOX)("the receipt of a run with files (needs bubblewrap)", () => {
  test("changing any artifact, verdict, transcript or commit makes it invalid, and names the step", async () => {
    const { dir, env } = await finishedRun();
    const tampering = fc.tuple(fc.constantFrom(...Object.keys(TAMPERINGS)), fc.constantFrom(...ITEMS));
    const examples = Object.keys(TAMPERINGS).map((what) => [[what, 1]]);
    await fc.assert(
      fc.asyncProperty(tampering, async ([what, n]) => {
        const copy = folder();
        cpSync(dir, copy, { recursive: true });
        TAMPERINGS[what](copy, n);
        const { valid, problems } = await (await open(copy, env)).verify("r");
        expect([valid, problems.join("\n")]).toEqual([false, expect.stringContaining(`edit[${n}]`)]);
      }),
      { seed: 9, numRuns: 20, examples },
    );
  });

  test("it verifies in a moved folder, runs its gates again, and travels as a file", async () => {
    const { dir, env } = await finishedRun();
    const moved = join(folder(), "moved");
    renameSync(dir, moved);
    const engine = await open(moved, env);
    expect(await engine.verify("r", { rerun: true })).toMatchObject({
      problems: [],
      // For each item: assert, files and command, and the shape of its review.
      rerun: 12,
      branch: { commits: 3 },
      bases: { mechanical: 12, model: 3, "self-reported": 0 },
    });

    const away = folder();
    const file = join(away, "r.jsonl");
    const { stdout, code } = await belay(moved, ["receipt", "r", "--out", file], env);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/from a script.*\| `edit` \| 3 \| 0 \|.*review \(by a model\).*command \(mechanical\)/s),
    ]);
    const elsewhere = await open(away, env);
    const { head } = await engine.verify("r");
    expect(await elsewhere.verify("r.jsonl")).toMatchObject({
      valid: true,
      head,
      unchecked: [expect.stringContaining("Fetch")],
    });
    expect((await elsewhere.verify("r.jsonl", { rerun: true })).valid).toBe(false);
    git(away, "clone", "-q", moved, "clone");
    expect(await (await open(join(away, "clone"), env)).verify(file, { rerun: true })).toMatchObject({
      problems: [],
      rerun: 12,
    });

    const text = readFileSync(file, "utf8");
    const verdictOn = async (changed: string) => {
      writeFileSync(file, changed);
      return (await elsewhere.verify(file)).problems.join();
    };
    expect(await verdictOn(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toBe("");
    expect(await verdictOn(text.replace("artifact-2", "artifact-x"))).toMatch(/artifact of edit\[2\]/);
    expect(await verdictOn(text.replace(/[^\n]*\n$/, ""))).toMatch(/cut short/);
    expect(await verdictOn(text.slice(0, -9))).toMatch(/Line \d+ of .* is damaged/);
    expect(await verdictOn(text.replace('"run":"r"', '"run":"other"'))).toMatch(/run r, under another name/);
    expect(await verdictOn('{"belay_receipt":1,"run":"r","head":""}')).toMatch(/cut short/);
    await expect(elsewhere.verify("gone.jsonl")).rejects.toThrow(/no file gone.jsonl/);
    await expect(verdictOn("{}")).rejects.toThrow(/is not a receipt/);
  });
});

test("a gate that passed then and fails now is found only by running it again", async () => {
  const { dir, run, engine } = await rig({ files: { flag: "" } });
  await run("steps: { s: { value: '1', gates: [command: test -e flag] } }");
  rmSync(join(dir, "flag"));
  expect((await engine.verify("r")).valid).toBe(true);
  expect((await engine.verify("r", { rerun: true })).problems).toEqual([
    expect.stringMatching(/^s passed its gate command then/),
  ]);
});

test("a host's word and a person's are told from a model's and a program's", async () => {
  const { run, engine, answer } = await rig();
  await run(`
    steps:
      claim: { ask: Is it done?, worker: host }
      judge: { ask: Is it good?, worker: host, needs: claim, output: { verdict: [pass] }, routes: { pass: sign } }
      sign: { approve: Sure? }`);
  await answer("Yes.");
  await answer({ verdict: "pass" });
  await engine.approve("r", "sign");
  expect((await engine.verify("r")).bases).toEqual({ mechanical: 1, model: 0, person: 1, "self-reported": 2 });
});

test("spend is summed by run, step and worker, and an unknown price is not counted as nothing", async () => {
  const { dir, run, engine } = await rig({ model: () => ({ text: "ok", usage: { input: 1000, output: 100 } }) });
  const plan = "{ name: p, steps: { a: { each: [1, 2], ask: Hi } , b: { ask: Hi, worker: openai/unheard-of } } }";
  await run(plan);
  await run(plan, { id: "s" });
  const { total, steps, workers, runs } = await engine.costs();
  expect(total).toMatchObject({ calls: 6, usd: null, pricedUsd: 0.00084 });
  expect(steps).toMatchObject([
    { name: "p: a", calls: 4, usd: 0.00084 },
    { name: "p: b", calls: 2, usd: null },
  ]);
  expect([workers.map(({ name }) => name), runs.length]).toEqual([["openai/gpt-4o-mini", "openai/unheard-of"], 2]);
  expect((await belay(dir, ["runs", "--cost"])).stdout).toMatch(
    /Total of 2 runs +6 +6,000 +0 +600 +\$0\.0008\d* \+ unknown/,
  );
});
