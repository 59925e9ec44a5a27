import { calcPrice, findProvider, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices";
import type { Price } from "../config.js";
import type { Endpoint } from "./endpoint.js";

/** `input` includes `cached` and `cacheWrite`, and `output` includes reasoning. */
export interface Tokens {
  input: number;
  output: number;
  cached: number;
  cacheWrite: number;
  /** What the server says that it charged. */
  usd?: number;
}

export interface Pricing {
  /** The model's context in tokens, if the price list knows it. */
  context: number | undefined;
  /** What a call cost, given the model that the response names. Null if unknown. */
  cost(tokens: Tokens, reportedModel: string | undefined): number | null;
  /** The most that so many tokens can cost. Null if unknown. */
  most(input: number, output: number): number | null;
}

/** OpenRouter lists one price for a model, and may route a call to a host that asks more. */
const ROUTING_MARGIN = 2;

export function pricingFor(endpoint: Endpoint, given: Price | undefined): Pricing {
  const providerId = findProvider({ providerApiUrl: endpoint.url })?.id ?? endpoint.provider;
  const listed = (model: string): ModelInfo | undefined =>
    endpoint.api.selfHosted ? undefined : calcPrice({}, model, { providerId })?.model;
  const asked = listed(endpoint.model);
  const fixed = given ?? (isFree(endpoint) ? { input: 0, output: 0 } : undefined);
  if (fixed) return { context: asked?.context_window, ...fixedPricing(fixed, endpoint) };

  // A gateway may answer with a dearer model than was asked for, so later ceilings cover every model seen.
  const seen = new Map([[endpoint.model, pricesOf(asked)]]);
  const margin = endpoint.provider === "openrouter" ? ROUTING_MARGIN : 1;
  const isPriced = (model: string): boolean => {
    if (!seen.has(model)) seen.set(model, pricesOf(listed(model)));
    return seen.get(model)?.length !== 0;
  };
  return {
    context: asked?.context_window,
    cost({ input, output, cached, cacheWrite, usd }, reportedModel) {
      const reported = reportedModel || endpoint.model;
      // A snapshot that is newer than the list, or a name with a gateway's prefix, is still the model asked for.
      const model = [reported, endpoint.model].find((name) => reported.includes(name) && isPriced(name));
      if (usd !== undefined || model === undefined) return usd ?? null;
      const usage = {
        input_tokens: input,
        output_tokens: output,
        cache_read_tokens: cached,
        cache_write_tokens: cacheWrite,
      };
      return calcPrice(usage, model, { providerId })?.total_price ?? null;
    },
    most(input, output) {
      const prices = [...seen.values()].flat();
      if (prices.length === 0) return null;
      const dearest = (...keys: string[]): number =>
        Math.max(...prices.flatMap((price) => keys.map((key) => rateAt(price[key], input))));
      return (margin * (input * dearest("input_mtok", "cache_write_mtok") + output * dearest("output_mtok"))) / 1e6;
    },
  };
}

/** Ollama also sells models that run on its own servers, and passes calls on to them. */
function isFree({ api, url, model }: Endpoint): boolean {
  return !!api.selfHosted && !/[:-]cloud$/.test(model) && !/(^|\.)ollama\.com$/.test(new URL(url).hostname);
}

function fixedPricing(price: Price, { api }: Endpoint): Omit<Pricing, "context"> {
  const read = price.cached ?? price.input;
  const write = price.cache_write ?? price.input * (api.protocol === "anthropic" ? 1.25 : 1);
  return {
    cost: ({ input, output, cached, cacheWrite }) =>
      ((input - cached - cacheWrite) * price.input + cached * read + cacheWrite * write + output * price.output) / 1e6,
    most: (input, output) => (input * Math.max(price.input, read, write) + output * price.output) / 1e6,
  };
}

/** Every price that the model has at some hour or date. An entry with no price for tokens is unknown, not free. */
function pricesOf(model: ModelInfo | undefined): ModelPrice[] {
  const prices = Array.isArray(model?.prices) ? model.prices.map((entry) => entry.prices) : [model?.prices ?? {}];
  return prices.filter((price) => price.input_mtok !== undefined);
}

/** Tiers start at a size of prompt, and then apply to the whole call. */
function rateAt(rate: ModelPrice[string], input: number): number {
  if (typeof rate !== "object") return rate ?? 0;
  return Math.max(rate.base, ...rate.tiers.filter((tier) => input >= tier.start).map((tier) => tier.price));
}
