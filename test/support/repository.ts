import { execFileSync } from "node:child_process";
import { folder } from "./cli.js";

/** Runs git as the user would, with none of this computer's settings. */
export function git(dir: string, ...args: string[]) {
  const settings = ["user.name=User", "user.email=user@example.com", "protocol.file.allow=always"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" };
  const argv = [...settings.flatMap((setting) => ["-c", setting]), ...args];
  return execFileSync("git", argv, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).replace(/[ \n]+$/, "");
}

/** A repository with these files in one commit, and an environment that keeps its worktrees out of the real cache. */
export function repository(files: Parameters<typeof folder>[0]) {
  const dir = folder(files);
  makeRepository(dir);
  return { dir, env: { PATH: process.env.PATH, HOME: folder() } };
}

export function makeRepository(dir: string) {
  git(dir, "init", "-q", "-b", "main");
  git(dir, "add", "-A");
  git(dir, "commit", "-qm", "Start");
}
