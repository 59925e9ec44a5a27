import type { Command } from "commander";
import { addTo, driving, on } from "../../define.js";

const looking = () => import("./looking.js");
const running = () => import("./running.js");

export function addSkillCommands(program: Command): void {
  const skill = program.command("skill").description("list, check and run skills, such as an oskill.md");
  const starting = (usage: string, description: string): Command =>
    driving(addTo(skill, usage, description)).option("--id <id>", "the run's id");

  addTo(skill, "list", "the skills of this folder").action(on(async () => (await looking()).list));
  addTo(skill, "show <name>", "how a skill would be run").action(on(async () => (await looking()).show));
  addTo(skill, "check [name]", "find faults without running").action(on(async () => (await looking()).check));
  starting("build [name]", "generate the code that is out of date with its specs").action(
    on(async () => (await running()).build),
  );
  starting("run <name> [request...]", "give a skill a request").action(on(async () => (await running()).run));
  starting("replay [run-or-file]", "make an itinerary's calls again, one at a time, with no planner")
    .option("--step", "wait for approval before each call")
    .action(on(async () => (await running()).replay));
}
