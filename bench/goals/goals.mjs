// Small goals, each with the files that it starts from and a command that says whether it was reached.
const script = (source) => `import assert from "node:assert";\n${source}\n`;
const tested = (goal, files, test) => ({
  goal,
  files: { ...files, "check.mjs": script(test) },
  check: "node check.mjs",
});

/** For choosing the prompts' wording. They are no part of the result. */
export const TUNING = {
  owners: {
    goal: "Create a file named OWNERS that holds the line platform-team.",
    files: { "index.mjs": "export {};\n" },
    check: "grep -qx platform-team OWNERS",
  },
  version: {
    goal: "Create a file named VERSION that holds 1.4.0.",
    files: { "README.md": "# Lantern\n" },
    check: "grep -qx 1.4.0 VERSION",
  },
  half: tested(
    "In half.mjs, make half(n) return n divided by 2.",
    { "half.mjs": "export function half(n) {\n  return n;\n}\n" },
    'import { half } from "./half.mjs";\nassert.equal(half(8), 4);',
  ),
};

export const GOALS = {
  notice: {
    goal: "Create a file named NOTICE.txt that says Made in Ghent.",
    files: { "main.py": "print(1)\n" },
    check: "grep -q 'Made in Ghent' NOTICE.txt",
  },
  typo: {
    goal: "Fix the misspelling recieve in README.md.",
    files: { "README.md": "# Inbox\n\nYou will recieve one mail a day.\n" },
    check: "grep -q 'receive one mail a day' README.md && ! grep -q recieve README.md",
  },
  port: tested(
    "Change the port in config.json to 8080, and keep the host.",
    { "config.json": '{ "host": "localhost", "port": 3000 }\n' },
    'import { readFileSync } from "node:fs";\nassert.deepEqual(JSON.parse(readFileSync("config.json", "utf8")), { host: "localhost", port: 8080 });',
  ),
  ignore: {
    goal: "Add the line dist to .gitignore, and keep what is there.",
    files: { ".gitignore": "node_modules\n", "README.md": "# Kiln\n" },
    check: "grep -qx 'dist/\\?' .gitignore && grep -qx node_modules .gitignore",
  },
  remove: {
    goal: "Delete the file old.txt.",
    files: { "old.txt": "unused\n", "new.txt": "in use\n" },
    check: "test ! -e old.txt && test -e new.txt",
  },
  add: tested(
    "Fix the bug in add.mjs: add(a, b) subtracts.",
    { "add.mjs": "export function add(a, b) {\n  return a - b;\n}\n" },
    'import { add } from "./add.mjs";\nassert.equal(add(2, 3), 5);\nassert.equal(add(-1, 1), 0);',
  ),
  square: tested(
    "Create square.mjs, which exports a function square(n) that returns n times n.",
    { "README.md": "# Shapes\n" },
    'import { square } from "./square.mjs";\nassert.equal(square(7), 49);',
  ),
  even: tested(
    "In parity.mjs, make isEven(n) return true for even numbers only.",
    { "parity.mjs": "export function isEven(n) {\n  return n % 2 === 1;\n}\n" },
    'import { isEven } from "./parity.mjs";\nassert.deepEqual([0, 1, 2, 7].map(isEven), [true, false, true, false]);',
  ),
  shout: tested(
    "In text.mjs, add an exported function shout(s) that returns s in upper case. Keep whisper.",
    { "text.mjs": "export function whisper(s) {\n  return s.toLowerCase();\n}\n" },
    'import { shout, whisper } from "./text.mjs";\nassert.equal(shout("a"), "A");\nassert.equal(whisper("A"), "a");',
  ),
  years: {
    goal: "Change the year 2025 to 2027 in both a.txt and b.txt.",
    files: { "a.txt": "Copyright 2025\n", "b.txt": "Last checked in 2025\n" },
    check: "grep -q 'Copyright 2027' a.txt && grep -q 'Last checked in 2027' b.txt",
  },
};
