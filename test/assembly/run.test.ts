import fc from "fast-check";
import { expect, test } from "vitest";
import { openEngine } from "../../src/index.js";
import { scripted } from "../engine/scripted.js";
import { scriptedRig } from "../modules/support.js";
import { SEED } from "../plan/support.js";
import { belay, folder, write } from "../support/cli.js";
import { D, D2, filesOf, G1, G2, G3, generate, group, judge, MATERIAL, QUOTING, task, WORK } from "./support.js";

const inTask = (files: object) =>
  Object.fromEntries(Object.entries(files).map(([name, file]) => [`task/${name}`, file]));

test("the library runs an assembly's folder, and verify gives its decider's choice", async () => {
  const fields = [
    ...group([G1, G2], D).map((field) => ({
      ...field,
      inputs: { day: "2030-01-01", 'say "{{': ["it's\n", { not: G3 }], feedback: "notes.txt" },
    })),
    judge({ pass: "stop", fail: { to: G1, limit: 1, escalate: D2 } }, { inputs: { work: [G1, G2] } }),
    { field: D2, module: "mod-mind-decider", inputs: { audit: D }, routing: { [QUOTING.id]: G1 } },
  ];
  const quoted = { content: "c", evidence: "The freezer" };
  const { engine, told, requests } = await scriptedRig(
    {
      [G1]: [{ content: "a" }, { content: "b" }, { content: "c" }, quoted],
      [G2]: [quoted],
      [D]: ["fail", "fail", "pass"].map((verdict) => ({ verdict })),
      [D2]: [{ chosen_mind: QUOTING.id, basis: "It failed twice." }],
    },
    inTask({ ...filesOf(fields, [QUOTING]), ...MATERIAL, "notes.txt": "Be brief." }),
  );
  const { status, result } = await engine.run("task", { id: "r", worker: "cheap" });
  expect([status, result[G1], result[D]]).toEqual(["done", quoted, { verdict: "pass" }]);
  expect(requests[0].data).toMatchObject({
    day: "2030-01-01",
    'say "{{': ["it's\n", { not: G3 }],
    feedback_files: ["Be brief."],
  });
  expect(told(`group_01#3.${G1}`)).toEqual(Array(2).fill(expect.stringMatching(/It failed twice.*on Tuesday/s)));
  expect(await engine.verify("r")).toMatchObject({ valid: true, choices: [{ step: D2, mind: QUOTING.id }] });
});

test("`belay run DIR` writes the task's files, which the assembly commands then read", async () => {
  const host = task(
    [generate(G1, D), judge({ pass: "stop", fail: G2 }), generate(G2, "stop"), generate(G3, "stop")],
    [],
    {
      "artifacts/generate_01.json": "from before",
    },
  );
  const ran = await belay(host.caller.dir, ["run", "task", "--worker", "mock", "--id", "r"]);
  expect([ran.code, ran.stderr]).toEqual([0, expect.stringContaining("Nothing leads to generate_03")]);
  expect(host.rows()).toMatchObject([{ [G1]: "passed" }, { [D]: "pass" }]);
  expect(host.read(".belay/before-r/artifacts/generate_01.json")).toBe("from before");
  expect((await host.compare()).stdout).toContain("No deviations ✓ (2 artifacts");
  expect((await host.retry(G1)).stderr).toContain("`belay run` drove this assembly");
});

test("whatever the routing, a run visits the fields that a walk through it does", async () => {
  const dir = folder();
  const nameOf = (n: number) => `discriminate_${n}_x`;
  const target = fc.integer({ min: 0, max: 5 }).map((n) => (n === 5 ? "stop" : nameOf(n)));
  const tables = fc.array(fc.record({ a: target, b: target }), { minLength: 5, maxLength: 5 });
  const walks = fc.array(fc.constantFrom("a", "b"), { minLength: 8, maxLength: 8 });
  let verdicts: string[] = [];
  const worker = scripted(() => ({
    verdict: verdicts[worker.requests.length - 1] ?? "end",
    turn: worker.requests.length,
  }));
  const engine = await openEngine({ dir, durability: "process", workers: { worker } });
  await fc.assert(
    fc.asyncProperty(tables, walks, async (table, walk) => {
      const routings = new Map(table.map((routing, n) => [nameOf(n), routing]));
      const visits = [nameOf(0)];
      for (const verdict of walk) if (visits.at(-1) !== "stop") visits.push(routings.get(visits.at(-1))[verdict]);
      fc.pre(visits.every((name) => visits.filter((other) => other === name).length <= 3));
      write(
        dir,
        inTask(filesOf([...routings].map(([field, routing]) => judge({ ...routing, end: "stop" }, { field })))),
      );
      [verdicts, worker.requests.length] = [walk, 0];
      expect((await engine.run("task", { worker: "worker" })).status).toBe("done");
      expect(worker.requests.map(({ step }) => step.replace(/#.*/, ""))).toEqual(
        visits.filter((name) => name !== "stop"),
      );
    }),
    { ...SEED, numRuns: 30 },
  );
  await engine.close();
});

test("a repair that leads back by next is done as often as its route allows", async () => {
  const fields = [
    generate(G1, D),
    judge({ pass: "stop", fail: { to: G2, limit: 5 } }, { inputs: { work: G1 } }),
    generate(G2, D),
  ];
  const repairs = [1, 2, 3, 4, 5].map((n) => ({ content: `repair ${n}` }));
  const { engine } = await scriptedRig(
    { [G1]: [WORK], [G2]: repairs, [D]: [{ verdict: "fail" }] },
    inTask(filesOf(fields)),
  );
  const { reason, usage } = await engine.run("task", { worker: "cheap" });
  expect([reason, usage.calls]).toEqual([expect.stringContaining("limit of 5"), 12]);
});
