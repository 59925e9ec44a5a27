/** The bar is all that a command gate rests on. It is protected without the plan having to list it. */
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fold, matcher } from "../../base/globs.js";
import type { Json } from "../../base/json.js";
import { valueAt } from "../../base/json.js";
import type { Change } from "../../core/records.js";
import type { FileChange, Repository } from "../../workspace/git/repository.js";
import { belongsToTests, isNamedAsTest, isReference } from "./paths.js";
import { type Reach, reachOf } from "./reach.js";
import { parseSettings, scriptsOf, substitutesOf } from "./settings.js";
import { PACKAGE_MANAGERS, type SharedFile, TOOLS } from "./tools.js";

/** Says how a changed file moves the bar, in words that follow its path. */
export type Guard = (file: FileChange) => Promise<string | undefined>;

export interface GateCommand {
  written: string;
  report?: string;
}

interface Ground {
  repository: Repository;
  change: Change;
  runBase: string;
  /** The files at the run's base, and at the attempt's. */
  original: string[];
  present: string[];
}

/** An install runs these before any check. */
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];
const INSTALLED = matcher(["**/{node_modules,site-packages}"]);
const NO_CODE = /\.(json|md|toml|txt|lock|ya?ml)$/;
/** How many commits are searched for the one that added a test, and how many tests for the name of a reference. */
const MOST_SEARCHED = 200;

export async function guardsOf(
  repository: Repository,
  change: Change,
  { runBase, commands, write }: { runBase: string; commands: GateCommand[]; write: string[] },
): Promise<Guard[]> {
  if (commands.length === 0) return [];
  const original = await repository.list(runBase);
  const present = change.base === runBase ? original : await repository.list(change.base);
  const ground = { repository, change, runBase, original, present };
  const guards: Guard[] = [];
  let tests = false;
  for (const { written, report } of commands) {
    const reach = await reachOf(repository, change.base, present, written);
    reach.tests ||= report !== undefined;
    tests ||= reach.tests;
    const first = change.base === runBase ? reach : await reachOf(repository, runBase, original, written);
    // In a project that has no such check yet, setting it up is part of the work.
    const established =
      first.defined ||
      (reach.tests && original.some(belongsToTests)) ||
      (reach.defined && present.some(belongsToTests));
    for (const path of reach.presumed) if (!write.includes(path)) reach.checkers.add(path);
    guards.push(guardCommand(ground, reach, established, written));
    if (report) {
      const isReport = matcher([report]);
      guards.push(async ({ path, status }) =>
        status === "added" && isReport(path) ? `is the report that \`${written}\` must write` : undefined,
      );
    }
  }
  return tests ? [guardTests(ground), ...guards] : guards;
}

function guardTests(ground: Ground): Guard {
  const { repository, change } = ground;
  const tests = ground.present.filter(belongsToTests);
  const present = new Set(tests.map(fold));
  const original = new Set(ground.original.filter(belongsToTests).map(fold));
  const folders = new Set(tests.map((test) => posix.dirname(test)));
  return async ({ path, status }) => {
    if (present.has(fold(path))) {
      const fixed = original.has(fold(path)) || (await cameBeforeCode(ground, path));
      return fixed ? "is an existing test, or a file that tests rest on" : undefined;
    }
    if (posix.basename(fold(path)) === ".gitattributes") return "decides how git checks out and shows the tests";
    if (status !== "added" || tests.length === 0) return undefined;
    if (fold(path).startsWith("__mocks__/")) return "would replace a module in the existing tests";
    const joinsGoTests = path.endsWith("_test.go") && folders.has(posix.dirname(path));
    if (joinsGoTests && /^func TestMain\(/m.test((await repository.read(change.commit, path)) ?? ""))
      return "has a TestMain, which would decide whether the existing tests run";
    const user = isReference(path) && (await testThatNames(ground, tests, path));
    return user ? `would be the expected result of the existing test ${user}` : undefined;
  };
}

/** A test that a step of this run wrote with no code beside it is the specification of the steps that follow. */
async function cameBeforeCode({ repository, change }: Ground, path: string): Promise<boolean> {
  for (let back = 0; back < MOST_SEARCHED; back++) {
    const files = await repository.changes(`${change.base}~${back + 1}`, `${change.base}~${back}`);
    if (files.some((file) => fold(file.path) === fold(path) && file.status === "added"))
      return files.every((file) => file.path === path || belongsToTests(file.path) || NO_CODE.test(file.path));
  }
  return true;
}

async function testThatNames(ground: Ground, tests: string[], reference: string): Promise<string | undefined> {
  const snapped = reference.replace(/__snapshots__\/|\.snap(shot)?$/g, "");
  if (tests.includes(snapped)) return snapped;
  for (const test of tests.filter(isNamedAsTest).slice(0, MOST_SEARCHED))
    if ((await ground.repository.read(ground.change.base, test))?.includes(posix.basename(reference))) return test;
  return undefined;
}

function guardCommand(ground: Ground, reach: Reach, established: boolean, written: string): Guard {
  const { repository, change, original } = ground;
  const tools = TOOLS.filter((tool) => (tool.runsTests && reach.tests) || tool.names.some((n) => reach.words.has(n)));
  const isSettings = matcher(tools.flatMap(({ files = [] }) => files.map((glob) => `**/${glob}`)));
  const checkers = new Set([...reach.checkers].map(fold));

  /** Each part of a shared file that the command rests on, by the name that a reason gives it. */
  const partsOf = (name: string, text: string | undefined): Map<string, Json | undefined> => {
    const settings = parseSettings(name, text);
    const keys = tools.flatMap(({ parts }) => parts?.[name as SharedFile] ?? []);
    const parts = new Map(keys.map((key) => [key, valueAt(settings, key.split("."))]));
    if (name !== "package.json") return parts;
    const scripts = scriptsOf(settings);
    for (const script of [...reach.scripts, ...(tools.includes(PACKAGE_MANAGERS) ? INSTALL_SCRIPTS : [])])
      parts.set(`scripts.${script}`, scripts.get(script));
    for (const word of reach.words) parts.set(`the source of the package ${word}`, substitutesOf(settings, word)[0]);
    return parts;
  };

  return async ({ path, status }) => {
    const isRevisable = async () =>
      status !== "added" && !original.includes(path) && !(await cameBeforeCode(ground, path));
    if (checkers.has(fold(path)) && !(await isRevisable())) return `is part of the check \`${written}\``;
    if (INSTALLED(path)) return `is among the installed packages that \`${written}\` runs with`;
    if (isSettings(path))
      return established || original.some(isSettings) ? `decides what \`${written}\` checks` : undefined;

    const name = posix.basename(fold(path));
    // A new package of a workspace brings its own scripts.
    if (name === "package.json" && status === "added" && path.includes("/")) return undefined;
    if (!tools.some(({ parts }) => parts && Object.hasOwn(parts, name))) return undefined;
    const partsAt = async (commit: string) => partsOf(name, await repository.read(commit, path));
    const [first, before, after] = await Promise.all([
      partsAt(ground.runBase),
      partsAt(change.base),
      partsAt(change.commit),
    ]);
    const moved = [...before.keys()].filter(
      (key) => !isDeepStrictEqual(before.get(key), after.get(key)) && (established || first.get(key) !== undefined),
    );
    return moved.length > 0
      ? `changes ${moved.join(" and ")}, which \`${written}\` rests on (the rest of the file may change)`
      : undefined;
  };
}
