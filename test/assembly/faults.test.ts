/** Each of these is a way in which orchestration-skill's own scripts go wrong. */
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { validate } from "../../src/recipes/assembly/planning.js";
import { write } from "../support/cli.js";
import {
  chain,
  D,
  D2,
  filesOf,
  G1,
  G2,
  G3,
  generate,
  group,
  judge,
  MATERIAL,
  QUOTING,
  task,
  taskIn,
  WORK,
} from "./support.js";

const [PASS, FAIL] = [{ verdict: "pass" }, { verdict: "fail" }];
const refused = (words: string) => ({ code: 1, stdout: expect.stringContaining(words) });
const stopped = (words: string) => ({ code: 1, stderr: expect.stringContaining(words) });
const reworking = (fail: object | string) => [generate(G1, D), judge({ pass: "stop", fail }, { inputs: { work: G1 } })];

/** Fails the work until the task moves off it, and gives how many reworks there were. */
async function reworks(host) {
  let rounds = 0;
  for (; (await host.next())[0] === G1; rounds++) {
    await host.hand(G1, { content: `round ${rounds}` });
    await host.hand(D, FAIL);
  }
  return rounds - 1;
}

describe("gates", () => {
  test("1: an artifact must be a map with a value of the declared type under each required key", async () => {
    const enforce = { schema: { required: ["count"], properties: { count: { type: "integer" } } } };
    const host = task([generate(G1, "stop", { mind_ref: "mind-counting" })], [{ id: "mind-counting", enforce }]);
    const bad = [
      '{"content":null,"count":1}',
      '{"content":NaN}',
      '["content"]',
      '"no content, sorry"',
      WORK,
      { ...WORK, count: "1" },
    ];
    for (const artifact of bad) {
      expect(await host.hand(G1, artifact)).toMatchObject(refused("field_missing"));
      await host.reset(G1);
    }
    expect((await host.hand(G1, { ...WORK, count: 1 })).code).toBe(0);
  });

  test("2: a refused artifact is not done, and reaches no later field", async () => {
    const host = task([generate(G1, G2), generate(G2, "stop", { inputs: { s: G1 } })]);
    await host.hand(G1, "{bad");
    expect((await host.status()).stdout).toMatch(/generate_01 +failed/);
    expect((await host.t3File(G2)).data).toEqual({ input: { s: G1 } });
    expect(await host.hand(G2)).toMatchObject(stopped("not the turn"));
  });

  test("3: a verdict that is not text takes no route", async () => {
    const host = task([judge({ passed: G1, fail: "stop" }), generate(G1, "stop")]);
    expect(await host.hand(D, { verdict: false })).toMatchObject(refused("routing_invalid"));
    expect(await host.next()).toEqual([D]);
  });

  test("4: evidence must be there, be text, and be more than a letter of the source", async () => {
    const host = task([generate(G1, "stop", { mind_ref: QUOTING.id })], [QUOTING], MATERIAL);
    for (const evidence of [undefined, [], ["e"], 42, [["invented"]], { text: "invented" }, [{ quote: "invented" }]]) {
      expect(await host.hand(G1, { ...WORK, evidence })).toMatchObject(refused("FAILED"));
      await host.reset(G1);
    }
    expect((await host.hand(G1, { content: [{ evidence: [{ text: "failed on Tuesday" }] }] })).code).toBe(0);
  });

  test("5: a mind is enforced whether --mind or apply_to brings it, and an unknown one is refused", async () => {
    const host = task(chain(), [{ ...QUOTING, apply_to: [G2] }], MATERIAL);
    expect(await host.t3(G1, { mind: "mind-nope" })).toMatchObject(stopped("mind-nope"));
    expect((await host.t3File(G1, { mind: QUOTING.id })).check).toEqual(QUOTING.enforce.check);
    for (const field of [G1, G2]) {
      expect(await host.hand(field, { ...WORK, evidence: "invented" })).toMatchObject(refused("acceptance_failed"));
      expect((await host.hand(field, { ...WORK, evidence: "The freezer" })).code).toBe(0);
    }
  });

  test("6: neither a check out of turn nor --state moves the task", async () => {
    const host = task(chain());
    await host.hand(G1);
    await host.hand(G2, {});
    expect(await host.hand(G3)).toMatchObject(stopped("not the turn"));
    expect(await host.next()).toEqual([G2]);

    const judged = task(reworking(G1));
    await judged.hand(G1);
    await judged.hand(D, FAIL);
    expect(await judged.next({ state: JSON.stringify({ [D]: "pass" }) })).toEqual([G1]);
  });

  test("7: compare finds an artifact that was edited after approval, or never passed", async () => {
    const host = task([generate(G1, D, { mind_ref: QUOTING.id }), judge({ pass: "stop" })], [QUOTING], MATERIAL);
    await host.hand(G1, { ...WORK, evidence: "invented" });
    expect(await host.compare()).toMatchObject(refused("generate_01 has not passed"));
    await host.hand(G1, { ...WORK, evidence: "freezer" });
    await host.hand(D, PASS);
    expect((await host.compare()).code).toBe(0);
    host.write({ "artifacts/generate_01.json": { content: "other work", evidence: "freezer" } });
    expect(await host.compare()).toMatchObject(refused("generate_01.json has changed"));
  });

  test("8: feedback cannot come from outside the task's folder, by a path or by a link", async () => {
    const fed = (feedback: string) => task([generate(G1, "stop", { inputs: { feedback } })]);
    expect(await fed("../outside.txt").validate()).toMatchObject(refused("outside the task's folder"));
    const host = fed("note.txt");
    write(host.caller.dir, { "outside.txt": "private" });
    symlinkSync("../outside.txt", join(host.root, "note.txt"));
    expect(await host.t3(G1)).toMatchObject(stopped("outside the task's folder"));
    expect(existsSync(join(host.root, "dispatch"))).toBe(false);
  });
});

