/** The commands and their flags. Each command's code is loaded only when it is the one being run. */
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { own } from "../base/json.js";
import { addChangeCommands } from "./changes.js";
import { addTo, collect, driving, list, on, wholeNumber } from "./define.js";
import { streamOf } from "./output.js";
import { addAssemblyCommands } from "./recipes/assembly/commands.js";
import { addMissionCommands } from "./recipes/mission/commands.js";
import { addOrchestrateCommands } from "./recipes/orchestrate/commands.js";
import { addRemindCommands } from "./recipes/remind/commands.js";
import { addSkillCommands } from "./recipes/skill/commands.js";
import { addTeamCommands } from "./recipes/team/commands.js";
import { addWikiCommands } from "./recipes/wiki/commands.js";
import { TEMPLATES } from "./templates.js";

const GROUPS = [addRunning, addLooking, addSteering, addChangeCommands, addHosting, addSetup, addRecipes];

/** A host calls these for every step, and declaring all the other commands would be an eighth of their time. */
const CALLED_OFTEN = { status: [addLooking], next: [addHosting], submit: [addHosting] };

/** With `wanted`, it may have little more than that command. */
export function createProgram(wanted = ""): Command {
  const program = new Command("belay")
    .description("Runs plans of small, checked steps on cheap models, with state on disk and a hard budget.")
    .version(manifest.version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => streamOf("stdout").write(text),
      writeErr: (text) => streamOf("stderr").write(text),
    })
    .showHelpAfterError("Add --help to see how the command is used.")
    .addHelpText("after", '\nRUN is an id, or "last". Exit codes: 0 done, 1 failed, 2 bad input, 3 paused.');
  for (const addGroup of own(CALLED_OFTEN, wanted) ?? GROUPS) addGroup(program);
  return program;
}

function addRunning(program: Command): void {
  program.commandsGroup("Running:");
  driving(addTo(program, "run <file>", "run a plan"))
    .option("--input <name=value>", "an input of the plan (repeatable)", collect)
    .option("--id <id>", "the run's id")
    .option("--limit <n>", "try only the first n items of each list", wholeNumber)
    .option("--reuse <run>", "keep that run's answers wherever the brief is unchanged")
    .option("--dry-run", "say which calls would be made, and make none")
    .action(on(async () => (await import("./running.js")).run));
  driving(addTo(program, "do <goal...>", "plan, audit, run and verify a goal"))
    .option("--check <command>", "it is done only when this passes (repeatable; default: the project's tests)", collect)
    .option("--protect <glob>", "files that may not change (repeatable)", collect)
    .option("--setup <command>", "makes a fresh worktree able to run the checks (default: the project's install)")
    .option("--network <hosts>", "what sandboxed commands may reach, as to install a new package", list)
    .option("--planner <worker>", "the worker that plans and audits (default: --worker)")
    .option("-y, --yes", "run the plan without asking")
    .option("--id <id>", "the run's id")
    .action(on(async () => (await import("./recipes/goal/do.js")).doGoal));
  addTo(program, "check <file>", "find a plan's faults without running it")
    .option("--graph", "print the plan as a Mermaid flowchart")
    .action(on(async () => (await import("./setup.js")).check));
  addTo(program, "forecast [file]", "predict a run's success, cost and time from a sample")
    .option("--sample <n>", "how many items of each loop (default: 50, or with --from all)", wholeNumber)
    .option("--target <chance>", "the chance of success to reach (default: 0.95)", Number)
    .option("--truth <[step=]file>", "the right answers: a CSV, JSON or YAML file, or an expression", collect)
    .option("--allow-wrong <n>", "how many wrong answers a successful run may have (default: 0)", Number)
    .option("--try <worker>", "sample this worker too (repeatable)", collect)
    .option("--from <run>", "use a run that exists, and make no calls (repeatable)", collect)
    .option("--seed <n>", "decides which items are drawn (default: 1)", wholeNumber)
    .option("--input <name=value>", "an input of the plan (repeatable)", collect)
    .option("--worker <worker>", "the worker of steps that name none")
    .option("--budget <measure=amount>", "a total for each sample's run (repeatable)", collect)
    .option("--id <id>", "the id of the sample's run")
    .action(on(async () => (await import("./forecast.js")).forecast));
  driving(addTo(program, "resume [run]", "go on with a paused or interrupted run")).action(
    on(async () => (await import("./running.js")).resume),
  );
  driving(addTo(program, "retry [run] [step]", "do again only what failed"))
    .option("--plan <file>", "under this edited plan")
    .action(on(async () => (await import("./running.js")).retry));
  program
    .command("attend <run>", { hidden: true })
    .option("--capabilities <a,b>", "", list)
    .action(on(async () => (await import("./running.js")).attend));

  const judge = program.command("judge").description("have a model compare, select or track answers to a task");
  const judging = (usage: string, description: string): Command =>
    driving(addTo(judge, usage, description))
      .requiredOption("--task <text>", "what was to be done")
      .option("--criteria <text>", "what the judge looks for (repeatable)", collect)
      .option("--repeats <n>", "calls for each criterion (default: 2)", wholeNumber)
      .option("--id <id>", "the run's id");
  const pivots = new Option("--pivots <n>", "how many meet every other candidate (default: 2)").argParser(wholeNumber);
  judging("compare <a> <b>", "say which of two files is the better answer")
    .option("--tie-margin <margin>", "the largest margin that is a tie, from 0 to 1 (default: 0)", Number)
    .action(on(async () => (await import("./judge.js")).compare));
  judging("select <files...>", "find the best answer among files")
    .addOption(pivots)
    .action(on(async () => (await import("./judge.js")).select));
  judging("track <files...>", "score the progress after each step, given a file for each").action(
    on(async () => (await import("./judge.js")).track),
  );
  judging("rollout", "make several attempts at the task, and find the best")
    .option("-n, --n <n>", "how many attempts, from 2 to 8 (default: 3)", wholeNumber)
    .option("--rollout-model <worker>", "the worker that makes them (default: the judge)")
    .addOption(pivots)
    .action(on(async () => (await import("./judge.js")).rollout));
}

