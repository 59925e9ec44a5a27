import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { literal, matcher } from "../../../src/base/globs.js";
import { checkFiles, type FileRules } from "../../../src/gates/code/files.js";
import { type Files, scratch } from "./scratch.js";

const MANIFEST = {
  scripts: { test: "npm run unit", unit: "vitest run", start: "node src/cli.js" },
  devDependencies: { vitest: "^4.0.0" },
};
const PYPROJECT = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
const PROJECT = {
  "package.json": MANIFEST,
  "pyproject.toml": PYPROJECT,
  "setup.cfg": "[metadata]\nname = a\n\n[tool:pytest]\naddopts = -q\n",
  "Cargo.toml": '[package]\nname = "a"\n',
  Makefile: "build:\n\tcc main.c\n\nall: build verify\n\nverify:\n\t@./ci.sh\n",
  "ci.sh": "#!/bin/sh\npython3 scripts/compare.py\n",
  "scripts/compare.py": "",
  "src/cli.js": "",
  "src/add.js": "",
  "src/add.test.js": 'read("expected.json")',
  "test/fixtures/input.txt": "",
  "pkg/add_test.go": "",
  "want.txt": "",
  "answer.txt": "",
};

const gate = (written: string, report?: string) => ({ commands: [{ written, report }] });
const manifest = (keys: object) => ({ "package.json": { ...MANIFEST, ...keys } });
const script = (scripts: object) => manifest({ scripts: { ...MANIFEST.scripts, ...scripts } });

/** Judges the last edit. The others are earlier steps of the run. */
async function judge(edits: (Files | string)[], rules: Partial<FileRules>, files: Files = PROJECT) {
  const { repository, base, commit } = await scratch(files);
  const commits = [base, ...edits.map(commit)];
  const change = { base: commits.at(-2) ?? base, commit: commits.at(-1) ?? base };
  const all = { write: [], protect: [], commands: [], allowEmpty: false, runBase: base, ...rules };
  const { gate, verdict } = await checkFiles(repository, change, all);
  return verdict.result === "pass" ? "pass" : `${gate}: ${verdict.reason}`;
}

type Case = [name: string, edit: Files | string, rules: Partial<FileRules>, said: string];

function cases(rows: Case[]) {
  test.each(rows)("%s", async (_, edit, rules, said) => {
    const verdict = await judge([edit], rules);
    if (said === "pass") expect(verdict).toBe(said);
    else expect(verdict).toContain(said);
  });
}

