import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder, start, until, write } from "../support/cli.js";
import { repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { FIX, project, REVIEW_FILE, review, script, TASK, TASK_FILE } from "./rig.js";

test("a kill loses no finished lane, and a plain resume writes the files", async () => {
  const { dir, json, command } = project();
  write(dir, { "replies.json": [{ step: "agent_3", delay: "10m" }, {}] });
  const { child, done } = start(dir, ["orchestrate", "Add", "it", "--run", "--transport=mock/replies.json"]);
  const runs = join(dir, ".harness/orchestration");
  const file = (name: string) => join(runs, readdirSync(runs)[0], name);
  await until(() => existsSync(runs) && readdirSync(runs).length > 0 && existsSync(file("transcripts/agent-2.jsonl")));
  child.kill("SIGKILL");
  await done;
  expect([json(file("manifest.json")).pattern, existsSync(file("summary.json"))]).toEqual(["pipeline", false]);
  expect((await command({ validateRun: "last" })).errors).toEqual([expect.stringContaining("has not ended")]);

  write(dir, { "replies.json": [{}] });
  expect((await belay(dir, ["resume"])).code).toBe(0);
  const { errors, statuses, summary } = await command({ validateRun: "last" });
  expect([errors, statuses]).toEqual([[], ["skipped", "skipped", "passed", "passed"]]);
  expect(summary.results.map(({ attempts }) => attempts.length)).toEqual([1, 1, 2, 1]);
});

test("an unknown flag is refused with a suggestion, under each command's own exit code", async () => {
  const dir = folder();
  const refused = await belay(dir, ["orchestrate", "x", "--run", "--patern=fanout"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "--pattern"?') });
  expect((await belay(dir, ["contract", "from-task", "x", "--forse"])).code).toBe(2);
  expect(readdirSync(dir)).toEqual([]);
});

test.skipIf(NO_SANDBOX)("belay run takes a derived contract", async () => {
  const place = repository({ "src/sum.js": "a - b", [TASK_FILE]: TASK });
  const { out } = (await belay(place.dir, ["contract", "from-task", "add"], place.env)).json();
  const worker = script([{ step: "agent_2", calls: [FIX] }, { reply: review() }]);
  expect((await belay(place.dir, ["run", out, "--worker", worker], place.env)).code).toBe(0);
  const { json, command } = project(place);
  expect([json(REVIEW_FILE).decision, (await command({ validateRun: "last" })).errors]).toEqual(["pass", []]);
});
