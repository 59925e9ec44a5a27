import type { WorkerConfig } from "../config.js";
import type { Request } from "../worker.js";
import type { Endpoint } from "./endpoint.js";
import { type Shape, shapeFor } from "./shape.js";

/** How one request is put to a server. "Compatible" servers differ in these, and say so only by refusing. */
export interface Dialect {
  limitKey: "max_tokens" | "max_completion_tokens";
  temperature: number | undefined;
  seed: number | undefined;
  logprobs: boolean;
  reasoningEffort: WorkerConfig["reasoning_effort"];
  shape: Shape | undefined;
  stream: boolean;
}

const SAMPLING_TEMPERATURE = 0.7;
/** Some servers keep a seed in 32 signed bits. */
const SEEDS = 2 ** 31;

const OPENAI_REASONER = /(^|[/:])(o\d|gpt-([5-9]|\d\d+)(?![\dt])(?!-turbo))/i;
const OTHER_REASONER =
  /reason|think|\br1\b|qwq|qwen-?3|gpt-oss|magistral|deepseek-(?!chat)|gemini-(2\.5|[3-9])|grok-[3-9]|claude-[a-z]+-[5-9]/i;

/** Whether the model, going by its name, spends tokens on reasoning before it answers. */
export function reasons({ model, reasoning_effort }: WorkerConfig): boolean {
  return reasoning_effort ? reasoning_effort !== "none" : OPENAI_REASONER.test(model) || OTHER_REASONER.test(model);
}

/** Chooses a worker's dialect, and remembers what its server turned out to need. */
export class Dialects {
  readonly #endpoint: Endpoint;
  readonly #settings: WorkerConfig;
  readonly #learned: Partial<Dialect> = {};
  /** By schema, since a server that refuses one may well take another. */
  readonly #refusedSchemas = new Set<string>();
  /** OpenAI's later models call no tools over chat completions while they reason. */
  #effortWithTools: Dialect["reasoningEffort"];

  constructor(endpoint: Endpoint, settings: WorkerConfig) {
    this.#endpoint = endpoint;
    this.#settings = settings;
  }

  first(request: Request): Dialect {
    const { provider, official, model, api } = this.#endpoint;
    const { seed, probabilities = false } = request;
    const chat = api.protocol === "openai";
    // Reasoning models refuse a temperature, or loop at a low one.
    const usual = reasons(this.#settings) ? undefined : seed === undefined ? 0 : SAMPLING_TEMPERATURE;
    return {
      limitKey:
        provider === "openai" && (official || OPENAI_REASONER.test(model)) ? "max_completion_tokens" : "max_tokens",
      temperature: this.#settings.temperature ?? usual,
      seed: chat && seed !== undefined ? seed % SEEDS : undefined,
      logprobs: chat && probabilities,
      reasoningEffort: this.#settings.reasoning_effort ?? (request.tools && this.#effortWithTools),
      shape: this.#shape(request),
      stream: false,
      ...this.#learned,
    };
  }

  /** Another way, if any is left, to put a request that the server refused with these words. */
  next(first: Dialect, last: Dialect, clues: string): Dialect | undefined {
    const wrongKey =
      /unsupported|not supported|unknown|unrecognized|not permitted|extra/i.test(clues) &&
      clues.includes(last.limitKey);
    if (wrongKey && last.limitKey === first.limitKey) {
      return { ...last, limitKey: last.limitKey === "max_tokens" ? "max_completion_tokens" : "max_tokens" };
    }
    if (/temperature/i.test(clues) && last.temperature !== undefined && this.#settings.temperature === undefined) {
      return { ...last, temperature: undefined };
    }
    if (/tools with reasoning_effort/i.test(clues))
      return last.reasoningEffort === undefined ? { ...last, reasoningEffort: "none" } : undefined;
    if (/\bstream/i.test(clues) && !last.stream) return { ...last, stream: true };
    if (/logprobs/i.test(clues) && last.logprobs) return { ...last, logprobs: false };
    if (/\bseed/i.test(clues) && last.seed !== undefined) return { ...last, seed: undefined };
    // Servers word these refusals in too many ways to match, and one more try costs nothing.
    if (last.shape) return { ...last, shape: undefined };
    if (last.seed !== undefined) return { ...last, seed: undefined, shape: first.shape };
    return last.logprobs ? { ...last, logprobs: false, shape: first.shape } : undefined;
  }

  /** Keeps the changes that led from a refusal to an answer. */
  worked(request: Request, first: Dialect, last: Dialect): void {
    if (last.limitKey !== first.limitKey) this.#learned.limitKey = last.limitKey;
    if (last.temperature !== first.temperature) this.#learned.temperature = undefined;
    if (last.seed !== first.seed) this.#learned.seed = undefined;
    if (last.logprobs !== first.logprobs) this.#learned.logprobs = false;
    if (last.reasoningEffort !== first.reasoningEffort) this.#effortWithTools = last.reasoningEffort;
    if (last.stream) this.#learned.stream = true;
    if (last.shape !== first.shape) this.#refusedSchemas.add(JSON.stringify(request.schema));
  }

  #shape({ schema, messages, begin, tools }: Request): Shape | undefined {
    // A reply that is held to a schema could not write its start.
    if (begin?.trim()) return undefined;
    if (!schema || this.#settings.structured === false || this.#refusedSchemas.has(JSON.stringify(schema)))
      return undefined;
    if (tools || this.#endpoint.api.structured === "schema") return shapeFor(schema);
    // JSON mode knows of no wrapper, and is refused unless the prompt has the word.
    const fits = schema.type === "object" && messages.some(({ content }) => /json/i.test(content));
    return fits ? shapeFor(schema) : undefined;
  }
}
