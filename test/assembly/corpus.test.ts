import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { G1, G2, G3, taskIn } from "./support.js";

const CORPUS = join(ROOT, "../shared/corpus/assembly");
const read = (path: string) => readFileSync(join(CORPUS, path), "utf8");
const example = (name: string, files = {}) =>
  taskIn({
    "steps.json": read(`examples/${name}/steps.json`),
    "minds.json": read(`examples/${name}/minds.json`),
    ...files,
  });
const errorsOf = ({ stdout }) => stdout.split("\n").filter((line) => line.startsWith("  ✗"));

describe.skipIf(!existsSync(CORPUS))("orchestration-skill's own examples", () => {
  test.each([
    ["Belay's modules", () => ({})],
    ["its own modules", () => ({ "modules.json": read("modules/modules.json") })],
  ])("demo-task is valid and finishes, with %s", async (_, files) => {
    const host = example("demo-task", files());
    expect((await host.validate()).stdout).toMatch(/^Valid ✓ {2}fields=3/);
    await host.hand(G1, { results: ["a"], items: [{ source: "x" }] });
    expect((await host.t3File(G2)).fill).toEqual(["conclusion", "steps"]);
    await host.hand(G2, { conclusion: "b", steps: ["a"] });
    await host.hand(G3, { content: "c" });
    expect((await host.compare()).code).toBe(0);
    const fits = new Ajv({ strict: false }).compile(JSON.parse(read("schemas/op-table.schema.json")));
    expect(fits(JSON.parse(host.read("op-table.json")))).toBe(true);
  });

  test("bad-example has its eight errors", async () => {
    const reply = await example("bad-example").validate();
    const said = [
      /generate_01.*mod-nonexistent/,
      /generate_02.*generate_99/,
      /discriminate_01_verdict has no routing/,
      /generate_03, generate_04 form a cycle/,
    ];
    const wanted = [...said, ...[1, 2, 3, 4].map((n) => new RegExp(`generate_0${n} has neither next nor parallel`))];
    expect([reply.code, errorsOf(reply).length]).toEqual([1, 8]);
    for (const pattern of wanted) expect(reply.stdout).toMatch(pattern);
  });

  test("quant-adaptive is told that it cannot finish, and is valid once its audit is routed to", async () => {
    expect(errorsOf(await example("quant-adaptive").validate())).toEqual([
      expect.stringContaining("cannot finish: generate_06 needs discriminate_02_verdict"),
    ]);
    const mended = read("examples/quant-adaptive/steps.json").replace(
      '"pass": "generate_06"',
      '"pass": "discriminate_02_verdict"',
    );
    expect((await example("quant-adaptive", { "steps.json": mended }).validate()).stdout).toBe("Valid ✓  fields=8");
  });

  test("the templates lack only the audit's material", async () => {
    const host = taskIn({
      "steps.json": read("templates/steps.template.json"),
      "minds.json": read("templates/minds.template.json"),
    });
    expect(errorsOf(await host.validate())).toEqual([
      expect.stringContaining("mind-audit, artifacts/material.md, does not exist"),
    ]);
    host.write({ "artifacts/material.md": "Material." });
    expect((await host.validate()).code).toBe(0);
  });
});
