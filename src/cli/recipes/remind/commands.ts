import { type Command, Option } from "commander";
import { addTo, on } from "../../define.js";

/** Looking at a reminder's subject may open a mission, which must be closed before the site is. */
function handler(name: keyof typeof import("./remind.js")): ReturnType<typeof on> {
  return on(async () => {
    const [handlers, { closeMissions }] = [
      await import("./remind.js"),
      await import("../../../recipes/mission/desk.js"),
    ];
    return (site, flags, word: never) => handlers[name](site, flags, word).finally(() => closeMissions(site));
  });
}

export function addRemindCommands(program: Command): void {
  const remind = program.command("remind").description("set reminders that survive restarts");
  const add = (usage: string, description: string): Command =>
    addTo(remind, usage, description).option("--session <id>", "act as this session of a host agent");
  add("schedule <note...>", "set one")
    .addOption(new Option("--in <duration>", "after this long, such as 90s or 2h").conflicts("delaySeconds"))
    .option("--delay-seconds <n>", "after this many seconds", Number)
    .option("--at <time>", "at an ISO time, or the next local HH:MM[:SS]")
    .option("--subject <id>", "a run, mission or task; if it settles first, the reminder is cancelled")
    .action(handler("schedule"));
  add("list", "list them, the soonest first").action(handler("list"));
  add("cancel <id>", "remove one").action(handler("cancel"));
  add("retry <id>", "make one due now").action(handler("retry"));
  add("due", "print those that are due, which delivers them")
    .option("--wait", "if none is due, wait for the next")
    .action(handler("due"));
}
