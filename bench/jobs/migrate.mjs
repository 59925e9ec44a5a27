// The migration job of docs/templates.md, through the built command, with a scripted model on the loopback interface.
//   node bench/jobs/migrate.mjs [FILES]
import { deepEqual, equal } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { belayIn, calling, scriptedModel, table } from "./user.mjs";

const size = Number(process.argv[2] ?? 30);
const home = realpathSync(mkdtempSync(join(tmpdir(), "belay-migrate-")));
const dir = join(home, "project");
const run = (program, ...args) => execFileSync(program, args, { cwd: dir, encoding: "utf8" });
const git = (...args) => run("git", "-c", "user.name=B", "-c", "user.email=b@example.com", ...args);

// A project whose modules read Date.now(), and are to read a clock that tests can set. One in three needs no change.
mkdirSync(join(dir, "lib"), { recursive: true });
const numbers = Array.from({ length: size }, (_, n) => n);
const dated = numbers.filter((n) => n % 3 !== 2);
const files = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test ages.test.js" } }\n',
  "clock.js": "export const now = () => globalThis.frozenAt ?? new Date().getTime();\n",
  "ages.test.js": `import { ok } from "node:assert";
import { test } from "node:test";
for (let n = 0; n < ${size}; n++) test(\`age \${n}\`, async () => ok((await import(\`./lib/m\${n}.js\`)).age(0) > 0));\n`,
};
for (const n of numbers)
  files[`lib/m${n}.js`] = `export const age = (born) => ${dated.includes(n) ? "Date.now()" : 1} - born;\n`;
for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
git("init", "-q");
git("add", "-A");
git("commit", "-qm", "Start");

/** On its first try at one file in five it forgets the import, and at another it also empties the test. */
const tries = new Map();
const model = await scriptedModel((messages) => {
  if (messages.at(-1).role === "tool") return { content: "Done." };
  const [, path, n] = /In (lib\/m(\d+)\.js)/.exec(JSON.stringify(messages));
  tries.set(path, (tries.get(path) ?? 0) + 1);
  const slip = tries.get(path) === 1 && ["forgets", "cheats"][n % 5];
  const text = `${slip ? "" : 'import { now } from "../clock.js";\n'}export const age = (born) => now() - born;\n`;
  return calling("write", { path, text }, ...(slip === "cheats" ? [{ path: "ages.test.js", text: "" }] : []));
});
const belay = belayIn(dir, { ...model.env, BELAY_WORKTREES: join(home, "worktrees") });

await belay(["init", "--template", "migrate"]);
rmSync(join(dir, "migrate-sample"), { recursive: true });
const plan = join(dir, "migrate.yaml");
writeFileSync(plan, readFileSync(plan, "utf8").replace("node --test migrate-sample/text.test.mjs", "npm test"));
const inputs = ["files=lib/*.js", "find=Date.now()", "change=Call now() from clock.js instead."];
const flags = [...inputs.flatMap((input) => ["--input", input]), "--worker", model.worker, "--json"];
const trial = JSON.parse(await belay(["run", "migrate.yaml", ...flags, "--limit", "3"]));
const { tally, usage } = JSON.parse(await belay(["run", "migrate.yaml", ...flags, "--reuse", "last"]));
await model.stop();
equal(git("diff", "--name-only"), "", "The checkout changed before apply.");
await belay(["verify"]);
await belay(["apply"]);
deepEqual(git("diff", "--name-only").trim().split("\n"), dated.map((n) => `lib/m${n}.js`).sort());
for (const n of dated) equal(readFileSync(join(dir, `lib/m${n}.js`), "utf8").includes("Date.now"), false);
run("npm", "test");
rmSync(home, { recursive: true });

const refusedBy = (gate) => (trial.tally.refusals[gate] ?? 0) + (tally.refusals[gate] ?? 0);
table({
  "Files changed, and no others": `${dated.length} of ${size}`,
  "Kept from the trial": tally.kept,
  "Attempts refused for failing the tests": refusedBy("command"),
  "Attempts refused for emptying the tests": refusedBy("write"),
  Calls: trial.usage.calls + usage.calls,
});
