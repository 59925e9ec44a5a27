import { cpSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { statusOf } from "../../src/engine/look/status.js";
import { closeSite } from "../../src/engine/site.js";
import { resume } from "../../src/engine/steer/steer.js";
import { openRun } from "../../src/engine/store/run.js";
import { loadBuild } from "../../src/recipes/skill/skills.js";
import { belay, folder, ROOT, write } from "../support/cli.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { orchestrator, project, stubs } from "./rig.js";

const reply = (files) =>
  Object.entries(files)
    .map(([path, code]) => `## file-path: ${path}\n\`\`\`javascript\n${code}\n\`\`\``)
    .join("\n\n");
const giving = (value) => `export const action = () => ${JSON.stringify(value)};`;
const SPECIFIED = { ...orchestrator("o", { LightSOPLang: "@a nothing" }), "skills/o/specs/index.mjs.md": "Say one." };
const moduleOf = (body, sections = {}) => ({
  ...orchestrator("o", sections),
  "skills/o/o.mjs": `import * as fs from "node:fs";\nexport async function action({ prompt, recursiveAgent: agent, llmAgent }) {${body}}`,
});

describe.skipIf(NO_SANDBOX)("code from specs", () => {
  test("outranks the script, and is generated again only when the specs' content changes or src/ is emptied (fault 7)", async () => {
    const { run, dir, site, read } = project(SPECIFIED, [
      reply({ "src/index.mjs": giving(1), "old.mjs": "" }),
      reply({ "index.mjs": giving(2) }),
    ]);
    const stale = async () => (await loadBuild(site)).loaded !== undefined;
    expect((await run("o")).result).toMatchObject({ status: "succeeded", output: 1 });
    utimesSync(join(dir, "skills/o/specs/index.mjs.md"), 4e9, 4e9);
    expect(await stale()).toBe(false);
    write(dir, { "skills/o/specs/index.mjs.md": "Say two.", "skills/o/src/mine.mjs": "// mine" });
    expect((await run("o")).result.output).toBe(2);
    expect([read("skills/o/src/mine.mjs"), read("skills/o/src/old.mjs")]).toEqual(["// mine", undefined]);
    rmSync(join(dir, "skills/o/src/index.mjs"));
    expect(await stale()).toBe(true);
  });

  test.each([
    ["leaves src/", { "index.mjs": giving(1), "../oskill.md": "" }, "not a plain path inside src/"],
    ["goes through a link", { "index.mjs": giving(1), "out/a.mjs": "" }, "through a link"],
    ["is hand-written", { "index.mjs": giving(1), "mine.mjs": "" }, "hand-written"],
    ["does not parse", { "index.mjs": giving(1), "unused.mjs": "export {" }, "does not parse"],
    [
      "does not parse as either kind of module",
      { "index.mjs": giving(1), "a.js": "export const a = 1;\nexport {" },
      "src/a.js",
    ],
    [
      "rewrites its tests",
      { "index.mjs": `import fs from "node:fs";\nfs.writeFileSync("test/one.mjs", "");\n${giving(2)}` },
      "EROFS",
    ],
    ["has no entry point", { "index.mjs": "export const act = 1;" }, "exports no function"],
    ["fails its tests", { "index.mjs": giving(2) }, "tests failed"],
  ])("replaces nothing with a file that %s, and the model is told why (fault 7)", async (_, files, why) => {
    const tests = 'import { action } from "../src/index.mjs";\nif (action() !== 1) throw new Error("not one");';
    const { go, dir, site, read, prompts } = project(
      { ...SPECIFIED, "skills/o/src/mine.mjs": "// mine", "skills/o/test/one.mjs": tests },
      [reply(files), "No code."],
    );
    mkdirSync(join(dir, "outside"));
    symlinkSync(join(dir, "outside"), join(dir, "skills/o/src/out"));
    expect((await go((await loadBuild(site)).loaded)).status).toBe("failed");
    expect(prompts[1]).toContain(why);
    expect(["skills", "skills/o/src", "outside"].map((path) => readdirSync(join(dir, path)))).toEqual([
      ["o"],
      ["mine.mjs", "out"],
      [],
    ]);
    expect(read("skills/o/src/mine.mjs")).toBe("// mine");
  });

  test("that is out of date does not run when it cannot be generated, and code edited by hand is kept", async () => {
    const { run, dir, site, check } = project(SPECIFIED, [reply({ "index.mjs": giving(1) }), "No code."]);
    await run("o");
    write(dir, { "skills/o/specs/index.mjs.md": "Say two." });
    expect((await run("o")).itinerary).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("has not been generated"),
    });
    write(dir, { "skills/o/src/index.mjs": giving("mine") });
    expect((await loadBuild(site)).loaded).toBeUndefined();
    expect((await check("o")).warnings[0].message).toContain("by hand");
  });

  test("leaves a hand-written file its owner's, though the model repeats it", async () => {
    const { run, dir, read, prompts } = project({ ...SPECIFIED, "skills/o/src/mine.mjs": "// mine\r\n" }, [
      reply({ "index.mjs": giving(1), "mine.mjs": "// mine", "a.js": "export {};", "b.js": "return;" }),
      reply({ "index.mjs": giving(2) }),
    ]);
    expect((await run("o")).result.output).toBe(1);
    write(dir, { "skills/o/specs/index.mjs.md": "Say two." });
    expect((await run("o")).result.output).toBe(2);
    expect([read("skills/o/src/mine.mjs"), prompts.length]).toEqual(["// mine\r\n", 2]);
  });

  test("that was half installed is generated again, and not taken for hand-written", async () => {
    const { run, dir, read } = project(SPECIFIED, [
      reply({ "index.mjs": giving(1) }),
      reply({ "index.mjs": giving(2) }),
    ]);
    await run("o");
    const { files } = JSON.parse(read("skills/o/src/.generated.json"));
    write(dir, { "skills/o/src/.generated.json": { specs: "", files: {}, coming: files } });
    expect((await run("o")).result.output).toBe(2);
  });

  test("changes only the folders that its descriptor makes writable", async () => {
    const code = 'import fs from "node:fs";\nexport const action = ({ prompt }) => fs.writeFileSync(prompt, "new");';
    const { run, dir, read, check } = project({ ...SPECIFIED, "notes.txt": "old" }, [reply({ "index.mjs": code })]);
    const tried = async (path) => (await run("o", path)).itinerary.reason;
    expect(await tried("notes.txt")).toMatch(/EROFS.*## Writable Folders/);
    write(dir, orchestrator("o", { "Writable Folders": "- `my out/`\n- ../up\n- /tmp\n- .git/hooks\n- skills" }));
    expect((await check("o")).warnings.map(({ line }) => line)).toEqual([5, 6, 7, 8]);
    expect([await tried("my out/a"), await tried("belay.yaml")]).toEqual([null, expect.stringContaining("EROFS")]);
    expect([read("notes.txt"), read("my out/a"), read("belay.yaml")]).toEqual(["old", "new", undefined]);
    rmSync(join(dir, "my out"), { recursive: true });
    symlinkSync(folder(), join(dir, "my out"));
    expect(await tried("my out/a")).toContain("through a link");
  });

  test("in the example is generated, tested and run, in a folder that is no repository", async () => {
    const dir = folder();
    cpSync(join(ROOT, "examples/skills"), dir, { recursive: true });
    const done = await belay(dir, ["skill", "run", "restock", "bolts", "--worker", "mock/replies.yaml"]);
    expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining("Order 88 bolts") });
    expect(done.stderr).toContain(
      "build: accepted\nmissing: accepted\nletter: accepted\nItinerary of restock: succeeded",
    );
  });
});

