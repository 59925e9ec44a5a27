import type { WorkerConfig } from "../config.js";
import type { Request } from "../worker.js";
import type { Endpoint } from "./endpoint.js";
import { type Shape, shapeFor } from "./shape.js";

/** How one request is put to a server. "Compatible" servers differ in these, and say so only by refusing. */
export interface Dialect {
  limitKey: "max_tokens" | "max_completion_tokens";
  temperature: number | undefined;
  shape: Shape | undefined;
  stream: boolean;
}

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

  constructor(endpoint: Endpoint, settings: WorkerConfig) {
    this.#endpoint = endpoint;
    this.#settings = settings;
  }

  first(request: Request): Dialect {
    const { provider, official, model } = this.#endpoint;
    // Reasoning models refuse a temperature, or loop at a low one.
    const usual = reasons(this.#settings) ? undefined : request.attempt === 1 ? 0 : 0.7;
    return {
      limitKey:
        provider === "openai" && (official || OPENAI_REASONER.test(model)) ? "max_completion_tokens" : "max_tokens",
      temperature: this.#settings.temperature ?? usual,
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
    if (/\bstream/i.test(clues) && !last.stream) return { ...last, stream: true };
    // Servers word this refusal in too many ways to match, and one more try costs nothing.
    return last.shape && { ...last, shape: undefined };
  }

  /** Keeps the changes that led from a refusal to an answer. */
  worked(request: Request, first: Dialect, last: Dialect): void {
    if (last.limitKey !== first.limitKey) this.#learned.limitKey = last.limitKey;
    if (last.temperature !== first.temperature) this.#learned.temperature = undefined;
    if (last.stream) this.#learned.stream = true;
    if (last.shape !== first.shape) this.#refusedSchemas.add(JSON.stringify(request.schema));
  }

  #shape({ schema, messages }: Request): Shape | undefined {
    if (!schema || this.#settings.structured === false || this.#refusedSchemas.has(JSON.stringify(schema)))
      return undefined;
    if (this.#endpoint.api.structured === "schema") return shapeFor(schema);
    // JSON mode knows of no wrapper, and is refused unless the prompt has the word.
    const fits = schema.type === "object" && messages.some(({ content }) => /json/i.test(content));
    return fits ? shapeFor(schema) : undefined;
  }
}
