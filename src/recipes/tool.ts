/** A tool that a host agent calls. It knows nothing of how the call arrived: over MCP, from a plugin, or as a command. */
import type { z } from "zod";
import type { Site } from "../engine/site.js";
import { Report } from "../plan/faults.js";
import { validate } from "../plan/validate.js";

export interface ToolContext {
  site: Site;
  /** The host's conversation, if it tells them apart. */
  session?: string;
  /** How long a call may wait for work that it began, which then goes on without it. Absent means to the end. */
  patienceMs?: number;
  /** Where the caller's spending is limited: the USD that a mission's next review on this worker may cost, or a refusal. */
  grant?(worker: string, mission: string): Promise<number>;
  /** The host's own task board, if it has one. */
  board?: HostBoard;
}

export interface HostBoard {
  list(): Promise<Card[]>;
  /** Adds a card that has no id, and otherwise changes that card. */
  put(card: Omit<Card, "id"> & { id?: string }): Promise<void>;
}

export interface Card {
  id: string;
  title: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** A sentence or two. Every word is paid for in each of the host's prompts. */
  description: string;
  input: Input;
  /** A refusal is a BelayError that tells the calling model what to do next, and it has saved nothing. */
  run(context: ToolContext, args: z.output<Input>): Promise<string>;
  /** Whether a reply reports a failed check, for a command's exit code. */
  isFailure?(reply: string): boolean;
}

/** Only gives `run` the type of its arguments. */
export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}

/** Runs a tool on arguments as they arrived, or refuses them with every fault. */
export async function callTool(tool: Tool, context: ToolContext, args: unknown): Promise<string> {
  const report = new Report();
  const parsed = validate(tool.input, args ?? {}, report.root({}));
  if (!parsed.success) throw report.error("BAD_INPUT", `The call to ${tool.name} saved nothing. It`);
  return tool.run(context, parsed.data);
}
