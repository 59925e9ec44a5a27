/** The assembly commands as tools. A reply is what the command would print, with its exit code. */
import { z } from "zod";
import type { Site } from "../engine/site.js";
import { dispatchPrompt } from "../formats/assembly/t3.js";
import { ready, status } from "../recipes/assembly/looking.js";
import { materialize, validate } from "../recipes/assembly/planning.js";
import type { Reply } from "../recipes/assembly/reply.js";
import { check, t3 } from "../recipes/assembly/working.js";
import { defineTool, type Tool } from "../recipes/tool.js";
import { inProject } from "./steering.js";

type Options = { field?: string; mind?: string; state?: string };

const field = z.string();
const state = z.string().optional().describe("Ignored: the journal has it");

function tool(
  name: string,
  description: string,
  fields: z.ZodRawShape,
  command: (site: Site, dir: string, options: Options) => Promise<Reply & { dispatch_prompt?: string | null }>,
): Tool {
  return defineTool({
    name: `orch_${name}`,
    description,
    input: z.strictObject({ task_dir: z.string().describe("The task's folder"), ...fields }),
    async run({ site }, { task_dir, ...options }) {
      const { code, ...printed } = await command(site, inProject(site, task_dir as string), options);
      return JSON.stringify({ ok: code === 0, exitCode: code, ...printed });
    },
  });
}

export const ASSEMBLY_TOOLS: Tool[] = [
  tool("status", "Says where each field of an assembly stands.", { state }, status),
  tool("ready", "Names the fields of an assembly that are to be done next.", { state }, ready),
  tool(
    "t3",
    "Writes a field's brief, and gives the dispatch_prompt to hand to a worker unchanged.",
    { field, mind: z.string().optional() },
    async (site, dir, { field = "", mind }) => {
      const reply = await t3(site, dir, field, { mind });
      return { ...reply, dispatch_prompt: reply.code === 0 ? dispatchPrompt(dir, field) : null };
    },
  ),
  tool("check", "Runs the gates on a field's artifact, and records their verdict.", { field }, (site, dir, { field }) =>
    check(site, dir, field),
  ),
  tool("validate", "Finds the faults in an assembly or its draft.", {}, validate),
  tool("materialize", "Turns a valid draft into the assembly.", {}, materialize),
];
