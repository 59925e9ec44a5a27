import { execFileSync, spawnSync } from "node:child_process";
import { openRepository } from "../../../src/workspace/git/repository.js";
import { folder, write } from "../../support/cli.js";

export type Files = Parameters<typeof write>[1];

export function sh(dir: string, script: string) {
  const identity = ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "test"],
    [`GIT_${who}_EMAIL`, "test@example.com"],
  ]);
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", ...Object.fromEntries(identity) };
  return execFileSync("sh", ["-ec", script], { cwd: dir, env, encoding: "utf8" }).trim();
}

/** Whether to skip the tests that need this program. In CI they run, and fail without it. */
export const lacks = (line: string) => process.env.CI !== "true" && spawnSync("sh", ["-c", line]).status !== 0;

const COMMIT = "git add -Af; git commit -q --allow-empty -m step; git rev-parse HEAD";

/** A repository with one commit, `base`. `commit` adds another, of these files or of what this script does. */
export async function scratch(files: Files) {
  const dir = folder(files);
  const base = sh(dir, `git init -q --template=; ${COMMIT}`);
  const commit = (edit: Files | string) => {
    if (typeof edit !== "string") write(dir, edit);
    return sh(dir, `${typeof edit === "string" ? edit : ""}\n${COMMIT}`);
  };
  return { dir, base, commit, repository: await openRepository(dir, { PATH: process.env.PATH, HOME: dir }) };
}
