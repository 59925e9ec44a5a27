/** Finds and starts node-llama-cpp, which is too large to install with Belay and too slow to load unasked. */
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Llama } from "node-llama-cpp";
import { BelayError, messageOf } from "../../base/errors.js";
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

const INSTALL_RUNTIME = "npm install node-llama-cpp@3.21.1";

/** Looks beside Belay and then in the working folder, so that one command serves a global Belay too. */
export function findLibrary(dir: string): () => Promise<Library> {
  for (const from of [import.meta.url, resolve(dir, "package.json")]) {
    try {
      const url = pathToFileURL(createRequire(from).resolve("node-llama-cpp")).href;
      return () => import(url);
    } catch {}
  }
  throw new BelayError(
    "BAD_SETUP",
    `Local models need node-llama-cpp, which is not installed. Name an API model with --worker, or run this in ${dir} (up to 730 MB):\n  ${INSTALL_RUNTIME}`,
  );
}

let shared: Promise<Runtime> | undefined;

/** One for the process, so that two models share the cores rather than fight for them. */
export function startRuntime(importLibrary: () => Promise<Library>): Promise<Runtime> {
  shared ??= importLibrary()
    .then(start)
    .catch((cause) => {
      shared = undefined;
      const fix = `Name an API model with --worker, or install it again with its optional packages:\n  ${INSTALL_RUNTIME}`;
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
