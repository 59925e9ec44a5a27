import type { LanguageModel } from "ai";
import type { Request } from "../worker.js";
import type { Dialect } from "./dialect.js";
import type { Endpoint } from "./endpoint.js";
import { TOP_LOGPROBS } from "./logprobs.js";
import { asMessage, toolsOf } from "./tools.js";

type Model = Exclude<LanguageModel, string | { specificationVersion: "v2" }>;
export type CallOptions = Parameters<Model["doGenerate"]>[0];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;

/** One request, in the terms that both protocols share. */
export interface Call extends Dialect, Pick<Request, "messages" | "tools" | "turns"> {
  maxTokens: number;
}

const CACHED = { type: "ephemeral" };

/** An AI SDK model that uses `fetch`, and what to call it with. */
export type Prepare = (call: Call, fetch: typeof globalThis.fetch) => { model: Model; options: CallOptions };

/**
 * The SDK's models are called directly. Its `generateText` would add retries, telemetry, warnings on the console and
 * JSON parsing, all of which would have to be turned off again.
 */
export function loadProtocol(endpoint: Endpoint): Promise<Prepare> {
  return endpoint.api.protocol === "anthropic" ? anthropicMessages(endpoint) : chatCompletions(endpoint);
}

async function chatCompletions({ url, model, provider, api }: Endpoint): Promise<Prepare> {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  // Most other makers' models cache unasked.
  const marksCache = provider === "openrouter" && /^~?anthropic\//.test(model);
  // Making a model compiles its schemas, so all calls share one. It hands on a call's signal, which finds its `fetch`.
  const fetches = new WeakMap<AbortSignal, typeof fetch>();
  const chat = createOpenAICompatible({
    name: "belay",
    baseURL: url,
    fetch: (address, init) => (fetches.get(init?.signal as AbortSignal) as typeof fetch)(address, init),
    includeUsage: true,
    supportsStructuredOutputs: api.structured === "schema",
  }).chatModel(model);
  return (call, fetch) => {
    const abortSignal = new AbortController().signal;
    fetches.set(abortSignal, fetch);
    const belay = {
      [call.limitKey]: call.maxTokens,
      strictJsonSchema: call.shape?.strict,
      reasoningEffort: call.reasoningEffort,
      ...(call.logprobs && { logprobs: true, top_logprobs: TOP_LOGPROBS }),
      // Otherwise OpenRouter drops the middle of a prompt that is too long for a small model.
      plugins: provider === "openrouter" ? [{ id: "context-compression", enabled: false }] : undefined,
      cache_control: call.tools && marksCache ? CACHED : undefined,
    };
    const options = sharedOptions(call);
    // What a step's items share. The mark goes on a block of text, so that message is sent as one.
    const [shared, text] = [options.prompt[call.messages.length - 2], call.messages.at(-2)?.content];
    if (shared && marksCache)
      shared.providerOptions = { openaiCompatible: { content: [{ type: "text", text, cache_control: CACHED }] } };
    return { model: chat, options: { ...options, abortSignal, providerOptions: { belay } } };
  };
}

async function anthropicMessages({ url, model }: Endpoint): Promise<Prepare> {
  const { createAnthropic } = await import("@ai-sdk/anthropic");
  return (call, fetch) => {
    const options = sharedOptions(call);
    const { prompt } = options;
    // What a step's items share; then, of a dialogue, all that this call sends and all that the last one sent.
    const ends = [prompt[call.messages.length - 2], call.tools && prompt.at(-1), call.turns?.[0] && prompt.at(-3)];
    for (const end of ends) if (end) end.providerOptions = { anthropic: { cacheControl: CACHED } };
    return {
      // The transport authenticates. Given no key, the SDK would look for one in this process's environment.
      model: createAnthropic({ baseURL: url, apiKey: "unused", fetch })(model),
      options: {
        ...options,
        maxOutputTokens: call.maxTokens,
        providerOptions: { anthropic: effortOf(call) },
      },
    };
  };
}

/** Anthropic's scale begins at `low`, and it has a switch of its own for thinking. */
function effortOf({ reasoningEffort: effort }: Call): { effort?: string; thinking?: { type: string } } {
  return effort === "none" ? { thinking: { type: "disabled" } } : { effort: effort === "minimal" ? "low" : effort };
}

function sharedOptions(call: Call): CallOptions {
  const { messages, tools, turns = [], temperature, seed, shape } = call;
  const brief: CallOptions["prompt"] = messages.map(({ role, content }) =>
    role === "system" ? { role, content } : { role, content: [{ type: "text", text: content }] },
  );
  return {
    prompt: [...brief, ...turns.map(asMessage)],
    tools: toolsOf(call),
    temperature,
    seed,
    responseFormat: shape && !tools ? { type: "json", name: "answer", schema: shape.schema } : undefined,
  };
}