describe.skipIf(NO_SANDBOX)("a skill's code", () => {
  test("reaches other skills only through the allowlist, and runs once however many it calls", async () => {
    const body = `
      fs.appendFileSync("log", "began\\n");
      console.log("noise");
      const ask = (skillName, text) => agent.executePrompt(text, { skillName }).then(({ result }) => result, String);
      const first = await Promise.all([ask("data", prompt), ask("secret", prompt)]);
      return [...first, await ask("data", await llmAgent.executePrompt("{{ hi }}"))];`;
    const { run, read, calls } = project(
      { ...stubs("data", "secret"), ...moduleOf(body, { "Allowed Skills": "- data" }) },
      ["ho"],
    );
    const { result } = await run("o");
    expect(result.output).toEqual(["data(go)", expect.stringContaining("not available"), "data(ho)"]);
    expect([read("log"), calls, result.executions.length]).toEqual(["began\n", ["data(go)", "data(ho)"], 4]);
  });

  test("whose process is lost starts again, and no recorded call is repeated", async () => {
    const body = 'return [(await agent.executeSkill("data", "a")).result, await llmAgent.executePrompt("Well?")];';
    const first = project({ ...stubs("data"), ...moduleOf(body) });
    expect((await first.run("o", "go", { id: "r", budget: { calls: 0 } })).status).toBe("paused");
    await closeSite(first.site);
    const second = project({}, ["Well."], first.dir);
    const run = await openRun(second.site, "r");
    await resume(run, { budget: { calls: 1 } });
    await drive(run);
    expect([(await statusOf(run)).result.output, second.calls]).toEqual([["data(a)", "Well."], []]);
  });

  test("can change the working folder, but not the skills or the settings, and sees no key or other folder", async () => {
    const outside = folder({ "private.txt": "private" });
    const body = `
      const can = (act) => { try { act(); return true; } catch { return false; } };
      const writes = ["made.txt", "belay.yaml", "skills/o/oskill.md", "app/skills/p/plan.yaml"].map((path) => can(() => fs.appendFileSync(path, "#")));
      const reads = [".env", "app/.env", "key.pem", "belay.yaml", ".belay/journal.sqlite", prompt].map((path) => can(() => fs.readFileSync(path)[0].valueOf()));
      return { writes, reads };`;
    const { run, read } = project({
      ...moduleOf(body),
      ".env": "A=1",
      "app/.env": "B=1",
      "key.pem": "k",
      "belay.yaml": "{}",
      "app/skills/p/plan.yaml": "{}",
    });
    expect((await run("o", join(outside, "private.txt"))).result.output).toEqual({
      writes: [true, false, false, false],
      reads: [false, false, false, false, false, false],
    });
    expect(read("made.txt")).toBe("#");
  });

  test("of every kind can be called, and fails with what it throws", async () => {
    const { run } = project(
      {
        ".AchillesSkills/twice/cskill.md": "## Input Format\n- **n** (number): what to double",
        ".AchillesSkills/twice/src/index.mjs": "export const action = ({ n }) => n * 2;",
        "skills/shout/cgskill.md": "",
        "skills/shout/shout.js": "module.exports = { action: (agent, text) => text + '0' };",
        "skills/maths/dcgskill.md": "## Prompt\nAdd one.",
        "skills/kit/SKILL.md": "Use the script.",
        "skills/kit/scripts/echo.sh": 'printf "<%s>" "$1"',
        "skills/kit/resources/note.txt": "A note.",
        "skills/bad/cskill.md": "",
        "skills/bad/src/index.mjs": "export function action({ promptText }) { throw new Error(promptText); }",
        ...orchestrator("o", { LightSOPLang: '@a twice "double two"\n@b shout $a\n@c maths $b\n@d kit $c\n@e bad $d' }),
      },
      [
        { n: 2 },
        { mode: "code", code: "return Number(input) + 1;" },
        { skill: "get-resource", input: "../SKILL.md" },
        { skill: "get-resource", input: "note.txt" },
        { skill: "run-script", input: 'scripts/echo.sh "a; b"' },
        ({ data }) => ({ skill: "final_answer", input: data.calls_so_far.map(({ result }) => result).join("|") }),
      ],
    );
    const { itinerary } = await run("o");
    expect(itinerary.executions.map(({ outcome }) => outcome)).toEqual([4, "40", "41", "|A note.|<a; b>", null]);
    expect(itinerary.reason).toBe("@e failed: |A note.|<a; b>");
  });
});
