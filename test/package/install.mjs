// Installs Belay as a stranger would, outside the checkout and with no compiler on the PATH, and then uses it.
//   node test/package/install.mjs [--global] [TARBALL | GIT-URL]
// With neither, it packs what is built in dist/. It tries the Node that runs it.
import { equal, match, ok } from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { copyFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

const ROOT = join(import.meta.dirname, "../..");
const MOST_MEGABYTES = 60;
const { values, positionals } = parseArgs({ allowPositionals: true, options: { global: { type: "boolean" } } });

const home = realpathSync(mkdtempSync(join(tmpdir(), "belay install-")));
const [tools, project, prefix] = ["tools", "project", "prefix"].map((name) => join(home, name));
for (const folder of [tools, project, prefix]) mkdirSync(folder);
symlinkSync(process.execPath, join(tools, "node"));
// The last three are for the scripts of git.
for (const name of ["npm", "sh", "git", "basename", "sed", "uname"]) {
  symlinkSync(execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim(), join(tools, name));
}
const modules = values.global ? join(prefix, "lib/node_modules") : join(project, "node_modules");
const belay = values.global ? join(prefix, "bin/belay") : join(modules, ".bin/belay");

// npm keeps the user's settings and cache. Belay gets a new home, and no keys.
const npm = (args, cwd) => run("npm", [...args, "--loglevel=error"], { cwd, env: { ...process.env, PATH: tools } });
const options = { cwd: project, env: { PATH: tools, HOME: home, BELAY_CLI: belay }, encoding: "utf8" };
function run(program, args, more) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { ...options, ...more });
  equal(status, 0, `${program} ${args.join(" ")} failed in ${home}:\n${error ?? stdout + stderr}`);
  return stdout;
}

const pack = (...args) =>
  join(
    home,
    npm(["pack", ...args, "--pack-destination", home], ROOT)
      .trim()
      .split("\n")
      .at(-1),
  );
const given = positionals[0] ?? pack("--ignore-scripts");
const source = values.global && given.startsWith("git+") ? pack(given) : given;
await writeFile(join(project, "package.json"), '{ "type": "module" }');
const where = values.global ? ["--global", "--prefix", prefix] : [];
npm(["install", ...where, "--prefer-offline", "--no-audit", "--no-fund", source], project);
const files = readdirSync(modules, { recursive: true }).map((name) => lstatSync(join(modules, name)));
const megabytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0) / 1e6;
ok(megabytes < MOST_MEGABYTES, `The install takes ${megabytes} MB.`);

const job = [join(ROOT, "bench/jobs/extract.mjs"), "--worker", "scripted", "--size", "5", "--dir", join(home, "job")];
match(run("node", job), /After the retry \| 5 of 5: .* \| 0 of 5/);
run(belay, ["init", "--template", "research"]);
match(run(belay, ["run", "research.yaml", "--worker", "mock/research-sample/replies.yaml"]), /214,500/);
run(belay, ["export", "last", "--html", "--out", "report.html"]);
run(belay, ["init", "--template", "ci"]);
match(readFileSync(join(project, ".github/workflows/gates.yml"), "utf8"), /belay run gates.yaml/);
match(run(belay, ["completion", "bash"]), /complete .* belay/);
const noRuntime = spawnSync(belay, ["run", "research.yaml", "--worker", "local/tiny"], options).stderr;
ok(noRuntime.includes(`npm install --ignore-scripts --prefix '${home}/`), noRuntime);

if (!values.global) {
  mkdirSync(join(modules, "@types"));
  symlinkSync(join(ROOT, "node_modules/@types/node"), join(modules, "@types/node"));
  await copyFile(join(import.meta.dirname, "consumer.ts"), join(project, "consumer.ts"));
  const strictly = "--strict --exactOptionalPropertyTypes --skipLibCheck false --module nodenext --types node";
  run("node", [join(ROOT, "node_modules/typescript/bin/tsc"), ...strictly.split(" "), "consumer.ts"]);
  equal(run("node", ["consumer.js"]), "done 3 true\n");
}

const packed = source.endsWith(".tgz") ? `, from a tarball of ${(lstatSync(source).size / 1e6).toFixed(1)} MB` : "";
console.log(`Belay works on Node ${process.versions.node}. It installs as ${megabytes.toFixed(1)} MB${packed}.`);
rmSync(home, { recursive: true });
