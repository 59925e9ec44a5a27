import { BelayError } from "../base/errors.js";
import type { Config, WorkerConfig } from "./config.js";
import { mcpKeyVariables } from "./mcp/servers.js";
import { type Problem, parseName, type Target } from "./name.js";
import { PROVIDERS } from "./providers.js";
import type { Worker } from "./worker.js";

export interface WorkerContext {
  /** Where relative paths start. */
  dir: string;
  env: NodeJS.ProcessEnv;
}

export interface Probe {
  ok: boolean;
  detail: string;
}

/** Says what is wrong with a worker's name, if anything. It looks at no key, file or server. */
export function checkWorker(name: string, config: Config): Problem | undefined {
  const { target } = lookUp(name, config);
  return "kind" in target ? undefined : target;
}

/** Makes no network call. Rejects with BAD_SETUP if the worker cannot be used as it is set up. */
export async function openWorker(name: string, config: Config, context: WorkerContext): Promise<Worker> {
  const { target, settings } = lookUp(name, config);
  if (!("kind" in target)) throw new BelayError("BAD_SETUP", `${target.message} ${target.fix}`);
  switch (target.kind) {
    case "http":
      return (await import("./http/worker.js")).openHttpWorker(target, settings, context.env);
    case "local":
      return (await import("./local/worker.js")).openLocalWorker(target.model, localOptions(settings, context));
    case "agent":
    case "acp":
      return (await import("./agents/worker.js")).openAgentWorker(target, settings, context);
    case "mock":
      return (await import("./mock/worker.js")).openMockWorker(target.file, settings, context.dir);
    case "host":
      throw new BelayError(
        "BAD_SETUP",
        "Belay cannot call the host. Its steps are done with belay next and belay submit.",
      );
  }
}

/** Finds out, at no cost, whether the worker is ready for use. */
export async function probeWorker(name: string, config: Config, context: WorkerContext): Promise<Probe> {
  const { target, settings } = lookUp(name, config);
  if (!("kind" in target)) return { ok: false, detail: `${target.message} ${target.fix}` };
  try {
    switch (target.kind) {
      case "http":
        return await (await import("./http/probe.js")).probeHttp(target, settings, context.env);
      case "local":
        return await (await import("./local/worker.js")).probeLocal(target.model, localOptions(settings, context));
      case "agent":
      case "acp":
        return await (await import("./agents/probe.js")).probeAgent(target, settings, context);
      case "mock":
        await openWorker(name, config, context);
        return { ok: true, detail: "Scripted, and free." };
      case "host":
        return { ok: true, detail: "Its steps are done with belay next and belay submit." };
    }
  } catch (error) {
    if (error instanceof BelayError) return { ok: false, detail: error.message };
    throw error;
  }
}

/** Every variable that may hold a provider's key. */
export function keyVariables(config: Config): string[] {
  const standard = Object.values(PROVIDERS).map((provider) => provider.keyVariable);
  const named = Object.values(config.workers).flatMap((worker) => worker.key_env ?? []);
  return [
    ...new Set([
      ...standard,
      "ANTHROPIC_AUTH_TOKEN",
      "CLAUDE_CODE_OAUTH_TOKEN",
      "HF_TOKEN",
      ...named,
      ...mcpKeyVariables(config.mcp),
    ]),
  ];
}

function lookUp(name: string, { workers }: Config): { target: Target | Problem; settings: WorkerConfig } {
  const settings = (Object.hasOwn(workers, name) && workers[name]) || { model: name };
  return { target: parseName(settings.model, Object.keys(workers)), settings };
}

function localOptions({ context, max_tokens, timeout, temperature }: WorkerConfig, { dir, env }: WorkerContext) {
  return { dir, env, context, maxTokens: max_tokens, timeoutMs: timeout, temperature };
}
