import { expect, onTestFinished, test } from "vitest";
import { closeSite, openSite } from "../../src/engine/site.js";
import { findDshServers, findSkills } from "../../src/recipes/discover.js";
import { survey } from "../../src/recipes/goal/survey.js";
import { folder } from "../support/cli.js";

const place = (files) => ({ dir: folder(files), env: { PATH: process.env.PATH, HOME: folder(), DSH_HOME: "dsh" } });

test("a module with a fault is left out of the planning, and the user is told where the fault is", async () => {
  const site = openSite(
    place({
      "belay/modules/sound.yaml": "description: Sums up.\nask: Sum it up.",
      "belay/modules/slip.yaml": "ask: Do it.\ndescription: [unclosed",
      "belay/modules/odd.yaml": "ask: Do it.\ndescription: 5",
    }),
  );
  onTestFinished(() => closeSite(site));
  const said = [];
  const { modules } = await survey(site, "Sum up.", "mock", (message) => said.push(message));
  expect(modules.filter((name) => ["sound", "slip", "odd"].includes(name))).toEqual(["sound"]);
  expect(said.sort()).toEqual([expect.stringContaining("odd.yaml:2:"), expect.stringContaining("slip.yaml:2:")]);
});

test("a slip or a tag in another program's file costs only its own part", async () => {
  const where = place({
    ".claude/skills/a/SKILL.md": "---\nname: pdf\ndescription: Reads PDFs.\nhint: [a] [b]\n---\n",
    ".claude/skills/deep/SKILL.md": `---\nname: ${"[".repeat(100_000)}\n---\n`,
    "dsh/cordis.patch.yml":
      "- name: '@deepseek-ai/dsh-mcp-client'\n  config:\n    serverName: search\n    token: !!js process.env.TOKEN\n",
  });
  expect(await findSkills(where)).toMatchObject([{ name: "pdf", description: "Reads PDFs." }, { name: "deep" }]);
  expect((await findDshServers(where)).servers).toEqual(["search"]);
});