function addLooking(program: Command): void {
  program.commandsGroup("Looking:");
  addTo(program, "status [run]", "where a run stands").action(on(async () => (await import("./status.js")).status));
  addTo(program, "runs", "list the runs in this folder")
    .option("--limit <n>", "how many (default: 20, or with --cost all)", wholeNumber)
    .option("--cost", "sum their spend by run, step and worker")
    .action(on(async () => (await import("./status.js")).runs));
  addTo(program, "show <run> <step>", "a step's brief, attempts and output")
    .option("--transcript", "with what an agent did in each attempt")
    .action(on(async () => (await import("./looking.js")).show));
  program
    .command("export <run> [step]")
    .description("a step's results, with each item's source, status and reason; or the run, as a report")
    .addOption(new Option("--html", "the whole run, as one page that needs no server").conflicts(["csv", "json"]))
    .addOption(new Option("--csv", "as CSV").conflicts("json"))
    .option("--json", "as a JSON list (the default, unless the file's name ends in .csv)")
    .option("-o, --out <file>", "write a file, and print its path")
    .action(on(async () => (await import("./looking.js")).exportStep));
  addTo(program, "ui", "see and steer the runs of this folder in a browser")
    .option("--port <n>", "on 127.0.0.1 (default: 0, which is any free one)", port)
    .option("--no-open", "only print the link")
    .action(on(async () => (await import("./ui.js")).ui));
  addTo(program, "verify [run]", "re-check a run's receipt, or one in a file")
    .option("--rerun", "run its mechanical gates again, commands included")
    .action(on(async () => (await import("./receipts.js")).verify));
  addTo(program, "receipt [run]", "print a run's receipt as Markdown, for a pull request")
    .option("-o, --out <file>", "also write the whole of it, for `belay verify FILE` on any machine")
    .action(on(async () => (await import("./receipts.js")).receipt));
}

