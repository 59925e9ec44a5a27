import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { write } from "../support/cli.js";
import { project } from "./project.js";

test("export gives every item a row, with the reason of those that failed", async () => {
  const { run, cli, read, dir } = await project(
    `
    steps:
      files: { read: in/*.txt }
      facts: { each: files, ask: Total?, with: { text: item.text }, output: { total: number }, gates: [cite: text] }`,
    () => ({ json: { total: 12.5 } }),
    { "in/a.txt": 'The "total", then, is 12.50.', "in/b.txt": "Nothing is due." },
  );
  await run();
  const { stdout } = await cli("export", "r", "facts", "--csv");
  expect(parse(stdout, { columns: true })).toEqual([
    { source: "in/a.txt", status: "accepted", reason: "", total: "12.5", total_quote: 'The "total", then, is 12.50.' },
    { source: "in/b.txt", status: "failed", reason: expect.stringMatching(/source/), total: "", total_quote: "" },
  ]);
  expect((await cli("export", "r", "facts", "-o", "out.csv")).stdout).toBe(`${join(dir, "out.csv")}\n`);
  expect(read("out.csv")).toBe(stdout);
  expect((await cli("export", "r", "facts")).json()).toMatchObject([{ output: { total: 12.5 } }, { output: null }]);
  expect((await cli("export", "r", "facts", "-o", "no/such.csv")).code).toBe(2);
  expect((await cli("show", "r", "facts[1]")).stdout).toMatch(/has failed[\s\S]*Nothing is due[\s\S]*attempt 3/);
  expect(await cli("show", "r", "fact")).toMatchObject({ code: 2, stderr: expect.stringContaining('mean "facts"') });
});

describe("verify", () => {
  const PLAN = "{ steps: { a: { ask: Go., gates: [assert: size(output) > 1] }, ok: { approve: Go? } }, result: a }";

  function sql(dir: string, statement: string) {
    const db = new DatabaseSync(join(dir, ".belay/journal.sqlite"));
    expect(db.prepare(statement).run().changes).toBeGreaterThan(0);
    db.close();
  }

  test("passes an untouched run, and gives a head that moves with it", async () => {
    const { run, cli, json } = await project(PLAN, () => "genuine");
    await run();
    const before = await json("verify", "r");
    expect(before).toMatchObject({ valid: true, problems: [], verdicts: 1, files: 1 });
    await cli("approve", "r", "ok");
    const after = await cli("verify");
    expect(after).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/is valid.*\nVerdicts.*\nHead: [0-9a-f]{64}/),
    });
    expect(after.stdout).not.toContain(before.head);
  });

  test.each<[string, (dir: string) => void, RegExp]>([
    ["an edited artifact file", (dir) => write(dir, { ".belay/runs/r/artifacts/a.json": '"forged"' }), /a\.json/],
    ["a missing artifact file", (dir) => rmSync(join(dir, ".belay/runs/r/artifacts/a.json")), /a\.json is missing/],
    [
      "an edited value",
      (dir) => sql(dir, `UPDATE log SET body = '"forged"' WHERE body = '"genuine"'`),
      /artifact of a /,
    ],
    [
      "an edited commit",
      (dir) => sql(dir, `UPDATE log SET body = replace(body, '"pass"', '"fail"') WHERE instr(body, '"pass"')`),
      /row \d+/,
    ],
    ["a lost tail", (dir) => sql(dir, "DELETE FROM log WHERE id = (SELECT max(id) FROM log)"), /row \d+/],
    ["a missing head", (dir) => rmSync(join(dir, ".belay/runs/r/head")), /head/],
  ])("fails on %s", async (_, tamper, problem) => {
    const { run, cli, dir } = await project(PLAN, () => "genuine");
    await run();
    tamper(dir);
    const { code, json } = await cli("verify", "r", "--json");
    expect([code, json().valid, json().problems[0]]).toEqual([1, false, expect.stringMatching(problem)]);
  });

  test("passes in a copy of the folder", async () => {
    const [first, second] = [await project(PLAN, () => "genuine"), await project(PLAN)];
    await first.run();
    cpSync(join(first.dir, ".belay"), join(second.dir, ".belay"), { recursive: true });
    expect((await second.cli("verify", "r")).code).toBe(0);
  });
});
