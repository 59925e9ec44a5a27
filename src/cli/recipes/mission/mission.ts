import type { Command } from "commander";
import { extend } from "../../../recipes/mission/start.js";
import { MISSION_TOOLS } from "../../../recipes/mission/tools.js";
import { addTo, collect, list, on } from "../../define.js";
import { addToolCommands } from "./flags.js";

export function addSubcommands(mission: Command): void {
  addToolCommands(mission, [...MISSION_TOOLS, extend]);
  addTo(mission, "run", "Have Belay captain the mission to its end, with models as its workers and reviewers.")
    .option("--mission-id <id>", "The default is the latest mission.")
    .option("--worker <worker>", "The model that does the tasks.")
    .option("--planner <worker>", "The model that plans and reviews. The default is the worker.")
    .option("--check <command>", "A command that must pass. The default is the project's own. (repeatable)", collect)
    .option("--setup <command>", "Makes a fresh checkout able to run the checks.")
    .option("--budget <measure=amount>", "A total for the mission: usd, hours, tokens or calls. (repeatable)", collect)
    .option("--capabilities <a,b>", "What its workers can do, for tasks that ask.", list)
    .option("--detach", "Go on in the background.")
    .action(on(async () => (await import("./run.js")).run));
}
