import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { CallToolResultSchema, ListToolsResultSchema, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { LONGEST_TIMER_MS } from "../../base/limits.js";
import { type McpResult, resultOf } from "./result.js";
import { type McpServer, VARIABLE } from "./servers.js";
import { NotDelivered, ProcessTransport } from "./stdio.js";

export interface McpContext {
  /** Where servers start. */
  dir: string;
  env: NodeJS.ProcessEnv;
}

/** A server that npx or uvx starts may have to be downloaded first. */
const START = { timeout: 180_000 };
const MOST_PAGES = 1_000;

/** All that a server gets of the user's environment, unless its `env` asks for more. */
const INHERITED = /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|TMPDIR|TZ|LANG|LC_\w+|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;

/** One session with one server. */
export class Connection {
  /** Rejects with why the server cannot be used. */
  readonly tools: Promise<Tool[]>;
  readonly #name: string;
  readonly #client = new Client({ name: "belay", version: "1" });
  #transport: Transport | undefined;
  #closed = false;
  /** It refused a call. Others that it has in hand may still end well. */
  #spent = false;

  constructor(name: string, server: McpServer, context: McpContext) {
    this.#name = name;
    this.#client.onclose = () => {
      this.#closed = true;
    };
    this.tools = this.#start(server, context).catch(async (error) => {
      await this.close();
      throw new Error(this.#explain("could not be started", error));
    });
  }

  get usable(): boolean {
    return !this.#closed && !this.#spent && (this.#process?.open ?? true);
  }

  async call(tool: string, input: JsonObject, signal: AbortSignal): Promise<McpResult> {
    try {
      if (signal.aborted || this.#closed) throw new NotDelivered(this.#closed ? "it has ended" : "it was stopped");
      const request = { method: "tools/call", params: { name: tool, arguments: input } };
      // The SDK never takes its listener off a signal, so it is given one of its own. Nor can it be told "no timeout".
      const options = { signal: AbortSignal.any([signal]), timeout: LONGEST_TIMER_MS };
      return resultOf(await this.#client.request(request, CallToolResultSchema, options));
    } catch (error) {
      if (error instanceof NotDelivered) {
        this.#spent ||= !signal.aborted;
        return { kind: "unavailable", reason: this.#explain(`did not take the call of ${tool}`, error) };
      }
      if (error instanceof McpError && !this.#closed && !signal.aborted)
        return resultOf({ isError: true, content: [{ type: "text", text: error.message }] });
      const why = signal.aborted ? "the call was stopped" : error;
      return { kind: "unknown", reason: this.#explain(`was sent a call of ${tool} and gave no result`, why) };
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#transport?.close();
  }

  get #process(): ProcessTransport | undefined {
    return this.#transport instanceof ProcessTransport ? this.#transport : undefined;
  }

  async #start(server: McpServer, context: McpContext): Promise<Tool[]> {
    const transport = await transportFor(server, context);
    if (this.#closed) throw new Error("Belay is closing");
    this.#transport = transport;
    await this.#client.connect(transport, START);
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let page = 0; page < MOST_PAGES; page++) {
      const listed = await this.#client.request(
        { method: "tools/list", params: { cursor } },
        ListToolsResultSchema,
        START,
      );
      tools.push(...listed.tools);
      cursor = listed.nextCursor;
      if (!cursor) return tools;
    }
    throw new Error("its list of tools does not end");
  }

  #explain(what: string, error: unknown): string {
    const said = this.#process?.lastWords.trim();
    const sentence = `The MCP server "${this.#name}" ${what}: ${describe(error)}.`;
    return said ? `${sentence} It said:\n${said}` : sentence;
  }
}

function describe(error: unknown): string {
  const { code, path } = error as NodeJS.ErrnoException;
  if (code !== "ENOENT")
    return messageOf(error)
      .replace(/^MCP error -?\d+: /, "")
      .slice(0, 400);
  const advice = path?.includes(" ") ? ". Give the program alone as command, and the rest as args" : "";
  return `the program "${path}" or its folder was not found${advice}`;
}

async function transportFor(server: McpServer, { dir, env }: McpContext): Promise<Transport> {
  const fill = (text: string): string =>
    text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      const value = env[name] || fallback;
      if (value === undefined) throw new Error(`it needs the variable ${name}, which is not set`);
      return value;
    });
  const fillAll = (settings: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, fill(value)]));
  if ("url" in server) {
    const { httpTransport } = await import("./http.js");
    return httpTransport({ ...server, url: fill(server.url), headers: fillAll(server.headers) }, env);
  }
  const inherited = Object.entries(env).flatMap(([name, value]) =>
    value && INHERITED.test(name) ? [[name, value]] : [],
  );
  return new ProcessTransport({
    command: fill(server.command),
    args: server.args.map(fill),
    env: { ...Object.fromEntries(inherited), ...fillAll(server.env) },
    cwd: resolve(dir, fill(server.cwd ?? ".")),
  });
}
