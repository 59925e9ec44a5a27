import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { orUndefined } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { factsOf, sendSignal } from "./proc.js";

/** The process that holds a lease. */
export interface Holder {
  /** Equal only where a pid means the same process: one computer, one pid namespace. */
  machine: string;
  pid: number;
  /** Tells it from a later process with its pid: `BOOT/TICKS` on Linux, elsewhere milliseconds since 1970. */
  started: string;
}

/** `ps` rounds to seconds, and takes too long to be asked at every look at a lease. */
const PS_SLACK_MS = 2_000;

let self: Holder | undefined;
const psAnswers = new Map<number, { askedAt: number; line: string }>();

export function thisProcess(): Holder {
  if (!self) {
    const namespace = orUndefined(() => readlinkSync("/proc/self/ns/pid")) ?? "";
    const ticks = factsOf(process.pid)?.startTicks;
    self = {
      machine: `${hostname()}/${sha256(lineOf("/etc/machine-id") + namespace).slice(0, 12)}`,
      pid: process.pid,
      started: ticks
        ? `${lineOf("/proc/sys/kernel/random/boot_id")}/${ticks}`
        : String(Math.round(performance.timeOrigin)),
    };
  }
  return self;
}

/** Among many machines the boot must match too, since copies of one image can share a host name and a machine id. */
export function isNeighbour({ machine, started }: Holder): boolean {
  const here = thisProcess();
  return machine === here.machine && here.started.startsWith(started.slice(0, started.indexOf("/") + 1));
}

/** True only when it is known. A holder that cannot be seen from here keeps its lease until that expires. */
export function isDead({ machine, pid, started }: Holder): boolean {
  const here = thisProcess();
  if (machine !== here.machine) return false;
  if (pid === here.pid && started === here.started) return false;
  if (!sendSignal(pid, 0)) return true;
  const [boot, ticks] = started.split("/");
  if (ticks === undefined) return isDeadByPs(pid, Number(started));
  if (!here.started.startsWith(`${boot}/`)) return true;
  const facts = factsOf(pid);
  return facts !== undefined && (facts.zombie || facts.startTicks !== ticks);
}

function isDeadByPs(pid: number, startedMs: number): boolean {
  let answer = psAnswers.get(pid);
  // An answer from before the holder started would be about an earlier owner of the pid.
  if (!answer || answer.askedAt < Math.max(startedMs, Date.now() - PS_SLACK_MS)) {
    // Loaded here because every command loads this file, and few come this far.
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    const env = { LC_ALL: "C", TZ: "UTC" };
    const ps = spawnSync("/bin/ps", ["-o", "stat=", "-o", "lstart=", "-p", String(pid)], { env, encoding: "utf8" });
    answer = { askedAt: Date.now(), line: ps.stdout ?? "" };
    psAnswers.set(pid, answer);
  }
  const [, state = "", since] = /(\S+)\s+(.*\S)/.exec(answer.line) ?? [];
  return state.startsWith("Z") || Date.parse(`${since} UTC`) > startedMs + PS_SLACK_MS;
}

function lineOf(file: string): string {
  return orUndefined(() => readFileSync(file, "utf8").trim()) ?? "";
}
