// Builds the library and the command into dist/.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

/** Built in, because nearly every command needs them and finding their files takes longer than the command's work. */
const BUILT_IN = ["@marcbachmann/cel-js", "commander", "fastest-levenshtein"];

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const installed = Object.keys({ ...dependencies, ...peerDependencies });
const common = {
  platform: "node",
  external: (id) => installed.some((name) => id === name || id.startsWith(`${name}/`)),
  resolve: { mainFields: ["module", "main"] },
  checks: { ineffectiveDynamicImport: false },
};

/** commander loads this for a kind of subcommand that Belay does not have, at a fifth of the start-up time. */
const withoutChildProcess = {
  name: "without-child-process",
  transform: {
    filter: { id: /commander.lib.command\.js$/ },
    handler: (code) => code.replace("require('node:child_process')", "undefined"),
  },
};

rmSync("dist", { recursive: true, force: true });
await build({ ...common, input: "src/index.ts", output: { dir: "dist", chunkFileNames: "library/[name].js" } });
// The command is CommonJS, which starts in about half the time.
await build({
  ...common,
  input: { cli: "src/cli/main.ts" },
  plugins: [withoutChildProcess],
  output: {
    dir: "dist",
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames: "cli-[name].cjs",
    minify: { mangle: false },
  },
});
chmodSync("dist/cli.cjs", 0o755);

const licenceOf = (name) => {
  const file = readdirSync(`node_modules/${name}`).find((entry) => entry.startsWith("LICENSE"));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
};
writeFileSync("dist/BUILT-IN-LICENSES.txt", BUILT_IN.map(licenceOf).join("\n\n"));