describe("position and loops", () => {
  test("9: a failure, a retry, a reset or half a group loses no position", async () => {
    const host = task([generate(G1, G2), ...group([G2, G3], "stop")]);
    await host.hand(G1);
    await host.hand(G3);
    for (const act of [() => host.hand(G2, {}), () => host.retry(G2), () => host.reset(G2)]) {
      await act();
      expect(await host.next()).toEqual([G2]);
    }
  });

  test("10: three failures of one class need reorchestration, whatever comes between them", async () => {
    const host = task([judge({ pass: "stop" })]);
    for (const artifact of [{}, FAIL, {}, FAIL]) {
      await host.hand(D, artifact);
      await host.retry(D);
    }
    expect((await host.status()).stdout).toContain("4 failures: field_missing, routing_invalid");
    expect(await host.hand(D, {})).toMatchObject(refused("needs_reorchestration: 3 failures of class field_missing"));
    expect((await host.hand(D, PASS)).code).toBe(1);
    await host.retry(D);
    expect((await host.hand(D, PASS)).code).toBe(0);
  });

  test("11: rework ends at its limit, with or without an escalation, and nobody has to count", async () => {
    const escalating = task([...reworking({ to: G1, limit: 2, escalate: G2 }), generate(G2, "stop")]);
    expect([await reworks(escalating), await escalating.next()]).toEqual([2, [G2]]);
    const limited = task(reworking({ to: G1, limit: 1 }));
    expect(await reworks(limited)).toBe(1);
    expect((await limited.ready()).stdout).toContain("limit of 1");
    expect(await reworks(task(reworking(G1)))).toBe(3);
  });

  test("12: an escalation to a mind is an error that says what to write", async () => {
    const host = task(reworking({ to: G1, limit: 1, escalate: "mind-decider" }));
    expect(await host.validate()).toMatchObject(refused("Name a discriminator on mod-mind-decider"));
  });

  test("13: a cycle of next is an error", async () => {
    expect(await task([generate(G1, G2), generate(G2, G1)]).validate()).toMatchObject(refused("never stops"));
  });

  test("14: a group joins after one member has failed and been retried", async () => {
    const host = task([...group([G1, G2], G3), generate(G3, "stop")]);
    await host.hand(G1);
    for (let failures = 0; failures < 3; failures++) await host.hand(G2, {});
    await host.retry(G2);
    await host.hand(G2);
    expect(await host.next()).toEqual([G3]);
  });

  test("15: any text is a verdict, and a failed gate is none", async () => {
    const host = task([
      judge({ failed: G1, ">5": G2, "a,b": G3 }),
      ...[G1, G2, G3].map((name) => generate(name, "stop")),
    ]);
    await host.hand(D, "{bad");
    expect(await host.next()).toEqual([D]);
    for (const [verdict, field] of Object.entries({ failed: G1, ">5": G2, "a,b": G3 })) {
      await host.hand(D, { verdict });
      expect(await host.next()).toEqual([field]);
      await host.retry(D);
    }
  });
});

