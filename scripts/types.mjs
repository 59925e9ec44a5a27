// Writes the library's types to dist/types, and keeps those that its entry leads to.
// A member is marked @internal, which leaves it out, if its type comes from a package that users do not install.
import { execFileSync } from "node:child_process";
import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";

const tsc = (args, stdout) =>
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...args], {
    stdio: ["ignore", stdout, "inherit"],
  });

tsc([], "inherit");
const listed = tsc(["--ignoreConfig", "--module", "nodenext", "--listFilesOnly", "dist/types/src/index.d.ts"], "pipe");
const reached = new Set(
  String(listed)
    .split(/\r?\n/)
    .map((file) => resolve(file)),
);
// Backwards, so that a folder comes after what it holds.
for (const name of readdirSync("dist/types", { recursive: true }).sort().reverse()) {
  const path = resolve("dist/types", name);
  if (!name.endsWith(".d.ts")) {
    if (readdirSync(path).length === 0) rmdirSync(path);
  } else if (!reached.has(path)) rmSync(path);
}
