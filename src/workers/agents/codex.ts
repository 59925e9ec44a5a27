import { join } from "node:path";
import type { Json } from "../../base/json.js";
import { parseJson } from "../../base/json.js";
import { at, numberAt, textAt } from "../foreign-json.js";
import {
  type Agent,
  BRIDGE,
  type Ending,
  type Launch,
  type Login,
  NEVER_MS,
  ownSandbox,
  RETRIES,
  type Task,
} from "./agent.js";
import { eventsOf, jsonIn } from "./events.js";

const UNWANTED = ["apps", "plugins", "hooks", "goals", "image_generation", "unbounded_connection_retries"];

export function codex(model: string | undefined): Agent {
  return {
    title: "Codex",
    command: ["codex"],
    install: "npm install -g @openai/codex",
    provider: "openai",
    model,
    subscription: { url: "https://chatgpt.com/backend-api/codex", advice: 'Run "codex login".', read: readLogin },
    launch: (task) => launch(task, model),
  };
}

function readLogin({ CODEX_HOME, HOME }: NodeJS.ProcessEnv): Login | undefined {
  const folder = CODEX_HOME || (HOME && join(HOME, ".codex"));
  const tokens = folder ? at(jsonIn(join(folder, "auth.json")), "tokens") : undefined;
  const token = textAt(tokens, "access_token");
  if (!token) return undefined;
  const claims = parseJson(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
  const headers = { "chatgpt-account-id": textAt(tokens, "account_id") };
  return { token, headers, expiresAt: numberAt(claims, "exp") * 1_000 || undefined };
}

function launch(task: Task, model: string | undefined): Launch {
  return {
    args: [
      ...["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"],
      ...["-s", ownSandbox(task.room)],
      ...(model ? ["-m", model] : []),
      "-",
    ],
    env: { BELAY_SETTINGS: settingsOf(task), BELAY_PASS: task.meter?.pass ?? "" },
    // $name in a prompt pulls that skill in.
    hidden: [".agents/skills", ".codex/skills"],
    wrapper: 'mkdir ~/.codex && printf %s "$BELAY_SETTINGS" > ~/.codex/config.toml && exec "$@"',
    talk({ stdin, stdout }) {
      stdin.end(task.prompt);
      return read(eventsOf(stdout), task);
    },
  };
}

/** TOML reads strings and lists as JSON writes them. */
function settingsOf({ room, meter, bridge }: Task): string {
  const text = JSON.stringify;
  const tools = (command: string[]): string => `
[mcp_servers.${BRIDGE}]
command = ${text(command[0])}
args = ${text(command.slice(1))}
required = true
startup_timeout_sec = 60
tool_timeout_sec = ${NEVER_MS / 1_000}
default_tools_approval_mode = "approve"`;
  return `
model_provider = "belay"
approval_policy = "never"
web_search = "disabled"
allow_login_shell = false
project_doc_max_bytes = 0
check_for_update_on_startup = false
agents.enabled = false
analytics.enabled = false
feedback.enabled = false
skills.include_instructions = false
${UNWANTED.map((feature) => `features.${feature} = false`).join("\n")}
${[...new Set([room.root, room.dir])].map((folder) => `projects.${text(folder)}.trust_level = "untrusted"`).join("\n")}

[model_providers.belay]
name = "belay"
base_url = ${text(`${meter?.url}/v1`)}
wire_api = "responses"
env_key = "BELAY_PASS"
stream_idle_timeout_ms = ${NEVER_MS}
request_max_retries = 0
stream_max_retries = ${RETRIES}
${bridge ? tools(bridge) : ""}
`;
}

async function read(events: AsyncIterable<Json>, { transcript }: Task): Promise<Ending | undefined> {
  let text = "";
  let ending: Ending | undefined;
  for await (const event of events) {
    const type = at(event, "type");
    if (type === "turn.completed") ending = { text };
    if (type === "turn.failed") ending = { error: textAt(event, "error.message") };
    // These also come in runs that succeed.
    if (type === "error") transcript.add("error", at(event, "message"));
    if (type !== "item.completed") continue;

    const field = (path: string): Json | undefined => at(event, `item.${path}`);
    if (field("type") === "agent_message") {
      text = textAt(event, "item.text");
      transcript.add("said", text);
    } else {
      transcript.add("called", field("command"), field("changes"), field("tool"), field("arguments"));
      transcript.add("result", field("aggregated_output"), field("result.content"));
      transcript.add("error", field("message"), field("error.message"));
    }
  }
  return ending;
}
