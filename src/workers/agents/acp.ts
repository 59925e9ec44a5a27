/** Any agent that speaks the Agent Client Protocol. */
import { basename } from "node:path";
import { Readable, Writable } from "node:stream";
import * as sdk from "@agentclientprotocol/sdk";
import { messageOf } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import type { Pipes } from "../../workspace/process.js";
import { numberAt } from "../foreign-json.js";
import type { HttpTarget } from "../http/endpoint.js";
import { PROVIDERS } from "../providers.js";
import { type Agent, BRIDGE, type Ending, type Task } from "./agent.js";
import { OPENCODE_SETTINGS, opencodeVariables } from "./opencode.js";

const AUTH_REQUIRED = -32_000;
const LOOKING: (sdk.ToolKind | null | undefined)[] = ["read", "search", "think"];

/** `line` is split at spaces, except inside quotes. No shell reads it. */
export function acp(line: string, uses: HttpTarget | undefined): Agent {
  const command = [...line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, a, b]) => a ?? b ?? word);
  const title = basename(command[0] ?? "");
  const isOpencode = command.some((word) => /^opencode(\.exe)?$/.test(basename(word)));
  return {
    title,
    command,
    install: isOpencode ? "npm install -g opencode-ai" : "see its own instructions",
    provider: uses?.provider,
    model: uses?.model,
    launch: (task) => ({
      args: [],
      env: isOpencode ? opencodeVariables(task, uses) : usualVariables(task, uses),
      hidden: isOpencode ? OPENCODE_SETTINGS : [],
      resident: true,
      talk: (pipes) => talk(pipes, task),
    }),
  };
}

function usualVariables({ meter }: Task, uses: HttpTarget | undefined): Record<string, string> {
  if (!meter || !uses) return {};
  const { protocol, urlVariable, keyVariable } = PROVIDERS[uses.provider];
  // Anthropic's clients add the version themselves.
  return { [urlVariable]: protocol === "anthropic" ? meter.url : `${meter.url}/v1`, [keyVariable]: meter.pass };
}

async function talk({ stdin, stdout }: Pipes, task: Task): Promise<Ending | undefined> {
  const { room, prompt, bridge: [command, ...args] = [] } = task;
  const mcpServers = command ? [{ name: BRIDGE, command, args, env: [] }] : [];
  const stream = sdk.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>);
  try {
    return await sdk
      .client({ name: "belay" })
      .onRequest(sdk.methods.client.session.requestPermission, ({ params }) => ({ outcome: decide(params, task) }))
      .connectWith(stream, async (agent) => {
        // With no capabilities, the agent cannot ask Belay to touch a file or run a command outside the sandbox.
        const { protocolVersion } = await agent.request(sdk.methods.agent.initialize, {
          protocolVersion: sdk.PROTOCOL_VERSION,
          clientCapabilities: {},
        });
        if (protocolVersion !== sdk.PROTOCOL_VERSION) {
          const error = `it speaks version ${protocolVersion} of the protocol, and Belay speaks ${sdk.PROTOCOL_VERSION}.`;
          return { error, kind: "misconfigured" as const };
        }
        return agent.buildSession({ cwd: room.dir, mcpServers }).withSession(async (session) => {
          const [, ending] = await Promise.all([session.prompt(prompt), follow(session, task)]);
          return ending;
        });
      });
  } catch (error) {
    return error instanceof sdk.RequestError ? { error: messageOf(error), kind: kindOf(error) } : undefined;
  }
}

function decide(
  { toolCall, options }: sdk.RequestPermissionRequest,
  { room, transcript }: Task,
): sdk.RequestPermissionOutcome {
  const bridged =
    new RegExp(`^(mcp_+)?${BRIDGE}[_./]`).test(toolCall.title ?? "") && (toolCall.kind ?? "other") === "other";
  const allowed = room.access === "write" || LOOKING.includes(toolCall.kind) || bridged;
  if (!allowed) transcript.add("error", "Refused, as this step only reads:", toolCall.title);
  const option = options.find(({ kind }) => kind.startsWith(allowed ? "allow" : "reject"));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}

/** The answer is what the agent says after its last use of a tool. */
async function follow(session: sdk.ActiveSession, { transcript, alive, spent }: Task): Promise<Ending> {
  let text = "";
  for (;;) {
    const message = await session.nextUpdate();
    if (message.kind === "stop") {
      transcript.add("said", text);
      const tokens = tokensOf(message.response as Json);
      return message.stopReason === "end_turn"
        ? { text, tokens }
        : { error: `it stopped with ${message.stopReason}`, tokens };
    }
    const { update } = message;
    if (!update.sessionUpdate.endsWith("commands_update")) alive();
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type === "text") text += update.content.text;
        break;
      case "tool_call":
        transcript.add("said", text);
        text = "";
        transcript.add("called", update.title, update.rawInput as Json);
        break;
      case "tool_call_update":
        if (update.status === "completed" || update.status === "failed") {
          const texts = update.content?.map((part) =>
            part.type === "content" && part.content.type === "text" ? part.content.text : "",
          );
          transcript.add(update.status === "failed" ? "error" : "result", update.title, ...(texts ?? []));
        }
        break;
      case "usage_update":
        if (update.cost?.currency === "USD" && update.cost.amount > 0) spent(update.cost.amount);
    }
  }
}

/** Some agents count reasoning in the output and some beside it, so the total decides. */
function tokensOf(response: Json): Ending["tokens"] {
  const used = (name: string): number => numberAt(response, `usage.${name}Tokens`);
  const input = used("input") + used("cachedRead") + used("cachedWrite");
  return input > 0
    ? { input, output: Math.max(used("output"), used("total") - input), cached: used("cachedRead") }
    : undefined;
}

/** The protocol has a code only for a missing login. The rest must be read from the words. */
function kindOf({ code, message }: sdk.RequestError): "outage" | "misconfigured" | undefined {
  if (code === AUTH_REQUIRED || /\b40[123]\b|unauthori[sz]ed|api.key/i.test(message)) return "misconfigured";
  return /\b(429|50[0234]|529)\b|rate.limit|overloaded|quota/i.test(message) ? "outage" : undefined;
}
