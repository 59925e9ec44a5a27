// An MCP server on the official SDK. Run as a program it serves stdio, and notes each call in the file $CALLS.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export const MCP_SERVER = fileURLToPath(import.meta.url);

const said = (text) => ({ content: [{ type: "text", text }] });

const TOOLS = {
  find: ({ topic }) => said(`The refund for ${topic} takes five working days.`),
  add: ({ a, b }) => ({ ...said(`${a + b}`), structuredContent: { sum: a + b } }),
  fail: () => ({ ...said("There is no such order."), isError: true }),
  long: ({ size }) => said("x".repeat(size)),
  picture: () => ({ content: [...said("A chart:").content, { type: "image", mimeType: "image/png", data: "AAAA" }] }),
  hang: () => new Promise(() => {}),
  about: () => ({ content: [], structuredContent: { pid: process.pid, env: process.env } }),
  /** Starts a child, which keeps this process alive after its input has closed. */
  linger: () => ({ content: [], structuredContent: { pids: [process.pid, spawn("sleep", ["300"]).pid] } }),
  /** Dies in mid-call, unless the file `once` shows that it has done so before. */
  crash: ({ once }) => {
    if (once && existsSync(once)) return said("Sent.");
    if (once) writeFileSync(once, "");
    console.error("Out of memory.");
    process.exit(1);
  },
};

export function createServer(onCall = () => {}) {
  const server = new Server({ name: "test", version: "1" }, { capabilities: { tools: {} } });
  const tools = Object.keys(TOOLS).map((name) => ({
    name,
    description: `It can ${name}.`,
    inputSchema: { type: "object" },
  }));
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
    params?.cursor ? { tools: tools.slice(2) } : { tools: tools.slice(0, 2), nextCursor: "rest" },
  );
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    onCall(params.name);
    if (!TOOLS[params.name]) throw new Error(`Unknown tool ${params.name}`);
    return TOOLS[params.name](params.arguments);
  });
  return server;
}

if (process.argv[1] === MCP_SERVER) {
  console.log("A banner, which is no message.");
  const note = (name) => process.env.CALLS && appendFileSync(process.env.CALLS, `${name}\n`);
  await createServer(note).connect(new StdioServerTransport());
}
