/** What Linux tells of processes under /proc. Elsewhere there is nothing to read, and every answer is undefined. */
import { readdirSync, readFileSync } from "node:fs";
import { orUndefined } from "../base/errors.js";

export interface ProcessFacts {
  pid: number;
  parent: number;
  session: number;
  /** It has exited, and only waits for its parent to notice. */
  zombie: boolean;
  /** Clock ticks from boot to its start. */
  startTicks: string;
}

export function factsOf(pid: number): ProcessFacts | undefined {
  const stat = orUndefined(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  if (!stat) return undefined;
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return {
    pid,
    parent: Number(fields[1]),
    session: Number(fields[3]),
    zombie: fields[0] === "Z" || fields[0] === "X",
    startTicks: fields[19] ?? "",
  };
}

export function allProcesses(): ProcessFacts[] | undefined {
  if (process.platform !== "linux") return undefined;
  return orUndefined(() => readdirSync("/proc"))?.flatMap(
    (name) => (/^\d+$/.test(name) && factsOf(Number(name))) || [],
  );
}

/** Signals a process, or a group if `id` is negative. False when there is no such thing. */
export function sendSignal(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
