// The CPU time that other processes take, in milliseconds, on Linux. Waiting for a busy machine would only level two sizes.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Of a server's main thread, during a call. */
export async function serverMs(pid, call) {
  const used = () => Number(readFileSync(`/proc/${pid}/schedstat`, "latin1").split(" ")[0]) / 1e6;
  const before = used();
  await call();
  // The figure is brought up to date when the thread goes to sleep.
  await sleep(2);
  return used() - before;
}

/** Of all the threads of a command that `run` waits for, to the nearest 10. */
export function commandMs(run) {
  const used = () => {
    const fields = readFileSync("/proc/self/stat", "latin1").split(") ")[1].split(" ");
    return 10 * (Number(fields[13]) + Number(fields[14]));
  };
  const before = used();
  run();
  return used() - before;
}
