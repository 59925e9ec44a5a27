/** `belay mcp`. Standard output belongs to the protocol. */
import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Site } from "../engine/site.js";
import { leaveWorking } from "../mcp/attend.js";
import { createServer } from "../mcp/server.js";
import { closeMissions } from "../recipes/mission/desk.js";
import { EXIT, say, streamOf } from "./output.js";

interface Flags {
  tools?: string[];
  dailyUsd?: number;
  sandbox: boolean;
}

export async function mcp(site: Site, { tools = [], dailyUsd = 20, sandbox }: Flags): Promise<number> {
  const server = await createServer(site, { tools, dailyUsd, confined: sandbox, attend: leaveWorking });
  if (process.stdin.isTTY) say("This is an MCP server, for an agent to start. `belay install` sets that up.");
  await server.connect(new StdioServerTransport(process.stdin, streamOf("stdout")));
  await Promise.race([once(process.stdin, "end"), once(process, "SIGTERM"), once(process, "SIGINT")]);
  await server.close();
  await closeMissions(site);
  return EXIT.done;
}
