import { readdirSync, readlinkSync } from "node:fs";

const pids = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name));

function holds(test: () => boolean): boolean {
  try {
    return test();
  } catch {
    return false;
  }
}

/** The living processes that work in this folder, or below it. */
export function processesIn(folder: string): string[] {
  return pids().filter((pid) => holds(() => `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`)));
}
