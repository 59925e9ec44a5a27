/** Finds and starts node-llama-cpp, which is too large to install with Belay and too slow to load unasked. */
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Llama } from "node-llama-cpp";
import manifest from "../../../package.json" with { type: "json" };
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { userCache } from "../../workspace/cache.js";
import { coreGauge } from "./cores.js";

export type Library = typeof import("node-llama-cpp");

export interface Runtime {
  library: Library;
  llama: Llama;
  /** The most threads that are ever worth using. */
  threads: number;
  /** Call between batches: fits the number of threads to the cores that other programs leave free. */
  pace(): void;
  /** llama.cpp's latest error lines, which say more than what it throws. */
  errors: string[];
}

const VERSION = manifest.peerDependencies["node-llama-cpp"];

export interface Installed {
  load(): Promise<Library>;
  /** The command that installs it. */
  command: string;
}

/**
 * Looks beside Belay, and then in the user's cache. One copy there serves every install of Belay, global or not, needs
 * no root, and adds nothing to the user's project. Its install script is left out because that may try to compile.
 */
export function findLibrary(env: NodeJS.ProcessEnv): Installed {
  const folder = resolve(userCache(env), "belay", `runtime-${VERSION}`);
  const command = `npm install --ignore-scripts --prefix ${shellWord(folder)} node-llama-cpp@${VERSION}`;
  for (const from of [import.meta.url, join(folder, "package.json")]) {
    const path = orUndefined(() => createRequire(from).resolve("node-llama-cpp"));
    if (path) return { load: () => import(pathToFileURL(path).href), command };
  }
  throw new BelayError(
    "BAD_SETUP",
    `Local models need node-llama-cpp, which is not installed. Name an API model with --worker, or run this once (up to 730 MB):\n  ${command}`,
  );
}

let shared: Promise<Runtime> | undefined;

/** One for the process, so that two models share the cores rather than fight for them. */
export function startRuntime({ load, command }: Installed): Promise<Runtime> {
  shared ??= load()
    .then(start)
    .catch((cause) => {
      shared = undefined;
      const fix = `Name an API model with --worker, or remove that copy and install it with its optional packages:\n  ${command}`;
      throw new BelayError("BAD_SETUP", `node-llama-cpp cannot run here: ${messageOf(cause)}\n${fix}`, { cause });
    });
  return shared;
}

async function start(library: Library): Promise<Runtime> {
  const errors: string[] = [];
  const llama = await library.getLlama({
    build: "never",
    progressLogs: false,
    logLevel: library.LlamaLogLevel.error,
    logger: (_level, line) => {
      if (errors.push(line.trim()) > 3) errors.shift();
    },
  });
  const gauge = coreGauge(llama.cpuMathCores);
  const pace = (): void => {
    llama.maxThreads = gauge.free();
  };
  pace();
  return { library, llama, threads: gauge.most, pace, errors };
}
