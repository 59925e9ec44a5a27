import { statSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addTo, collect, driving, list, on } from "../../define.js";

const MOST_CYCLES = 20;

export function addTeamCommands(program: Command): void {
  const team = addTo(program, "team", "have a team of roles plan, make, review and fix a change");
  withFlags(team, [
    new Option(
      "--pipeline <name>",
      "TRIVIAL, STANDARD, COMPLEX, HIGH_RISK, HEAVY or AUDIT (default: classify the work)",
    ),
    spelt("max-cycles <n>", "the most rounds of fix and review").argParser(cycles).default(3),
  ]).action(on(async () => (await import("./team.js")).team));

  const delegate = addTo(program, "delegate", "give one task to one role");
  withFlags(delegate, [
    new Option("--role <name>", "such as planner or code_reviewer (default: implementer)"),
    new Option("--mode <mode>").conflicts("role").hideHelp(),
  ]).action(on(async () => (await import("./team.js")).delegate));
}

function withFlags(command: Command, own: Option[]): Command {
  const options = [
    new Option("--objective <text>", "what is to be done"),
    ...own,
    spelt("target-path <folder>", "the project (default: this folder)").argParser(folder),
    spelt("allowed-scope <paths>", "all that may be changed, between commas").argParser(joined),
    spelt("forbidden-scope <paths>", "what may not be (default: node_modules)").argParser(joined),
    new Option("--constraints <text>", "a rule that every role is given"),
    spelt("definition-of-done <text>", "what must be true at the end"),
    new Option("--findings <text>", "what a reviewer found, for a fixer"),
    spelt("worktree-path <branch>", "go on from an earlier run's work, as its record names it"),
    spelt("base-commit <commit>", "start from this commit, not from your files"),
    new Option("--check <command>", "a check for the final gate (repeatable; default: the project's own)").argParser(
      collect,
    ),
    new Option("--setup <command>", "installs what the checks need (default: the project's own)"),
    new Option("--network <hosts>", "what sandboxed commands may reach, as to install a new package").argParser(list),
    spelt("role-worker <role=worker>", "the worker of one role (repeatable)").argParser(assigned),
    new Option("--id <id>", "the run's id"),
    spelt("dry-run", "print the stages and their prompts, and create nothing").conflicts("detach"),
    new Option("--report [run]", "print the records of a run that exists").preset("last").conflicts("objective"),
    spelt("no-worktree", "").hideHelp(),
  ];
  for (const option of options) command.addOption(option);
  return driving(command).hook("preAction", () => process.chdir(command.opts().targetPath ?? "."));
}

/** Takes `--max-cycles` and `--maxCycles` alike. */
function spelt(flag: string, description: string): Option {
  const camel = flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  return new Option(`--${flag.split(" ")[0]}, --${camel}`, description);
}

function joined(value: string, earlier: string | undefined): string {
  return earlier === undefined ? value : `${earlier},${value}`;
}

function assigned(value: string, earlier: string[][] = []): string[][] {
  const pair = /^([^=]+)=(.+)$/.exec(value)?.slice(1);
  if (pair) return [...earlier, pair];
  throw new InvalidArgumentError("Give a role and a worker, as in fixer=openai/gpt-4o-mini.");
}

function cycles(value: string): number {
  if (/^\d+$/.test(value) && Number(value) <= MOST_CYCLES) return Number(value);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MOST_CYCLES}.`);
}

function folder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new InvalidArgumentError("There is no such folder.");
}
