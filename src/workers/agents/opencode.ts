import { PROVIDERS, type ProviderName } from "../providers.js";
import type { Task } from "./agent.js";

const UNWANTED = [
  ...["PROJECT_CONFIG", "EXTERNAL_SKILLS", "CLAUDE_CODE", "DEFAULT_PLUGINS"],
  ...["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"],
];

/** It runs the plugins that these name, even when it is told to leave the project's settings out. */
export const OPENCODE_SETTINGS: string[] = [".opencode", "opencode.json", "opencode.jsonc"];

/** ACP has no word for these things. Left alone, opencode writes without asking. */
export function opencodeVariables(
  { room, meter }: Task,
  uses?: { provider: ProviderName; model: string },
): Record<string, string> {
  const change = room.access === "write" ? "allow" : "deny";
  const settings = {
    share: "disabled",
    snapshot: false,
    agent: { title: { disable: true } },
    permission: { edit: change, bash: change, webfetch: "deny", websearch: "deny", question: "deny" },
    ...(meter &&
      uses && {
        model: `belay/${uses.model}`,
        enabled_providers: ["belay"],
        provider: {
          belay: {
            npm: PROVIDERS[uses.provider].protocol === "anthropic" ? "@ai-sdk/anthropic" : "@ai-sdk/openai-compatible",
            options: { baseURL: `${meter.url}/v1`, apiKey: meter.pass },
            models: { [uses.model]: {} },
          },
        },
      }),
  };
  return {
    ...Object.fromEntries(UNWANTED.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_PURE: "1",
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
  };
}
