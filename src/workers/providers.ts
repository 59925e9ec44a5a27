/** A model API, as far as it can be described by data. */
export interface Provider {
  protocol: "openai" | "anthropic";
  url: string;
  urlVariable: string;
  keyVariable: string;
  /** How it can be held to a shape: by a whole schema, or only to some JSON object. */
  structured: "schema" | "object";
  /** A path that checks the key at no cost. */
  probe: string;
  /** Runs on the user's own computer: free, in need of no key, and best given one call at a time. */
  selfHosted?: true;
}

export type ProviderName = "openai" | "anthropic" | "deepseek" | "openrouter" | "ollama";

export const PROVIDERS: Record<ProviderName, Provider> = {
  openai: {
    protocol: "openai",
    url: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariable: "OPENAI_API_KEY",
    structured: "schema",
    probe: "/models",
  },
  anthropic: {
    protocol: "anthropic",
    url: "https://api.anthropic.com/v1",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariable: "ANTHROPIC_API_KEY",
    structured: "schema",
    probe: "/models",
  },
  deepseek: {
    protocol: "openai",
    url: "https://api.deepseek.com",
    urlVariable: "DEEPSEEK_BASE_URL",
    keyVariable: "DEEPSEEK_API_KEY",
    structured: "object",
    probe: "/models",
  },
  openrouter: {
    protocol: "openai",
    url: "https://openrouter.ai/api/v1",
    urlVariable: "OPENROUTER_BASE_URL",
    keyVariable: "OPENROUTER_API_KEY",
    structured: "schema",
    // Its list of models is public, and so would accept any key.
    probe: "/key",
  },
  ollama: {
    protocol: "openai",
    url: "http://127.0.0.1:11434/v1",
    urlVariable: "OLLAMA_HOST",
    keyVariable: "OLLAMA_API_KEY",
    structured: "schema",
    probe: "/models",
    selfHosted: true,
  },
};
