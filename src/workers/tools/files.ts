/** The tools that a step with `access` gives to a model. They are few and brief, since every turn pays for them. */
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { isObject, type Json, type JsonSchema } from "../../base/json.js";
import { createQueue, type Queue } from "../../base/queue.js";
import { suggest } from "../../base/words.js";
import type { Room } from "../../workspace/room.js";
import { sketch } from "../schemas.js";
import { malformed } from "./calls.js";
import { edit, write } from "./change.js";
import { MOST_SECONDS, search, shell, USUAL_SECONDS } from "./programs.js";
import { read } from "./read.js";
import type { ToolCall, ToolResult, ToolSpec } from "./tool.js";

interface FileTool {
  spec: ToolSpec;
  /** Throws what the model should be told. */
  run(room: Room, input: Json, signal: AbortSignal): Promise<string>;
}

const text = z.string();
/** Weak models put numbers in quotes. */
const number = z.coerce.number();

const READING = [
  tool(
    "read",
    "Read a file, or list a folder. from and to are line numbers.",
    { path: text, from: number.optional(), to: number.optional() },
    read,
  ),
  tool(
    "search",
    "Find the lines that match a regular expression, in all files or under path.",
    { pattern: text, path: text.optional() },
    search,
  ),
  tool(
    "shell",
    `Run a bash command in the working folder, for up to ${USUAL_SECONDS} seconds unless you ask for more (${MOST_SECONDS} at most).`,
    { command: text, seconds: number.positive().optional() },
    shell,
  ),
];

const WRITING = [
  tool(
    "edit",
    "Replace the exact text old with new in a file. old must occur once, unless all is true.",
    { path: text, old: text, new: text, all: z.boolean().optional() },
    edit,
  ),
  tool("write", "Create a file, or replace the whole of one.", { path: text, text }, write),
];

const toolsFor = (access: Room["access"]): FileTool[] => (access === "write" ? [...READING, ...WRITING] : READING);

export function fileTools(access: Room["access"]): ToolSpec[] {
  return toolsFor(access).map(({ spec }) => spec);
}

const queues = new WeakMap<Room, Queue>();

/** Never rejects. A room takes its calls in turn, so no command can swap a link between a path's check and its use. */
export function callFileTool(room: Room, call: ToolCall, signal: AbortSignal): Promise<ToolResult> {
  const { id, name } = call;
  const inTurn = queues.get(room) ?? createQueue();
  queues.set(room, inTurn);
  return inTurn(() => perform(room, call, signal)).then(
    (text): ToolResult => ({ id, name, text }),
    (error): ToolResult => ({ id, name, text: explain(error, call), error: true }),
  );
}

function perform(room: Room, { name, input }: ToolCall, signal: AbortSignal): Promise<string> {
  if (signal.aborted) throw new Error("The call was stopped before it began.");
  const offered = toolsFor(room.access);
  const found = offered.find(({ spec }) => spec.name === name);
  if (found) return found.run(room, input, signal);
  if (WRITING.some(({ spec }) => spec.name === name)) throw new Error("This task may read files, but not change them.");
  const names = offered.map(({ spec }) => spec.name);
  throw new Error(`There is no tool "${name}". ${suggest(name, names)}`);
}

/** The system's own messages name the worktree's place on this computer, which is of no use to a model. */
function explain(error: unknown, { input }: ToolCall): string {
  const { code, syscall } = error as NodeJS.ErrnoException;
  const path = isObject(input) ? input.path : "";
  if (code === "ENOENT") return `${path} does not exist. Read its folder to see what is there.`;
  return syscall ? `${path} cannot be used: ${messageOf(error).split(",")[0]}.` : messageOf(error);
}

function tool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (room: Room, input: z.infer<z.ZodObject<Shape>>, signal: AbortSignal) => Promise<string>,
): FileTool {
  const parameters = z.strictObject(shape);
  const { $schema, ...schema } = z.toJSONSchema(parameters) as JsonSchema;
  return {
    spec: { name, description, schema },
    run(room, input, signal) {
      if (!isObject(input)) throw new Error(malformed(input));
      // Models write null for an argument that they mean to leave out.
      const parsed = parameters.safeParse(Object.fromEntries(Object.entries(input).filter(([, v]) => v !== null)));
      if (parsed.success) return run(room, parsed.data, signal);
      const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
      throw new Error(`${faults.join(". ")}. Call ${name} with ${sketch(schema, "", [])}.`);
    },
  };
}
