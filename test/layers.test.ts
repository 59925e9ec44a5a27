import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.js";

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");

/** The table in the docs is the rule. */
const ROWS = read("docs/architecture.md").match(/^\| `src\/.*/gm);
const foldersIn = (row: string) => [...row.split("|")[1].matchAll(/src\/(\w+)/g)].map(([, name]) => name);
const LAYERS = ROWS.flatMap(foldersIn);
const PURE = ROWS.filter((row) => row.endsWith("| pure |")).flatMap(foldersIn);

/** Of every kind: values, types, re-exports, `import()` and a bare `import`. */
function importsIn(folder: string) {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tsx?$/.test(name))
    .flatMap((name) => {
      const file = `${folder}/${name}`;
      const found = read(file).matchAll(
        /^(?:import|export)( type)?\b(?:[\w\s{},*]+ from)? "(.+)";|\bimport\(\s*"(.+?)"/gm,
      );
      return [...found].map(([, type, named, loaded]) => {
        const written = named ?? loaded;
        const target = written.startsWith(".") ? posix.join(file, "..", written).replace(/\.js$/, ".ts") : written;
        return { file, target, atStart: !type && !loaded };
      });
    });
}

const imports = importsIn("src");
const inward = imports.filter(({ target }) => target.startsWith("src/"));
const layerOf = (file: string) => file.split("/")[1];

test("every folder has its place, and imports only from those before it", () => {
  expect(readdirSync(join(ROOT, "src")).sort()).toEqual([...LAYERS, "index.ts"].sort());
  const rank = (file: string) => [...LAYERS, "index.ts"].indexOf(layerOf(file));
  expect(inward.filter(({ file, target }) => rank(target) > rank(file))).toEqual([]);
});

test("no import is overlooked", () => {
  const files = [...new Set(imports.map(({ file }) => file))];
  const named = (file: string) => read(file).match(/(?<!: )"\.\.?\/[\w./-]+\.js"/g)?.length ?? 0;
  expect(files.filter((file) => named(file) !== inward.filter((one) => one.file === file).length)).toEqual([]);
  expect(files.length).toBeGreaterThan(400);
});

test("the pure folders import nothing that does I/O, and the core no package at all", () => {
  expect(PURE).toEqual(["base", "plan", "formats", "core"]);
  const outward = imports.filter(({ file, target }) => PURE.includes(layerOf(file)) && !target.startsWith("src/"));
  expect(outward.filter(({ target }) => /^node:(?!(path|crypto|module)$)/.test(target))).toEqual([]);
  expect(outward.filter(({ file }) => layerOf(file) === "core")).toEqual([]);
});

test("the viewer's page takes only types from the engine", () => {
  const code = importsIn("web").filter(({ target, atStart }) => atStart && target.startsWith("src/"));
  expect(code.filter(({ target }) => layerOf(target) !== "base" && target !== "src/ui/address.ts")).toEqual([]);
});
