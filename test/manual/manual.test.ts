// Runs every block of commands and every plan in the manual. scenes.ts has what each of them needs around it.
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { openEngine } from "../../src/index.js";
import { write } from "../support/cli.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { type Block, PAGES } from "./pages.js";
import { SCENES, type Scene } from "./scenes.js";
import { stage } from "./stage.js";

const PRINTED = ["text", "console", "markdown", "mermaid"];
const NOT_RUN = /^# Not run by the tests: it needs (Docker|a paid service|GitHub)/m;
const REACHES_OUT = /:\/\/|localhost|\b(npm|npx|git|docker|curl|sudo) |belay (ui|worker|mcp)|--detach/;

const blocks = PAGES.filter(({ page }) => !page.startsWith("bench/")).flatMap(({ blocks }) => blocks);
const fits = (scene: Scene, block: Block) => block.page.endsWith(scene.page) && block.text.includes(scene.has);

test("every scene belongs to one block", () => {
  const strays = SCENES.filter((scene) => blocks.filter((block) => fits(scene, block)).length !== 1);
  expect(strays.map(({ page, has }) => [page, has])).toEqual([]);
});

describe.skipIf(NO_SANDBOX)("the manual (needs bubblewrap)", () => {
  for (const block of blocks) {
    const scene = SCENES.find((one) => fits(one, block));
    if (PRINTED.includes(block.language) || NOT_RUN.test(block.text) || scene?.runBy) continue;
    test(`${block.page}:${block.line}`, async () => {
      expect(scene ?? !REACHES_OUT.test(block.text), "a block that may leave its folder needs a scene").toBeTruthy();
      await play(block, scene ?? ({} as Scene));
    });
  }
});

async function play(block: Block, scene: Scene) {
  const quoted = Object.entries(scene.quotes ?? {}).map(([name, has]) => [
    name,
    blocks.find((other) => other.page === block.page && other.text.includes(has)).text,
  ]);
  const isPlan = block.language === "yaml" && "steps" in parse(block.text) && !scene.as;
  const name = isPlan ? "plan.yaml" : scene.as;
  const files = { ...scene.files, ...Object.fromEntries(quoted), ...(name && { [name]: block.text }) };
  const place = stage(files, scene.replies ?? [], scene.copies ?? []);
  const { env = {}, swap = {} } = (await scene.prepare?.(place)) ?? {};
  const shell = (script: string, exits?: number[]) => place.shell(script, { ...scene.env, ...env }, exits);
  let text = block.text;
  for (const [placeholder, value] of Object.entries({ ...scene.swap, ...swap })) {
    expect(text).toContain(placeholder);
    text = text.replaceAll(placeholder, () => value);
  }

  if (scene.before) await shell(scene.before);
  let printed = "";
  if (isPlan) printed = await runPlan(place, scene);
  else if (block.language === "sh") printed = await shell(text, scene.exits);
  else if (["js", "ts"].includes(block.language)) {
    place.linkLibrary();
    write(place.dir, { "main.js": [scene.preamble, text, scene.preamble && "await engine.close();"].join("\n") });
    printed = await shell("node main.js");
  } else expect(scene.after, "a file that is no plan needs a scene that uses it").toBeDefined();
  if (scene.after) printed += await shell(scene.after);
  expect(printed).toMatch(scene.prints ?? /\S/);
}

async function runPlan({ dir, env }, { inputs, status = "done" }: Scene) {
  const engine = await openEngine({ dir, env });
  onTestFinished(() => engine.close());
  const ended = await engine.run("plan.yaml", { inputs });
  expect(ended.status, ended.reason).toBe(status);
  return JSON.stringify(ended.result);
}
