/** Finds the commands that a project checks itself with, by reading its manifests. Nothing is run. */
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { globSync } from "tinyglobby";
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { readTextFile } from "../../workspace/text-file.js";

export interface Checks {
  /** Shell lines that need no network, the quick ones first. */
  checks: string[];
  /** A shell line that installs what they need into a fresh worktree. */
  setup?: string;
}

export function discoverChecks(dir: string): Checks {
  const found = [node, python, go, cargo].flatMap((language) => language(dir) ?? []);
  const checks = found.flatMap((language) => language.checks);
  const setup = found.flatMap((language) => language.setup ?? []).join(" && ");
  // Beside a language's own commands, a Makefile mostly repeats them.
  return { checks: checks.length > 0 ? checks : make(dir), ...(setup && { setup }) };
}

/** What was given on the command line, and for the rest what the project has. An empty text stands for none. */
export function chooseChecks(dir: string, given: { check?: string[]; setup?: string }): Checks {
  const found: Checks = given.check && given.setup !== undefined ? { checks: [] } : discoverChecks(dir);
  const setup = (given.setup ?? found.setup)?.trim();
  return { checks: (given.check ?? found.checks).filter((check) => check.trim() !== ""), ...(setup && { setup }) };
}

/** Of each row, the first name that a project has is taken. */
const SCRIPTS = [["typecheck", "type-check", "check-types", "check:types", "tsc"], ["lint"], ["build"], ["test"]];
/** npm's placeholder, a script that only prints, and one that never ends. */
const NO_CHECK = /^\s*(echo\b[^;&|]*(&&|;)?\s*)?(exit \d|true)?\s*$|--watch(All)?(?![\w=-])/;
const LOCKS = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};
const INSTALLS: Record<string, string> = {
  // Unlike `npm ci`, it needs no network when an edited package.json asks for nothing new.
  npm: "npm install --no-save --no-audit --no-fund",
  pnpm: "pnpm install --frozen-lockfile",
  yarn: "yarn install --frozen-lockfile",
  bun: "bun install --frozen-lockfile",
};

function node(dir: string): Checks | undefined {
  const manifest = parsed(dir, "package.json", JSON.parse);
  if (!manifest) return undefined;
  const declared = String(manifest.packageManager).split("@")[0] as string;
  const manager = Object.hasOwn(INSTALLS, declared) ? declared : lockedBy(dir);
  const scripts = table(manifest.scripts);
  const checks = SCRIPTS.flatMap(
    (names) => names.find((name) => typeof scripts[name] === "string" && !NO_CHECK.test(scripts[name])) ?? [],
  ).map((name) => {
    const watches = /\b(react-scripts|craco) test\b/.test(scripts[name] as string);
    return `${watches ? "CI=true " : ""}${manager} ${name === "test" && manager !== "bun" ? name : `run ${name}`}`;
  });
  const lists = ["dependencies", "devDependencies", "optionalDependencies", "workspaces"];
  const installs = lists.some((list) => Object.keys(table(manifest[list])).length > 0) || manager !== "npm";
  return { checks, setup: installs ? INSTALLS[manager] : undefined };
}

/** A package of a workspace has its lock file further up. */
function lockedBy(dir: string): string {
  const lock = Object.entries(LOCKS).find(([file]) => existsSync(join(dir, file)));
  if (lock) return lock[1];
  return existsSync(join(dir, ".git")) || dirname(dir) === dir ? "npm" : lockedBy(dirname(dir));
}

const FOR_DEVELOPERS = /^(dev|tests?|testing|lint)$/;

function python(dir: string): Checks | undefined {
  const has = (file: string): boolean => existsSync(join(dir, file));
  const pyproject = parsed(dir, "pyproject.toml", parseToml);
  const requirements = globSync("requirements{,[-_/]{dev,test,tests}}.txt", { cwd: dir }).sort();
  const isPackage = pyproject?.project !== undefined || has("setup.py");
  const isProject = pyproject !== undefined || isPackage || requirements.length > 0;
  const where = isProject ? "**" : "{.,test,tests}";
  const tests = globSync(`${where}/{test_*,*_test}.py`, { cwd: dir, ignore: ["**/{node_modules,site-packages}"] });
  if (!isProject && tests.length === 0) return undefined;

  const [folder, ...others] = new Set(tests.map(dirname));
  const isPlain = (test: string): boolean => /^(import|from) unittest\b/m.test(textOf(dir, test) ?? "");
  if (!isProject && others.length === 0 && tests.every(isPlain))
    return { checks: [`python3 -m unittest discover -s ${folder} -p '*test*.py'`] };

  const settings = table(pyproject?.tool);
  const tools = [
    (settings.mypy || has("mypy.ini")) && "mypy .",
    (settings.ruff || has("ruff.toml") || has(".ruff.toml")) && "ruff check",
    tests.length > 0 && "pytest",
  ].filter((tool) => typeof tool === "string");
  if (tools.length === 0) return undefined;
  const checks = tools.map((tool) => `.venv/bin/python -m ${tool}`);
  const names = tools.map((tool) => tool.split(" ")[0] as string);
  const extras = Object.keys(table(table(pyproject?.project)["optional-dependencies"])).filter((extra) =>
    FOR_DEVELOPERS.test(extra),
  );
  if (has("uv.lock"))
    return { checks, setup: `uv sync --frozen${extras.map((extra) => ` --extra ${extra}`).join("")}` };
  if (has("poetry.lock")) return { checks, setup: "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install" };
  const packages = [
    ...requirements.flatMap((file) => ["-r", file]),
    ...(isPackage ? ["-e", extras.length > 0 ? `.[${extras.join(",")}]` : "."] : []),
    ...names,
  ];
  return { checks, setup: `python3 -m venv .venv && .venv/bin/pip install -q ${packages.map(shellWord).join(" ")}` };
}

function go(dir: string): Checks | undefined {
  if (!existsSync(join(dir, "go.mod"))) return undefined;
  const downloads = existsSync(join(dir, "go.sum")) && !existsSync(join(dir, "vendor"));
  return { checks: ["go vet ./...", "go test ./..."], setup: downloads ? "go mod download" : undefined };
}

function cargo(dir: string): Checks | undefined {
  return existsSync(join(dir, "Cargo.toml")) ? { checks: ["cargo test --offline"], setup: "cargo fetch" } : undefined;
}

function make(dir: string): string[] {
  const file = readdirSync(dir).find((name) => /^(GNUmakefile|[Mm]akefile)$/.test(name));
  const rules = (file && textOf(dir, file)?.match(/^[\w -]+(?=:(?!:?=))/gm)) || [];
  const targets = rules.flatMap((rule) => rule.split(" "));
  return [["typecheck"], ["lint"], ["test", "check"]]
    .flatMap((names) => names.find((name) => targets.includes(name)) ?? [])
    .map((target) => `make ${target}`);
}

function textOf(dir: string, file: string): string | undefined {
  return orUndefined(() => readTextFile(join(dir, file)));
}

function parsed(dir: string, file: string, parse: (text: string) => unknown): Record<string, unknown> | undefined {
  const text = textOf(dir, file);
  try {
    return text === undefined ? undefined : table(parse(text));
  } catch (cause) {
    const message = `Cannot find the project's checks, as ${file} cannot be read: ${messageOf(cause)}`;
    throw new BelayError("BAD_INPUT", `${message}\nMend the file, or name the commands with --check and --setup.`);
  }
}

function table(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}
