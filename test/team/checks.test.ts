import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseChecks, discoverChecks } from "../../src/engine/load/project-checks.js";
import { folder } from "../support/cli.js";

const NPM = "npm install --no-save --no-audit --no-fund";
const TESTED = { scripts: { test: "vitest run" }, devDependencies: { vitest: "4" } };

test.each([
  ["nothing", {}, []],
  ["no packages", { "package.json": { scripts: { test: "node --test" } } }, ["npm test"]],
  ["a byte order mark", { "package.json": `\uFEFF${JSON.stringify(TESTED)}` }, ["npm test"], NPM],
  [
    "every kind of script",
    { "package.json": { scripts: { test: "a", build: "b", lint: "c", "type-check": "d", deploy: "e" } } },
    ["npm run type-check", "npm run lint", "npm run build", "npm test"],
  ],
  [
    "scripts that check nothing",
    {
      "package.json": {
        scripts: { test: 'echo "Error: no test specified" && exit 1', lint: "echo later", build: "tsc --watch" },
      },
    },
    [],
  ],
  ["a script that prints first", { "package.json": { scripts: { test: "echo go && jest" } } }, ["npm test"]],
  ["bun before 1.2", { "package.json": TESTED, "bun.lockb": "" }, ["bun run test"], "bun install --frozen-lockfile"],
  ["pnpm", { "package.json": TESTED, "pnpm-lock.yaml": "" }, ["pnpm test"], "pnpm install --frozen-lockfile"],
  [
    "yarn",
    { "package.json": { ...TESTED, packageManager: "yarn@4" } },
    ["yarn test"],
    "yarn install --frozen-lockfile",
  ],
  [
    "plain Python",
    { "tests/test_a.py": "import unittest\n" },
    ["python3 -m unittest discover -s tests -p '*test*.py'"],
  ],
  [
    "a Python package",
    {
      "pyproject.toml": '[project]\nname = "a"\n[project.optional-dependencies]\ntest = []\ngpu = []\n[tool.ruff]\n',
      "requirements-dev.txt": "",
      "a/tests/test_a.py": "",
    },
    [".venv/bin/python -m ruff check", ".venv/bin/python -m pytest"],
    "python3 -m venv .venv && .venv/bin/pip install -q -r requirements-dev.txt -e '.[test]' ruff pytest",
  ],
  ["uv", { "pyproject.toml": "", "uv.lock": "", "test_a.py": "" }, [".venv/bin/python -m pytest"], "uv sync --frozen"],
  [
    "Go, Cargo and a Makefile",
    { "go.mod": "", "go.sum": "", "Cargo.toml": "", Makefile: "test:\n" },
    ["go vet ./...", "go test ./...", "cargo test --offline"],
    "go mod download && cargo fetch",
  ],
  ["Make", { Makefile: "test := 1\r\n.PHONY: check\r\nlint check: all\r\n\tcc\r\n" }, ["make lint", "make check"]],
])("the checks of a project with %s", (_, files, checks, setup?) => {
  expect(discoverChecks(folder(files))).toEqual({ checks, setup });
});

test("a package of a workspace uses the manager of the lock file above it", () => {
  const dir = folder({ "pnpm-lock.yaml": "", "packages/a/package.json": TESTED });
  expect(discoverChecks(join(dir, "packages/a")).checks).toEqual(["pnpm test"]);
});

test("given commands replace those found, and an empty one stands for none", () => {
  const dir = folder({ "package.json": TESTED });
  expect(chooseChecks(dir, { check: ["make x"] })).toEqual({ checks: ["make x"], setup: NPM });
  expect(chooseChecks(dir, { setup: "" })).toEqual({ checks: ["npm test"] });
});

test("a broken manifest is named, and is not read when both commands are given", () => {
  const dir = folder({ "package.json": "{" });
  expect(() => discoverChecks(dir)).toThrow(/package\.json cannot be read.*--check and --setup/s);
  expect(chooseChecks(dir, { check: ["x"], setup: "y" })).toEqual({ checks: ["x"], setup: "y" });
});
