import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { belay, folder, start } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";

export const ASK = "{ steps: { a: { ask: Pick., output: { n: integer } } }, result: a.n }";
export const RUN = ["run", "plan.yaml", "--id", "r"];

/** A folder with `plan.yaml`, whose default worker is a loopback server that answers by `model`. */
export async function project(
  plan: string,
  model: Parameters<typeof startModelServer>[0] = () => ({ json: { n: 1 } }),
  files: Parameters<typeof folder>[0] = {},
) {
  const server = await startModelServer(model, { models: ["gpt-4o-mini"] });
  onTestFinished(server.close);
  const dir = folder({ "plan.yaml": plan, "belay.yaml": { worker: "openai/gpt-4o-mini" }, ...files });
  const env: Record<string, string | undefined> = { ...server.env };
  const cli = (...args: string[]) => belay(dir, args, env);
  return {
    dir,
    env,
    server,
    calls: server.calls,
    cli,
    /** Runs the plan as "r". */
    run: (...flags: string[]) => cli(...RUN, ...flags),
    begin: (...args: string[]) => start(dir, args, env),
    json: async (...args: string[]) => (await cli(...args, "--json")).json(),
    /** A file's text, or "" if there is none. */
    read: (name: string) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : ""),
  };
}

/** A belay.yaml whose default worker has these settings. */
export function worker(settings: object) {
  return { "belay.yaml": { worker: "w", workers: { w: { model: "openai/gpt-4o-mini", ...settings } } } };
}

export const range = (length: number) => Array.from({ length }, (_, n) => n);

/** Every byte that Belay has stored in a folder. */
export function stored(dir: string) {
  return readdirSync(join(dir, ".belay"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join("");
}

/** A zombie has ended, though in a container nothing may come to collect it. */
export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
