/** Starts the real hosts on what `belay install` has written, with a fresh home, a dummy key and a loopback model. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { environment, scratch } from "../agents/support.js";
import { belay } from "../support/cli.js";

export async function installed(args: string[], files: Record<string, string> = {}) {
  const place = scratch({ "tmp/.keep": "", ...files });
  expect(await belay(place.root, ["install", ...args], { HOME: place.home })).toMatchObject({ code: 0 });
  const launch = ([command, ...rest]: string[], env: object) => {
    const child = spawn(command, rest, {
      cwd: place.root,
      env: { ...environment(place.home), TMPDIR: join(place.top, "tmp"), ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let said = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        said += text;
      });
    }
    const ended = once(child, "exit").then(([code]) => code);
    const stop = () => {
      child.kill();
      return ended;
    };
    onTestFinished(stop);
    return { ended, stop, said: () => said };
  };
  return { ...place, launch };
}
