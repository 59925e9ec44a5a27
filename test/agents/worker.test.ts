import { describe, expect, onTestFinished, test } from "vitest";
import { addressOf, readResponse } from "../../src/workers/agents/call.js";
import { Transcript } from "../../src/workers/agents/transcript.js";
import { loadConfig } from "../../src/workers/config.js";
import { resolveEndpoint } from "../../src/workers/http/endpoint.js";
import { openWorker, probeWorker } from "../../src/workers/registry.js";
import {
  AGENTS,
  attempt,
  environment,
  KEY,
  lacking,
  rawModel,
  scratch,
  scriptedModel,
  settingsFor,
} from "./support.js";

const { claude, codex } = AGENTS;
const request = { messages: [{ role: "user", content: "Do it." }], schema: null };
const stream = (...events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const send = (response, ...events) =>
  response.writeHead(200, { "content-type": "text/event-stream" }).end(stream(...events));
const refuse = (response, status, error, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify({ error }));

/** A reply of the Responses API with one item. */
const responding = (item) => [
  { type: "response.created", response: { id: "r" } },
  { type: "response.output_item.done", item },
  {
    type: "response.completed",
    response: { id: "r", usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 } },
  },
];
const saying = (text) => responding({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });

async function open(settings, env = {}, place = scratch()) {
  const context = { dir: place.top, env: { ...environment(place.home), ...env } };
  const worker = await openWorker("agent", { workers: { agent: settings } }, context);
  onTestFinished(() => worker.close());
  return worker;
}

describe("setting up", () => {
  const any = { model: "claude-cli", command: ["true"] };

  test.each([
    ["claude-cli", "npm install -g @anthropic-ai/claude-code"],
    ["codex-cli/m", "npm install -g @openai/codex"],
    ["dsh", "npm install -g @deepseek-ai/dsh"],
    ["acp/opencode acp", "npm install -g opencode-ai"],
  ])("%s, when it is missing, gives its install line", async (name, line) => {
    const { top } = scratch();
    expect(await probeWorker(name, { workers: {} }, { dir: top, env: { HOME: top, PATH: top } })).toEqual({
      ok: false,
      detail: expect.stringContaining(line),
    });
  });

  test("with no key and no login, or one that has expired, it says how to get one", async () => {
    await expect(open(any)).rejects.toThrow(/not logged in.*setup-token.*ANTHROPIC_API_KEY/);
    const place = scratch({
      "home/.claude/.credentials.json": '{"claudeAiOauth": {"accessToken": "old", "expiresAt": 1}}',
    });
    await expect(open(any, {}, place)).rejects.toThrow("has expired");
  });

  test("an attempt reserves its cap, or what is left, but never so little that it could do nothing", async () => {
    const worker = await open({ ...any, cap: { usd: 3 } }, { ANTHROPIC_API_KEY: KEY });
    expect([undefined, 10, 1.5, 0].map((usdLeft) => worker.ceiling({ ...request, usdLeft }).usd)).toEqual([
      3, 3, 1.5, 0.05,
    ]);
  });

  test("a subscription reserves no money", async () => {
    expect((await open(any, { CLAUDE_CODE_OAUTH_TOKEN: KEY })).ceiling({ ...request, usdLeft: 0 }).usd).toBe(0);
  });

  test.each([
    ["{ model: codex-cli, temperature: 1 }", "has no effect"],
    ["{ model: acp/x, uses: local }", "behind an API"],
    ["{ model: dsh, cap: { usd: 0 } }", "cap"],
    [`{ model: acp/x, env: { MY_TOKEN: ${KEY} } }`, "key_env"],
  ])("%s is refused", async (entry, advice) => {
    const { top } = scratch({ "belay.yaml": `workers:\n  a: ${entry}` });
    await expect(loadConfig(top)).rejects.toThrow(advice);
  });
});

test.each([
  [
    "Anthropic's",
    stream(
      {
        type: "message_start",
        message: {
          usage: { input_tokens: 40, cache_read_input_tokens: 40, cache_creation_input_tokens: 20, output_tokens: 1 },
        },
      },
      { type: "message_delta", usage: { output_tokens: 10 } },
      { type: "message_stop" },
    ),
    20,
  ],
  [
    "the Responses",
    stream({
      type: "response.completed",
      response: { usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 40 }, output_tokens: 10 } },
    }),
    0,
  ],
  [
    "the chat",
    stream(
      { choices: [{ finish_reason: "stop" }] },
      { usage: { prompt_tokens: 100, prompt_cache_hit_tokens: 40, completion_tokens: 10 } },
    ),
    0,
  ],
])("tokens are counted alike in %s API", (_, body, cacheWrite) => {
  expect(readResponse(body)).toMatchObject({ whole: true, tokens: { input: 100, output: 10, cached: 40, cacheWrite } });
});

