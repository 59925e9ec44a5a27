/**
 * Ends all that a command started. The command leads a session and a process group of its own. Everywhere the group
 * is ended; on Linux so is the rest of the session (`timeout` and job control make new groups) and any session that a
 * living member began. A daemon that has both left the session and lost its parent is out of reach.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { allProcesses, sendSignal } from "./proc.js";

/** Between the request to stop and the kill. */
const GRACE_MS = 2_000;
/** A process stuck in the kernel, or one of another user, may outlast even the kill. */
const PATIENCE_MS = 10_000;

/** Reads the leader's pid, then waits. Its input can only end if the engine has died, however that came about. */
const WATCHDOG = `
read -r leader || exit
read -r _
kill -s KILL -- "-$leader"
for stat in /proc/[0-9]*/stat; do
  read -r line < "$stat" || continue
  set -- \${line##*) }
  [ "$4" = "$leader" ] && kill -s KILL -- "-$3"
done`;

/** Write the leader's pid and a newline to its input, and kill it once the tree has ended. */
export function startWatchdog(): ChildProcess {
  return spawn("/bin/sh", ["-c", WATCHDOG], { detached: true, stdio: ["pipe", "ignore", "ignore"], env: {}, cwd: "/" });
}

/** A leader that is `spared` is not asked to stop, though it is killed with the rest if they do not. */
export async function endTree(leader: number, spared = false): Promise<void> {
  const sessions = new Set([leader]);
  const asked = new Set(spared ? [leader] : []);
  const began = performance.now();
  for (let pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, 100)) {
    const targets = membersOf(sessions) ?? (sendSignal(-leader, 0) ? [-leader] : []);
    const elapsedMs = performance.now() - began;
    if (targets.length === 0 || elapsedMs > PATIENCE_MS) return;
    // The group goes at one stroke, so that a member cannot fork faster than it is found.
    if (elapsedMs > GRACE_MS) for (const target of [-leader, ...targets]) sendSignal(target, "SIGKILL");
    for (const target of targets.filter((id) => !asked.has(id))) {
      asked.add(target);
      sendSignal(target, "SIGTERM");
    }
    await sleep(pauseMs);
  }
}

/** Adds to `sessions` those that their members began. */
function membersOf(sessions: Set<number>): number[] | undefined {
  const living = allProcesses()?.filter(({ zombie }) => !zombie);
  if (!living) return undefined;
  const members = new Set<number>();
  for (const current of sessions) {
    for (const { pid, session } of living) if (session === current) members.add(pid);
    for (const { parent, session } of living) if (members.has(parent)) sessions.add(session);
  }
  return [...members];
}
