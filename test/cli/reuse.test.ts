import { expect, test } from "vitest";
import { write } from "../support/cli.js";
import { project, range } from "./project.js";

const AGAIN = ["run", "plan.yaml", "--reuse", "r"];
const stepsOf = ({ calls }: { calls: { step: string }[] }) => calls.map(({ step }) => step);

test.each([
  ["with a key", "key: item.path,", "facts[in/0499b.txt]"],
  ["without one", "", "facts[500]"],
])("one new file among 1,000 costs one call %s, and --dry-run names it", async (_, key, step) => {
  const { json, calls, dir } = await project(
    `
    steps:
      files: { read: in/*.txt }
      facts: { each: files, ${key} ask: Copy., with: { text: item.text } }
    result: facts`,
    ({ prompt }) => /note \w+/.exec(prompt)?.[0] ?? "",
    Object.fromEntries(range(1000).map((n) => [`in/${String(n).padStart(4, "0")}.txt`, `note ${n}`])),
  );
  const { result } = await json("run", "plan.yaml", "--id", "r");
  expect(calls.splice(0)).toHaveLength(1000);
  write(dir, { "in/0499b.txt": "note new" });
  const preview = await json(...AGAIN, "--dry-run");
  expect([stepsOf(preview), preview.kept, calls]).toEqual([[step], 1000, []]);
  expect((await json(...AGAIN)).result).toEqual(result.toSpliced(500, 0, "note new"));
  expect(calls).toHaveLength(1);
});

test("files with the same text are all kept when a new one shifts their places", async () => {
  const { json, run, dir } = await project(
    "steps: { files: { read: in/*.txt }, facts: { each: files, ask: Copy., with: { text: item.text } } }",
    () => "ok",
    { "in/b.txt": "same", "in/c.txt": "other", "in/d.txt": "same" },
  );
  await run();
  write(dir, { "in/a.txt": "new" });
  expect(stepsOf(await json(...AGAIN, "--dry-run"))).toEqual(["facts[0]"]);
});

test("an edit to one prompt costs that call and those that its answer changes", async () => {
  const plan = (wording: string) => `
    steps:
      facts: { each: "[1, 2, 3]", ask: "Fact {{ item }}." }
      letter: { ask: ${wording}, with: { facts: facts } }
      title: { ask: Title., with: { letter: letter } }
      apart: { ask: Apart. }`;
  const { run, cli, calls, dir } = await project(plan("Write."), ({ number }) => `answer ${number}`);
  await run();
  calls.length = 0;
  write(dir, { "plan.yaml": plan("Write kindly.") });
  const { stdout } = await cli(...AGAIN, "--dry-run");
  expect(stdout).toMatch(/1 call:\n {2}letter .*\n.*\nWould keep 4 answers from r.\nNot known until then: title/);
  expect((await cli(...AGAIN)).stderr).toContain("Kept from earlier: 4 answers");
  expect(calls.map(({ body }) => /Write kindly|Title/.exec(JSON.stringify(body))?.[0])).toEqual([
    "Write kindly",
    "Title",
  ]);
});