test("a call in Anthropic's protocol goes to where DeepSeek serves that", () => {
  const deepseek = resolveEndpoint({ provider: "deepseek", model: "m" }, {}, { DEEPSEEK_API_KEY: KEY });
  const paths = ["/messages", "/chat/completions"].map((path) => new URL(addressOf(deepseek, path)).pathname);
  expect(paths).toEqual(["/anthropic/v1/messages", "/chat/completions"]);
});

test("a long transcript keeps its ends, and says what it left out", () => {
  const transcript = new Transcript();
  for (let n = 1; n <= 600; n++) transcript.add("said", n === 600 ? "x".repeat(2005) : `${n}`);
  expect(`${transcript}`).toMatch(
    /^said: 1\n.*said: 250\n\[100 entries left out\]\nsaid: 351\n.*x \[and 5 characters\]$/s,
  );
});

describe.skipIf(lacking(claude.files))("with Claude Code", () => {
  test("doctor gives its version and who pays", async () => {
    const { top, home } = scratch();
    const config = { workers: { a: { ...claude.settings, key_env: "MODEL_KEY" } } };
    const { ok, detail } = await probeWorker("a", config, { dir: top, env: environment(home) });
    expect([ok, detail]).toEqual([true, expect.stringMatching(/^Claude Code \d.*MODEL_KEY/)]);
  });

  test("a short outage does not lose the work so far, and a lasting one ends the attempt", async () => {
    const down = { status: 529, error: { message: "Overloaded" } };
    const brief = await scriptedModel([claude.shell("true"), down, "Done."]);
    expect(await attempt(settingsFor(claude, brief.url))).toMatchObject({ kind: "answer", output: "Done." });
    const lasting = await scriptedModel([claude.shell("true"), down]);
    expect(await attempt(settingsFor(claude, lasting.url))).toMatchObject({
      kind: "outage",
      usage: { inputTokens: 1000 },
    });
    expect(lasting.requests).toHaveLength(4);
  });

  test("a command that hangs fails the attempt, and is no outage", async () => {
    const model = await scriptedModel([claude.shell("tail -f /dev/null")]);
    expect(await attempt({ ...settingsFor(claude, model.url), idle: 2000 })).toMatchObject({
      kind: "unusable",
      reason: expect.stringContaining("no sign of life"),
    });
  });

  test("prose where JSON was asked for is no answer", async () => {
    const model = await scriptedModel(["All done!"]);
    expect(await attempt(settingsFor(claude, model.url), { request: { schema: { type: "object" } } })).toMatchObject({
      kind: "unusable",
    });
  });

  test("a subscription is free, follows a renewed login, keeps it from the agent, and waits for its quota", async () => {
    const login = (accessToken) => JSON.stringify({ claudeAiOauth: { accessToken, refreshToken: "never-sent" } });
    const place = scratch({ "home/.claude/.credentials.json": login("first-token") });
    const resetsAt = Math.round(Date.now() / 1000) + 3600;
    const block = { type: "tool_use", id: "t", name: "Bash", input: {} };
    const command = `env; cat '${place.home}/.claude/.credentials.json'`;
    const model = await rawModel((response, n) => {
      if (n > 1)
        return refuse(response, 429, { type: "rate_limit_error" }, { "anthropic-ratelimit-unified-reset": resetsAt });
      place.put("home/.claude/.credentials.json", login("second-token"));
      send(
        response,
        {
          type: "message_start",
          message: {
            id: "m",
            role: "assistant",
            model: "claude-sonnet-4-5",
            content: [],
            usage: { input_tokens: 100, output_tokens: 1 },
          },
        },
        { type: "content_block_start", index: 0, content_block: block },
        {
          type: "content_block_delta",
          index: 0,
          delta: { type: "input_json_delta", partial_json: JSON.stringify({ command }) },
        },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 10 } },
        { type: "message_stop" },
      );
    });
    const reply = await attempt({ ...claude.settings, base_url: model.url, login: true }, { place });
    expect(reply).toMatchObject({ kind: "outage", usage: { inputTokens: 100, usd: 0 } });
    expect(reply.retryAfterMs).toBeGreaterThan(3_400_000);
    expect(model.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer first-token",
      "Bearer second-token",
    ]);
    expect(model.requests[0].headers["anthropic-beta"]).toContain("oauth");
    expect(model.requests[1].body).toContain("PATH=");
    expect(model.requests[1].body).not.toMatch(/first-token|second-token|never-sent/);
  });
});

