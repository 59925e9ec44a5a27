import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/sdk/types.js";
import type { Json } from "../../base/json.js";
import { withoutMiddle } from "../tools/calls.js";

export type McpResult =
  /** `value` is the structured content, or else the whole text. `text` is for a model, and may be cut. */
  | { kind: "result"; value: Json; text: string }
  /** The tool said so. */
  | { kind: "error"; reason: string }
  /** The call was surely not delivered. */
  | { kind: "unavailable"; reason: string }
  /** The call was sent, and may have had its effect. */
  | { kind: "unknown"; reason: string };

export function resultOf({ content, structuredContent, isError }: CallToolResult): McpResult {
  const structured = structuredContent as Json | undefined;
  const parts = content.map(textOf);
  if (structured && !content.some(({ type }) => type === "text")) parts.unshift(JSON.stringify(structured));
  const whole = parts.join("\n");
  const text = withoutMiddle(whole, "To see them, ask the tool for less.");
  if (isError) return { kind: "error", reason: text || "The tool failed, and did not say why." };
  // Providers refuse an empty result.
  return { kind: "result", value: structured ?? whole, text: text || "[The tool returned nothing.]" };
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[A link to ${block.name}: ${block.uri}]`;
    case "resource":
      return "text" in block.resource ? block.resource.text : `[Left out, as it is not text: ${block.resource.uri}]`;
    default:
      return `[Left out, as it is not text: ${block.mimeType}]`;
  }
}
