/** Belay's tools as an MCP server, for one working folder. */
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { BelayError, messageOf } from "../base/errors.js";
import { suggest } from "../base/words.js";
import { HOST_LANE } from "../core/leases.js";
import type { Site } from "../engine/site.js";
import { deliverDue } from "../recipes/remind/deliver.js";
import { callTool, type Tool } from "../recipes/tool.js";
import { keepIndex } from "../recipes/wiki/live-index.js";
import { patienceOf } from "./caller.js";
import { groupsNamed, READ_ONLY, toolsOf } from "./catalog.js";
import { servePlugin } from "./plugin.js";
import type { Policy } from "./policy.js";
import { saveTies, tiesOf } from "./ties.js";

/** The engine's refusals name commands. These have tools, and the rest are the user's to run. */
const COMMAND_WITH_TOOL = /`belay (next|status) [\w.-]+`|`belay run FILE`/g;

const CANNOT_WAKE = "This host cannot be woken. The reminder comes with the first reply from Belay after that time.";

export interface ServerOptions extends Policy {
  /** The groups to offer beside the default tools. */
  tools: string[];
  /** How long a call may wait for work that it began. */
  patienceMs?: number;
}

export async function createServer(site: Site, options: ServerOptions): Promise<Server> {
  const patienceMs = patienceOf(options);
  const groups = groupsNamed(options.tools);
  const tools = new Map((await toolsOf(groups, options)).map((tool) => [tool.name, tool]));
  const server = new Server({ name: "belay", version: manifest.version }, { capabilities: { tools: {} } });

  async function call({ name, arguments: args, _meta: meta = {} }: CallToolRequest["params"]): Promise<string[]> {
    const tool = tools.get(name);
    if (!tool) throw new BelayError("BAD_INPUT", `There is no tool "${name}". ${suggest(name, [...tools.keys()])}`);
    const session = String(meta["belay/session"] ?? meta.threadId ?? site.env.CLAUDE_CODE_SESSION_ID ?? HOST_LANE);
    const texts = [await callTool(tool, { site, session, patienceMs }, args)];
    const callId = meta["claudecode/toolUseId"];
    const ties = callId === undefined ? undefined : tiesOf(site.dir, session);
    if (ties) saveTies(site.dir, { ...ties, call: String(callId) });
    // Only a plugin can wake a session. Other hosts hear of a reminder at their next call.
    if (groups.includes("remind") && !meta["belay/session"]) {
      if (name === "schedule_reminder") texts.push(CANNOT_WAKE);
      await deliverDue(
        site,
        (owner) => owner === session,
        (text) => texts.push(text),
      ).catch((error) => texts.push(`The call went through, but reminders could not be read: ${messageOf(error)}`));
    }
    return texts;
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [...tools.values()].map(declare) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) =>
    call(params).then(resultOf, (error) => ({ ...resultOf([refusalOf(error)]), isError: true })),
  );
  servePlugin(server, site);
  server.onclose = keepIndex(site.dir);
  return server;
}

function declare({ name, description, input }: Tool) {
  const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(input, { io: "input" });
  return { name, description, inputSchema, ...(READ_ONLY.has(name) && { annotations: { readOnlyHint: true } }) };
}

function resultOf(texts: string[]): CallToolResult {
  return { content: texts.map((text) => ({ type: "text", text })) };
}

function refusalOf(error: unknown): string {
  if (!(error instanceof BelayError))
    return `Belay could not finish the call: ${messageOf(error)}\nLook at what it has done before you try again, and tell the user if this recurs.`;
  return error.message.replace(COMMAND_WITH_TOOL, (_, command = "start") => `belay_${command}`);
}
