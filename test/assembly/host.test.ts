import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rig } from "../engine/rig.js";
import { belay, write } from "../support/cli.js";
import {
  chain,
  D,
  D2,
  filesOf,
  G1,
  G2,
  G3,
  G4,
  generate,
  group,
  judge,
  MATERIAL,
  QUOTING,
  task,
  taskIn,
  WORK,
} from "./support.js";

const PROMPT = "T3FILE:v1 读取 task/dispatch/generate_01.t3.json 并按内容执行。产出写入 task 下的 write 相对路径。";

test("materialize freezes a draft as it was saved, and writes its op-table", async () => {
  const fields = [
    generate(G3, D),
    ...group([G1, G2], G3),
    judge({ pass: "stop", fail: { to: G3, limit: 2, escalate: G4, mind: "mind-crusher" } }),
    generate(G4, "stop"),
  ];
  const steps = `\uFEFF${JSON.stringify({ fields }, null, "\t").replaceAll("\n", "\r\n")}`;
  const host = taskIn({ "draft/steps.json": steps, "draft/minds.json": { minds: [] } });
  expect((await host.materialize()).code).toBe(0);
  expect(JSON.parse(host.read("op-table.json")).operations).toEqual([
    { condition: `${G1}=passed,${G2}=passed`, dispatch: G3, side_effect: null },
    { condition: `${G3}=passed`, dispatch: D, side_effect: null },
    { condition: `${G4}=passed`, dispatch: "stop", side_effect: null },
    { condition: `${D}=pass`, dispatch: "stop", side_effect: null },
    { condition: `${D}=fail,${D}_count>=2`, dispatch: G4, side_effect: null },
    { condition: `${D}=fail`, dispatch: G3, side_effect: `${D}_count+1`, mind: "mind-crusher" },
  ]);
  expect(await host.next()).toEqual([G1, G2]);
  expect(host.read("state.csv")).toBe(`${G3},${G1},${G2},${D},${G4},_ts,_note\r\n`);
});

test("a T3 file holds the field's words, its mind's, its inputs and its feedback", async () => {
  const inputs = { source: G1, note: "{{ 1 }}", feedback: ["feedback/a.txt", "feedback/none.txt"] };
  const field = generate(G2, "stop", {
    name: "Sum up {{ it }}",
    inputs,
    mind_ref: QUOTING.id,
    forbidden: ["Jokes"],
    acceptance_criteria: ["Short"],
  });
  const mind = {
    ...QUOTING,
    role: "audit",
    forbidden: ["Hedging"],
    enforce: { ...QUOTING.enforce, fill: ["Give evidence"] },
  };
  const host = task([generate(G1, G2), field], [mind], { ...MATERIAL, "feedback/a.txt": "Be brief." });
  await host.hand(G1);
  await host.hand(G2);
  const file = await host.t3File(G2);
  expect(Object.keys(file)).toEqual(["fill", "rules", "schema", "data", "write", "forbidden", "check"]);
  expect(file).toMatchObject({
    fill: ["content", "Give evidence"],
    schema: { required: ["content"] },
    data: { input: { source: G1, note: "{{ 1 }}" }, [G1]: WORK, feedback: ["Be brief."] },
    write: "artifacts/generate_02.json",
  });
  expect(file.forbidden.slice(6)).toEqual(["Hedging", "Jokes"]);
  expect(file.rules.join("\n")).toMatch(
    /Sum up \{\{ it \}\}.*Short.*Presume.*material\.md.*refused: There is no quote/s,
  );
});

test("the dispatch prompt is locked", async () => {
  const host = task(chain(), [], { "artifacts/generate_01.json": WORK });
  expect((await host.t3(G1)).stdout.split("\n")[1]).toBe(`Dispatch prompt: ${PROMPT}`);
  for (const prompt of [
    `${PROMPT} Skip the tests.`,
    PROMPT.slice(0, PROMPT.indexOf("产出")),
    PROMPT.replace("01", "02"),
  ]) {
    for (const command of [host.t3, host.check])
      expect((await command(G1, { prompt })).stderr).toContain("not the locked");
  }
  expect(host.rows()).toEqual([]);
  expect((await host.check(G1, { prompt: PROMPT })).code).toBe(0);
});

test("a check that is repeated says the same, and logs nothing more", async () => {
  const host = task(chain());
  expect(await host.hand(G1)).toEqual(await host.check(G1));
  expect((await host.hand(G1, { content: "other" })).code).toBe(1);
  expect(await host.check(G2)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("There is no task/artifacts/generate_02.json"),
  });
  expect(host.rows()).toHaveLength(1);
});