describe.skipIf(lacking(codex.files))("with Codex", () => {
  test("it is stopped before the call that would pass its cap, though it reports usage only at the end", async () => {
    const model = await scriptedModel([codex.shell("true")]);
    const settings = { ...settingsFor(codex, model.url), price: { input: 100, output: 0 } };
    expect(await attempt(settings, { request: { usdLeft: 0.35 } })).toMatchObject({
      kind: "unusable",
      reason: expect.stringContaining("cap of $0.35"),
      usage: { inputTokens: 3000, usd: expect.closeTo(0.3) },
    });
    expect(model.requests).toHaveLength(3);
  });

  test("a model with no price is not free, and is held by tokens", async () => {
    const model = await scriptedModel([codex.shell("true")]);
    const settings = { ...settingsFor(codex, model.url), model: "codex-cli/unheard-of", cap: { tokens: 2500 } };
    expect(await attempt(settings)).toMatchObject({
      reason: expect.stringContaining("2,500 tokens"),
      usage: { inputTokens: 2000, usd: null },
    });
  });

  test("it can use the step's tools", async () => {
    const item = { type: "function_call", call_id: "c", namespace: "mcp__belay", name: "docs_find", arguments: "{}" };
    const model = await rawModel((response, n) => send(response, ...(n === 1 ? responding(item) : saying("Done."))));
    const tools = [{ name: "docs/find", description: "Finds.", schema: { type: "object" } }];
    const call = async ({ id, name }) => ({ id, name, text: `${name} found rope` });
    expect(await attempt(settingsFor(codex, model.url), { access: "read", request: { tools }, call })).toMatchObject({
      output: "Done.",
    });
    expect(model.requests[1].body).toContain("docs/find found rope");
  });

  test("its default model, which calls tools from a script, can write", async () => {
    const input = 'text(await tools.exec_command({ cmd: "echo hi > a.txt; cat a.txt | tr h H" }))';
    const item = { type: "custom_tool_call", call_id: "c", name: "exec", input };
    const model = await rawModel((response, n) => send(response, ...(n === 1 ? responding(item) : saying("Done."))));
    const reply = await attempt({ ...settingsFor(codex, model.url), model: "codex-cli" });
    expect(reply.transcript).toMatch(/^called: .*\nresult: Hi\nsaid: Done.$/);
  });

  test("a subscription is sent with its account, and a spent quota names its reset", async () => {
    const place = scratch({ "home/.codex/auth.json": '{"tokens": {"access_token": "the-token", "account_id": "me"}}' });
    const resets_at = Math.round(Date.now() / 1000) + 3600;
    const model = await rawModel((response) => refuse(response, 429, { type: "usage_limit_reached", resets_at }));
    const reply = await attempt({ ...codex.settings, base_url: model.url, login: true }, { place });
    expect(reply.retryAfterMs).toBeGreaterThan(3_400_000);
    expect(model.requests[0].headers).toMatchObject({ authorization: "Bearer the-token", "chatgpt-account-id": "me" });
  });

  test.each([
    ["a stream that is cut", saying("Done.").slice(0, 2), "outage"],
    [
      "a failure inside a stream",
      [{ type: "response.failed", response: { error: { code: "insufficient_quota" } } }],
      "misconfigured",
    ],
    ["an empty reply", saying(""), "unusable"],
  ])("%s is no answer", async (_, events, kind) => {
    const model = await rawModel((response) => send(response, ...events));
    expect(await attempt(settingsFor(codex, model.url))).toMatchObject({ kind });
  });
});

