import type { LlamaModel, Token } from "node-llama-cpp";
import { BelayError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { count } from "../../base/words.js";
import { NOTHING_USED } from "../defaults.js";
import { readReply } from "../reply.js";
import type { Reply, Request } from "../worker.js";
import { openingOf } from "./begin.js";
import { chatEncoder, type Encoder } from "./chat.js";
import { generate } from "./generate.js";
import { grammarOf } from "./grammar.js";
import { Prefixes } from "./prefixes.js";
import type { Runtime } from "./runtime.js";

export interface ModelSettings {
  /** In tokens. Absent means the length that the model was trained for. */
  context?: number | undefined;
  maxTokens?: number | undefined;
  /** For every call. Absent means greedy, or SAMPLING_TEMPERATURE for a request that has a seed. */
  temperature?: number | undefined;
}

const MAX_TOKENS = 1_024;
/** A brief that leaves less room than this for a reply does not fit. */
const LEAST_REPLY_TOKENS = 32;
const SAMPLING_TEMPERATURE = 1;
/** Text of more characters than this for each token of context is not worth the time that counting it would take. */
const HOPELESS_CHARACTERS = 64;

export const STOPPED: Reply = { kind: "outage", reason: "The call was stopped.", usage: NOTHING_USED };

export const replyLimit = (request: Request, settings: ModelSettings): number =>
  request.maxTokens ?? settings.maxTokens ?? MAX_TOKENS;

/** A model in memory. It takes one call at a time. */
export class LoadedModel {
  private readonly encode: Encoder;
  /** A request is measured for its reservation before it is answered. */
  private readonly prompts = new WeakMap<Request, Token[]>();
  private readonly contextTokens: number;
  private readonly prefixes: Prefixes;

  private constructor(
    private readonly runtime: Runtime,
    private readonly model: LlamaModel,
    private readonly settings: ModelSettings,
  ) {
    this.encode = chatEncoder(runtime.library, model);
    this.contextTokens = Math.min(settings.context ?? Number.POSITIVE_INFINITY, model.trainContextSize);
    this.prefixes = new Prefixes(runtime, model, this.contextTokens);
  }

  static async load(
    runtime: Runtime,
    path: string,
    settings: ModelSettings,
    signal: AbortSignal,
  ): Promise<LoadedModel> {
    try {
      return new LoadedModel(runtime, await runtime.llama.loadModel({ modelPath: path, loadSignal: signal }), settings);
    } catch (cause) {
      signal.throwIfAborted();
      const fix = "If the file is damaged, delete it; if memory is short, use a smaller model, such as local/small.";
      throw new BelayError("BAD_SETUP", `${path} could not be loaded: ${explain(cause, runtime)}\n${fix}`, { cause });
    }
  }

  /** Undefined for text that is far too long for the model. */
  tokenize(request: Request): Token[] | undefined {
    if (characters(request) > this.contextTokens * HOPELESS_CHARACTERS) return undefined;
    const prompt = this.prompts.get(request) ?? this.encode(request.messages, openingOf(request, this.model).text);
    this.prompts.set(request, prompt);
    return prompt;
  }

  async answer(request: Request, signal: AbortSignal): Promise<Reply> {
    const prompt = this.tokenize(request);
    const limit = replyLimit(request, this.settings);
    // node-llama-cpp keeps the last place of a context free.
    const room = this.contextTokens - 1 - (prompt?.length ?? 0);
    if (!prompt || room < Math.min(limit, LEAST_REPLY_TOKENS)) return this.tooLong(request, prompt);

    const maxTokens = Math.min(limit, room);
    const prefix = sha256(JSON.stringify(request.messages.slice(0, -1)));
    const job = {
      prompt,
      maxTokens,
      grammar: request.schema && grammarOf(request.schema, openingOf(request, this.model).gap),
      temperature: this.settings.temperature ?? (request.seed === undefined ? 0 : SAMPLING_TEMPERATURE),
      seed: request.seed ?? Number.parseInt(sha256(`${request.step}\n${request.attempt}`).slice(0, 7), 16),
      probabilities: request.probabilities ?? false,
    };
    try {
      const sequence = await this.prefixes.sequenceFor(prefix, prompt, prompt.length + maxTokens + 1);
      const { text, tokens, ended, cachedTokens, outputTokens } = await generate(this.runtime, sequence, job, signal);
      const usage = { inputTokens: prompt.length, outputTokens, cachedTokens, usd: 0 };
      if (ended) {
        const reading = readReply(text, request.schema);
        return { ...reading, ...(reading.kind === "answer" && tokens && { tokens }), usage };
      }
      if (signal.aborted) return { ...STOPPED, usage };
      const bound = maxTokens < limit ? "all that the model's context had room for" : "the limit that max_tokens sets";
      const reason = `The reply was cut off at ${count(maxTokens, "token")}, ${bound}. Give a shorter answer.`;
      return { kind: "unusable", reason, text, usage };
    } catch (error) {
      await this.prefixes.drop(prefix);
      const fix = "If memory is short, close other programs, lower the worker's context or use a smaller model.";
      const reason = `The local model failed: ${explain(error, this.runtime)}\n${fix}`;
      return { kind: "misconfigured", reason, usage: NOTHING_USED };
    }
  }

  close(): Promise<void> {
    return this.model.dispose();
  }

  private tooLong(request: Request, prompt: Token[] | undefined): Reply {
    const size = prompt ? count(prompt.length, "token") : count(characters(request), "character");
    const reason =
      `The brief is ${size} long, and this model's context holds ${count(this.contextTokens, "token")}, reply included. ` +
      "Give the step less data (split it with each), or escalate to a worker with a longer context.";
    return { kind: "unfit", reason, usage: NOTHING_USED };
  }
}

const characters = ({ messages, begin = "" }: Request): number =>
  messages.reduce((sum, { content }) => sum + content.length, begin.length);
const explain = (error: unknown, runtime: Runtime): string =>
  [messageOf(error), ...runtime.errors.splice(0)].join("\n");
