import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BelayError } from "../../src/base/errors.js";
import { readDescriptor, scriptOf } from "../../src/formats/skill/descriptor.js";
import { outlineOf } from "../../src/formats/skill/markdown.js";
import { Sections } from "../../src/formats/skill/sections.js";
import { listSkills, showSkill } from "../../src/recipes/skill/skills.js";
import { folder } from "../support/cli.js";
import { CORPUS, orchestrator, project, stubs } from "./rig.js";

const shown = (text, more = {}) =>
  showSkill(project({ ...stubs("data", "report"), "skills/o/oskill.md": text, ...more }).site, "o");

describe("discovery", () => {
  test("finds both layouts, nearest first, names what it cannot run, and follows no link", () => {
    const top = folder({
      ".AchillesSkills/ops/Far One/oskill.md": "# Distant\nFrom above.",
      ".AchillesSkills/twin/oskill.md": "# Hidden",
      "app/skills/twin/oskill.md": "# Near",
      "app/skills/twin/cskill.md": "",
      "app/skills/twin/inner/oskill.md": "",
      "app/skills/oskill.md": "",
      "app/.claude/skills/pdf/SKILL.md": "---\ndescription: Reads PDFs.\n---\nBody",
      "app/src/skills/db/rows/tskill.md": "",
      "app/node_modules/x/skills/dep/oskill.md": "",
      "elsewhere/linked/oskill.md": "",
    });
    symlinkSync(join(top, "elsewhere"), join(top, "app/skills/link"));
    const { skills, warnings } = listSkills(project({}, [], join(top, "app")).site);
    expect(skills.map(({ name, kind, supported, description }) => [name, kind, supported, description])).toEqual([
      ["twin", "orchestrator", true, ""],
      ["twin-cskill", "cskill", true, ""],
      ["pdf", "anthropic", true, "Reads PDFs."],
      ["rows", "dbtable", false, ""],
      ["far-one", "orchestrator", true, "From above."],
    ]);
    expect(skills.at(-1).aliases).toEqual(["far-one-orchestrator", "distant-orchestrator"]);
    expect(warnings).toMatchObject([
      { file: "../.AchillesSkills/twin/oskill.md", message: expect.stringContaining("hidden by") },
    ]);
  });

  test("keeps the letters of every script in a name (fault 10)", async () => {
    const { site } = project({ "skills/計画/oskill.md": "# 計画", "skills/Café/oskill.md": "# 予定" });
    expect((await showSkill(site, "計画-orchestrator")).name).toBe("計画");
    expect((await showSkill(site, "予定")).name).toBe("café");
  });

  test.skipIf(!existsSync(CORPUS))("loads every descriptor of the corpus", async () => {
    const files = readdirSync(join(CORPUS, "oskill"), { recursive: true }).filter((file) => file.endsWith("oskill.md"));
    const modes = {};
    for (const from of files.map(dirname)) {
      const { dir, site, check } = project(stubs("llmData", "file-system", "context-loader"));
      cpSync(join(CORPUS, "oskill", from), join(dir, "skills/it"), { recursive: true });
      expect((await check("it")).faults).toEqual([]);
      const { skill } = await showSkill(site, "it");
      modes[from] = [skill.mode, ...skill.names].join(" ");
    }
    expect(modes).toEqual({
      "classic/disk-manager": "code context-loader file-system llmdata",
      "classic/llmPlanner": "list llmdata",
      "classic/plannerFallback": "script",
      "classic/project_router": "script",
      "classic/skill-manager": "list",
      "later/admin-flow": "loop",
      "later/create-src-specs": "english file-system",
      "later/fix-specs": "loop file-system",
      "later-webassist/admin-flow": "loop",
    });
  });
});

