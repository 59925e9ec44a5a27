// A migration by eight scripted writers, through the built command, with conflicts and a kill -9 halfway.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../../../dist/cli.cjs", import.meta.url));

const PLAN = `
steps:
  sources: { read: src/*.cjs }
  migrated:
    each: sources
    key: item.path
    concurrency: 8
    ask: Move <{{ item.path }}> from substr to slice.
    write: ["{{ item.path }}", ledger.txt]
    gates:
      - command: node check.cjs
`;

/** Each module must still work, and the ledger must be right about those that it lists. */
const CHECK = `
const { readdirSync, readFileSync } = require("node:fs");
const ledger = readFileSync("ledger.txt", "utf8");
for (const file of readdirSync("src")) {
  const tail = require("./src/" + file);
  const stale = String(tail).includes("slice") ? "substr" : "slice";
  if (tail("abc") !== "bc" || ledger.includes(file + " uses " + stale)) process.exit(1);
}`;

/** Throws unless all goes as it should. `home` is an empty folder. */
export async function migrate(home, files) {
  const dir = join(home, "project");
  const env = { PATH: process.env.PATH, HOME: home, GIT_OPTIONAL_LOCKS: "0" };
  const run = (program, ...args) => execFileSync(program, args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
  const git = (...args) => run("git", "-c", "user.name=User", "-c", "user.email=user@example.com", ...args).trim();
  const belay = (...args) => JSON.parse(run(process.execPath, CLI, ...args, "--json"));
  const write = (path, text) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };

  const names = Array.from({ length: files }, (_, n) => `m${String(n).padStart(3, "0")}.cjs`);
  // Two in every eight also edit lines of the ledger that lie side by side, which git cannot merge.
  const listed = names.filter((_, n) => n % 8 < 2);
  for (const name of names) write(`src/${name}`, `// ${name}\nmodule.exports = (text) => text.substr(1);\n`);
  write("ledger.txt", listed.map((name, n) => `${name} uses substr\n${n % 2 ? "\n" : ""}`).join(""));
  write("check.cjs", CHECK);
  write("README.md", "Committed.\n");
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "Begin");
  write("README.md", "Staged.\n");
  git("add", "README.md");
  write("README.md", "Not even staged.\n");
  write(".env", "KEY=secret\n");
  write("plan.yaml", PLAN);
  const edit = (path, old) => ({ edit: { path, old, new: old.replace("substr", "slice") } });
  const rules = names.map((name) => ({
    match: `<src/${name}>`,
    calls: [
      [edit(`src/${name}`, "substr"), ...(listed.includes(name) ? [edit("ledger.txt", `${name} uses substr`)] : [])],
    ],
    reply: "Done.",
  }));
  write("replies.yaml", JSON.stringify(rules));

  const bytesOf = (wanted) =>
    readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name).slice(dir.length + 1))
      .filter(wanted)
      .sort()
      .map((path) => [path, readFileSync(join(dir, path))]);
  const checkout = () => bytesOf((path) => !/^\.belay\/|^\.git\/(objects|(logs\/)?refs\/(heads\/)?belay)\//.test(path));
  const before = checkout();

  const args = [CLI, "run", "plan.yaml", "--id", "m", "--worker", "mock/replies.yaml"];
  const engine = spawn(process.execPath, args, { cwd: dir, env, stdio: ["ignore", "ignore", "pipe"] });
  let said = "";
  engine.stderr.on("data", (text) => {
    said += text;
  });
  const ended = once(engine, "exit");
  const landed = () => Number(git("rev-list", "--count", "--branches=belay", "--grep=Belay-Step", "HEAD"));
  try {
    while (engine.exitCode === null && landed() < files / 2) await sleep(250);
  } finally {
    engine.kill("SIGKILL");
  }
  assert.equal((await ended)[1], "SIGKILL", said);
  const killedAt = landed();
  assert(killedAt < files);

  const { status, branch } = belay("resume", "m");
  assert.equal(status, "done");
  assert.deepEqual(checkout(), before);
  assert.equal(
    git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads/belay"),
    `belay/m ${branch.head}`,
  );
  const commits = git("log", "--format=%x00", "--name-only", `${branch.base}..belay/m`).split("\0").slice(1);
  assert.deepEqual(commits.map((paths) => paths.match(/m\d+\.cjs/g).join()).sort(), names);
  assert.equal(belay("verify", "m").valid, true);
  const histories = listed.map((name) => JSON.stringify(belay("show", "m", `migrated[src/${name}]`).history));
  const conflicts = histories.filter((history) => history.includes("has changed ledger.txt")).length;
  assert(conflicts > 0);

  assert.equal(belay("apply", "m").written.length, files + 1);
  run(process.execPath, "check.cjs");
  assert(!bytesOf((path) => /^src\/|^ledger/.test(path)).some(([, bytes]) => bytes.includes("substr")));
  return { commits: commits.length, killedAt, conflicts };
}
