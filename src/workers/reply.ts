import { isObject, type Json, type JsonSchema, parseJson } from "../base/json.js";
import { findJson, theOnly } from "./reply/find.js";
import { withoutReasoning } from "./reply/reasoning.js";

export type Reading = { kind: "answer"; output: Json } | { kind: "unusable"; reason: string; text: string };

/** Takes the answer out of what a model wrote. It removes what is around the answer, and never repairs it. */
export function readReply(text: string, schema: JsonSchema | null): Reading {
  const unusable = (reason: string): Reading => ({ kind: "unusable", reason, text });
  const types = schema === null ? new Set(["string"]) : typesOf(schema);
  const takesText = types.has("string") && !types.has("object") && !types.has("array");
  const body = withoutReasoning(text, takesText ? "text" : "json").trim();
  if (body === "")
    return unusable(text.trim() ? "The reply held only reasoning, and no answer." : "The reply was empty.");
  if (schema === null) return { kind: "answer", output: body };

  const whole = unfenced(body);
  const value = parseJson(whole);
  const found = value === undefined ? findJson(body, types) : theOnly([whole]);
  if (takesText) {
    // Text may quote a line of its own, so a string inside prose is the answer only with some sign that it is.
    const signed = value !== undefined || schema.enum !== undefined || /```json\s*"/i.test(body);
    const fits = "value" in found && signed && (types.has(typeOf(found.value)) || isObject(value));
    if (!fits) return { kind: "answer", output: whole };
  }
  return "fault" in found ? unusable(found.fault) : { kind: "answer", output: found.value };
}

/** For a worker that was told that it may give up: `{ blocked }` if its reply ends with that, whatever the shape. */
export function readBlocked(text: string): Reading | undefined {
  const body = withoutReasoning(text, "text").trim();
  const start = body.search(/^[ \t]*(`|```(json)?)?\{\s*"blocked"\s*:/m);
  const output = start < 0 ? undefined : parseJson(body.slice(body.indexOf("{", start)).replace(/`{1,3}$/, ""));
  return isBlocked(output) ? { kind: "answer", output } : undefined;
}

export function isBlocked(value: Json | undefined): value is { blocked: string } {
  return isObject(value) && typeof value.blocked === "string" && Object.keys(value).length === 1;
}

/** The inside of a reply that is a single plain or JSON code block. */
function unfenced(body: string): string {
  const inside = /^```(?:json\b|(?=\r?\n))(.*)```$/is.exec(body)?.[1];
  return inside === undefined || inside.includes("\n```") ? body : inside.trim();
}

/** The kinds of value that a schema may accept at its root: all of them where it does not say. */
function typesOf(schema: JsonSchema): Set<string> {
  if (schema.type !== undefined) return new Set([schema.type].flat().map((t) => (t === "integer" ? "number" : `${t}`)));
  if (schema.const !== undefined) return new Set([typeOf(schema.const)]);
  if (Array.isArray(schema.enum)) return new Set(schema.enum.map(typeOf));
  const branches = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(branches)) return new Set(branches.filter(isObject).flatMap((branch) => [...typesOf(branch)]));
  return new Set(["object", "array", "string", "number", "boolean", "null"]);
}

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
