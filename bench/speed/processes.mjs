// Starts the measured processes, all with the same environment.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NODE } from "./install.mjs";

export const CLI = join(import.meta.dirname, "../../dist/cli.cjs");

// Not the system's temporary folder: that is often in memory, where a sync costs nothing.
const DATA = join(import.meta.dirname, ".data");

// Nothing else is inherited. NODE_EXTRA_CA_CERTS, for one, slows every start and would flatter the ratios.
const ENV = {
  PATH: process.env.PATH,
  NODE_NO_WARNINGS: "1",
  DO_NOT_TRACK: "1",
  MASTRA_TELEMETRY_DISABLED: "1",
  LANGSMITH_TRACING: "false",
  OTEL_SDK_DISABLED: "true",
};

/** Where no peer is compared, Belay is measured on the peers' Node and also on the one that runs this script. */
export function nodes() {
  const versionOf = (node) => `Node ${runNode(["-p", "parseInt(process.versions.node)"], { node }).stdout.trim()}`;
  return [...new Map([process.execPath, NODE].map((node) => [versionOf(node), node]))];
}

export async function inFreshFolder(use) {
  mkdirSync(DATA, { recursive: true });
  const dir = mkdtempSync(join(DATA, "run-"));
  try {
    return await use(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Runs Node to its end, which must be one of `endings`: exit codes or signals. `ms` is for the whole process. */
export function runNode(args, { node = NODE, cwd, env, endings = [0], timeoutMs = 30 * 60_000 } = {}) {
  const began = performance.now();
  const { status, signal, error, stdout, stderr } = spawnSync(node, args, {
    cwd,
    env: { ...ENV, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: timeoutMs,
    killSignal: "SIGKILL",
  });
  const ms = performance.now() - began;
  if (error) throw error;
  if (!endings.includes(status ?? signal))
    throw new Error(`${args.join(" ")} ended with ${status ?? signal}:\n${stderr.slice(-2000)}`);
  return { ms, stdout };
}

export function startNode(args) {
  return spawn(NODE, args, { env: ENV, stdio: ["ignore", "ignore", "inherit", "ipc"] });
}

export function writeJson(dir, name, value) {
  writeFileSync(join(dir, name), JSON.stringify(value, null, 1));
  return name;
}
