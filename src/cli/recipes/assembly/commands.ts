import type { Command } from "commander";
import type { Caller, Reply } from "../../../recipes/assembly/reply.js";
import { addTo, list } from "../../define.js";
import { print, printJson, say } from "../../output.js";

type Work = (caller: Caller, ...args: never[]) => Promise<Reply>;

export function addAssemblyCommands(program: Command): void {
  const assembly = program
    .command("assembly")
    .description("serve an assembly (steps.json, minds.json) to a host agent")
    .addHelpText(
      "after",
      "\nExit codes: 0 done, 1 refused or failed, 2 wrong usage. `belay run DIR` drives an assembly with a model.",
    );
  const add = (usage: string, description: string, load: () => Promise<Work>): Command =>
    addTo(assembly, usage, description).action(async function () {
      const args = [...this.processedArgs, this.opts()] as never[];
      const { code, stdout, stderr } = await (await load())({ dir: process.cwd(), env: process.env }, ...args);
      if (this.opts().json) printJson({ code, stdout, stderr });
      else if (stdout) print(stdout);
      if (stderr) say(stderr);
      process.exitCode = code;
    });
  const planning = () => import("../../../recipes/assembly/planning.js");
  const looking = () => import("../../../recipes/assembly/looking.js");
  const working = () => import("../../../recipes/assembly/working.js");
  const state = ["--state <json>", "accepted and ignored: the journal keeps the counts"] as const;
  const prompt = ["--prompt <text>", "the prompt for the worker: refused unless it is the locked one"] as const;

  add("discover <dir>", "list the skills and MCP servers at hand", async () => (await planning()).discover)
    .option("--skill-dirs <a,b>", "the folders that hold skills", list)
    .option("--runtime-skills <a,b>", "skills that the host has besides", list)
    .option("--runtime-mcp <a,b>", "MCP servers that the host has besides", list);
  add("validate <dir>", "list every fault of an assembly, or of DIR/draft", async () => (await planning()).validate);
  add("materialize <dir>", "check the draft, and make it the plan", async () => (await planning()).materialize);
  add("status <dir>", "where each field stands", async () => (await looking()).status).option(...state);
  add("ready <dir>", "the field or group whose turn it is", async () => (await looking()).ready).option(...state);
  // A missing field has exit code 1, so it is left for the command to refuse.
  add("t3 <dir> [field]", "write a field's T3 file, and print its dispatch prompt", async () => (await working()).t3)
    .option("--mind <id>", "think with this mind, which check then enforces")
    .option(...prompt);
  add("check <dir> [field]", "put a field's artifact through its gates", async () => (await working()).check).option(
    ...prompt,
  );
  add("retry <dir> [field]", "do a field again", async () => (await working()).retry);
  add("reset <dir> [field]", "do a field again, and forget its failures", async () => (await working()).reset);
  add("compare <dir>", "check the artifacts against those that were accepted", async () => (await looking()).compare);
}
