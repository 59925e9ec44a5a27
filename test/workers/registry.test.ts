import { describe, expect, test } from "vitest";
import { checkWorker, keyVariables, openWorker, probeWorker } from "../../src/workers/registry.js";
import { DUMMY_KEY } from "../support/model-server.js";
import { request, serve } from "./harness.js";

const config = { workers: { strong: { model: "openai/m", key_env: "MY_KEY" } } };
const open = (name, env) => openWorker(name, config, { dir: ".", env });
const signal = new AbortController().signal;

test.each([
  "strong",
  "host",
  "mock",
  "mock/a/b.yaml",
  "local",
  "local/tiny",
  "local/../m.gguf",
  "local/hf:a/b",
  "openrouter/a/b:free",
])("%s is a worker", (name) => expect(checkWorker(name, config)).toBeUndefined());

test.each([
  ["stong", 'Did you mean "strong"'],
  ["opnai/m", 'Did you mean "openai"'],
  ["groq/m", "base_url"],
  ["openai", "openai/MODEL"],
  ["local/smal", 'Did you mean "small"'],
  ["acp", "acp/COMMAND"],
  ["claude-cli/--help", "names no model"],
  ["codex-cl", 'Did you mean "codex-cli"'],
  ["constructor", "no worker"],
  ["", "no worker"],
])("%j is not", (name, text) => expect(Object.values(checkWorker(name, config)).join(" ")).toContain(text));

test("key variables include those that workers name", () => {
  expect(keyVariables(config)).toEqual(expect.arrayContaining(["OPENAI_API_KEY", "OPENROUTER_API_KEY", "MY_KEY"]));
});

describe("opening", () => {
  test.each([
    ["anthropic/m", {}, "export ANTHROPIC_API_KEY="],
    ["strong", { OPENAI_BASE_URL: "http://127.0.0.1:1", OPENAI_API_KEY: DUMMY_KEY }, "export MY_KEY="],
    ["openai/m", { OPENAI_API_KEY: "Bearer x" }, "the key alone"],
    ["openai/m", { OPENAI_BASE_URL: "localhost:1" }, "OPENAI_BASE_URL is not an HTTP address"],
    ["openai/m", { OPENAI_BASE_URL: "http://127.0.0.1:1", HTTPS_PROXY: "?" }, "HTTPS_PROXY"],
  ])("%s with %j says what to do", async (name, env, text) => {
    await expect(open(name, env)).rejects.toMatchObject({ code: "BAD_SETUP", message: expect.stringContaining(text) });
  });

  test("gives the default limits", async () => {
    const { env } = await serve(() => "Hi");
    expect(await open("openai/m", env)).toMatchObject({
      concurrency: 8,
      patienceMs: 1_800_000,
      timeoutMs: 600_000,
      scripted: false,
    });
    expect(await open("ollama/m", env)).toMatchObject({ concurrency: 1 });
  });

  test.each(["openai", "anthropic"])("%s on another server needs no key, and sends none", async (provider) => {
    const { url, calls } = await serve(() => "Hi");
    const worker = await open(`${provider}/m`, { OPENAI_BASE_URL: url, ANTHROPIC_BASE_URL: url });
    expect(await worker.ask(request(), signal)).toMatchObject({ output: "Hi" });
    expect([calls[0].headers.authorization, calls[0].headers["x-api-key"]]).toEqual([undefined, undefined]);
  });

  test("credentials in a URL are used and never shown", async () => {
    const { url, calls } = await serve((call) => ({
      status: 401,
      body: `${call.url} ${call.headers.authorization} s3cret-1`,
    }));
    const worker = await open("openai/m", {
      OPENAI_BASE_URL: `${url.replace("//", "//me:s3cret-1@")}/v1?key=s3cret-2`,
    });
    const reply = await worker.ask(request(), signal);
    expect(calls[0]).toMatchObject({
      url: "/v1/chat/completions?key=s3cret-2",
      headers: { authorization: `Basic ${btoa("me:s3cret-1")}` },
    });
    expect(reply).toMatchObject({ kind: "misconfigured", reason: expect.stringContaining("key=*** Basic *** ***") });
  });

  test("a loopback server is not reached through the proxy", async () => {
    const [server, proxy] = [await serve(() => "Direct"), await serve(() => "Proxied")];
    const worker = await open("openai/m", { ...server.env, HTTP_PROXY: proxy.url });
    expect(await worker.ask(request(), signal)).toMatchObject({ output: "Direct" });
  });
});

describe("probing", () => {
  test.each([
    ["openai/gpt-4o-mini", {}, true, /accepts the key in OPENAI_API_KEY\. Its price is known/],
    ["anthropic/home-made", {}, true, /does not list home-made.*price is unknown/],
    ["openai/gpt-4o-mini", { OPENAI_API_KEY: "wrong" }, false, /key in OPENAI_API_KEY was refused/],
    ["strong", {}, false, /MY_KEY is not set/],
    ["ollama/llama3.2", { OLLAMA_API_KEY: DUMMY_KEY }, true, /It is free/],
    ["ollama/absent", { OLLAMA_API_KEY: DUMMY_KEY }, false, /ollama pull absent/],
    ["mock/absent.yaml", {}, false, /Cannot read absent.yaml/],
    ["nobody", {}, false, /no worker/],
  ])("%s with %j costs no call", async (name, extra, ok, detail) => {
    const { env, calls } = await serve(() => "Hi", { models: ["gpt-4o-mini", "llama3.2:latest"] });
    const probe = await probeWorker(name, config, { dir: ".", env: { ...env, ...extra } });
    expect(probe).toEqual({ ok, detail: expect.stringMatching(detail) });
    expect(calls).toEqual([]);
  });

  test("a server that is down says so", async () => {
    const { env, close } = await serve(() => "Hi");
    await close();
    const probe = await probeWorker("ollama/m", config, { dir: ".", env });
    expect(probe).toEqual({ ok: false, detail: expect.stringContaining("ollama serve") });
  });
});
