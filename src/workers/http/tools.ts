/** Tools, and the dialogue that they make, in the terms of the AI SDK. */
import { sha256 } from "../../base/hash.js";
import { isObject, type Json, type JsonObject, parseJson } from "../../base/json.js";
import { at, listAt } from "../foreign-json.js";
import { flawOf } from "../reply/json-text.js";
import { callId, turnOf } from "../tools/calls.js";
import type { ToolCall, Turn } from "../tools/tool.js";
import type { Request } from "../worker.js";
import type { Completion } from "./exchange.js";
import { documentsIn } from "./failure.js";
import type { Call, CallOptions, Generated } from "./model.js";

type ModelTurn = Extract<Turn, { role: "model" }>;
type PromptMessage = CallOptions["prompt"][number];

/**
 * Many servers stop calling tools once they are given a format for the reply, so the step's shape is offered as one
 * more tool. No MCP tool can have this name, as theirs begin with a server's.
 */
const ANSWER = "answer";

/** A turn's `extra`: what a provider refuses to go on without. */
interface Echo {
  /** Anthropic's signed thinking. */
  thinking?: { text: string; anthropic: JsonObject }[];
  /** The fields of a chat completion's message that hold reasoning, under the names that the server used. */
  fields?: JsonObject;
  /** Gemini's, by call. */
  signatures?: (string | null)[];
}

const REMINDER = "That is no final answer. Go on with your tools, or give the answer in the form that was asked for.";

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_details"];

export function toolsOf({ tools, shape }: Call): CallOptions["tools"] {
  if (!tools) return undefined;
  const answer = shape && { name: ANSWER, description: "Give your final answer.", schema: shape.schema };
  // Each turn pays for these, and a tool refuses a stray argument whether or not its schema says so.
  const offered = tools.map(({ schema: { additionalProperties, ...open }, ...tool }) => ({
    ...tool,
    schema: additionalProperties ? { ...open, additionalProperties } : open,
  }));
  return [...offered, ...(answer ? [answer] : [])].map(({ name, description, schema }) => ({
    type: "function",
    name: wireName(name),
    description,
    inputSchema: schema,
  }));
}

/** Providers take 64 letters, digits, dashes and underscores. A hash keeps apart the names that this would join. */
function wireName(name: string): string {
  const plain = name.replace("/", "__");
  if (/^[\w-]{1,64}$/.test(plain) && !/__|_\//.test(name)) return plain;
  return `${plain.replace(/[^\w-]/g, "_").slice(0, 55)}_${sha256(name).slice(0, 8)}`;
}

export function asMessage(turn: Turn): PromptMessage {
  if (turn.role === "tools") {
    if (turn.results.length === 0) return { role: "user", content: [{ type: "text", text: REMINDER }] };
    const content = turn.results.map(({ id, name, text, error }) => ({
      type: "tool-result" as const,
      toolCallId: id,
      toolName: wireName(name),
      output: { type: error ? ("error-text" as const) : ("text" as const), value: text },
    }));
    return { role: "tool", content };
  }
  const { thinking = [], fields = {}, signatures = [] } = (turn.extra ?? {}) as Echo;
  return {
    role: "assistant",
    providerOptions: { openaiCompatible: fields },
    content: [
      ...thinking.map(({ text, anthropic }) => ({ type: "reasoning" as const, text, providerOptions: { anthropic } })),
      ...(turn.text.trim() ? [{ type: "text" as const, text: turn.text }] : []),
      ...turn.calls.map(({ id, name, input }, index) => ({
        type: "tool-call" as const,
        toolCallId: id,
        toolName: wireName(name),
        // Servers refuse a dialogue that holds malformed arguments. The tool's error quotes them.
        input: isObject(input) ? input : {},
        providerOptions: { google: { thoughtSignature: signatures[index] } },
      })),
    ],
  };
}

/** The arguments of the answer tool, as text. */
export function answerIn({ content }: Completion): string | undefined {
  return content.filter((part) => part.type === "tool-call").findLast(({ toolName }) => toolName === ANSWER)?.input;
}

/**
 * Weak models end their work with a remark, or with nothing. Once in an attempt that becomes a turn with no calls,
 * which is answered with a reminder, so that the work is not lost.
 */
export function remarkIn(text: string, { turns = [] }: Request): ModelTurn | undefined {
  const reminded = turns.some((turn) => turn.role === "model" && turn.calls.length === 0);
  return turns.length === 0 || reminded ? undefined : { role: "model", text: text.trim() || "(nothing)", calls: [] };
}

/** Undefined if the model called nothing. An answer that came with calls is premature, and it will be asked again. */
export function turnIn({ text, content, finish, body }: Completion, request: Request): ModelTurn | undefined {
  const parts = content.filter((part) => part.type === "tool-call").filter(({ toolName }) => toolName !== ANSWER);
  if (!request.tools || parts.length === 0) return undefined;
  const names = new Map(request.tools.map(({ name }) => [wireName(name), name]));
  const ids = new Set(request.turns?.flatMap((turn) => (turn.role === "model" ? turn.calls.map(({ id }) => id) : [])));
  const calls = parts.map(({ toolCallId, toolName, input }, index): ToolCall => {
    const id = toolCallId && !ids.has(toolCallId) ? toolCallId : callId(turnOf(request), index);
    ids.add(id);
    // Anthropic closes the brackets of arguments that were cut off, and half of a file must not be written.
    const cut = finish.unified === "length" && index === parts.length - 1;
    return { id, name: names.get(toolName) ?? toolName, input: cut ? input : argumentsIn(input) };
  });
  const signatures = parts.map(({ providerMetadata }) => providerMetadata?.belay?.thoughtSignature ?? null);
  const [thinking, fields] = [thinkingIn(content), reasoningFieldsIn(body)];
  const extra = {
    ...(thinking.length > 0 && { thinking }),
    ...(Object.keys(fields).length > 0 && { fields }),
    ...(signatures.some(Boolean) && { signatures }),
  } as JsonObject;
  return { role: "model", text, calls, ...(Object.keys(extra).length > 0 && { extra }) };
}

/** What cannot be read exactly stays text, which every tool refuses. */
function argumentsIn(text: string): Json {
  const value = parseJson(text.trim() || "{}");
  return isObject(value) && !flawOf(text) ? value : text;
}

function thinkingIn(content: Generated["content"]): NonNullable<Echo["thinking"]> {
  return content.flatMap((part) => {
    const anthropic = part.providerMetadata?.anthropic as JsonObject | undefined;
    return part.type === "reasoning" && anthropic ? [{ text: part.text, anthropic }] : [];
  });
}

/** The SDK would send reasoning back under one name, which servers that use another refuse. */
function reasoningFieldsIn(body: string): JsonObject {
  const messages = documentsIn(body).flatMap((text) => {
    const [choice] = listAt(parseJson(text), "choices");
    return [at(choice, "message") ?? at(choice, "delta")].filter(isObject);
  });
  return Object.fromEntries(
    REASONING_FIELDS.flatMap((field) => {
      const pieces = messages.flatMap((message) => message[field] ?? []);
      if (pieces.length === 0) return [];
      return [[field, typeof pieces[0] === "string" ? pieces.join("") : pieces]];
    }),
  );
}
