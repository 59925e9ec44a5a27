// Every command, in an order in which each finds what it needs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { belay, times, write } from "../limits/measure.mjs";
import { CLI } from "../speed/processes.mjs";

const PAUSED = 3;
/** A small sample cannot show that the target is reached. */
const ANY_FORECAST = [0, 1];

/** As `--help` has them. One that shows neither flags nor arguments is a group. */
export async function listCommands(dir, group = []) {
  const { stdout } = await belay(dir, [...group, "--help"]);
  const names = [];
  for (const [, name, usage] of stdout.matchAll(/^ {2}([a-z][\w-]*)(?:\|\S+)?( [[<])?/gm)) {
    const inner = usage ? [] : await listCommands(dir, [...group, name]);
    if (name !== "help") names.push(...(inner.length > 0 ? inner : [[...group, name].join(" ")]));
  }
  return names;
}

export async function timeCommands({ dir, env, size, note }) {
  const run = async (args, expected = 0) => {
    const ran = await belay(dir, args, env);
    if (![expected].flat().includes(ran.code)) {
      console.error(
        `belay ${args.join(" ")} ended with ${ran.code}:\n${ran.stdout.slice(-500)}${ran.stderr.slice(-500)}`,
      );
      process.exitCode = 1;
    }
    return ran;
  };
  /** The words of one argument are joined by two underscores. */
  const words = (line) =>
    line
      .split(" ")
      .filter(Boolean)
      .map((word) => word.replaceAll("__", " "));
  const timed = async (name, rest = "", expected = 0, remark = "") => {
    const ran = await run(words(`${name} ${rest}`), expected);
    note(name, ran, remark);
    return ran.stdout;
  };
  /** Until a server first speaks. */
  const served = async (name, ...flags) => {
    const began = performance.now();
    const child = spawn(process.execPath, [CLI, name, ...flags], { cwd: dir, env });
    await Promise.race([once(child.stdout, "data"), once(child.stderr, "data")]);
    note(name, { ms: performance.now() - began });
    child.kill("SIGKILL");
    await once(child, "close");
  };

  await timed("check", "open.yaml");
  await timed("run", "extract.yaml --dry-run", 0, "--dry-run");
  await timed("run", "extract.yaml --id done");
  await timed("run", "extract.yaml --reuse done", 0, "--reuse");
  await timed("forecast", "extract.yaml", ANY_FORECAST);
  await timed("forecast", "--from done", ANY_FORECAST, "--from");
  await timed("status", "done");
  await timed("runs");
  await timed("runs", "--cost", 0, "--cost");
  await timed("show", "done facts");
  await timed("show", `done facts[T${size.items - 1}]`, 0, "an item");
  await timed("export", "done facts --csv");
  await timed("export", "done --html", 0, "--html");
  await timed("verify", "done");
  await timed("verify", "done --rerun", 0, "--rerun");
  await timed("receipt", "done -o .belay/receipt.jsonl");
  await run(words("run failing.yaml --id failed"), 1);
  await timed("retry", "failed", 1);
  await served("ui", "--no-open");
  await served("worker");

  await run(words("run open.yaml --id open"), PAUSED);
  await timed("approve", "open yes");
  await timed("reject", "open no");
  await timed("amend", "open amendment.yaml");
  await timed("close", "open");
  await timed("resume", "open");

  await run(words("run hosted.yaml --id hosted"), PAUSED);
  const leases = JSON.parse(await timed("next", "hosted --limit 2")).steps;
  const [first, second] = leases.map(({ step, token }) => `hosted ${step} --token ${token}`);
  await timed("renew", first);
  await timed("submit", `${first} --file answer.json`);
  await timed("release", second);
  await timed("cancel", "hosted");

  const answers = times(size.answers, (i) => `answers/${i}.txt`).join(" ");
  await timed("judge compare", "answers/0.txt answers/1.txt --task Explain");
  await timed("judge select", `${answers} --task Explain`);
  await timed("judge track", `${answers} --task Explain`);
  await timed("judge rollout", `--task Explain -n ${Math.min(8, size.answers)}`);

  await timed("run", "command.yaml --id changed", 0, "that changes files");
  await timed("diff", "changed");
  await timed("apply", "changed");
  await timed("do", "Make__the__first__number__negative --check false", PAUSED);
  await timed("team", "--objective Negate__it --pipeline TRIVIAL --check true");
  await timed("delegate", "--objective Negate__it --role planner");
  await timed("orchestrate", "Find__the__faults --pattern fanout --run --transport mock");
  await timed("contract from-task", "t0");
  await timed("contract check");
  await timed("clean");

  await timed("assembly discover", "by-command");
  await timed("assembly materialize", "by-command");
  for (const name of ["validate", "ready", "status"]) await timed(`assembly ${name}`, "by-command");
  await timed("assembly t3", "by-command generate_01");
  for (const undo of ["retry", "reset"]) {
    write(dir, { "by-command/artifacts/generate_01.json": { content: undo } });
    await timed("assembly check", "by-command generate_01");
    await timed(`assembly ${undo}`, "by-command generate_01");
  }
  await timed("assembly compare", "by-command", 1);

  await timed("wiki write", "--title Carriers --summary Who__is__late --content Nobody");
  await timed("wiki search", "late orders");
  await timed("wiki lint", "", 1);
  await timed("skill list");
  await timed("skill show", "restock");
  await timed("skill check");
  await timed("skill build", "--worker mock/replies.yaml");
  await timed("skill run", "restock bolts --worker mock/replies.yaml --id skill");
  await timed("skill replay", "skill --worker mock/replies.yaml");

  await timed("remind schedule", "Look --in 2h");
  const [id] = /\b[\w-]*\d[\w-]*/.exec(await timed("remind list"));
  await timed("remind retry", id);
  await timed("remind cancel", id);
  await timed("remind due");

  await timed("doctor");
  await timed("completion", "bash");
  await timed("install", "claude --dry-run");
  note("init", await belay(env.HOME, ["init"], env));
}
