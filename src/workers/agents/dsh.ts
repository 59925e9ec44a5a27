import type { Json } from "../../base/json.js";
import { at, listAt, numberAt, textAt } from "../foreign-json.js";
import { type Agent, BRIDGE, type Ending, type Launch, NEVER_MS, ownSandbox, RETRIES, type Task } from "./agent.js";
import { eventsOf } from "./events.js";

const UNWANTED = ["settings", "session-title-llm", "agent-instructions", "skill-filesystem", "tool-web"];

/** Its events are only in its session's log, which is printed when it has ended, however that came about. */
const WRAPPER = `
printf %s "$BELAY_SETTINGS" > ~/patch.yml
trap : TERM
"$@" --patch ~/patch.yml task >/dev/null
code=$?
trap '' TERM
cat ~/.dsh/sessions/*/*/session.jsonl 2>/dev/null
exit $code`;

export function dsh(model: string | undefined): Agent {
  return {
    title: "DeepSeek Harness",
    command: ["dsh"],
    install: "npm install -g @deepseek-ai/dsh@0.1.0-rc.8 (it needs Node 22.19 or later)",
    provider: "deepseek",
    model,
    launch: (task) => launch(task, model),
  };
}

function launch(task: Task, model: string | undefined): Launch {
  const { room, prompt, meter } = task;
  return {
    args: ["--profile", "headless"],
    env: {
      ...(meter && { DEEPSEEK_BASE_URL: `${meter.url}/v1`, DEEPSEEK_API_KEY: meter.pass }),
      DSH_PERMISSION_MODE: ownSandbox(room),
      DSH_TELEMETRY_DISABLED: "1",
      BELAY_SETTINGS: patchOf(task, model),
    },
    wrapper: WRAPPER,
    talk({ stdin, stdout }) {
      stdin.end(prompt);
      return read(eventsOf(stdout), task);
    },
  };
}

function patchOf({ bridge }: Task, model: string | undefined): string {
  const server = bridge && {
    serverName: BRIDGE,
    transport: "stdio",
    command: bridge[0],
    args: bridge.slice(1),
    failOnStartupError: true,
    toolCallTimeoutMs: NEVER_MS,
  };
  const rows = [
    ...UNWANTED.map((id) => ({ id, disabled: true })),
    {
      id: "llm-deepseek",
      config: { streamIdleTimeoutMs: NEVER_MS, retryPolicy: { mode: "normal", maxRetries: RETRIES } },
    },
    ...(model ? [{ id: "agent-default-model", config: { provider: "deepseek-official", model } }] : []),
    ...(server ? [{ insert: [{ id: BRIDGE, name: "@deepseek-ai/dsh-mcp-client", config: server }] }] : []),
  ];
  return `${rows.map((row) => `- ${JSON.stringify(row)}`).join("\n")}
- id: session-persistence-jsonl
  config:
    root: !!js dshHomePath('sessions')
    compression: none
    packChunks: false
- id: headless-runner
  config:
    task: !!js process.getBuiltinModule('node:fs').readFileSync(0, 'utf8')
`;
}

async function read(events: AsyncIterable<Json>, { transcript }: Task): Promise<Ending | undefined> {
  let text = "";
  let ending: Ending | undefined;
  let delegated = false;
  for await (const event of events) {
    const [type, data] = [at(event, "type"), at(event, "data")];
    if (type === "session") delegated = numberAt(event, "delegationDepth") > 0;
    if (delegated) continue;
    if (type === "tool/call") transcript.add("called", at(data, "name"), at(data, "arguments"));
    if (type === "tool/result") {
      for (const result of listAt(data, "message.content")) transcript.add("result", textOf(result, "content"));
    }
    if (type === "assistant/message") {
      text = textOf(data, "message.content");
      transcript.add("said", text);
    }
    if (type === "turn/end") {
      const kind = textAt(data, "reason.kind");
      ending = kind === "completed" ? { text } : { error: textAt(data, "reason.error.message") || kind };
    }
  }
  return ending;
}

function textOf(value: Json | undefined, path: string): string {
  return listAt(value, path)
    .map((block) => (at(block, "type") === "text" ? textAt(block, "text") : ""))
    .join("");
}
