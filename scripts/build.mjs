// Builds the library, the command and the viewer's page into dist/.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

// Whatever is not a dependency is built in. Little of most packages is used, so that cuts the install to a third, and
// one file loads faster than the hundred that it came from. A dependency is native, or is required on first use. zod is
// one only for the library's types. pg looks for pg-native, and does without it.
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = [...Object.keys({ ...dependencies, ...peerDependencies }), "pg-native"].filter(
  (name) => name !== "zod",
);

/** The source requires yaml on first use, which hides it from the bundler, but nearly every command needs it. */
const withYaml = {
  name: "with-yaml",
  transform: {
    filter: { code: 'createRequire(import.meta.url)("yaml")' },
    handler: (code) => code.replace('createRequire(import.meta.url)("yaml")', 'require("yaml")'),
  },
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
// The command and the library share their code. It is CommonJS, which starts in about half the time.
const engine = build({
  platform: "node",
  input: { cli: "src/cli/main.ts", library: "src/index.ts" },
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  resolve: { mainFields: ["module", "main"] },
  checks: { ineffectiveDynamicImport: false },
  plugins: [withYaml, withoutChildProcess],
  output: {
    dir: "dist",
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames: "parts/[name].cjs",
    // Every command needs all that a run's status does, and finding fifteen files takes longer than reading them.
    codeSplitting: { groups: [{ name: "engine", test: /src.engine.(site|status)\.ts$/ }] },
    minify: { mangle: false },
  },
});
const page = build({
  input: "web/main.tsx",
  tsconfig: "web/tsconfig.json",
  checks: { moduleLevelDirective: false },
  output: { file: "dist/viewer/page.js", format: "iife", minify: true },
});
const built = await Promise.all([engine, page]);
chmodSync("dist/cli.cjs", 0o755);
const { exports } = built[0].output.find(({ fileName }) => fileName === "library.cjs");
writeFileSync(
  "dist/index.js",
  `import library from "./library.cjs";\n\nexport const { ${exports.join(", ")} } = library;\n`,
);
const styles = readdirSync("web/styles")
  .sort()
  .map((file) => readFileSync(`web/styles/${file}`, "utf8"));
writeFileSync("dist/viewer/page.css", styles.join("").replaceAll("\r", ""));

const modules = built.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []));
const folders = new Set(
  modules.flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll("\\", "/"))?.[0] ?? []),
);
const licenceOf = (folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((entry) => /^(licen[cs]e|notice)/i.test(entry));
  const texts = files.map((file) => readFileSync(`${folder}/${file}`, "utf8"));
  return [`${name} ${version}${license ? ` (${license})` : ""}`, ...texts].join("\n\n");
};
writeFileSync("dist/BUILT-IN-LICENSES.txt", [...new Set([...folders].map(licenceOf))].sort().join("\n\n"));
