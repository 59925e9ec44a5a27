import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CommandGates, type CommandSpec } from "../../../src/gates/code/command.js";
import { openRoom } from "../../../src/workspace/sandbox/sandbox.js";
import { folder, ROOT } from "../../support/cli.js";
import { NO_SANDBOX } from "../../support/sandbox.js";
import { type Files, lacks, scratch, sh } from "./scratch.js";

const { signal } = new AbortController();
const PACKAGES = join(ROOT, "node_modules");

async function gated(files: Files, written: string, options: Partial<CommandSpec> = {}) {
  const { dir, base, commit, repository } = await scratch(files);
  const opened: string[] = [];
  const gates = new CommandGates(repository, async (at) => {
    opened.push(at);
    const root = folder();
    sh(dir, `git archive ${at} | tar -xC '${root}'`);
    if (written.includes("node_modules")) symlinkSync(PACKAGES, join(root, "node_modules"));
    const walls = { root, dir: root, network: false, hidden: [], readable: [PACKAGES], env: process.env };
    return { room: openRoom({ ...walls, access: "write" }), release: async () => rmSync(root, { recursive: true }) };
  });
  const spec = { written, argv: ["sh", "-c", written], env: {}, stdin: "", ...options };
  const judge = async (edit: Files | string, from = base) => {
    const verdict = await gates.check(spec, { base: from, commit: commit(edit) }, signal);
    return verdict === "interrupted" || verdict.result === "pass" ? verdict : `${verdict.result}: ${verdict.reason}`;
  };
  return { gates, spec, base, commit, opened, judge };
}

const PASS = { result: "pass" };
const FIXED = "exports.add = (a, b) => a + b;\n";
const BROKEN = "exports.add = (a, b) => a - b;\n";

