// Builds the library, the command and the viewer's page into dist/.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

// Whatever is not a dependency is built in: what nearly every command needs, since finding its files takes longer than
// the command's work, and the viewer's libraries, of which little is used.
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
const library = build({
  ...common,
  input: "src/index.ts",
  output: { dir: "dist", chunkFileNames: "library/[name].js" },
});
// The command is CommonJS, which starts in about half the time.
const command = build({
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
const page = build({
  input: "web/main.tsx",
  tsconfig: "web/tsconfig.json",
  checks: { moduleLevelDirective: false },
  output: { file: "dist/viewer/page.js", format: "iife", minify: true },
});
const built = await Promise.all([library, command, page]);
chmodSync("dist/cli.cjs", 0o755);
const styles = readdirSync("web/styles")
  .sort()
  .map((file) => readFileSync(`web/styles/${file}`, "utf8"));
writeFileSync("dist/viewer/page.css", styles.join("").replaceAll("\r", ""));

const modules = built.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []));
const packages = new Map(
  modules.flatMap((id) => {
    const [folder, name] = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(id.replaceAll("\\", "/")) ?? [];
    return name ? [[name, folder]] : [];
  }),
);
const licenceOf = ([name, folder]) => {
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
};
writeFileSync("dist/BUILT-IN-LICENSES.txt", [...packages].sort().map(licenceOf).join("\n\n"));
