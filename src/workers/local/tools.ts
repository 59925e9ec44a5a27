/**
 * Tools for a small model. Few chat templates know of them, so they become a plain request whose grammar is a choice
 * of one key: a tool's name with its arguments, the answer, or `blocked`.
 */
import { isObject, type Json, type JsonSchema } from "../../base/json.js";
import { isBlocked } from "../reply.js";
import { sketch } from "../schemas.js";
import { callId, turnOf } from "../tools/calls.js";
import { isMcpTool, type ToolSpec, type Turn } from "../tools/tool.js";
import type { Message, Reply, Request } from "../worker.js";

/** A request without tools is left as it is. */
export function asChoice(request: Request): Request {
  const { turns = [], schema } = request;
  if (!request.tools) return request;
  const tools = turns.some(wasCut) ? request.tools : request.tools.map(plainest);
  const [first, ...rest] = request.messages as [Message, ...Message[]];
  const [told, asked] = first.role === "system" ? [`${first.content}\n\n`, rest] : ["", request.messages];
  const stuck = stuckOn(turns);
  const choices: [string, JsonSchema][] = [
    ...tools.filter(({ name }) => name !== stuck).map((tool): [string, JsonSchema] => [tool.name, tool.schema]),
  ];
  if (hasTried(tools, turns)) choices.push(["answer", schema ?? { type: "string" }], ["blocked", { type: "string" }]);
  return {
    ...request,
    messages: [{ role: "system", content: told + menuOf(tools, schema) }, ...asked, ...turns.map(asMessage)],
    schema: { anyOf: choices.map(choiceOf) },
    begin: undefined,
    probabilities: undefined,
  };
}

/** Reads the reply to `asChoice(request)`. */
export function fromChoice(reply: Reply, request: Request): Reply {
  if (!request.tools || reply.kind !== "answer" || !isObject(reply.output) || isBlocked(reply.output)) return reply;
  const [name, input] = Object.entries(reply.output)[0] as [string, Json];
  const { usage } = reply;
  if (name !== "answer") {
    const calls = [{ id: callId(turnOf(request), 0), name, input }];
    return { kind: "calls", turn: { role: "model", text: "", calls }, usage };
  }
  const empty = request.schema === null && `${input}`.trim() === "";
  return empty
    ? { kind: "unusable", reason: "The answer was empty.", usage }
    : { kind: "answer", output: input, usage };
}

/** A small model fills in every argument that it is shown, and then reads two lines of a file and writes back just those. */
function plainest(tool: ToolSpec): ToolSpec {
  const { properties, required } = tool.schema;
  if (isMcpTool(tool.name) || !isObject(properties) || !Array.isArray(required)) return tool;
  const needed = Object.fromEntries(Object.entries(properties).filter(([key]) => required.includes(key)));
  return {
    ...tool,
    description: tool.description.replace(/\. .*|, for up to.*/, "."),
    schema: { ...tool.schema, properties: needed },
  };
}

/** Allowed to end before it has tried to write anything, a small model does, and makes up a success or an obstacle. */
function hasTried(tools: ToolSpec[], turns: Turn[]): boolean {
  const results = turns.flatMap((turn) => (turn.role === "tools" ? turn.results : []));
  return (
    !tools.some(({ name }) => name === "write") || results.some(({ name }) => name !== "read" && name !== "search")
  );
}

/** From then on it needs the line numbers, to read the rest. */
function wasCut(turn: Turn): boolean {
  return turn.role === "tools" && turn.results.some(({ text }) => text.includes("\n[Lines "));
}

/** The tool of a call made twice running to the same effect. A small model would go on copying it for ever. */
function stuckOn(turns: Turn[]): string | undefined {
  const [call, result, again, same] = turns.slice(-4).map((turn) => asMessage(turn).content);
  const last = turns.at(-1);
  return call === again && result === same && last?.role === "tools" ? last.results[0]?.name : undefined;
}

function menuOf(tools: ToolSpec[], schema: JsonSchema | null): string {
  const line = (name: string, shape: JsonSchema, meaning: string): string =>
    `{${JSON.stringify(name)}:${sketch(shape, "", [])}} ${meaning}`;
  return [
    "Work step by step. Each reply is one of these:",
    ...tools.map(({ name, schema, description }) => line(name, schema, description)),
    line("answer", schema ?? { type: "string" }, "Give your final answer, once the work is done."),
  ].join("\n");
}

function choiceOf([key, schema]: [string, JsonSchema], index: number): JsonSchema {
  // References point into the schema's own root, which has moved.
  const root = `#/anyOf/${index}/properties/${encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))}`;
  const moved = JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"${root}`));
  return { type: "object", properties: { [key]: moved }, required: [key], additionalProperties: false };
}

function asMessage(turn: Turn): Message {
  if (turn.role === "model")
    return {
      role: "assistant",
      content: turn.calls.map(({ name, input }) => JSON.stringify({ [name]: input })).join("\n"),
    };
  const results = turn.results.map(
    ({ name, text, error }) => `${error ? "Error from" : "Result of"} ${name}:\n${text}`,
  );
  return { role: "user", content: results.join("\n\n") };
}
