import { once } from "node:events";
import { BelayError, messageOf } from "../../base/errors.js";
import { isObject, type Json, type JsonSchema, own } from "../../base/json.js";
import { wildcardSource } from "../../base/regexp.js";
import { createMask } from "../../base/secrets.js";
import { suggest } from "../../base/words.js";
import { malformed } from "../tools/calls.js";
import type { ToolSpec } from "../tools/tool.js";
import { Connection, type McpContext } from "./connection.js";
import type { McpResult } from "./result.js";
import { type McpServers, mcpKeyVariables } from "./servers.js";

export type { McpResult };

/** An engine's MCP servers. Each starts when it is first needed, serves every step, and starts again if it has died. */
export class McpClients {
  readonly #servers: McpServers;
  readonly #context: McpContext;
  readonly #mask: (text: string) => string;
  readonly #current = new Map<string, Connection>();
  readonly #opened: Connection[] = [];

  constructor(servers: McpServers, context: McpContext) {
    this.#servers = servers;
    this.#context = context;
    this.#mask = createMask(context.env, mcpKeyVariables(servers));
  }

  /** A pattern is `server/name`, and `*` in the name is any text. Rejects with BAD_SETUP. */
  async tools(patterns: string[]): Promise<ToolSpec[]> {
    try {
      const found = await Promise.all(patterns.map((pattern) => this.#matching(pattern)));
      return [...new Map(found.flat().map((tool) => [tool.name, tool])).values()];
    } catch (error) {
      throw new BelayError("BAD_SETUP", `${this.#mask(messageOf(error))}\nCheck mcp in belay.yaml.`);
    }
  }

  /** Never rejects, and has no deadline but `signal`. */
  async call(name: string, input: Json, signal: AbortSignal): Promise<McpResult> {
    const result = await this.#call(name, input, signal);
    return result.kind === "result" ? result : { ...result, reason: this.#mask(result.reason) };
  }

  async close(): Promise<void> {
    await Promise.all(this.#opened.splice(0).map((connection) => connection.close()));
  }

  async #call(name: string, input: Json, signal: AbortSignal): Promise<McpResult> {
    if (!isObject(input)) return { kind: "error", reason: malformed(input) };
    if (signal.aborted) return { kind: "unavailable", reason: "The call was stopped before it was made." };
    const [server, tool] = split(name);
    const started = new AbortController();
    try {
      const connection = this.#connection(server);
      await Promise.race([connection.tools, once(signal, "abort", { signal: started.signal })]);
      return await connection.call(tool, input, signal);
    } catch (error) {
      return { kind: "unavailable", reason: messageOf(error) };
    } finally {
      started.abort();
    }
  }

  async #matching(pattern: string): Promise<ToolSpec[]> {
    const [server, wanted] = split(pattern);
    const tools = await this.#connection(server).tools;
    const shape = new RegExp(`^${wildcardSource(wanted)}$`);
    const found = tools.filter(({ name }) => shape.test(name));
    if (found.length === 0) {
      const names = tools.map(({ name }) => name);
      throw new Error(`The MCP server "${server}" has no tool "${wanted}". ${suggest(wanted, names)}`);
    }
    return found.map(({ name, description = "", inputSchema: { $schema, ...schema } }) => ({
      name: `${server}/${name}`,
      description,
      // OpenAI refuses an object that lists no properties.
      schema: { properties: {}, ...schema } as JsonSchema,
    }));
  }

  #connection(name: string): Connection {
    const current = this.#current.get(name);
    if (current?.usable) return current;
    const server = own(this.#servers, name);
    if (!server) throw new Error(`There is no MCP server "${name}". ${suggest(name, Object.keys(this.#servers))}`);
    const connection = new Connection(name, server, this.#context);
    this.#current.set(name, connection);
    this.#opened.push(connection);
    return connection;
  }
}

/** A tool's own name may hold a slash. */
function split(name: string): [server: string, tool: string] {
  const [server = "", ...rest] = name.split("/");
  return [server, rest.join("/")];
}
