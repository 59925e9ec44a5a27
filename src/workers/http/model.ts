import type { LanguageModel } from "ai";
import type { Request } from "../worker.js";
import type { Dialect } from "./dialect.js";
import type { Endpoint } from "./endpoint.js";
import { TOP_LOGPROBS } from "./logprobs.js";
import { messageOf, toolsOf } from "./tools.js";

type Model = Exclude<LanguageModel, string | { specificationVersion: "v2" }>;
export type CallOptions = Parameters<Model["doGenerate"]>[0];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;

/** One request, in the terms that both protocols share. */
export interface Call extends Dialect, Pick<Request, "messages" | "tools" | "turns"> {
  maxTokens: number;
  reasoningEffort: string | undefined;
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
  return (call, fetch) => {
    const compatible = createOpenAICompatible({
      name: "belay",
      baseURL: url,
      fetch,
      includeUsage: true,
      supportsStructuredOutputs: api.structured === "schema",
    });
    const belay = {
      [call.limitKey]: call.maxTokens,
      strictJsonSchema: call.shape?.strict,
      reasoningEffort: call.reasoningEffort,
      ...(call.logprobs && { logprobs: true, top_logprobs: TOP_LOGPROBS }),
      // Otherwise OpenRouter drops the middle of a prompt that is too long for a small model.
      transforms: provider === "openrouter" ? [] : undefined,
      // Other makers' models cache a dialogue unasked.
      cache_control: call.tools && provider === "openrouter" && model.startsWith("anthropic/") ? CACHED : undefined,
    };
    return { model: compatible.chatModel(model), options: { ...sharedOptions(call), providerOptions: { belay } } };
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
        providerOptions: { anthropic: { effort: call.reasoningEffort } },
      },
    };
  };
}

function sharedOptions(call: Call): CallOptions {
  const { messages, tools, turns = [], temperature, seed, shape } = call;
  const brief: CallOptions["prompt"] = messages.map(({ role, content }) =>
    role === "system" ? { role, content } : { role, content: [{ type: "text", text: content }] },
  );
  return {
    prompt: [...brief, ...turns.map(messageOf)],
    tools: toolsOf(call),
    temperature,
    seed,
    responseFormat: shape && !tools ? { type: "json", name: "answer", schema: shape.schema } : undefined,
  };
}
