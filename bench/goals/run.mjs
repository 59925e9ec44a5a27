// Runs `belay do` on ten small goals, and then runs each goal's check again by itself. docs/goals.md gives the method.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openEngine } from "../../dist/index.js";
import { GOALS, TUNING } from "./goals.mjs";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    worker: { type: "string", default: "local/large" },
    calls: { type: "string", default: "16" },
    keep: { type: "boolean" },
  },
});
const RESULTS = new URL(`results-${options.worker.replace(/\W+/g, "-")}.json`, import.meta.url);
const results = existsSync(RESULTS) ? JSON.parse(readFileSync(RESULTS, "utf8")) : {};

for (const name of positionals.length > 0 ? positionals : Object.keys(GOALS).filter((name) => !results[name])) {
  const result = await pursue(name, GOALS[name] ?? TUNING[name]);
  console.error(name, result);
  if (GOALS[name]) writeFileSync(RESULTS, `${JSON.stringify(Object.assign(results, { [name]: result }), null, 2)}\n`);
}
const all = Object.values(results);
const total = (test) => `${all.filter(test).length} of ${all.length}`;
console.log(`| On ${options.worker} | Goals |\n| --- | --- |
| A plan passed the check and the auditor | ${total(({ planned }) => planned)} |
| The check passes on the branch | ${total(({ passes }) => passes)} |
| Ended as done | ${total(({ status }) => status === "done")} |
| Ended as done with a failing check | ${total(({ status, passes }) => status === "done" && !passes)} |`);

async function pursue(name, { goal, files, check }) {
  const dir = mkdtempSync(join(tmpdir(), `belay-goal-${name}-`));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.com", ...args], { cwd: dir });
  for (const [file, text] of Object.entries(files)) writeFileSync(join(dir, file), text);
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  mkdirSync(`${dir}-worktrees`);
  const engine = await openEngine({
    dir,
    durability: "process",
    env: { ...process.env, BELAY_WORKTREES: `${dir}-worktrees` },
  });
  let planned = false;
  const onEvent = ({ step, status }) => {
    planned ||= step === "planning" && status === "accepted";
  };
  const budget = { calls: Number(options.calls) };
  const ended = await engine.do(goal, { id: name, check: [check], yes: true, worker: options.worker, budget, onEvent });
  await engine.close();
  git("checkout", "-q", ended.branch.name);
  const passes = spawnSync("sh", ["-c", check], { cwd: dir }).status === 0;
  if (options.keep) console.error(`Kept in ${dir}`);
  else for (const folder of [dir, `${dir}-worktrees`]) rmSync(folder, { recursive: true });
  const { status, reason, usage, workedMs, scripted } = ended;
  return { planned, status, passes, reason, usage, seconds: Math.round(workedMs / 1000), scripted };
}