describe("an allowlist", () => {
  test("that is absent allows every skill, and one with notes, marks or numbers allows what it names", async () => {
    expect((await shown("# O")).skill.names).toEqual(["data", "report"]);
    for (const item of [
      "- report: makes reports, data",
      "1. `Report` (weekly)",
      "* **report-plan** - and data",
      "report",
    ])
      expect(await shown(`##Allowed_Skills:\n${item}`)).toMatchObject({ skill: { names: ["report"] }, warnings: [] });
  });

  test.each([
    "## Allowed Tools\n- data",
    "## Alowed Skils\n- data",
    "## Skill Whitelist\n- data",
    "**Allowed Skills:** data",
    "## Instructions\n### Skills\n- data",
    "## Instructions\n```\nnever closed\n## Allowed Skills\n- data",
    "## Allowed Skills\n- dta",
    "# Skill Whitelist\n- data",
    "Skills\n------\n- data",
    "**Permitted tools:** data",
    "## 允许的技能\n- data",
    "## Compétences autorisées\n- data\n- report",
    "## Allowed Skills\n### Never these\n- data",
  ])("fails closed, and says so (fault 8): %j", async (text) => {
    const { skill, warnings } = await shown(`# O\n${text}`);
    expect(skill.names).toEqual([]);
    expect(warnings.at(-1)).toMatchObject({ file: "skills/o/oskill.md", line: expect.any(Number) });
  });

  test("does not allow what is commented or struck out", async () => {
    const text = "## Allowed Skills\n- report\n<!--\n- data\n-->\n- ~~data~~";
    expect(await shown(text)).toMatchObject({ skill: { names: ["report"] }, warnings: [] });
  });

  test("that is empty allows nothing, for a preparation too (fault 8)", async () => {
    expect((await shown("## Allowed Skills\n\n## Instructions\nGo.")).skill.names).toEqual([]);
    const sections = { Preparation: "Load.", "Allowed Prep Skills": "", "Allowed Skills": "- data" };
    const { run, calls } = project({ ...stubs("data"), ...orchestrator("o", sections) }, ["@a data"]);
    expect((await run("o")).itinerary.reason).toMatch(/preparation failed.*allowed no skill/);
    expect(calls).toEqual([]);
  });

  test("refuses a cycle, but two skills that allow everything make none", async () => {
    const { check } = project({
      ...orchestrator("a", { "Allowed Skills": "- b" }),
      ...orchestrator("b", { LightSOPLang: "@x a" }),
      ...orchestrator("c", {}),
      ...orchestrator("d", {}),
    });
    expect((await check("a")).faults).toMatchObject([{ message: "These skills call each other: a -> b -> a." }]);
    expect((await check("c")).faults).toEqual([]);
  });
});

describe("a descriptor", () => {
  test("keeps subheadings in their section and comments in its script, however it was saved (fault 9)", async () => {
    const text =
      "# O\n## Instructions\nOne.\n### Overview\nTwo.\n<x>\n## LightSOPLang\n@a data\n# description\n@b report $a";
    const { skill } = await shown(text);
    expect(skill.instructions).toBe("One.\n### Overview\nTwo.\n<x>");
    expect(skill.moves).toMatchObject([{ name: "a" }, { name: "b", reason: "description" }]);
    expect((await shown(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).skill).toEqual(skill);
    expect((await shown(text.replace("## Light", "##\u00a0Light"))).skill).toEqual(skill);
    await expect(shown("\n")).rejects.toThrow("This descriptor is empty.");
  });

  test("may have its script in a code fence, and gives the file, line and column of a fault in it (fault 6)", async () => {
    const text = (line) =>
      `# O\n\n## LightSOPLang\nSome words.\n\n\`\`\`sop\n## first\n@a data\n${line}\n\`\`\`\nMore words.`;
    expect((await shown(text("@b report $a"))).skill.moves).toHaveLength(2);
    await expect(shown(text("@b report $A"))).rejects.toThrow(
      'skills/o/oskill.md:9:11: There is no variable $A.\n  Did you mean "a"?',
    );
  });

  test("takes no rule for an argument, and refuses curly quotes around words", async () => {
    expect((await shown("## Script\n@a data x\n\n---\n\n## Help")).skill.moves[0].args).toEqual(["x"]);
    await expect(shown("## Script\n@a data “two words”")).rejects.toThrow("oskill.md:2:9: A curly quote");
    expect((await shown('## Script\n@a data "say “two words”"')).skill.moves[0].args).toEqual(["say “two words”"]);
  });

  test.each([
    ["## Fallbak\nLook.", 'The section "Fallbak" is not read.'],
    ["```\nopen\n## LightSOPLang\n@a data", "never closed"],
  ])("says what is not read: %j", async (text, message) => {
    expect((await shown(text)).warnings).toMatchObject([{ line: 1, message: expect.stringContaining(message) }]);
  });

  test("that nests too deep is told so in its own terms", async () => {
    const chain = Array.from({ length: 18 }, (_, at) => orchestrator(`n${at}`, { Script: `@a n${at + 1}` }));
    expect((await project(Object.assign({}, ...chain)).check("n0")).faults).toMatchObject([
      { file: "skills/n0/oskill.md", message: expect.stringContaining("16 deep") },
    ]);
  });

  test("is read or refused, whatever it holds", () => {
    const lines = [
      "# T",
      "## Script",
      "### Skills",
      "## Fallback",
      "Allowed Tools: a",
      "```",
      "---",
      "- x",
      "@a b $a",
      "@c d",
      '@e f "',
      "",
    ];
    const line = fc.oneof({ arbitrary: fc.constantFrom(...lines), weight: 5 }, fc.string({ unit: "binary" }));
    const sound = (parts) => {
      const sections = new Sections(outlineOf(parts.join("\n")));
      readDescriptor(sections, "skills", () => {});
      try {
        scriptOf(sections, "f");
        return true;
      } catch (error) {
        return error instanceof BelayError && error.faults[0].line <= sections.outline.lines.length;
      }
    };
    fc.assert(fc.property(fc.array(line, { maxLength: 14, size: "max" }), sound), { seed: 4, numRuns: 1000 });
  });
});