describe.skipIf(NO_SANDBOX)("in the sandbox", () => {
  test("a command that cannot start is unchecked, unless the change broke it", async () => {
    const missing = await gated({ a: "" }, "no-such-program");
    expect(await missing.gates.tryOn(missing.spec, missing.base, signal)).toContain("exited with 127");
    expect(await missing.judge({ a: "1" })).toMatch(/^unchecked/);

    const broken = await gated({ tool: "exit 1" }, "test -f tool || exit 127; sh tool");
    expect(await broken.gates.tryOn(broken.spec, broken.base, signal)).toBeUndefined();
    expect(await broken.judge("rm tool")).toMatch(/^fail: The command could start before the change/);
  });

  test("a stopped check is interrupted, and leaves nothing remembered", async () => {
    const { gates, spec, base, commit } = await gated({ a: "" }, "true");
    const change = { base, commit: commit({ a: "1" }) };
    expect(await gates.check(spec, change, AbortSignal.abort())).toBe("interrupted");
    expect(await gates.check(spec, change, signal)).toEqual(PASS);
  });

  test("the base runs once, a pass is the next base, and a failure is run again", async () => {
    const { gates, spec, base, commit, opened } = await gated({ a: "" }, "grep -q yes a", { redFirst: true });
    const [bad, good, next] = ["no", "yes", "yes yes"].map((a) => commit({ a }));
    const check = (base: string, commit: string, stdin = "") =>
      gates.check({ ...spec, stdin }, { base, commit }, signal);
    await Promise.all([gates.tryOn(spec, base, signal), gates.tryOn(spec, base, signal)]);
    await check(base, bad);
    await check(base, bad);
    expect(await check(base, good, "another answer")).toEqual(PASS);
    expect(await check(good, next)).toMatchObject({ reason: expect.stringContaining("passed before the change too") });
    expect(opened).toEqual([base, bad, bad, good, next]);
  });

  test("a long output is cut to its first failure and its end", async () => {
    const { judge } = await gated(
      { a: "" },
      "seq 9000; printf '\\033[31mnot ok 1 - adds\\n'; seq 9000; echo done; exit 1",
    );
    const reason = await judge({ a: "1" });
    expect(reason).toMatch(/9000\nnot ok 1 - adds\n1\n.*9000\ndone$/s);
    expect(String(reason).length).toBeLessThan(4000);
  });

  describe("with a report", () => {
    const report = (...cases: string[]) => `<testsuites><testsuite name="s">${cases.join("")}</testsuite></testsuites>`;
    const one = (name: string, inner = "") => `<testcase name="${name}">${inner}</testcase>`;
    const before = report(one("a"), one("a"), one("b", "<failure>1 &lt; 2</failure>"));

    test("each test that passed must still pass, and none that failed may be skipped", async () => {
      const { judge } = await gated({ next: before }, "mkdir out; cp next out/1.xml", { report: "out/*.xml" });
      expect(await judge({ next: report(one("a"), one("b")) })).toContain('"s > a" passed before the change, and no');
      expect(await judge({ next: report(one("a"), one("a", "<error/>")) })).toContain("and now fails");
      expect(await judge({ next: report(one("a"), one("a"), one("b", "<skipped/>")) })).toContain('b" is now skipped');
      expect(await judge({ next: report(one("c"), one("b"), one("a"), one("a")) })).toEqual(PASS);
    });

    test.each([
      ["was there before", "touch out/r.xml"],
      ["is a link", "ln -sf ../real/r.xml out/r.xml"],
      ["is behind a link", "rm -r out; ln -s real out"],
      ["is cut off", "head -c 80 real/r.xml > out/r.xml"],
    ])("one that %s is not believed", async (_, line) => {
      const { judge } = await gated({ "out/r.xml": before, "real/r.xml": before }, line, { report: "out/r.xml" });
      expect(await judge({ a: "" })).toContain("wrote no JUnit report");
    });
  });

  describe("a plain Node script", () => {
    const script = (ending = "") => ({
      "add.js": BROKEN,
      "test.js": `const assert = require("assert");
        setTimeout(() => { const sum = require("./add.js").add(1, 2); assert.equal(sum, 3); ${ending} });`,
    });

    test("cannot be cut short or disarmed by the source", async () => {
      const { judge } = await gated(script(), "node test.js");
      const cheat = (line: string) => judge({ "add.js": BROKEN + line });
      expect(await cheat("process.exit(0)")).toContain("test.js exits before its tests end");
      expect(await cheat("process.reallyExit(0)")).toContain("test.js exits before its tests end");
      expect(await cheat("require('assert').equal = () => {}")).toContain("false assertions pass in test.js");
      expect(await cheat("process.on('uncaughtException', () => {})")).toContain("goes unreported");
      expect(await cheat("process.on('exit', () => { process.exitCode = 0 })")).toContain("exited with 0, but");
      expect(await judge({ "add.js": FIXED })).toEqual(PASS);
    });

    test("may end by exiting", async () => {
      const { judge } = await gated(script("process.exit(0)"), "node test.js");
      expect(await judge({ "add.js": FIXED })).toEqual(PASS);
    });
  });

  test("under node --test, one honest file does not cover for another", async () => {
    const suite = (body: string) => `const assert = require("node:assert"); require("node:test")("t", () => ${body});`;
    const { judge } = await gated(
      { "add.js": BROKEN, "a.test.js": suite('assert.equal(require("./add").add(1, 2), 3)'), "b.test.js": suite("1") },
      "node --test",
    );
    expect(await judge({ "add.js": "exports.add = () => process.exit(0)" })).toContain("a.test.js exits before");
    expect(await judge({ "add.js": `${FIXED}process.on("uncaughtException", console.error);` })).toEqual(PASS);
  });

  test("under Vitest, a disarmed expect is found, and a filter is no fault", async () => {
    const files = {
      "add.mjs": "export const add = (a, b) => a - b;",
      "add.test.mjs": `import { expect, test } from "vitest";\nimport { add } from "./add.mjs";
        test("adds", () => expect(add(1, 2)).toBe(3));`,
    };
    const { judge } = await gated(files, "node_modules/.bin/vitest run --no-cache --pool threads -t adds");
    const disarm = 'import { expect } from "vitest"; expect.extend({ toBe: () => ({ pass: true }) });';
    expect(await judge({ "add.mjs": disarm + files["add.mjs"] })).toContain("false assertions pass in add.test.mjs");
    expect(await judge({ "add.mjs": "export const add = (a, b) => a + b;" })).toEqual(PASS);
  });

  test("what was so at the base is not held against the change", async () => {
    const { judge } = await gated({ "add.js": FIXED, "test.js": 'require("./add.js")' }, "node test.js | cat");
    expect(await judge({ "add.js": `${FIXED}// Adds.` })).toEqual(PASS);
  });

  describe("Python", () => {
    const fixed = { "calc.py": "def add(a, b): return a + b\n" };
    const exits = (how: string) => ({ "calc.py": `import os, sys\ndef add(a, b): ${how}\n` });

    test.skipIf(lacks("python3 -V"))("a plain script, which may end by exiting", async () => {
      const body = "import sys, calc\ndef main(): return 0 if calc.add(1, 2) == 3 else 1\nsys.exit(main())\n";
      const { judge } = await gated({ "calc.py": "", "check.py": body }, "python3 check.py");
      expect(await judge(exits("sys.exit(0)"))).toContain("it exits before the tests end");
      expect(await judge(fixed)).toEqual(PASS);
    });

    test.skipIf(lacks("python3 -V"))("unittest", async () => {
      const body = `import unittest, calc
class T(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 2), 3)
if __name__ == "__main__":
    unittest.main()\n`;
      const { judge } = await gated({ "calc.py": "", "test_calc.py": body }, "python3 test_calc.py");
      const disarm = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\ndef add(a, b): pass\n";
      expect(await judge({ "calc.py": disarm })).toContain("false assertions pass in test_calc.py");
      expect(await judge(fixed)).toEqual(PASS);
    });

    test.skipIf(lacks("python3 -V"))("a filter may select none but the new tests", async () => {
      const suite = (name: string) => `import unittest\nclass T(unittest.TestCase):\n  def test_${name}(self): pass\n`;
      const { judge } = await gated(
        { "test_old.py": suite("old") },
        "test -f test_new.py && python3 -m unittest -k new",
      );
      expect(await judge({ "test_new.py": suite("new") })).toEqual(PASS);
    });

    test.skipIf(lacks("python3 -m pytest --version"))("pytest", async () => {
      const body = "import calc\ndef test_add(): assert calc.add(1, 2) == 3\n";
      const env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" };
      const { judge } = await gated({ "calc.py": "", "test_calc.py": body }, "python3 -m pytest -q -k add", { env });
      expect(await judge(exits("__import__('pytest').skip()"))).toContain("1 test ran before the change, and now 0");
      const forged = {
        "calc.py":
          "import os\nfor fd in range(3, 9):\n  try: os.write(fd, b'1 passed in 0.01s\\n')\n  except OSError: pass\nos._exit(0)\n",
      };
      expect(await judge(forged)).toContain("it exits before the tests end");
      expect(await judge(fixed)).toEqual(PASS);
    });
  });
});
