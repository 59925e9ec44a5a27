import { type Command, Option } from "commander";
import { addTo, on } from "../../define.js";

export function addRemindCommands(program: Command): void {
  const remind = program.command("remind").description("set reminders that survive restarts");
  const add = (usage: string, description: string): Command =>
    addTo(remind, usage, description).option("--session <id>", "act as this session of a host agent");
  add("schedule <note...>", "set one")
    .addOption(new Option("--in <duration>", "after this long, such as 90s or 2h").conflicts("delaySeconds"))
    .option("--delay-seconds <n>", "after this many seconds", Number)
    .option("--at <time>", "at an ISO time, or the next local HH:MM[:SS]")
    .option("--subject <id>", "a run, mission or task; if it settles first, the reminder is cancelled")
    .action(on(async () => (await import("./remind.js")).schedule));
  add("list", "list them, the soonest first").action(on(async () => (await import("./remind.js")).list));
  add("cancel <id>", "remove one").action(on(async () => (await import("./remind.js")).cancel));
  add("retry <id>", "make one due now").action(on(async () => (await import("./remind.js")).retry));
  add("due", "print those that are due, which delivers them")
    .option("--wait", "if none is due, wait for the next")
    .action(on(async () => (await import("./remind.js")).due));
}
