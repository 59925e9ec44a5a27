import { type Command, InvalidArgumentError, Option } from "commander";
import { suggest } from "../../../base/words.js";
import { addTo, collect, list, on, wholeNumber } from "../../define.js";

export function addOrchestrateCommands(program: Command): void {
  const mode = (flags: string, description: string, others: string[]): Option =>
    new Option(flags, description).conflicts([...others, "pattern", "contract", "outDir", "setup"]);
  suggesting(addTo(program, "orchestrate [task...]", "write out or run one of six team patterns, or a contract"))
    .option("--pattern <name>", "pipeline, fanout, fanin, expert-pool, red-team or supervisor (default: by the task)")
    .option("--run", "run the lanes, and do not write a packet")
    .option("--contract <id>", "a contract's id or path")
    .option("--transport <worker>", "claude-cli, codex-cli, mock or any other worker (default: that of belay.yaml)")
    .addOption(new Option("--worker <worker>", "the same").conflicts("transport"))
    .option("--model <name>", "the agent's model")
    .option("--max-concurrency <n>", "lanes at once (default: the contract's, or 3)", wholeNumber)
    .option("--max-turns <n>", "model calls in one attempt (default: 8)", wholeNumber)
    .option("--timeout-ms <n>", "for one attempt (default: 180000)", wholeNumber)
    .option("--retries <n>", "further attempts for a lane that fails (default: 0)", naturalNumber)
    .option("--no-fail-fast", "after a failure, still start the lanes that do not need it")
    .option("--budget <measure=amount>", "a total for the run: usd, hours, tokens or calls (repeatable)", collect)
    .option("--setup <command>", "installs what the acceptance commands need (default: the project's own)")
    .option("--permission-mode <mode>", "refused unless it fits every lane's policy")
    .option("--sandbox <mode>", "the same")
    .option("--out-dir <folder>", "for the run's files (default: .harness/orchestration/RUN)")
    .option("--no-telemetry", "add nothing to .harness/telemetry.jsonl")
    .addOption(mode("--resume <run>", "go on with a run, by its id or folder", []))
    .addOption(mode("--cancel <run>", "stop a run and its lanes", ["run", "resume", "validateRun"]))
    .addOption(mode("--validate-run <run>", "compare a run's files with its journal", ["run", "resume"]))
    .option("--mock-delay-ms <n>", "how long each mock answer takes", naturalNumber)
    .option("--mock-fail <agents>", "agents that the mock fails, such as agent-2", list)
    .option("--mock-fail-once <agents>", "agents whose first attempt it fails", list)
    .addHelpText("after", "\nExit codes: 0 written, passed, cancelled by --cancel, or valid; 1 anything else.")
    .exitOverride(withCode1)
    .action(on(async () => (await import("./orchestrate.js")).orchestrate));

  const contract = program.command("contract").description("derive and check orchestration contracts");
  const add = (usage: string, description: string): Command =>
    suggesting(addTo(contract, usage, description))
      .option("--root <folder>", "the project (default: this folder)")
      .option("--config <file>", "its limits (default: .harness/config.json)");
  add("from-task [task]", "write the contract that a task contract calls for")
    .option("--task <id>", "the task, in place of the argument")
    .option("--id <id>", "the contract's id")
    .option("--pattern <name>", "its pattern")
    .option("--reviewer, --reviewers <a,b>", "reviewers besides the task's", (value, earlier: string[] = []) => [
      ...earlier,
      ...list(value),
    ])
    .option("--out <file>", "a path inside .harness/orchestration/contracts")
    .option("--force", "replace a file that is there")
    .option("--dry-run", "write nothing")
    .addHelpText("after", "\nExit codes: 0 written, 2 refused.")
    .action(on(async () => (await import("./contract.js")).fromTask));
  add("check [contracts...]", "find the faults of contracts, and of the runs that name them")
    .option("--strict", "fail on a warning too")
    .option("--contracts-dir <folder>", "default: .harness/orchestration/contracts")
    .option("--runs-dir <folder>", "default: .harness/orchestration")
    .option("--run <run>", "of the recorded runs, only this one")
    .addHelpText("after", "\nExit codes: 0 sound, 1 anything else.")
    .exitOverride(withCode1)
    .action(on(async () => (await import("./contract.js")).check));
}

/** Commander has no suggestion for a flag that is written with its value, as these usually are. */
function suggesting(command: Command): Command {
  return command.configureOutput({
    outputError(text, write) {
      const [, flag] = /unknown option '(--[^='\s]+)[^\n]*\n$/.exec(text) ?? [];
      const known = command.options.flatMap(({ long }) => long ?? []);
      write(flag ? `${text}${suggest(flag, known)}\n` : text);
    },
  });
}

/** Where this does not throw, commander exits with its own code for wrong usage, which is 1. */
function withCode1(error: { exitCode: number }): void {
  if (error.exitCode === 0) throw error;
}

function naturalNumber(value: string): number {
  if (/^\d{1,9}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number, 0 or more.");
}
