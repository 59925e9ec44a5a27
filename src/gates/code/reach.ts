/** What a command line leads to, followed through npm scripts, make targets and shell scripts. It is read, never run. */
import { posix } from "node:path";
import type { Repository } from "../../workspace/git/repository.js";
import { belongsToTests, isNamedAsTest, isReference } from "./paths.js";
import { parseSettings, scriptsOf } from "./settings.js";
import { MAKEFILES, PACKAGE_MANAGERS, TOOLS } from "./tools.js";

export interface Reach {
  /** Whether it runs tests. */
  tests: boolean;
  /** Every word of every line on the way, without its folder. */
  words: Set<string>;
  /** The names of the npm scripts that it runs, or would run if they were there. */
  scripts: Set<string>;
  /** Whether the project says what to run, with a script or a target. */
  defined: boolean;
  /** The files that do the checking or hold the expected results. They need not exist. */
  checkers: Set<string>;
  /** Files that may do so, or may be the work itself: a shell script, what output is compared with. */
  presumed: Set<string>;
}

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|(ba|da|z)?sh|source|\.)$/;
const HAS_TEST_VERB = /^(go|cargo|deno|bun|dotnet|mvnw?|gradlew?|swift|mix|dart|flutter|rake|just|task|manage\.py)$/;
const CHECKING =
  /(^|[^a-z])(tests?|specs?|checks?|checker|verify|validate|ci|e2e|smoke|grade|grader|accept(ance)?)([^a-z]|$)/i;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|cmd|pkg|internal)\//;
const TOOLING = /(^|\/)(scripts?|tools|\.ci|\.github)\/|\.(ba)?sh$|(^|\/)(gradlew|mvnw)$/;
const NAMES_SETTINGS = /^(-c|-r|-f|--(config|require|import|loader|project|rcfile|file|test-reporter))$/;
const RUNNERS = new Set(TOOLS.flatMap((tool) => (tool.runsTests ? tool.names : [])));

