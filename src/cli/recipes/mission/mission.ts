import type { Command } from "commander";
import { closeMissions } from "../../../recipes/mission/desk.js";
import { extend } from "../../../recipes/mission/start.js";
import { MISSION_TOOLS } from "../../../recipes/mission/tools.js";
import { addToolCommands } from "./flags.js";

export function addSubcommands(mission: Command): void {
  addToolCommands(mission, "mission_", [...MISSION_TOOLS, extend], closeMissions);
}
