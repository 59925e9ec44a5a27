// Bundles the simulator with the engine's source. That runs several times faster than the test runner's modules do,
// and lets a bug be planted in the source on the way.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { build } from "esbuild";

/** `bug` is `{ file, sound, faulty }`: a file under src/, a snippet that it has just once, and what replaces that. */
export async function loadSimulator(bug) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("simulate.ts", import.meta.url))],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    target: "node20.19",
    packages: "external",
    logLevel: "error",
    define: { "import.meta.url": JSON.stringify(import.meta.url) },
    supported: { "dynamic-import": false },
    plugins: bug ? [planting(bug)] : [],
  });
  const module = { exports: {} };
  const evaluate = compileFunction(outputFiles[0].text, ["module", "require"], { filename: "simulator" });
  evaluate(module, createRequire(import.meta.url));
  return module.exports;
}

function planting({ file, sound, faulty }) {
  const target = fileURLToPath(new URL(`../../src/${file}`, import.meta.url));
  const parts = readFileSync(target, "utf8").split(sound);
  if (parts.length !== 2) throw new Error(`src/${file} should hold this once, to have a bug planted in it: ${sound}`);
  const load = ({ path }) => (path === target ? { contents: parts.join(faulty), loader: "ts" } : undefined);
  return { name: "plant", setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, load) };
}