describe("races and writes", () => {
  test("16: eight members that are checked at once all count", async () => {
    const members = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `generate_1${n}`);
    const host = task([...group(members, G1), generate(G1, "stop")]);
    const replies = await Promise.all(members.map((name) => host.hand(name)));
    expect(replies.map(({ code }) => code)).toEqual(members.map(() => 0));
    expect(host.rows()).toMatchObject([Object.fromEntries(members.map((name) => [name, "passed"]))]);
    expect(await host.next()).toEqual([G1]);
  });

  test("17: a state.csv that cannot be written, or is emptied, loses nothing", async () => {
    const host = task([...group([G1, G2], G3), generate(G3, "stop")]);
    await host.hand(G1);
    rmSync(join(host.root, "state.csv"));
    mkdirSync(join(host.root, "state.csv"));
    expect(await host.hand(G2)).toMatchObject(stopped("Cannot write"));
    rmSync(join(host.root, "state.csv"), { recursive: true });
    host.write({ "state.csv": "" });
    expect(await host.next()).toEqual([G3]);
    expect(host.rows()).toMatchObject([{ [G1]: "passed", [G2]: "passed" }]);
  });

  test("18: a field can be added after a check, and accepted work is kept", async () => {
    const host = task([generate(G1, G3), generate(G3, "stop")]);
    await host.hand(G1);
    host.write(filesOf(chain()));
    expect((await host.hand(G2)).code).toBe(0);
    expect(await host.next()).toEqual([G3]);
    expect(host.rows()).toMatchObject([{ [G1]: "passed", [G2]: "" }, { [G2]: "passed" }]);
  });
});