function addSteering(program: Command): void {
  program.commandsGroup("Steering:");
  addTo(program, "approve <run> <step>", "say yes to a step that waits for a person")
    .option("--note <text>", "kept with the verdict")
    .option("--file <file>", "the output of an interrupted command that did take effect, as JSON")
    .action(on(async () => (await import("./steering.js")).approve));
  addTo(program, "reject <run> <step>", "say no to it")
    .option("--note <text>", "kept with the verdict")
    .action(on(async () => (await import("./steering.js")).reject));
  addTo(program, "cancel <run>", "stop a run, wherever it is running").action(
    on(async () => (await import("./steering.js")).cancel),
  );
  addTo(program, "amend <run> <file>", "add, replace or drop steps").action(
    on(async () => (await import("./steering.js")).amend),
  );
  addTo(program, "close <run>", "let an open plan end").action(on(async () => (await import("./steering.js")).close));
}

function addHosting(program: Command): void {
  program.commandsGroup("For a host agent:");
  addTo(program, "next <run>", "claim a ready step, and print its brief as JSON")
    .option("--limit <n>", "claim up to n steps", wholeNumber)
    .option("--actor <name>", "who is claiming")
    .option("--capabilities <a,b>", "what the actor can do", list)
    .action(on(async () => (await import("./hosting.js")).next));
  const leased = (usage: string, description: string): Command =>
    addTo(program, usage, description).requiredOption("--token <token>", "from `belay next`");
  leased("submit <run> <step>", "hand in a step's output, and hear its gates")
    .requiredOption("--file <file>", "the output, or - for standard input")
    .action(on(async () => (await import("./hosting.js")).submit));
  leased("renew <run> <step>", "extend a lease").action(on(async () => (await import("./hosting.js")).renew));
  leased("release <run> <step>", "give a step back").action(on(async () => (await import("./hosting.js")).release));
}

function addSetup(program: Command): void {
  program.commandsGroup("Setting up:");
  addTo(program, "init", "write a plan to start from, with a sample to try it on")
    .addOption(new Option("--template <name>", "for which job").choices(Object.keys(TEMPLATES)).default("starter"))
    .action(on(async () => (await import("./init.js")).init));
  addTo(program, "doctor", "check this computer, the journal and the workers")
    .option("--worker <worker>", "check this worker too")
    .action(on(async () => (await import("./setup.js")).doctor));
  program
    .command("completion")
    .description("print the script that completes commands, flags, runs and steps in your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .action(on(async () => (await import("./completion.js")).completion));
  program
    .command("complete <line>", { hidden: true })
    .action(on(async () => (await import("./completion.js")).complete));
  const serving = (command: Command): Command =>
    command
      .option("--tools <groups>", "more tools: any of mission, wiki, verify, remind, assembly", list)
      .option("--daily-usd <amount>", "what all the runs that agents start may cost in a day (default: 20)", amount)
      .option("--no-sandbox", "run the commands of those runs' plans as you would");
  serving(addTo(program, "install <host>", "set Belay up in claude, codex, dsh or opencode"))
    .option("--user", "for all your projects, and not only this one")
    .option("--dry-run", "show what would change, and change nothing")
    .option("--undo", "take it out again")
    .option("-y, --yes", "do not ask first")
    .action(on(async () => (await import("./install.js")).install));
  serving(program.command("mcp").description("serve this folder's runs to an agent, over MCP on stdio")).action(
    on(async () => (await import("./mcp.js")).mcp),
  );
  program
    .command("worker")
    .description("do the steps of the runs in BELAY_DATABASE_URL, or of this folder's unattended runs")
    .option("--concurrency <n>", "how many steps at once (default: 8)", wholeNumber)
    .option("--capabilities <a,b>", "what this process can do, for steps that ask", list)
    .action(on(async () => (await import("./worker.js")).worker));
  program.command("stop-hook", { hidden: true }).action(on(async () => (await import("./hook.js")).stopHook));
}

function addRecipes(program: Command): void {
  program.commandsGroup("Recipes:");
  addAssemblyCommands(program);
  addTeamCommands(program);
  addOrchestrateCommands(program);
  addSkillCommands(program);
  addMissionCommands(program);
  addWikiCommands(program);
  addRemindCommands(program);
}

function amount(value: string): number {
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a number, 0 or more.");
}

function port(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) < 2 ** 16) return Number(value);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}
