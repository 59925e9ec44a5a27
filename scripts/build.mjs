// Builds the library and the command into dist/.
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

/** Built in, because nearly every command needs them and finding their files takes longer than the command's work. */
const BUILT_IN = ["@marcbachmann/cel-js", "commander", "fastest-levenshtein"];

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const common = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  mainFields: ["module", "main"],
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
await build({ ...common, entryPoints: ["src/index.ts"], outdir: "dist", format: "esm", splitting: true });

// The command is CommonJS, which starts in about half the time. esbuild splits only ES modules, so each part is
// converted afterwards.
const { outputFiles } = await build({
  ...common,
  entryPoints: { cli: "src/cli/main.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "esm",
  splitting: true,
  write: false,
});
for (const { path, text } of outputFiles) {
  const source = text
    // commander loads this for a kind of subcommand that Belay does not have, and it takes a fifth of the start-up.
    .replace('var childProcess = __require("node:child_process");', "")
    .replace(/\bimport\(("\.\/[^"]+")\)/g, "Promise.resolve().then(() => require($1))")
    .replaceAll("import.meta.url", 'require("node:url").pathToFileURL(__filename).href');
  writeFileSync(
    path,
    (
      await transform(source, {
        format: "cjs",
        target: common.target,
        minifyWhitespace: true,
        lineLimit: 160,
        banner: '"use strict";',
      })
    ).code,
  );
}
chmodSync("dist/cli.cjs", 0o755);

const licence = (name) =>
  `${name}\n\n${readFileSync(`node_modules/${name}/${name === "fastest-levenshtein" ? "LICENSE.md" : "LICENSE"}`, "utf8")}`;
writeFileSync("dist/BUILT-IN-LICENSES.txt", BUILT_IN.map(licence).join("\n\n"));
