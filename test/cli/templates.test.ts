import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder, write } from "../support/cli.js";

const RESEARCH = ["run", "research.yaml", "--worker", "mock/replies.json", "--json"];

test("research refuses a quote that its source does not hold, and reports that part as open", async () => {
  const dir = folder({ "belay.yaml": "durability: process\n" });
  const { stdout } = await belay(dir, ["init", "--template", "research"]);
  const calls = ["footbridge closed", "repair cost"].map((query) => ({ "notes/search": { query } }));
  const finding = (quote, source) => ({ calls, reply: { answer: "Salt.", quote, source } });
  const SALT = "Road salt has corroded two";
  write(dir, {
    "belay.yaml": `durability: process\n${/^mcp:\n.*$/m.exec(stdout)?.[0]}`,
    "replies.json": [
      { step: "parts", reply: ["true", "made up", "misplaced", "unsourced"] },
      { step: "findings[0]", ...finding(SALT, "inspection.md") },
      { step: "findings[1]", ...finding("Rain has rotted the deck.", "inspection.md") },
      { step: "findings[2]", ...finding(SALT, "accounts.md") },
      { step: "findings[3]", ...finding(SALT, "") },
      {},
    ],
  });
  const { result } = (await belay(dir, RESEARCH)).json();
  expect([result.findings.length, result.open]).toEqual([1, ["made up", "misplaced", "unsourced"]]);
});

test("init adds a workflow beside those that are there, and never over one", async () => {
  const dir = folder({ ".github/workflows/test.yml": "mine" });
  const { written } = (await belay(dir, ["init", "--template", "ci", "--json"])).json();
  expect(written).toEqual([".github/workflows/gates.yml", "gates.yaml"]);
  expect(readFileSync(join(dir, ".github/workflows/test.yml"), "utf8")).toBe("mine");
  const taken = await belay(folder({ ".github/workflows/gates.yml": "mine" }), ["init", "--template", "ci"]);
  expect(taken).toMatchObject({ code: 2, stderr: expect.stringContaining("has .github/workflows/gates.yml") });
});
