import { callTool, type Tool, type ToolContext } from "../../recipes/tool.js";
import { EXIT, type JsonFlag, print, printJson } from "../output.js";

/** Calls a tool for a command, prints its reply and gives the exit code. */
export async function printCall(tool: Tool, context: ToolContext, args: unknown, { json }: JsonFlag): Promise<number> {
  const text = await callTool(tool, context, args);
  if (json) printJson({ text });
  else print(text);
  return tool.isFailure?.(text) ? EXIT.failed : EXIT.done;
}
