// A small MCP server on stdio, with one tool that searches notes/. It stands in for a real search.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const folder = join(import.meta.dirname, "notes");
const wordsIn = (text) => text.toLowerCase().match(/[\p{L}\d]{4,}/gu) ?? [];

function search(query) {
  const wanted = new Set(wordsIn(query));
  const [best] = readdirSync(folder)
    .map((name) => `Source: ${name}\n${readFileSync(join(folder, name), "utf8")}`)
    .map((note) => ({ note, hits: new Set(wordsIn(note).filter((word) => wanted.has(word))).size }))
    .sort((a, b) => b.hits - a.hits);
  return best?.hits > 0 ? best.note : "Nothing was found.";
}

const inputSchema = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "search", description: "Gives the note that fits best.", inputSchema }] }),
  "tools/call": (call) => ({ content: [{ type: "text", text: search(String(call.arguments?.query)) }] }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
}