/** `paths` are the files of the commit. */
export async function reachOf(repository: Repository, commit: string, paths: string[], line: string): Promise<Reach> {
  const files = new Set(paths);
  const reach: Reach = {
    tests: false,
    words: new Set(),
    scripts: new Set(),
    defined: false,
    checkers: new Set(),
    presumed: new Set(),
  };
  const folders = new Set(["."]);
  const followed = new Set<string>();
  const places = (word: string): string[] => [...folders].map((folder) => posix.join(folder, word));
  const existing = (word: string): string[] => places(word).filter((path) => files.has(path));
  const read = async (path: string): Promise<string> => (await repository.read(commit, path)) ?? "";

  /** `testing` says that the line is the body of a script or target with a name such as `test`. */
  async function follow(text: string, testing: boolean): Promise<void> {
    const key = `${[...folders]} ${testing} ${text}`;
    if (followed.has(key)) return;
    followed.add(key);
    for (const words of splitCommands(text)) {
      const names = words.map((word) => posix.basename(word));
      for (const name of names) reach.words.add(name);
      for (const [i, word] of words.entries())
        if (/^(cd|-C|--prefix|--cwd|--dir|-w|--workspace)$/.test(words[i - 1] ?? ""))
          folders.add(posix.normalize(word));
      const verb = names.findIndex((name) => HAS_TEST_VERB.test(name));
      reach.tests ||= names.some((name) => RUNNERS.has(name)) || (verb >= 0 && names.includes("test", verb));
      if (names.some((name) => PACKAGE_MANAGERS.names.includes(name) || name === "--run"))
        await followPackageScripts(words);
      if (/^g?make$/.test(names[0] ?? "")) await followTargets(words.slice(1));
      if (/^(diff|cmp)$/.test(names[0] ?? "")) noteComparison(words);
      await followFile(words, testing);
    }
  }

  async function followPackageScripts(words: string[]): Promise<void> {
    const asked = words.slice(1).map((word) => (word === "t" ? "test" : word));
    reach.tests ||= asked.includes("test");
    const names = asked.flatMap((name) => [name, `pre${name}`, `post${name}`]);
    for (const name of names) reach.scripts.add(name);
    // `run-s test:*` runs every script that starts so.
    const prefixes = asked.filter((name) => /.\*$/.test(name)).map((name) => name.replace(/\*+$/, ""));
    for (const path of existing("package.json"))
      for (const [name, body] of scriptsOf(parseSettings(path, await read(path))))
        if (names.includes(name) || prefixes.some((prefix) => name.startsWith(prefix))) {
          reach.scripts.add(name);
          await followBody(name, body);
        }
  }

  async function followTargets(words: string[]): Promise<void> {
    const given = words.includes("-f") ? [words[words.indexOf("-f") + 1] ?? ""] : MAKEFILES;
    const asked = words.filter((word, i) => !/^-|=/.test(word) && !/^-[Cf]$/.test(words[i - 1] ?? ""));
    reach.tests ||= asked.includes("test");
    for (const path of given.flatMap(existing)) {
      const rules = rulesOf(await read(path));
      const wanted = new Set(asked.length > 0 ? asked : rules[0]?.targets);
      for (const target of wanted)
        for (const { needs, recipe } of rules.filter(({ targets }) => targets.includes(target))) {
          for (const need of needs) wanted.add(need);
          await followBody(target, recipe);
        }
    }
  }

  async function followBody(name: string, body: string): Promise<void> {
    reach.defined = true;
    reach.tests ||= CHECKING.test(name);
    await follow(body, /^test/.test(name));
  }

  async function followFile(words: string[], testing: boolean): Promise<void> {
    const start = words.findIndex((word) => INTERPRETER.test(posix.basename(word)));
    const script = start < 0 ? words[0] : words.slice(start + 1).find((word, i) => isOperand(word, words[start + i]));
    reach.tests ||= start >= 0 && belongsToTests(script ?? "");
    if (start >= 0 || words.some((word) => /^g?make$/.test(word) || RUNNERS.has(word)))
      for (const path of words.filter((_, i) => NAMES_SETTINGS.test(words[i - 1] ?? "")).flatMap(existing))
        if (!SOURCE_FOLDER.test(path)) reach.checkers.add(path);

    for (const path of existing(script ?? "")) {
      const checks = SOURCE_FOLDER.test(path) ? isNamedAsTest(path) : testing || CHECKING.test(path);
      if (!checks && (SOURCE_FOLDER.test(path) || !TOOLING.test(path))) continue;
      reach.tests ||= checks;
      reach.defined = true;
      (checks ? reach.checkers : reach.presumed).add(path);
      noteReferences(words);
      const text = await read(path);
      if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text)) await follow(text, false);
    }
  }

  function noteComparison(words: string[]): void {
    noteReferences(words);
    const [only, other] = words.slice(1).flatMap(existing);
    // Of two files that are compared, nothing says which one is the work.
    if (only && !other) reach.presumed.add(only);
  }

  function noteReferences(words: string[]): void {
    for (const path of words.filter((word) => /\.\w+$/.test(word) && isReference(word)).flatMap(places))
      reach.checkers.add(path);
  }

  await follow(line, false);
  return reach;
}

function isOperand(word: string, before = ""): boolean {
  return !word.startsWith("-") && word !== "run" && !NAMES_SETTINGS.test(before);
}

/** The words of each simple command, less comments, leading assignments and the shell's keywords. */
function splitCommands(text: string): string[][] {
  return text
    .replace(/\\\r?\n/g, " ")
    .replace(/(^|\s)#.*/g, "")
    .replaceAll("$(MAKE)", "make")
    .replace(/\b(?:ba|da|z)?sh -\w*c (["'])(.*?)\1/g, "$2")
    .split(/[;&|()`\r\n]+/)
    .map((command) =>
      (command.replace(/(\s--[\w-]+)=/g, "$1 ").match(/"[^"]*"|'[^']*'|[^\s<>]+/g) ?? []).map((word) =>
        word.replace(/^["'@]|["']$/g, ""),
      ),
    )
    .map((words) => words.slice(words.findIndex((word) => !/^(\w+=|(if|then|else|do|exec|env|time|!)$)/.test(word))))
    .filter((words) => words.length > 0);
}

function rulesOf(makefile: string): { targets: string[]; needs: string[]; recipe: string }[] {
  const split = (text: string): string[] => text.split(/\s+/).filter(Boolean);
  return [...makefile.replaceAll("\r\n", "\n").matchAll(/^([^\s.#][^:=\n]*):(?!=)(.*)((?:\n(?:\t.*)?)*)/gm)].map(
    ([, targets = "", needs = "", recipe = ""]) => ({ targets: split(targets), needs: split(needs), recipe }),
  );
}
