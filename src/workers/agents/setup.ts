/** An agent as it is set up on this machine: its program, and who pays. */
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { BelayError, orUndefined } from "../../base/errors.js";
import { homeOf, installationOf, isProgram, searchPath } from "../../workspace/sandbox/toolchains.js";
import type { WorkerConfig } from "../config.js";
import type { HttpTarget } from "../http/endpoint.js";
import { parseName, type Target } from "../name.js";
import type { WorkerContext } from "../registry.js";
import { type Account, accountOf } from "./account.js";
import type { Agent } from "./agent.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { dsh } from "./dsh.js";

export type AgentTarget = Extract<Target, { kind: "agent" | "acp" }>;

export interface Setup {
  agent: Agent;
  settings: WorkerConfig;
  argv: string[];
  /** What the program needs to see of its installation. */
  readable: string[];
  /** Absent for an agent that cannot be metered. It is then given `key`, and may reach `base_url`. */
  account?: Account;
  key: Record<string, string>;
}

/** Throws BAD_SETUP. */
export async function setUp(target: AgentTarget, settings: WorkerConfig, context: WorkerContext): Promise<Setup> {
  const agent = await agentOf(target, settings);
  const found = { agent, settings, ...locate(agent, settings.command ?? agent.command, context) };
  if (agent.provider) return { ...found, account: accountOf(agent, agent.provider, settings, context.env), key: {} };

  const { key_env } = settings;
  const key = key_env && context.env[key_env]?.trim();
  if (key_env && !key)
    throw new BelayError("BAD_SETUP", `${agent.title} needs a key, and ${key_env} is not set. Set it.`);
  return { ...found, key: key ? { [key_env]: key } : {} };
}

async function agentOf(target: AgentTarget, { uses }: WorkerConfig): Promise<Agent> {
  if (target.kind === "agent") return { "claude-cli": claude, "codex-cli": codex, dsh }[target.agent](target.model);
  const { acp } = await import("./acp.js");
  return acp(target.command, uses === undefined ? undefined : (parseName(uses) as HttpTarget));
}

/** An argument that names a file, such as the script of an interpreter, is found from the project's folder too. */
function locate(
  { title, install }: Agent,
  [name = "", ...args]: string[],
  { dir, env }: WorkerContext,
): Pick<Setup, "argv" | "readable"> {
  const places = name.includes("/") ? [resolve(dir, name)] : searchPath(env).map((folder) => join(folder, name));
  const program = places.find(isProgram);
  if (!program)
    throw new BelayError("BAD_SETUP", `${title} is not installed: "${name}" was not found. To install it: ${install}`);
  const isFile = (word: string): boolean =>
    /[./]/.test(word) && !!orUndefined(() => statSync(resolve(dir, word)).isFile());
  const files = [program, ...args.filter(isFile).map((word) => resolve(dir, word))];
  return {
    argv: [program, ...args.map((word) => (isFile(word) ? resolve(dir, word) : word))],
    readable: files.flatMap((file) => installationOf(file, homeOf(env))),
  };
}
