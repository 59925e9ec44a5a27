import { execFileSync } from "node:child_process";
import { folder } from "./cli.js";

export function git(dir: string, ...args: string[]) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: process.env.PATH, HOME: dir };
  return execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8" }).trimEnd();
}

/** A repository with these files in one commit, and an environment that keeps its worktrees out of the real cache. */
export function repository(files: Parameters<typeof folder>[0]) {
  const dir = folder(files);
  git(dir, "init", "-q", "-b", "main");
  git(dir, "add", "-A");
  git(dir, "commit", "-qm", "Start");
  return { dir, env: { PATH: process.env.PATH, HOME: folder() } };
}
