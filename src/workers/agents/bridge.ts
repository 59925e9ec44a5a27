/** Offers a step's tools to an agent as one MCP server. The tools themselves run outside the sandbox. */
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Json } from "../../base/json.js";
import { callId } from "../tools/calls.js";
import type { ToolSpec } from "../tools/tool.js";
import type { Bench } from "../worker.js";
import { BRIDGE } from "./agent.js";

/** Providers allow 64, and the agent puts the server's name in front. */
const NAME_CHARACTERS = 48;
const PIPE =
  'process.stdin.pipe(require("net").connect(process.argv[1])).on("close", () => process.exit()).pipe(process.stdout)';

export interface Bridge {
  /** What the agent starts. */
  command: string[];
  /** Holds the socket. */
  folder: string;
  close(): Promise<void>;
}

export async function openBridge(tools: ToolSpec[], call: Bench["call"]): Promise<Bridge> {
  const byName = new Map<string, ToolSpec>();
  for (const [index, tool] of tools.entries()) {
    const name = tool.name.replace(/[^\w-]/g, "_").slice(0, NAME_CHARACTERS);
    byName.set(byName.has(name) ? `${name}_${index}` : name, tool);
  }
  const sockets = new Set<Socket>();
  let calls = 0;
  const listener = createServer((socket) => {
    sockets.add(socket.on("error", () => {}));
    const server = new Server({ name: BRIDGE, version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: [...byName].map(([name, { description, schema }]) => ({
        name,
        description,
        inputSchema: { ...schema, type: "object" },
      })),
    }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      const name = byName.get(params.name)?.name;
      const { text, error } = name
        ? await call({ id: callId(calls++, 0), name, input: (params.arguments ?? {}) as Json })
        : { text: `There is no tool "${params.name}".`, error: true };
      return { content: [{ type: "text", text }], isError: error === true };
    });
    void server.connect(new StdioServerTransport(socket, socket));
  });

  const folder = await mkdtemp(join(tmpdir(), "belay-"));
  const path = join(folder, "mcp");
  await once(listener.listen(path), "listening");
  return {
    command: [process.execPath, "-e", PIPE, path],
    folder,
    async close() {
      listener.close();
      for (const socket of sockets) socket.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
