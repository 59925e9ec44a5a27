import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";
import { serve } from "../workers/harness.js";
import { byGrade } from "./judge.js";

async function judge(line: string, respond: Parameters<typeof serve>[0] = byGrade) {
  const { env } = await serve(respond);
  const dir = folder({
    "bad.txt": "grade:T",
    "fair.txt": "grade:J",
    "good.txt": "grade:A",
    "maker.yaml": [{ step: "attempts[1]", text: "grade:A" }, { text: "grade:T" }],
  });
  return belay(dir, ["judge", ...line.split(" "), "--task", "Write it.", "--worker", "openai/gpt-4o-mini"], env);
}

test.each([
  ["compare good.txt bad.txt --criteria one --criteria two --repeats 3", { preferred: "A", details: { calls: 6 } }],
  ["compare good.txt fair.txt --tie-margin 0.5", { preferred: "tie" }],
  ["select bad.txt fair.txt good.txt --pivots 1", { best_index: 2, details: { pivots: [2] } }],
  ["track bad.txt good.txt", { progress: [0, 1], trend: 1 }],
  ["rollout -n 2 --rollout-model mock/maker.yaml", { best_index: 1, winner: "grade:A" }],
])("belay judge %s", async (line, result) => {
  const { code, stderr, json } = await judge(`${line} --json`);
  expect(code, stderr).toBe(0);
  expect(json()).toMatchObject({ status: "done", result });
});

test("without --json it prints only the result", async () => {
  expect((await judge("compare bad.txt good.txt")).json()).toMatchObject({ preferred: "B" });
});

test.each([
  ["select good.txt", 2, /at least 2/, byGrade],
  ["compare good.txt missing.txt", 2, /Cannot read missing.txt/, byGrade],
  ["compare - -", 2, /only once/, byGrade],
  ["compare good.txt bad.txt --tie-margin wide", 2, /tie margin/, byGrade],
  ["compare good.txt bad.txt", 1, /no readable score/, () => "Hard to say."],
  ["compare good.txt bad.txt", 3, /belay resume/, () => ({ status: 401 })],
  ["compare good.txt bad.txt --budget calls=1", 3, /belay resume/, byGrade],
])("belay judge %s exits with %i", async (line, code, message, respond) => {
  expect(await judge(line, respond)).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(message) });
});
