import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";

test("a journal of format 1 opens whole, replays to the same state, and its run can be finished", async () => {
  const dir = folder();
  cpSync(join(import.meta.dirname, "format-1/state"), join(dir, ".belay"), { recursive: true });
  const json = async (...args: string[]) => (await belay(dir, [...args, "--json"])).json();

  expect(await json("verify", "old")).toMatchObject({ valid: true, problems: [] });
  expect(await json("status", "old")).toMatchObject({
    status: "paused",
    usage: { calls: 6 },
    waiting: [{ step: "inner.sign_off" }],
  });
  expect(await json("show", "old", "draft#1")).toMatchObject({ output: "first" });
  expect((await json("export", "old", "voted")).map((row) => row.source)).toEqual(["a", "b"]);

  const { result } = await json("approve", "old", "inner.sign_off", "--note", "kept");
  expect(result).toEqual({ total: 3540, voted: 2, draft: "second", note: "kept" });
  expect(await json("verify", "old")).toMatchObject({ valid: true });
});
