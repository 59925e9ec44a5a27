/**
 * The code that a canary run adds to the tests. Each piece appends lines of `EVENT FILE` to the file `marks`:
 * `began` as a test file starts in a process of its own, `ended` where the tests end, `disarmed` if a false assertion
 * then passes, and `failed` if that process exits with a failure. JSON strings are literals in both languages.
 */

export type Mark = "began" | "ended" | "disarmed" | "failed";

/** A test that Node may run as a program. */
export interface Main {
  path: string;
  url: string;
  /** Its runner reports failures, so a handler of uncaught errors hides none. */
  reports: boolean;
}

const literal = JSON.stringify;

/** It imports nothing, so that it fits CommonJS, ES modules and TypeScript alike. */
const JS_CANARY = `(mark) => {
  mark("ended");
  const assert = process.getBuiltinModule("node:assert");
  const falsehoods = [assert, assert.strict].flatMap((it) => [
    ...["equal", "strictEqual", "deepEqual", "deepStrictEqual"].map((name) => () => it[name](1, 2)),
    () => it.ok(false),
    () => it.throws(() => {}),
    () => it.match("a", /b/),
  ]);
  if (typeof expect === "function" && typeof jasmine === "undefined")
    falsehoods.push(() => expect(1).toBe(2), () => expect(1).toEqual(2), () => expect(1).to.equal(2));
  for (const falsehood of falsehoods) try { falsehood(); mark("disarmed"); } catch {}
  throw new Error("The canary fails on purpose.");
}`;

function jsMarker(marks: string, file: string): string {
  return `(event) => process.getBuiltinModule("node:fs").appendFileSync(${literal(marks)}, event + " " + ${file} + "\\n")`;
}

/**
 * Loaded into every Node process, of which it watches those whose main module is one of `mains`. Their tests end when
 * nothing is left to do, or when that module, one of `tests`, a package or Node's runner asks to exit.
 */
export function nodeWatcher(marks: string, mains: Record<string, Main>, tests: string[]): string {
  return `(() => {
  let file;
  try { file = require.resolve(require("node:path").resolve(process.argv[1])); } catch {}
  const main = ${literal(mains)}[file];
  const isRunner = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
  if (!main || isRunner || !require("node:worker_threads").isMainThread) return;
  const mark = ${jsMarker(marks, "main.path")};
  const canary = () => (${JS_CANARY})(mark);
  const { exit, emit } = process;
  mark("began");
  process.once("beforeExit", () => setImmediate(() => {
    if (main.reports) process.exitCode = 1;
    canary();
  }));
  process.exit = function (...code) {
    const caller = String(new Error().stack).split("\\n")[2] ?? "";
    const places = [file, main.url, "/node_modules/", "node:internal/test_runner", ...${literal(tests)}];
    if (!places.some((place) => caller.includes(place))) return exit(...code);
    try { canary(); } catch {}
    exit(1);
  };
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event === "exit" && Number(process.exitCode)) mark("failed");
    return result;
  };
})();
`;
}

export interface Language {
  /** Whether this is a test that a canary can be written into. */
  fits(path: string, text: string): boolean;
  /** The test, made to fail at its end. A hook does that, since a filter could leave out one more test. */
  withCanary(text: string, marks: string, path: string): string;
  /** A file that only notes that it was run. */
  probe(marks: string, path: string): string;
}

const OWN_TEST_FUNCTION = /\b(import|const|let|var|function) +(\{[^}]{0,300}\b)?(describe|it|test)\b/;

/** Tests for Vitest, Jest, Mocha and their like. */
export const JS_FRAMEWORK: Language = {
  fits: (path, text) =>
    /\.[cm]?[jt]sx?$/.test(path) &&
    /^[ \t]*(describe|it|test)\b[.(]/m.test(text) &&
    (/["'](vitest|@jest\/globals|mocha)["']/.test(text) || !OWN_TEST_FUNCTION.test(text)),
  withCanary: (text, marks, path) => {
    const from = text.match(/\bfrom ["'](vitest|@jest\/globals)["']/)?.[1];
    const hook = from
      ? `import { afterAll as canaryHook } from "${from}";`
      : "const canaryHook = globalThis.afterAll ?? globalThis.after;";
    const unchecked = text.replace(/^(#!.*\n)?/, "$1/* eslint-disable */ // @ts-nocheck\n");
    return `${unchecked}\n;${hook}\ncanaryHook(() => (${JS_CANARY})(${jsMarker(marks, literal(path))}));\n`;
  },
  probe: (marks, path) => `(${jsMarker(marks, literal(path))})("began");\n`,
};

function pythonMark(marks: string, path: string, event: Mark): string {
  return `with open(${literal(marks)}, "a", encoding="utf-8") as marks: marks.write(${literal(`${event} ${path}\n`)})`;
}

/** Tests for pytest and unittest, which both call `tearDownModule`, and plain scripts. */
export const PYTHON: Language = {
  fits: (path, text) => path.endsWith(".py") && !/(conftest|__init__)\.py$/.test(path) && /assert|test|exit/.test(text),
  withCanary: (text, marks, path) => {
    const canary = `
def _canary(*_):
    ${pythonMark(marks, path, "ended")}
    case = __import__("unittest").TestCase()
    for name, values in (("assertEqual", (1, 2)), ("assertTrue", (0,)), ("assertIn", (1, []))):
        try: getattr(case, name)(*values)
        except AssertionError: continue
        ${pythonMark(marks, path, "disarmed")}
    raise AssertionError("The canary fails on purpose.")
`;
    const hook = `
def tearDownModule(*_, own=globals().get("tearDownModule") or globals().get("teardown_module")):
    try: own and own()
    finally: _canary()
`;
    const main = text.search(/^if __name__ *==/m);
    const [body, rest] = main < 0 ? [text, ""] : [text.slice(0, main), text.slice(main)];
    const exits = /^([ \t]*(?:(?:if .*|else): *)?)(?:(?:sys\.)?exit|raise SystemExit)\(/gm;
    const exit = '(lambda *_: _canary()) if __name__ == "__main__" else __import__("sys").exit';
    // A script that exits before `_canary` is defined fails all the same, on the unknown name.
    const [head, tail] = [body, rest].map((part) => part.replace(exits, `$1(${exit})(`));
    return `${head}\n${canary}${hook}\n${tail}\nif __name__ == "__main__": _canary()\n`;
  },
  probe: (marks, path) => `${pythonMark(marks, path, "began")}\n`,
};