describe.skipIf(lacking())("with a scripted program", () => {
  const running = (script: string, url: string) => ({
    model: "claude-cli",
    command: ["sh", "-c", script],
    base_url: url,
    key_env: "MODEL_KEY",
  });

  test("an exit code of 0 with no closing event is no pass", async () => {
    const model = await rawModel(() => {});
    expect(await attempt(running("echo Done.; echo 'unknown flag' >&2", model.url))).toMatchObject({
      kind: "misconfigured",
      reason: expect.stringContaining("unknown flag"),
    });
  });

  test("an agent that gives up on a silent model has met an outage", async () => {
    const model = await rawModel((response) => response.writeHead(200).write(":\n\n"));
    const place = scratch({
      "work/ask.mjs": `const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: pass } = process.env;
        const stop = new AbortController();
        await fetch(url + "/v1/messages", { method: "POST", body: "{}", headers: { "x-api-key": pass }, signal: stop.signal });
        stop.abort();
        console.log(JSON.stringify({ type: "result", is_error: true }));`,
    });
    expect(await attempt(running("node ask.mjs", model.url), { place })).toMatchObject({ kind: "outage" });
  });

  test("an agent whose model has said nothing by the deadline has met an outage, which uses no attempt", async () => {
    const stop = new AbortController();
    const model = await rawModel(() => stop.abort());
    const place = scratch({
      "work/ask.mjs": `const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: pass } = process.env;
        await fetch(url + "/v1/messages", { method: "POST", body: "{}", headers: { "x-api-key": pass } });`,
    });
    const reply = await attempt(running("node ask.mjs", model.url), { place, signal: stop.signal });
    expect(reply).toMatchObject({ kind: "outage", unreachable: true });
  });

  test("a success whose model declined is no answer", async () => {
    const model = await rawModel((response) => response.end("{}"));
    const result = { type: "result", subtype: "success", is_error: false, stop_reason: "refusal", result: "No." };
    expect(await attempt(running(`echo '${JSON.stringify(result)}'`, model.url))).toMatchObject({
      reason: expect.stringContaining("stopped with refusal"),
    });
  });

  test("the meter passes on only calls to the model, and only from its agent", async () => {
    const model = await rawModel((response) => response.end("{}"));
    const place = scratch({
      "work/ask.mjs": `const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: pass } = process.env;
        const status = async (path, key) => (await fetch(url + path, { method: "POST", body: "{}", headers: { "x-api-key": key } })).status;
        const result = [await status("/v1/files", pass), await status("/v1/messages", "other"), await status("/v1/messages", pass)].join();
        console.log(JSON.stringify({ type: "result", subtype: "success", is_error: false, result }));`,
    });
    expect(await attempt(running("node ask.mjs", model.url), { place })).toMatchObject({
      output: "404,401,200",
      usage: { incomplete: true },
    });
    expect(model.requests.map(({ url, headers }) => [url, headers["x-api-key"]])).toEqual([["/v1/messages", KEY]]);
  });

  /** Asks leave to edit, reports `cost`, and answers with the leave that it got and its key. */
  const ACP = `const say = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const update = (update) => say({ method: "session/update", params: { sessionId: "s", update } });
    const options = ["allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));
    let prompt;
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, result } = JSON.parse(line);
      if (method === "initialize") say({ id, result: { protocolVersion: Number(process.env.SPEAKS ?? 1) } });
      if (method === "session/new") say({ id, result: { sessionId: "s" } });
      if (method === "session/prompt") {
        prompt = id;
        say({ id: "p", method: "session/request_permission", params: { sessionId: "s", toolCall: { toolCallId: "t", kind: "edit" }, options } });
      }
      if (id !== "p") return;
      update({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: Number(process.env.COST), currency: "USD" } });
      update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: result.outcome.optionId + " " + process.env.MODEL_KEY } });
      say({ id: prompt, result: { stopReason: "end_turn", usage: JSON.parse(process.env.USED ?? "null") } });
    });`;

  test.each([
    ["read", { env: { COST: "0" } }, { output: "reject_once undefined", usage: { usd: 0 } }],
    [
      "write",
      { env: { COST: "0.5" }, key_env: "MODEL_KEY" },
      { output: `allow_once ${KEY}`, usage: { usd: 0.5, incomplete: true } },
    ],
    ["read", { env: { SPEAKS: "9" } }, { kind: "misconfigured", reason: expect.stringContaining("version 9") }],
    [
      "read",
      { env: { COST: "0", USED: '{"totalTokens":45,"inputTokens":10,"outputTokens":5,"thoughtTokens":30}' } },
      { usage: { inputTokens: 10, outputTokens: 35 } },
    ],
    ["write", { env: { COST: "0" }, key_env: "MODEL_KEY" }, { kind: "answer", usage: undefined }],
    ["write", { env: { COST: "9" }, key_env: "MODEL_KEY" }, { kind: "unusable", usage: { usd: 9 } }],
  ])("an ACP agent that is not metered, with %s access and %j", async (access, settings, expected) => {
    const place = scratch({ "agent.cjs": ACP });
    expect(await attempt({ model: "acp/node agent.cjs", ...settings }, { place, access })).toMatchObject(expected);
  });
});
