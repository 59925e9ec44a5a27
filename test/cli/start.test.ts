import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";

const LISTING = `process.on("exit", () =>
  require("node:fs").writeSync(2, JSON.stringify([Object.keys(require.cache), process.moduleLoadList])));`;

test("status loads no package but SQLite, and nothing that starts processes or makes requests", async () => {
  const dir = folder({ "plan.yaml": { steps: { a: { value: 1 } } }, "list.cjs": LISTING });
  await belay(dir, ["run", "plan.yaml"]);
  const { stderr } = await belay(dir, ["status"], { NODE_OPTIONS: `--require "${join(dir, "list.cjs")}"` });
  const [files, builtIn] = JSON.parse(stderr);
  const packages = files.flatMap((file) => /.*node_modules\/([^/]+)/.exec(file)?.[1] ?? []);
  expect([...new Set(packages)].sort()).toEqual(["@photostructure", "node-gyp-build"]);
  expect(builtIn.filter((name) => /^NativeModule (child_process|http|tls|worker_threads)$/.test(name))).toEqual([]);
});
