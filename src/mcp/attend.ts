import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../engine/store/run.js";
import { runFolder } from "../journal/folder.js";

/** Leaves a process of this command working on the run, and returns once that process has joined it or ended. */
export async function leaveWorking(
  run: Run,
  command = ["attend", run.id],
): Promise<{ pid: number | undefined; log: string; joined: boolean }> {
  const { site, id } = run;
  const log = join(runFolder(site.dir, id), "log");
  mkdirSync(runFolder(site.dir, id), { recursive: true });
  const output = openSync(log, "a");
  const capabilities = site.capabilities.length > 0 ? ["--capabilities", site.capabilities.join(",")] : [];
  const child = spawn(process.execPath, [process.argv[1] as string, ...command, ...capabilities], {
    cwd: site.dir,
    detached: true,
    stdio: ["ignore", output, output, "ipc"],
  });
  closeSync(output);
  let joined = false;
  child.once("message", () => {
    joined = true;
  });
  await once(child, "disconnect");
  child.unref();
  await run.catchUp();
  return { pid: child.pid, log, joined };
}

/** In the process that was left, once it has joined the run. */
export function releaseParent(): void {
  if (process.connected) process.send?.("joined", () => process.connected && process.disconnect());
}
