import { expect, test } from "vitest";
import { loadConfig } from "../../src/workers/config.js";
import { folder } from "./harness.js";

const load = (text) => loadConfig(folder({ "belay.yaml": text }));
const refusal = (text) =>
  load(text).then(
    () => expect.unreachable(),
    (error) => error,
  );

test("no file, or an empty one, is an empty configuration", async () => {
  expect(await loadConfig(folder())).toEqual({ workers: {} });
  expect(await load("# Nothing yet\n")).toEqual({ workers: {} });
  expect(await load("workers:\n")).toEqual({ workers: {} });
});

test("belay.yml is read, but not beside belay.yaml", async () => {
  expect(await loadConfig(folder({ "belay.yml": "worker: mock" }))).toEqual({ worker: "mock", workers: {} });
  await expect(loadConfig(folder({ "belay.yml": "", "belay.yaml": "" }))).rejects.toThrow("Merge them");
});

test("shorthand is expanded and durations become milliseconds", async () => {
  const text = `
worker: cheap
durability: process
workers:
  cheap: ollama/llama3.2
  strong: { model: openai/m, price: { input: 1, output: 2 }, timeout: 2m, patience: 0 }`;
  expect(await load(text)).toEqual({
    worker: "cheap",
    durability: "process",
    workers: {
      cheap: { model: "ollama/llama3.2" },
      strong: { model: "openai/m", price: { input: 1, output: 2 }, timeout: 120_000, patience: 0 },
    },
  });
});

test("the name that other programs give to their MCP servers is put right", async () => {
  expect((await refusal("mcpServers: { a: { command: x } }")).message).toContain("Write mcp: in place of mcpServers:");
});

test("every fault is told at once, with its line and a fix", async () => {
  const error = await refusal(`worker: stron
mcp: {}
workers:
  strong:
    model: antropic/claude
    concurency: 2
    timeout: soon
  host: mock
  me: host
  near: { model: local, base_url: "http://127.0.0.1:1" }
  agent: acp`);
  expect(error.code).toBe("BAD_SETUP");
  expect(error.faults.map(({ file, line, message, fix }) => `${file}:${line} ${message} ${fix}`)).toEqual(
    [
      /^belay.yaml:1 .*Did you mean "strong"/,
      /:5 .*Did you mean "anthropic"/,
      /:6 .*Did you mean "concurrency"/,
      /:7 .*not a duration/,
      /:8 .*host is taken/,
      /:9 .*cannot stand for host/,
      /:10 base_url has no effect/,
      /:11 .*names no command/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  ["api_key: sk-s3cret", "key_env"],
  ["apiKey: sk-s3cret", "key_env"],
  ["key_env: sk-s3cret", "name of the variable"],
  ["key_env: gsk_s3cretAb", "name of the variable"],
  ["key: @s3cret", "in quotes"],
  ["base_url: ftp://me:s3cret@host", "not an address"],
])("%s is refused without being repeated", async (line, advice) => {
  const error = await refusal(`workers:\n  a:\n    model: openai/m\n    ${line}`);
  expect(error.message).toContain(advice);
  expect(error.message + JSON.stringify(error.faults)).not.toContain("s3cret");
});
