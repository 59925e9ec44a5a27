import { formatDuration } from "../../base/words.js";
import { openRoom, sandboxProblem } from "../../workspace/sandbox/sandbox.js";
import type { WorkerConfig } from "../config.js";
import type { Probe, WorkerContext } from "../registry.js";
import { type AgentTarget, type Setup, setUp } from "./setup.js";

const DEADLINE_MS = 60_000;

/** Starts the program in a sandbox, as an attempt would. It calls no server. */
export async function probeAgent(target: AgentTarget, settings: WorkerConfig, context: WorkerContext): Promise<Probe> {
  const setup = await setUp(target, settings, context);
  const problem = await sandboxProblem();
  if (problem) return { ok: false, detail: problem };
  const { agent, argv, readable } = setup;
  const { dir, env } = context;
  // No flag is common to all ACP agents.
  if (target.kind === "acp") return { ok: true, detail: `${agent.title} is at ${argv[0]}. ${payment(setup, env)}` };

  const room = openRoom({ root: "/usr", dir: "/usr", access: "read", network: false, hidden: [dir], readable, env });
  const result = await room.run({ argv: [...argv, "--version"], signal: AbortSignal.timeout(DEADLINE_MS) });
  if (result.kind !== "exited" || result.code !== 0) {
    const why = "reason" in result ? result.reason : result.stderr.trim().slice(-400);
    return { ok: false, detail: `${agent.title} does not start: ${why}\nTo install it again: ${agent.install}` };
  }
  const version = /\d+\.\d+\S*/.exec(result.stdout)?.[0] ?? "of an unknown version";
  return { ok: true, detail: `${agent.title} ${version}. ${payment(setup, env)}` };
}

function payment({ account, settings }: Setup, env: NodeJS.ProcessEnv): string {
  if (!account) {
    return `It is given ${settings.key_env ? `the key in ${settings.key_env}` : "no key"}, and is not metered: set uses for it in belay.yaml.`;
  }
  if (!account.subscription) {
    const { url, hasKey, keyVariable } = account.endpoint();
    return `It calls ${url}${hasKey ? ` with the key in ${keyVariable}, which was not tried` : ""}.`;
  }
  const expiresAt = account.subscription.read(env)?.expiresAt;
  return `It uses your subscription${expiresAt ? `, whose login is good for ${formatDuration(expiresAt - Date.now())}` : ""}.`;
}
