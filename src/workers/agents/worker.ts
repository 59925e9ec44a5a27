import { invariant } from "../../base/errors.js";
import type { WorkerConfig } from "../config.js";
import { limitsOf } from "../defaults.js";
import { pricingFor } from "../http/price.js";
import { mostTokens } from "../http/size.js";
import { openDispatcher } from "../http/transport.js";
import type { WorkerContext } from "../registry.js";
import type { Request, Worker } from "../worker.js";
import { runAttempt } from "./attempt.js";
import type { Line } from "./meter.js";
import { type AgentTarget, setUp } from "./setup.js";
import { type Cap, UNPRICED_CAP_TOKENS } from "./tab.js";

const CAP_USD = 2;
/** An attempt with less could do nothing. So much is asked for even when it is not left, and the run then pauses. */
const LEAST_USD = 0.05;
const CONCURRENCY = 4;
const TIMEOUT_MS = 60 * 60_000;

export async function openAgentWorker(
  target: AgentTarget,
  settings: WorkerConfig,
  context: WorkerContext,
): Promise<Worker> {
  const setup = await setUp(target, settings, context);
  const { account, agent } = setup;
  const endpoint = account?.endpoint();
  const pricing = (model: string) => endpoint && pricingFor({ ...endpoint, model }, settings.price);
  const free = account ? !!account.subscription || pricing("")?.most(1, 1) === 0 : !settings.key_env;
  const line: Line | undefined = account && {
    account,
    // The attempt has deadlines of its own.
    dispatcher: openDispatcher(context.env, { headersTimeout: 0, bodyTimeout: 0 }),
    cost: (tokens, asked, answered) => (free ? 0 : (pricing(asked)?.cost(tokens, answered) ?? null)),
  };
  // Which model an agent takes a name to mean, and so whether it has a price, is known only once it has been used.
  let unpriced = false;

  function capOf({ usdLeft = Number.POSITIVE_INFINITY }: Request): Cap {
    const left = Math.floor(usdLeft * 1e6) / 1e6;
    return { usd: Math.min(settings.cap?.usd ?? CAP_USD, Math.max(left, LEAST_USD)), tokens: settings.cap?.tokens };
  }

  return {
    ...limitsOf({ timeout: TIMEOUT_MS, ...settings }, CONCURRENCY),
    scripted: false,
    agent: true,
    heedsCommands: agent.heedsCommands,
    ceiling(request) {
      const { usd, tokens = unpriced ? UNPRICED_CAP_TOKENS : mostTokens(request) } = capOf(request);
      return { inputTokens: tokens, outputTokens: 0, cachedTokens: 0, usd: free ? 0 : unpriced ? null : usd };
    },
    async ask(request, signal, bench) {
      invariant(bench, `${agent.title} is given a bench`);
      const ownPrice = free || (!!account && !!settings.price);
      const reply = await runAttempt({ setup, line, cap: capOf(request), ownPrice }, request, signal, bench);
      if (reply.usage?.inputTokens) unpriced = reply.usage.usd === null;
      // With no count of any kind, the budget keeps what it reserved.
      return reply.usage?.usd === null && reply.usage.inputTokens === 0 ? { ...reply, usage: undefined } : reply;
    },
    close: async () => line?.dispatcher.destroy(),
  };
}
