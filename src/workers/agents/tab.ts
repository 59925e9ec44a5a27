import { count, formatUsd } from "../../base/words.js";
import type { Tokens } from "../http/price.js";
import type { Usage } from "../worker.js";

export interface Cap {
  usd: number;
  tokens: number | undefined;
}

/** The cap where the price is unknown and none is set. */
export const UNPRICED_CAP_TOKENS = 1_000_000;

/** What one attempt has used, against its cap. */
export class Tab {
  readonly #cap: Cap;
  readonly #used: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0 };
  #last = { usd: 0, tokens: 0 };
  #claimedUsd: number | undefined;

  constructor(cap: Cap) {
    this.#cap = cap;
  }

  add({ input, output, cached }: Omit<Tokens, "cacheWrite">, usd: number | null, incomplete: boolean): void {
    const used = this.#used;
    used.inputTokens += input;
    used.outputTokens += output;
    used.cachedTokens += cached;
    used.usd = used.usd === null || usd === null ? null : used.usd + usd;
    if (incomplete) used.incomplete = true;
    this.#last = { usd: usd ?? 0, tokens: input + output };
  }

  /** The agent's own figure for the whole attempt. It counts where it is the higher, or the only one. */
  claim(usd: number): void {
    this.#claimedUsd = usd;
  }

  get usage(): Usage {
    const { usd } = this.#used;
    return { ...this.#used, usd: this.#claimedUsd === undefined ? usd : Math.max(usd ?? 0, this.#claimedUsd) };
  }

  /** The cap, in words, if one more call like the last would pass it. */
  get reached(): string | undefined {
    const { usd, inputTokens, outputTokens } = this.usage;
    if (usd !== null && usd + this.#last.usd > this.#cap.usd) return formatUsd(this.#cap.usd);
    const tokens = this.#cap.tokens ?? (usd === null ? UNPRICED_CAP_TOKENS : Number.POSITIVE_INFINITY);
    return inputTokens + outputTokens + this.#last.tokens > tokens ? count(tokens, "token") : undefined;
  }
}