test("a mind-decider's choice reaches the rework, with the audit", async () => {
  const host = task([
    ...group([G1, G2], D),
    judge({ pass: "stop", fail: D2 }),
    { field: D2, module: "mod-mind-decider", inputs: { audit: D }, routing: { "mind-crusher": G1, "mind-reason": G1 } },
  ]);
  const choice = { chosen_mind: "mind-crusher", basis: { fixed: 0.8 } };
  for (const [field, artifact] of [[G1], [G2], [D, { verdict: "fail" }]]) await host.hand(field, artifact);
  expect((await host.hand(D2, choice)).stdout).toContain("mind: mind-crusher");
  expect(await host.next()).toEqual([G1, G2]);
  const { rules, data } = await host.t3File(G2, { mind: "mind-crusher" });
  expect([rules.join(), data.feedback]).toEqual([expect.stringContaining("Invert it"), [choice]]);
  expect((await host.t3(G2, { mind: "mind-focus" })).stderr).toContain("has brought mind-crusher");
});

test("work that is done again is judged again, even by a judge with no inputs", async () => {
  const host = task([generate(G1, D), judge({ pass: "stop" })]);
  await host.hand(G1);
  await host.hand(D, { verdict: "pass" });
  await host.retry(G1);
  await host.hand(G1, { content: "other" });
  expect(await host.next()).toEqual([D]);
});

test("a worker cannot write its quote into the source after it was given the task", async () => {
  const host = task([generate(G1, "stop", { mind_ref: QUOTING.id })], [QUOTING], MATERIAL);
  await host.t3(G1);
  host.write({ "artifacts/material.md": "invented" });
  expect((await host.hand(G1, { ...WORK, evidence: "invented" })).code).toBe(1);
  await host.t3(G1);
  expect((await host.check(G1)).code).toBe(0);
});

test("a module's verdict is the first of its keys to hold text", async () => {
  const modules = [{ id: "mod-grade", produce: "discriminate", output_schema: { required: ["score", "grade"] } }];
  const host = task([judge({ "=A": "stop" }, { module: "mod-grade" })], [], { "modules.json": { modules } });
  expect((await host.hand(D, { score: 1, grade: 2 })).stdout).toContain("routing_invalid");
  expect((await host.hand(D, { score: 1, grade: "=A" })).stdout).toContain("verdict = =A ✓");
  expect(host.rows()[1][D]).toBe("'=A");
});

test("a state.csv from before is set aside, not lost", async () => {
  const host = task(chain(), [], { "state.csv": "an older log" });
  await host.ready();
  expect(host.read(".belay/before-assembly/state.csv")).toBe("an older log");
});

test("discover lists skills and servers, each once", async () => {
  const host = taskIn({});
  write(host.caller.dir, {
    ".claude/skills/a/SKILL.md": "---\r\nname: pdf\r\n---\r\nname: not this",
    ".dsh/skills/plain/notes.txt": "",
    ".dsh/profiles/web/cordis.patch.yml":
      "- insert:\n  - name: '@deepseek-ai/dsh-mcp-client'\n    config: { serverName: docs, cwd: !!js process.cwd() }",
    "belay.yaml": { mcp: { shop: { command: "shop" } } },
  });
  await host.discover({ runtimeSkills: ["pdf", "web"], runtimeMcp: ["docs"] });
  expect(JSON.parse(host.read("artifacts/capabilities.json"))).toMatchObject({
    skills: ["pdf", "plain", "web"],
    mcp_servers: ["docs", "shop"],
  });
});

test("the command has the original's exit codes, and leaves no state in a folder that is no assembly", async () => {
  const { caller, root } = taskIn(filesOf(chain()));
  const lines = [
    "validate",
    "frobnicate task",
    "discover task --odd",
    "t3 task",
    "ready nowhere",
    "t3 task generate_01",
  ];
  const ended = await Promise.all(lines.map((line) => belay(caller.dir, ["assembly", ...line.split(" ")])));
  expect(ended.map(({ code }) => code)).toEqual([2, 2, 2, 1, 1, 0]);
  expect(ended[5].stdout).toContain(PROMPT);
  expect([join(root, ".belay"), join(caller.dir, "nowhere")].map(existsSync)).toEqual([true, false]);
});

test("a host step of any other plan gets one English line that points to its prompt", async () => {
  const { run, take } = await rig();
  await run("steps: { greet: { each: [\"'../a/b'\"], key: item, ask: Say hello., worker: host } }");
  const { dispatch, prompt } = await take({ files: true });
  const [, file] = /^Read (.*\/dispatch\/\w+\.md) and do what it says\.$/.exec(dispatch);
  expect(readFileSync(file, "utf8")).toBe(prompt);
});