describe("validation", () => {
  test("19: a field may read the discriminator that routes to it", async () => {
    const host = task([judge({ pass: G2 }), generate(G2, "stop", { inputs: { s: D } })]);
    expect((await host.validate()).code).toBe(0);
    await host.hand(D, PASS);
    expect((await host.t3File(G2)).data[D]).toEqual(PASS);
  });

  test.each([
    [
      "a cycle in an array",
      [generate(G1, G2, { inputs: { s: [G2] } }), generate(G2, "stop", { inputs: { s: [G1] } })],
      "form a cycle",
    ],
    ["an unknown field in an array", [generate(G1, "stop", { inputs: { s: ["generate_99"] } })], "generate_99"],
    ["a field as its own input", [generate(G1, "stop", { inputs: { s: G1 } })], "form a cycle"],
    ["a null module", [generate(G1, "stop", { module: null })], '"module" is missing'],
    ["empty routing", [judge({})], "has no routing"],
    ["a group with no next", group([G1, G2]), "has no next"],
    ["a module of the wrong kind", [generate(G1, "stop", { module: "mod-verify" })], "is a discriminate module"],
    ["a name that ends in a newline", [generate(`${G1}\n`, "stop")], "cannot name a field"],
  ])("20: %s is an error", async (_, fields, words) => {
    expect(await task(fields).validate()).toMatchObject(refused(words));
  });

  test("21: a field that nothing leads to is a warning, and an error if another needs it", async () => {
    const fields = (inputs: object) => [generate(G1, G2), generate(G2, "stop", { inputs }), judge({ pass: G2 })];
    expect(await task(fields({})).validate()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Nothing leads to ${D}`),
    });
    expect(await task(fields({ s: [D] })).validate()).toMatchObject(refused(`cannot finish: ${G2} needs ${D}`));
  });

  test("22: criteria about another module's key get a warning, and an artifact with both keys passes", async () => {
    const host = task([generate(G1, "stop", { module: "mod-query", acceptance_criteria: ["items is not empty"] })]);
    expect((await host.validate()).stdout).toContain('about "items", but mod-query requires results');
    const items = [{ source: "x" }];
    expect(await host.hand(G1, { items })).toMatchObject(refused("results"));
    expect((await host.hand(G1, { items, results: items })).code).toBe(0);
  });

  test("23: a draft is checked against its task's modules and capabilities", async () => {
    const module = { id: "mod-own", produce: "generate", output_schema: { required: ["x"] }, skills: ["pdf"] };
    const draft = Object.entries(filesOf([generate(G1, "stop", { module: module.id })]));
    const host = taskIn({
      ...Object.fromEntries(draft.map(([name, file]) => [`draft/${name}`, file])),
      "modules.json": { modules: [module] },
    });
    await host.discover();
    expect(await validate(host.caller, "task/draft")).toMatchObject(refused('needs the skill "pdf"'));
    await host.discover({ runtimeSkills: ["pdf"] });
    expect((await validate(host.caller, "task/draft")).code).toBe(0);
  });

  test("24: a broken draft is not materialized", async () => {
    const host = taskIn({ "draft/steps.json": { fields: [generate(G1)] }, "draft/minds.json": { minds: [] } });
    expect(await host.materialize()).toMatchObject(refused("neither next nor parallel"));
    expect(existsSync(join(host.root, "steps.json"))).toBe(false);
  });

  test("25: compare passes an untaken branch and a decider's basis, and no file without fields", async () => {
    const decider = { field: D2, module: "mod-mind-decider", routing: { "mind-crusher": G1, "mind-focus": G2 } };
    const host = task([decider, generate(G1, "stop"), generate(G2, "stop")]);
    await host.hand(D2, { chosen_mind: "mind-focus", basis: "It strayed." });
    await host.hand(G2);
    expect(await host.compare()).toMatchObject({ code: 0, stdout: expect.stringContaining("2 artifacts") });
    host.write({ "steps.json": { task_id: "t" } });
    expect(await host.compare()).toMatchObject(stopped('"fields" is missing'));
  });
});

describe("crashes", () => {
  test("26: an artifact that is no map fails, and is logged", async () => {
    const host = task([judge({ pass: "stop" })]);
    for (const artifact of ["null", "42", '["verdict"]'])
      expect(await host.hand(D, artifact)).toMatchObject(refused("FAILED"));
    expect(host.rows().map((row) => row[D])).toEqual(["failed", "failed", "failed", "needs_reorchestration"]);
  });

  test.each([
    [{ "steps.json": [] }, "steps.json:1:1"],
    [{ "minds.json": "{bad" }, "minds.json:1:"],
    [filesOf([generate(G1, "stop", { inputs: ["x"] })]), "fields[0].inputs: Expected a map"],
  ])("27: validate names the place of a file's wrong form (%#)", async (files, words) => {
    expect(await task(chain(), [], files).validate()).toMatchObject(refused(words));
  });

  test("28: null inputs are none, and a bad --state or steps.json is told", async () => {
    const host = task([generate(G1, "stop", { inputs: null })]);
    expect((await host.t3File(G1)).data).toEqual({ input: {} });
    expect(await host.ready({ state: "[1]" })).toMatchObject(stopped("--state must be a JSON object"));
    host.write({ "steps.json": "{bad" });
    for (const command of [host.ready, host.compare]) expect(await command()).toMatchObject(stopped("steps.json:1:"));
  });
});