describe("scope and protection", () => {
  cases([
    ["a folder covers its dot files", { "src/.a/.b": "" }, { write: ["./src/"] }, "pass"],
    ["a path out of scope", { "srcs/a": "" }, { write: ["src"] }, "write: srcs/a (added) is outside what may be"],
    ["an escaped value is no wildcard", { "p/i.js": "" }, { write: ["p/\\[id\\].js"] }, "is outside"],
    ["an escaped value names its file", { "p/[id] (é).js": "" }, { write: ["p/\\[id\\] \\(é\\).js"] }, "pass"],
    ["protection ignores case", { "PLAN.yaml": "" }, { protect: ["plan.yaml"] }, "protect: PLAN.yaml (added) is prot"],
    ["a line break does not hide a name", { "d/\na\nb": "" }, { protect: ["d"] }, "is protected"],
    ["a ! lifts nothing that is listed", "rm want.txt", { protect: ["want.txt", "!**"] }, "(deleted) is protected"],
    ["a secret file", { ".env": "KEY=1" }, {}, "is a file for secrets"],
    ["Belay's own folder", { ".Belay/x": "" }, {}, "belongs to Belay"],
    ["a link out of the repository", "ln -s /etc src/etc", {}, "leads out of the repository"],
    ["a link to a protected file", "ln -s ../want.txt src/out", { protect: ["*.txt"] }, "is a link to want.txt"],
    ["a link for a protected folder", "ln -s src ref", { protect: ["ref/*.txt"] }, "in the place of a folder"],
    ["an ordinary link", "ln -s add.js src/sum.js", { protect: ["*.txt"], ...gate("npm test") }, "pass"],
  ]);

  test("any name that is filled into a glob covers that file and no other", () => {
    const name = fc.string({ unit: fc.constantFrom(..."ab.-_ +@!$^&#,'\"*?[]{}()|é"), minLength: 1, maxLength: 6 });
    const covers = (a: string, b: string) => matcher([`d/${literal(`x${a}`)}`])(`d/x${b}`);
    const property = fc.property(name, name, (a, b) => covers(a, a) && covers(a, b) === (a === b));
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test("no change is refused unless it is allowed, and the reason names the way out", async () => {
    expect(await judge([], {})).toMatch(/^change: No file was changed\..*"blocked"/);
    expect(await judge([], { allowEmpty: true })).toBe("pass");
  });
});

describe("what a command rests on", () => {
  const npm = gate("npm test");
  const pytest = gate("python3 -m pytest");
  cases([
    ["a fixture, however broad the scope", "rm test/*/*", { ...npm, write: ["**"] }, "input.txt (deleted) is an exis"],
    ["a test in other letters", { "src/ADD.test.js": "" }, npm, "is an existing test"],
    ["a ! lifts a default", "rm src/add.test.js", { ...npm, protect: ["!src/*.test.js"] }, "pass"],
    ["new tests and fixtures", { "test/b.test.js": "", "test/fixtures/b.expected.txt": "" }, npm, "pass"],
    ["a new snapshot of an old test", { "src/__snapshots__/add.test.js.snap": "" }, npm, "result of the existing"],
    ["a reference that an old test reads", { "expected.json": "" }, npm, "existing test src/add.test.js"],
    ["a script that the test script calls", script({ unit: "true" }), npm, "changes scripts.unit"],
    ["a script that npm would run first", script({ pretest: "rm -r test" }), npm, "changes scripts.pretest"],
    ["a script that an install would run", script({ postinstall: "x" }), npm, "changes scripts.postinstall"],
    ["a runner's key", manifest({ jest: {} }), npm, "changes jest"],
    ["another runner under its name", manifest({ devDependencies: { vitest: "file:x" } }), npm, "package vitest"],
    ["another script", script({ start: "node ." }), npm, "pass"],
    ["a new dependency", manifest({ devDependencies: { vitest: "^4.1.0", ms: "^2" } }), npm, "pass"],
    ["a new configuration file", { "vite.config.ts": "" }, npm, "decides what `npm test` checks"],
    ["Yarn's own program", { ".yarnrc": "yarn-path fake.js" }, npm, "decides what"],
    ["a committed runner", { "node_modules/.bin/vitest": "" }, npm, "installed packages"],
    ["a new conftest.py", { "src/conftest.py": "" }, pytest, "decides what"],
    ["a module that shadows pytest", { "pytest.py": "" }, pytest, "decides what"],
    ["pytest's table", { "pyproject.toml": PYPROJECT.replace("-q", "--co") }, pytest, "changes tool.pytest"],
    ["a Python dependency", { "pyproject.toml": PYPROJECT.replace("[]", '["attrs"]') }, pytest, "pass"],
    ["pytest's section", "echo 'testpaths = x' >> setup.cfg", pytest, "changes tool:pytest"],
    ["another section", "echo '[flake8]' >> setup.cfg", pytest, "pass"],
    ["a new TestMain", { "pkg/a_test.go": "func TestMain(m *testing.M) {}" }, gate("go test ./..."), "TestMain"],
    ["Cargo's switch", "echo 'autotests = false' >> Cargo.toml", gate("cargo test"), "package.autotests"],
    ["a makefile that is read first", { GNUmakefile: "" }, gate("make build"), "decides what"],
    ["a script behind a script behind a target", "echo >> scripts/compare.py", gate("make all"), "part of the check"],
    ["tests behind a target", "rm pkg/*", gate("make all"), "is an existing test"],
    ["tests, where the target only builds", "rm pkg/*", gate("make"), "pass"],
    ["tests, where the shell's test is meant", "rm pkg/*", gate("test -f src/add.js"), "pass"],
    ["the Makefile, where make is not used", "echo >> Makefile", npm, "pass"],
    ["the source that the command runs", "echo >> src/cli.js", gate("node src/cli.js --help"), "pass"],
    ["the file to compare with", "echo >> answer.txt", gate("node src/cli.js | diff - answer.txt"), "part of the"],
    [
      "a script that is the work",
      "echo >> scripts/compare.py",
      { ...gate("make all"), write: ["scripts/compare.py"] },
      "pass",
    ],
    ["work with the name of a reference", { "reference.html": "" }, gate("test -f reference.html"), "pass"],
    ["a missing reference", { "golden.txt": "" }, gate("node src/cli.js | cmp - golden.txt"), "part of the check"],
    ["a linter's settings", { ".eslintignore": "*", "src/a.js": "" }, gate("npm t && eslint ."), ".eslintignore"],
    ["a committed report", { "out/a.xml": "" }, gate("./run", "out/*.xml"), "is the report"],
  ]);

  test("a test written ahead of the code binds later steps, and one written with it does not", async () => {
    const revise = { "test/b.test.js": "weaker" };
    expect(await judge([{ "test/b.test.js": "" }, { "src/b.js": "" }, revise], npm)).toContain("is an existing test");
    expect(await judge([{ "test/b.test.js": "", "src/b.js": "" }, revise], npm)).toBe("pass");
  });

  test("a project with no tests may have its runner set up", async () => {
    const empty = { "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } };
    expect(await judge([{ ...manifest({}), "vitest.config.js": "", "a.test.js": "" }], npm, empty)).toBe("pass");
  });

  test("a runner that an earlier step set up is protected once there are tests", async () => {
    const steps = [{ ...manifest({}), "a.js": "", "a.test.js": "" }, script({ unit: "true" })];
    expect(await judge(steps, npm, { "README.md": "" })).toContain("changes scripts.unit");
  });

  test("settings saved with a BOM and CRLF are read like any others", async () => {
    const saved = (scripts: object) => ({
      "package.json": `\uFEFF${JSON.stringify({ scripts }, null, 2).replaceAll("\n", "\r\n")}`,
    });
    expect(await judge([saved({ test: "true" })], npm, saved({ test: "jest" }))).toContain("changes scripts.test");
  });
});
