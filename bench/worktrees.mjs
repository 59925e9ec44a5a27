// What an attempt and a gate pay for their worktrees in a large repository, against a fresh `git worktree add`.
//   node bench/worktrees.mjs [FILES] [ROUNDS]
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { build } from "esbuild";

const [files = 20_000, rounds = 9] = process.argv.slice(2).map(Number);
const home = realpathSync(mkdtempSync(join(tmpdir(), "belay-worktrees-")));
const dir = join(home, "project");
const env = { PATH: process.env.PATH, HOME: home };
const git = (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trim();
const pathOf = (n) => `package${n % 40}/folder${Math.floor(n / 40) % 25}/file${n}.ts`;
const samples = { fresh: [], attempt: [], gate: [] };

try {
  for (let n = 0; n < files; n++) {
    mkdirSync(dirname(join(dir, pathOf(n))), { recursive: true });
    writeFileSync(join(dir, pathOf(n)), `export const value${n} = ${n};\n`.repeat(60));
  }
  git("init", "-q");
  git("add", ".");
  git("-c", "user.name=User", "-c", "user.email=user@example.com", "-c", "gc.auto=0", "commit", "-qm", "Begin");
  git("gc", "-q");

  const repository = await (await loadGitLayer()).openRepository(dir, env);
  const base = git("rev-parse", "HEAD");
  const wish = { run: "r", base, workspace: { copy: [], network: false }, signal: new AbortController().signal };
  await repository.createBranch("r", base);
  let [head, behind] = [base, base];
  // Round 0 makes the worktree that the others use again.
  for (let round = 0; round <= rounds; round++) {
    await measure("fresh", () => git("worktree", "add", "-q", "--detach", join(home, "fresh"), head));
    git("worktree", "remove", join(home, "fresh"));
    await measure("attempt", async () => {
      // It starts one commit behind, so that it has to be merged.
      const worktree = await repository.take({ ...wish, commit: behind });
      for (const n of [0, 1]) appendFileSync(join(worktree.dir, pathOf(2 * round + n)), "// Changed.\n");
      writeFileSync(join(worktree.dir, `${pathOf(100 + round)}.new`), "// Added.\n");
      const change = { base: behind, commit: await worktree.commit({ parent: behind, message: "Change" }) };
      await repository.keep("r", `try ${round}`, change.commit);
      await worktree.release();
      await repository.changes(change.base, change.commit);
      const { commit } = await repository.merge(head, change);
      await repository.moveBranch("r", commit, head);
      [head, behind] = [commit, head];
    });
    await measure("gate", async () => {
      const worktree = await repository.take({ ...wish, commit: head, forGate: true });
      writeFileSync(join(worktree.dir, "report.xml"), "<testsuites/>");
      await worktree.release();
    });
  }
} finally {
  rmSync(home, { recursive: true, force: true });
}

const median = (name, clock) =>
  samples[name]
    .slice(1)
    .map((sample) => sample[clock])
    .sort((a, b) => a - b)[Math.floor(rounds / 2)];
const ratio = (name, clock) => median(name, clock) / median("fresh", clock);
const cell = (name, clock) => `${Math.round(median(name, clock))} ms (${ratio(name, clock).toFixed(2)})`;
console.log(`${files} files, median of ${rounds} rounds\n\n| | Elapsed | CPU |\n|---|---|---|`);
for (const name of Object.keys(samples)) console.log(`| ${name} | ${cell(name, "elapsed")} | ${cell(name, "cpu")} |`);
console.log(`\nThe first attempt, which makes the worktree, took ${Math.round(samples.attempt[0].elapsed)} ms.`);
console.log(
  `Target, an attempt in at most half the time of fresh: ${ratio("attempt", "elapsed") <= 0.5 ? "met" : "MISSED"}`,
);

async function measure(name, work) {
  // Or the next to sync a file would wait for all that the last one wrote.
  execFileSync("sync", process.platform === "linux" ? ["-f", home] : []);
  const [began, cpu] = [performance.now(), cpuMs()];
  await work();
  samples[name].push({ elapsed: performance.now() - began, cpu: cpuMs() - cpu });
}

/** Of this process and its children. Only Linux tells. */
function cpuMs() {
  if (process.platform !== "linux") return Number.NaN;
  const ticks = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ").slice(11, 15);
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}

/** The package does not export it. */
async function loadGitLayer() {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("../src/workspace/git/repository.ts", import.meta.url))],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    packages: "external",
    logLevel: "error",
  });
  const module = { exports: {} };
  compileFunction(outputFiles[0].text, ["module", "require"])(module, createRequire(import.meta.url));
  return module.exports;
}
