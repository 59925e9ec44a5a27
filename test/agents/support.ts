/** Drives the real coding agents against a scripted model on the loopback. programs/install.sh installs them. */

import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { openWorker } from "../../src/workers/registry.js";
import { openRoom } from "../../src/workspace/sandbox/sandbox.js";
import { NO_SANDBOX } from "../support/sandbox.js";

export const KEY = "dummy-key-4f9A2c7E1b";

const installed = (path: string) => resolve(import.meta.dirname, "programs", path);
const platform = `${process.platform}-${process.arch}`;
const claude = installed(`node_modules/@anthropic-ai/claude-code-${platform}/claude`);
const codex = installed("node_modules/@openai/codex/bin/codex.js");
const opencode = installed(`node_modules/opencode-${platform}/bin/opencode`);
const dsh = [`dsh/node_modules/node-${platform}/bin/node`, "dsh/node_modules/@deepseek-ai/dsh/lib/bin.js"].map(
  installed,
);

const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });

/** For each: its entry in belay.yaml, and how its model asks for a command, a file or one of the step's tools. */
export const AGENTS = {
  claude: {
    files: [claude],
    settings: { model: "claude-cli/claude-sonnet-4-5", command: [claude] },
    shell: (command) => call("Bash", { command }),
    write: (file_path, content) => call("Write", { file_path, content }),
    tool: (name, input) => call(`mcp__belay__${name}`, input),
  },
  codex: {
    files: [codex],
    settings: { model: "codex-cli/gpt-5", command: [codex] },
    shell: (cmd) => call("exec_command", { cmd }),
    write: (path, content) => call("exec_command", { cmd: `printf %s '${content}' > '${path}'` }),
    // aimock cannot name a tool's namespace, as Codex needs.
    tool: undefined,
  },
  dsh: {
    files: dsh,
    settings: { model: "dsh/deepseek-chat", command: dsh },
    shell: (command) => call("bash", { command, description: "Run it" }),
    write: (file_path, content) => call("write", { file_path, content }),
    tool: (name, input) => call(`mcp__belay__${name}`, input),
  },
  opencode: {
    files: [opencode],
    settings: { model: `acp/"${opencode}" acp`, uses: "openai/gpt-4o" },
    shell: (command) => call("bash", { command, description: "Run it" }),
    write: (filePath, content) => call("write", { filePath, content }),
    tool: (name, input) => call(`belay_${name}`, input),
  },
};

/** Whether to skip a test that needs a sandbox and these files. CI never does. */
export function lacking(files: string[] = []): boolean {
  return (
    process.env.CI !== "true" &&
    (NO_SANDBOX || process.platform !== "linux" || !files.every((file) => existsSync(file)))
  );
}

/** The worker's entry in belay.yaml. Its key is in MODEL_KEY. */
export function settingsFor(agent, url: string) {
  return { ...agent.settings, base_url: `${url}/v1`, key_env: "MODEL_KEY" };
}

/** All that a test's Belay knows of its user. */
export function environment(home: string) {
  return { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, MODEL_KEY: KEY };
}

/**
 * Gives `replies` in turn, and the last for ever. Each is a text, a response of aimock's, or a function from the request
 * to one of those. Each counts 1,000 tokens in and 10 out.
 */
export async function scriptedModel(replies) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  const requests = [];
  const usage = { input_tokens: 1000, output_tokens: 10, prompt_tokens: 1000, completion_tokens: 10 };
  mock.addFixture({
    match: { predicate: () => true },
    response: async (request) => {
      const next = replies[Math.min(requests.push(request), replies.length) - 1];
      const reply = typeof next === "function" ? await next(request) : next;
      return reply.error ? reply : { usage, ...(typeof reply === "string" ? { content: reply } : reply) };
    },
  });
  await mock.start();
  onTestFinished(() => mock.stop());
  return { url: mock.url, requests };
}

/** For what aimock cannot do. `handle` gets the response, and the number of the request from 1. */
export async function rawModel(handle) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    handle(response, requests.push({ url: request.url, headers: request.headers, body }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A fresh home and a folder to work in. `files` are by their path from the folder that holds both. */
export function scratch(files: Record<string, string> = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "belay agent-")));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const [home, root] = [join(top, "home"), join(top, "work")];
  const put = (path: string, text: string) => {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  };
  for (const folder of [home, root]) mkdirSync(folder);
  for (const [path, text] of Object.entries(files)) put(path, text);
  return { top, home, root, put };
}

/** One attempt by the worker that `settings` describe. */
export async function attempt(settings, options = {}) {
  const { place = scratch(), access = "write", prompt = "Do the task.", request = {}, call } = options;
  const env = { ...environment(place.home), ...options.env };
  const worker = await openWorker("agent", { workers: { agent: settings } }, { dir: place.top, env });
  onTestFinished(() => worker.close());
  const room = openRoom({ root: place.root, dir: place.root, access, network: false, hidden: [], readable: [], env });
  const messages = [{ role: "user", content: prompt }];
  const signal = options.signal ?? AbortSignal.timeout(100_000);
  return worker.ask({ step: "fix", attempt: 1, messages, schema: null, data: {}, ...request }, signal, { room, call });
}
