import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.js";

const LAYERS = "base plan formats core journal workspace gates workers engine recipes mcp ui cli".split(" ");
const SOURCE = join(ROOT, "src");

const imports = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts") && file.includes(sep))
  .flatMap((file) =>
    [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, target]) => ({
      file,
      layer: file.split(sep)[0],
      target,
    })),
  );

test("a folder imports only from those before it", () => {
  const inward = imports.filter(({ target }) => target.startsWith(".") && target.endsWith(".js"));
  const upward = inward.filter(({ file, layer, target }) => {
    const other = relative(SOURCE, join(SOURCE, dirname(file), target)).split(sep)[0];
    return !LAYERS.includes(other) || LAYERS.indexOf(other) > LAYERS.indexOf(layer);
  });
  expect(inward.length).toBeGreaterThan(100);
  expect(upward).toEqual([]);
});

test("the core imports no package and nothing of Node's", () => {
  expect(imports.filter(({ layer, target }) => layer === "core" && !target.startsWith("."))).toEqual([]);
});
