import type { Json, JsonObject, JsonSchema } from "../../base/json.js";

/** A tool as a model is told of it. */
export interface ToolSpec {
  /** `read`, `search`, `edit`, `shell` and so on, or `server/name` for an MCP tool. */
  name: string;
  description: string;
  schema: JsonSchema;
}

export interface ToolCall {
  id: string;
  name: string;
  input: Json;
}

export interface ToolResult {
  /** Of the call that it answers. */
  id: string;
  name: string;
  text: string;
  error?: true;
}

/** An attempt with tools is a dialogue of these, in turn. The journal stores them, so changing one changes its format. */
export type Turn =
  /** `extra` is what the provider needs to see again, such as signed reasoning. */
  { role: "model"; text: string; calls: ToolCall[]; extra?: JsonObject } | { role: "tools"; results: ToolResult[] };

export function isMcpTool(name: string): boolean {
  return name.includes("/");
}
