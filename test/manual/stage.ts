// A small project in which a block of the manual is run as it stands, but for the model.
import { execFile } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { CLI, folder, ROOT, write } from "../support/cli.js";
import { git } from "../support/repository.js";

export const SCRIPTED = "mock/replies.json";
const PAID_WORKER = /(?<=--(?:worker|planner|transport|strong)[ =])(?:openai|anthropic|claude-cli|codex-cli)\S*/g;

const OFFLINE = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };

export const TICKET = "Order A1 is late. Refund 10, of which 2 is tax and 8 net.";
const PROJECT = {
  ".gitignore": "node_modules\n.env\n",
  "package.json": { name: "sample", type: "module", scripts: { test: "node check.js" } },
  "package-lock.json": { name: "sample", lockfileVersion: 3, packages: { "": { name: "sample" } } },
  "belay.yaml": `worker: ${SCRIPTED}\ndurability: process\n`,
  "src/parse.js": 'export const parse = (text) => text.split(",");\n',
  "check.js": 'import { parse } from "./src/parse.js";\nprocess.exit(parse("").length);\n',
  "tickets/a.txt": TICKET,
  "tickets/b.txt": TICKET,
  "plan.yaml": {
    steps: {
      tickets: { read: "tickets/*.txt" },
      facts: { each: "tickets", ask: "Which order?", with: { ticket: "item.text" }, output: { order: "string" } },
    },
    result: "facts",
  },
};

/** What makes the project's check pass. */
export const MEND = { edit: { path: "src/parse.js", old: 'text.split(",")', new: 'text ? text.split(",") : []' } };

export function stage(files: object, replies: object[], copies: string[]) {
  const dir = folder({ ...PROJECT, "replies.json": [...replies, {}], ...files });
  for (const path of copies) cpSync(join(ROOT, path), join(dir, path), { recursive: true });
  for (const name of Object.keys(files)) if (String(files[name]).startsWith("#!")) chmodSync(join(dir, name), 0o755);
  git(dir, "init", "-q", "-b", "main");
  git(dir, "add", "-A");
  git(dir, "commit", "-qm", "Start");

  const home = folder();
  write(home, { "bin/belay": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  chmodSync(join(home, "bin/belay"), 0o755);
  const PATH = [join(home, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: home, npm_config_prefix: home, ...OFFLINE };

  /** Every command must exit with 0, or with one of `exits`. */
  const shell = async (script: string, more = {}, exits: number[] = []) => {
    const strict = `set -o pipefail; trap 'case $? in ${[0, ...exits].join("|")}) ;; *) exit 1 ;; esac' ERR`;
    const lines = `${strict}\n${script.replace(PAID_WORKER, SCRIPTED).replaceAll(" && ", "\n")}\ntrue`;
    const run = promisify(execFile)("bash", ["-c", lines], { cwd: dir, env: { ...env, ...more } });
    run.child.stdin.end();
    const { stdout, stderr } = await run.catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });
    return stdout + stderr;
  };
  const linkLibrary = () => {
    mkdirSync(join(dir, "node_modules"));
    symlinkSync(ROOT, join(dir, "node_modules/belay-engine"));
  };
  return { dir, env, shell, linkLibrary };
}
