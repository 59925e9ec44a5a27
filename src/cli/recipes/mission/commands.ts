import type { Command } from "commander";

/** Its subcommands are made from the tools, which take long to load, so that is done only when one is wanted. */
export function addMissionCommands(program: Command): void {
  const mission = program
    .command("mission")
    .description("a board of tasks that is not done until its evidence says so")
    .addHelpText("after", () => (mission.commands.length === 0 ? "\nFor its commands, run: belay mission --help" : ""));
  program.hook("preSubcommand", async (_, chosen) => {
    if (chosen === mission) (await import("./mission.js")).addSubcommands(mission);
  });
}
