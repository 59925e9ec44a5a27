import { join } from "node:path";
import { isObject, type Json } from "../../base/json.js";
import { at, listAt, numberAt, textAt } from "../foreign-json.js";
import { type Agent, BRIDGE, type Ending, type Launch, type Login, NEVER_MS, RETRIES, type Task } from "./agent.js";
import { eventsOf, jsonIn } from "./events.js";

export function claude(model: string | undefined): Agent {
  return {
    title: "Claude Code",
    command: ["claude"],
    install: "npm install -g @anthropic-ai/claude-code",
    provider: "anthropic",
    model,
    subscription: {
      advice: 'Run "claude setup-token" and put the token in CLAUDE_CODE_OAUTH_TOKEN, or start claude and log in.',
      read: readLogin,
    },
    heedsCommands: true,
    launch: (task) => launch(task, model),
  };
}

function readLogin({ CLAUDE_CODE_OAUTH_TOKEN, CLAUDE_CONFIG_DIR, HOME }: NodeJS.ProcessEnv): Login | undefined {
  if (CLAUDE_CODE_OAUTH_TOKEN?.trim()) return { token: CLAUDE_CODE_OAUTH_TOKEN.trim() };
  const folder = CLAUDE_CONFIG_DIR || (HOME && join(HOME, ".claude"));
  const stored = folder ? at(jsonIn(join(folder, ".credentials.json")), "claudeAiOauth") : undefined;
  const token = textAt(stored, "accessToken");
  return token ? { token, expiresAt: numberAt(stored, "expiresAt") || undefined } : undefined;
}

function launch(task: Task, model: string | undefined): Launch {
  const { room, prompt, meter, bridge, capUsd, commands, maxTurns } = task;
  const writes = room.access === "write";
  // Where Bash is not allowed by name, Claude Code runs only the commands that it knows to be read-only.
  const allowed = [...(writes ? (commands?.allow ? ["Edit", "Write"] : ["Bash"]) : []), `mcp__${BRIDGE}`];
  const tools = [
    "Read,Grep,Glob",
    ...(commands?.allow?.length === 0 ? [] : ["Bash"]),
    ...(writes ? ["Edit,Write"] : []),
  ];
  const rules = (list: string[] = []): string[] => list.map((rule) => `Bash(${rule})`);
  const permissions = commands && { allow: rules(commands.allow), deny: rules(commands.deny) };
  const mcpServers = bridge ? { [BRIDGE]: { command: bridge[0], args: bridge.slice(1), alwaysLoad: true } } : {};
  return {
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
      ...["--setting-sources", "", "--disable-slash-commands"],
      ...["--strict-mcp-config", "--mcp-config", JSON.stringify({ mcpServers })],
      ...["--tools", tools.join()],
      ...["--allowedTools", allowed.join(), "--add-dir", room.root],
      // acceptEdits would also let it run mv, rm and the like, whatever the allow list says.
      ...["--permission-mode", writes && !commands?.allow ? "acceptEdits" : "dontAsk"],
      ...(permissions ? ["--settings", JSON.stringify({ permissions })] : []),
      ...(maxTurns ? ["--max-turns", `${maxTurns}`] : []),
      // It knows the price of a model that is too new for the meter.
      ...(capUsd ? ["--max-budget-usd", `${capUsd}`] : []),
      ...(model ? ["--model", model] : []),
    ],
    env: {
      ...(meter && {
        ANTHROPIC_BASE_URL: meter.url,
        [meter.login ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY"]: meter.pass,
      }),
      CLAUDE_CODE_MAX_RETRIES: `${RETRIES}`,
      API_TIMEOUT_MS: `${NEVER_MS}`,
      CLAUDE_STREAM_IDLE_TIMEOUT_MS: `${NEVER_MS}`,
      // Else @name in the prompt pulls that file in.
      CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    talk({ stdin, stdout }) {
      stdin.end(prompt);
      return read(eventsOf(stdout), task);
    },
  };
}

async function read(events: AsyncIterable<Json>, { transcript, spent }: Task): Promise<Ending | undefined> {
  let result: Json | undefined;
  for await (const event of events) {
    if (at(event, "type") === "result") result = event;
    for (const block of listAt(event, "message.content")) {
      const type = at(block, "type");
      if (type === "text") transcript.add("said", at(block, "text"));
      if (type === "tool_use") transcript.add("called", at(block, "name"), at(block, "input"));
      if (type === "tool_result") transcript.add(at(block, "is_error") ? "error" : "result", at(block, "content"));
    }
  }
  if (result === undefined) return undefined;

  // It also puts a price on a model that it does not know.
  const models = at(result, "modelUsage");
  const costs = isObject(models) ? Object.values(models) : [];
  if (costs.length > 0 && costs.every((use) => at(use, "costBasis") === "list"))
    spent(numberAt(result, "total_cost_usd"));

  const text = textAt(result, "result");
  // The subtype is "success" after an API error too, and after a reply that was declined or cut off.
  const stop = textAt(result, "stop_reason");
  if (stop === "refusal" || stop === "max_tokens") return { error: `its model stopped with ${stop}. ${text}` };
  if (at(result, "is_error") === false && at(result, "subtype") === "success") return { text };
  return { error: text || textAt(result, "terminal_reason") || textAt(result, "subtype") };
}
