import { suggest } from "../base/words.js";
import { PROVIDERS, type ProviderName } from "./providers.js";

/** What a worker's name stands for. */
export type Target =
  | { kind: "host" }
  | { kind: "mock"; file: string | undefined }
  | { kind: "local"; model: string }
  | { kind: "http"; provider: ProviderName; model: string }
  | { kind: "agent"; agent: (typeof AGENTS)[number]; model: string | undefined }
  | { kind: "acp"; command: string };

export interface Problem {
  message: string;
  fix: string;
}

const BUILT_IN = ["local", "host", "mock"];
const LOCAL_SIZES = ["tiny", "small", "large"];
const AGENTS = ["claude-cli", "codex-cli", "dsh"] as const;
/** The names that need no setting, and each provider's up to its model. */
export const STARTS_OF_NAMES = [
  ...BUILT_IN,
  ...AGENTS,
  ...LOCAL_SIZES.map((size) => `local/${size}`),
  ...Object.keys(PROVIDERS).map((provider) => `${provider}/`),
];
const FORM =
  "A worker is provider/model (such as openai/gpt-4o-mini), an agent (claude-cli, codex-cli, dsh, acp/COMMAND), local, host, mock, or a name under workers: in belay.yaml.";

/** Reads a name that is not one of `named`, the workers in belay.yaml, which serve only for suggestions. */
export function parseName(name: string, named: string[] = []): Target | Problem {
  const [first = "", ...rest] = name.split("/");
  const model = rest.length > 0 ? rest.join("/") : undefined;
  if (name === "host") return { kind: "host" };
  const agent = AGENTS.find((known) => known === first);
  if (agent) {
    if (model === undefined || /^[^\s-]\S*$/.test(model)) return { kind: "agent", agent, model };
    return {
      message: `The worker "${name}" names no model.`,
      fix: `Write ${agent}, or ${agent}/MODEL with no spaces.`,
    };
  }
  if (first === "acp") {
    if (model?.trim()) return { kind: "acp", command: model };
    return { message: `The worker "${name}" names no command.`, fix: 'Write acp/COMMAND, such as "acp/opencode acp".' };
  }
  if (first === "mock" && model !== "") return { kind: "mock", file: model };
  if (first === "local") return parseLocal(model ?? "large");
  if (Object.hasOwn(PROVIDERS, first)) {
    if (model && !/\s/.test(model)) return { kind: "http", provider: first as ProviderName, model };
    return { message: `The worker "${name}" names no model.`, fix: `Write ${first}/MODEL, with no spaces.` };
  }
  if (model === undefined) {
    return {
      message: `There is no worker "${name}".`,
      fix: `${suggest(name, [...named, ...BUILT_IN, ...AGENTS])} ${FORM}`,
    };
  }
  return {
    message: `The worker "${name}" names no provider that Belay knows.`,
    fix: `${suggest(first, [...Object.keys(PROVIDERS), "local", ...AGENTS])} For any other OpenAI-compatible server, use openai/MODEL and set base_url in belay.yaml or OPENAI_BASE_URL.`,
  };
}

function parseLocal(model: string): Target | Problem {
  if (LOCAL_SIZES.includes(model) || /^hf:.|.\.gguf$/i.test(model)) return { kind: "local", model };
  return {
    message: `There is no local model "${model}".`,
    fix: `${suggest(model, LOCAL_SIZES)} For a model of your own, write local/PATH.gguf or local/hf:OWNER/REPO.`,
  };
}
