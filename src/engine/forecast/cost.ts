import type { Usage } from "../../core/records.js";
import type { Cost } from "./report.js";

export const FREE: Cost = { calls: 0, tokens: 0, usd: 0 };

export function costOf(usage: (Usage & { calls?: number }) | undefined): Cost {
  return usage ? { calls: usage.calls ?? 1, tokens: usage.inputTokens + usage.outputTokens, usd: usage.usd } : FREE;
}

export function plus(a: Cost, b: Cost): Cost {
  const usd = a.usd === null || b.usd === null ? null : a.usd + b.usd;
  return { calls: a.calls + b.calls, tokens: a.tokens + b.tokens, usd };
}
