// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how belay.yaml names a variable
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { McpClients } from "../../src/workers/mcp/client.js";
import { mcpSchema } from "../../src/workers/mcp/config.js";
import { mcpKeyVariables } from "../../src/workers/mcp/servers.js";
import { factsOf, sendSignal } from "../../src/workspace/proc.js";
import { until } from "../support/cli.js";
import { createServer, MCP_SERVER } from "../support/mcp-server.mjs";

const TOKEN = "tok_9fQ2xL7pZ4mK8vB3";
const STDIO = { command: process.execPath, args: [MCP_SERVER] };
const never = new AbortController().signal;
const gone = (pid) => !sendSignal(pid, 0) || factsOf(pid)?.zombie;

function open(server, env = {}) {
  const clients = new McpClients(mcpSchema.parse({ shop: server }), {
    dir: ".",
    env: { PATH: process.env.PATH, ...env },
  });
  onTestFinished(() => clients.close());
  return { clients, call: (tool, input = {}, signal = never) => clients.call(`shop/${tool}`, input, signal) };
}

/** `trouble.status` answers every request in the server's place. */
async function serveHttp() {
  const seen = { calls: [], headers: [] };
  const trouble = { status: 0 };
  let older: SSEServerTransport;
  const http = createHttpServer(async (request, response) => {
    seen.headers.push(request.headers);
    if (trouble.status) return response.writeHead(trouble.status).end(`Not for ${request.headers.authorization}`);
    if (request.url.startsWith("/messages")) return older.handlePostMessage(request, response);
    const server = createServer((name) => seen.calls.push(name));
    if (request.url === "/sse") {
      older = new SSEServerTransport("/messages", response);
      return server.connect(older);
    }
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = () => void http.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${http.address().port}`, seen, trouble, stop };
}

describe("mcp in belay.yaml", () => {
  test("takes what other programs' settings hold", () => {
    const mcpServers = {
      files: {
        type: "stdio",
        command: "npx",
        args: ["-y", "x", 8080],
        env: { DEBUG: true },
        autoApprove: [],
        timeout: 60,
      },
      web: { serverUrl: "https://example.com/mcp", headers: { Authorization: "Bearer ${env:WEB}" } },
      old: { type: "sse", url: "http://localhost:1/sse" },
      off: { command: "x", disabled: true },
    };
    expect(mcpSchema.parse({ mcpServers })).toEqual({
      files: { command: "npx", args: ["-y", "x", "8080"], env: { DEBUG: "true" } },
      web: { url: "https://example.com/mcp", headers: { Authorization: "Bearer ${env:WEB}" }, sse: false },
      old: { url: "http://localhost:1/sse", headers: {}, sse: true },
    });
  });

  test.each([
    [{}, /either a command/],
    [{ command: "x", url: "http://localhost/" }, /either a command/],
    [{ url: "localhost" }, /not an address/],
    [{ command: "x", headers: { a: "b" } }, /no effect/],
    [{ command: "x", arg: [] }, /Unrecognized key/],
    [{ command: "x", env: { GITHUB_TOKEN: TOKEN } }, /does not belong/],
    [{ url: "http://localhost/", headers: { Authorization: `Bearer ${TOKEN}` } }, /does not belong/],
  ])("refuses %j, and repeats no secret", (server, fault) => {
    const message = mcpSchema.safeParse({ shop: server }).error?.message;
    expect(message).toMatch(fault);
    expect(message).not.toContain(TOKEN);
  });

  test("tells the variables that hold secrets from those that do not", () => {
    const servers = mcpSchema.parse({
      a: {
        command: "x",
        args: ["${HOME}", "${A_TOKEN}"],
        env: { API_KEY: "${B}", KEY_FILE: "${HOME}/k", PATH: "${PATH}" },
      },
      b: { url: "${WHERE}/mcp", headers: { Authorization: "Bearer ${C}" } },
    });
    expect(mcpKeyVariables(servers).sort()).toEqual(["A_TOKEN", "B", "C"]);
  });
});

describe("a server that Belay starts", () => {
  test("lists and runs its tools, with only the variables that it was given", async () => {
    const { clients, call } = open(
      { ...STDIO, env: { KEY: "${SHOP}", MODE: "${MODE:-test}" } },
      { SHOP: TOKEN, OPENAI_API_KEY: "sk-1" },
    );
    const names = async (...patterns) => (await clients.tools(patterns)).map(({ name }) => name);
    expect(await names("shop/f*", "shop/fail")).toEqual(["shop/find", "shop/fail"]);
    await expect(names("shop/fnd")).rejects.toMatchObject({
      code: "BAD_SETUP",
      message: expect.stringContaining('mean "find"'),
    });
    await expect(names("shp/*")).rejects.toThrow('Did you mean "shop"?');

    expect(await call("add", { a: 1, b: 2 })).toEqual({ kind: "result", value: { sum: 3 }, text: "3" });
    expect(await call("fail")).toEqual({ kind: "error", reason: "There is no such order." });
    expect(await call("other")).toEqual({ kind: "error", reason: expect.stringContaining("Unknown tool") });
    expect(await call("add", '{"a":')).toEqual({ kind: "error", reason: expect.stringContaining("JSON object") });
    expect((await call("picture")).value).toBe("A chart:\n[Left out, as it is not text: image/png]");
    const long = await call("long", { size: 50_000 });
    expect(long.value).toHaveLength(50_000);
    expect(long.text).toMatch(/^x{8000}\n\[34,000 characters cut here.*\]\nx{8000}$/);
    const { env } = (await call("about")).value;
    expect(env).toMatchObject({ KEY: TOKEN, MODE: "test" });
    expect(Object.keys(env)).not.toContain("OPENAI_API_KEY");
  });

  test("is shared, is started again after it dies, and ends with all that it started", async () => {
    const { clients, call } = open(STDIO);
    const [first, second] = await Promise.all([call("about"), call("about")]);
    expect(second.value.pid).toBe(first.value.pid);
    expect(await call("crash")).toEqual({ kind: "unknown", reason: expect.stringContaining("Out of memory.") });
    const { pids } = (await call("linger")).value;
    expect(pids.some(gone)).toBe(false);
    await clients.close();
    expect(pids.every(gone)).toBe(true);
  });

  test("cannot fill the memory with one result", async () => {
    const result = await open(STDIO).call("long", { size: LIMITS.replyBytes + 1 });
    expect(result).toEqual({ kind: "unknown", reason: expect.stringContaining("more than 16 MB") });
  });

  test.each([
    [{ command: "sh", args: ["-c", 'echo "Bad key $KEY" >&2'], env: { KEY: "${SHOP}" } }, "Bad key [masked SHOP]"],
    [{ command: "no-such-program" }, 'the program "no-such-program"'],
    [{ command: "sh", env: { KEY: "${UNSET}" } }, "the variable UNSET"],
  ])("says why %j cannot start", async (server, why) => {
    const { clients, call } = open(server, { SHOP: TOKEN });
    await expect(clients.tools(["shop/*"])).rejects.toMatchObject({
      code: "BAD_SETUP",
      message: expect.stringContaining(why),
    });
    expect(await call("find")).toEqual({ kind: "unavailable", reason: expect.stringContaining(why) });
  });

  test("has surely not had a call that was stopped while it was starting", async () => {
    const stop = new AbortController();
    const calling = open({ command: "sh", args: ["-c", "cat >/dev/null"] }).call("find", {}, stop.signal);
    stop.abort();
    expect(await calling).toMatchObject({ kind: "unavailable" });
  });
});

describe.each(["http", "sse"])("a server over %s", (type) => {
  async function connect() {
    const http = await serveHttp();
    const server = { type, url: `${http.url}/${type}`, headers: { Authorization: "Bearer ${SHOP}" } };
    return { ...http, ...open(server, { SHOP: TOKEN }) };
  }

  test("is called with its headers, and a refusal is told from a doubt", async () => {
    const { call, seen, trouble } = await connect();
    const sum = async () => (await call("add", { a: 1, b: 2 })).value;
    expect(await sum()).toEqual({ sum: 3 });
    expect(new Set(seen.headers.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
    trouble.status = 504;
    expect(await call("add")).toMatchObject({ kind: "unknown" });
    trouble.status = 401;
    expect(await call("add")).toEqual({
      kind: "unavailable",
      reason: expect.stringContaining("401 Not for Bearer [masked"),
    });
    trouble.status = 0;
    expect(await sum()).toEqual({ sum: 3 });
  });

  test("leaves a call in doubt when it goes away, and has surely not had the next", async () => {
    const { call, seen, stop } = await connect();
    const calling = call("hang");
    await until(() => seen.calls.length > 0);
    stop();
    expect(await calling).toMatchObject({ kind: "unknown" });
    expect(await call("add")).toMatchObject({ kind: "unavailable" });
  });
});

test("an MCP call does not die at 60 seconds, but when it is stopped", async () => {
  const { url, seen } = await serveHttp();
  const { clients, call } = open({ url });
  await clients.tools(["shop/*"]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const stop = new AbortController();
  const calling = call("hang", {}, stop.signal);
  await until(() => seen.calls.length > 0);
  await vi.advanceTimersByTimeAsync(600_000);
  stop.abort();
  expect(await calling).toEqual({ kind: "unknown", reason: expect.stringContaining("the call was stopped") });
});
