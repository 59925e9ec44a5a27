import { expect, test } from "vitest";
import { write } from "../support/cli.js";
import { rig } from "./rig.js";

const KEY = "lab-0123456789";

test("a retry masks the key of a worker that was added since the run began", async () => {
  const { run, dir, open } = await rig({ env: { PATH: process.env.PATH, LAB: KEY } });
  await run("{ steps: { a: { run: test -f go && echo $LAB } }, result: a.stdout }");
  write(dir, { go: "", "belay.yaml": { workers: { lab: { model: "openai/x", key_env: "LAB" } } } });
  expect((await (await open()).retry("r")).result).toBe("[masked LAB]\n");
});

test("an input that holds a key is refused, rather than handed on masked", async () => {
  const { run } = await rig({ env: { OPENAI_API_KEY: KEY } });
  await expect(
    run("{ inputs: { t: string }, steps: { a: { value: inputs.t } } }", { inputs: { t: KEY } }),
  ).rejects.toThrow(/input t holds a key/);
});
