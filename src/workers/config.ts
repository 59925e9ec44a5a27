import { existsSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../base/errors.js";
import type { McpServers } from "./mcp/servers.js";
import type { Rule } from "./mock/script.js";

/** USD per million tokens. */
export interface Price {
  input: number;
  output: number;
  cached?: number;
  cache_write?: number;
}

/** One entry under `workers:`, with the file's own keys. Durations are in milliseconds. */
export interface WorkerConfig {
  /** `provider/model`. */
  model: string;
  base_url?: string;
  key_env?: string;
  price?: Price;
  /** In tokens, for the prompt and the reply together. */
  context?: number;
  concurrency?: number;
  max_tokens?: number;
  timeout?: number;
  idle?: number;
  patience?: number;
  temperature?: number;
  reasoning_effort?: string;
  /** False keeps the schema out of the request, leaving only the prompt to describe it. */
  structured?: boolean;
  replies?: Rule[];
  /** Starts an agent, in place of its usual name. */
  command?: string[];
  /** The most that one attempt of an agent may use. */
  cap?: { usd?: number; tokens?: number };
  /** Whether an agent uses its subscription. Absent, it does when no key is set. */
  login?: boolean;
  /** The `provider/model` that an ACP agent calls. */
  uses?: string;
  /** More variables for an agent. */
  env?: Record<string, string>;
}

export interface Config {
  /** The default worker. */
  worker?: string;
  /** What a commit survives: a crash of the `machine` (the default), or only of the `process`. */
  durability?: "machine" | "process";
  workers: Record<string, WorkerConfig>;
  mcp?: McpServers;
}

/** Reads belay.yaml in `dir`. Rejects with BAD_SETUP and its faults. */
export async function loadConfig(dir: string): Promise<Config> {
  const [file, other] = ["belay.yaml", "belay.yml"].filter((name) => existsSync(join(dir, name)));
  if (file === undefined) return { workers: {} };
  if (other) throw new BelayError("BAD_SETUP", `There is both a ${file} and a ${other}. Merge them into ${file}.`);
  // The parser and the schemas take longer to load than a short command takes to run.
  const { readConfigFile } = await import("./config-file.js");
  return readConfigFile(dir, file);
}
