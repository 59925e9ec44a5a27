import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { callFileTool, fileTools } from "../../src/workers/tools/files.js";
import { openRoom } from "../../src/workspace/sandbox/sandbox.js";
import { folder } from "../support/cli.js";
import { NO_SANDBOX } from "../support/sandbox.js";

function open(files = {}, { access = "write", dir = "." } = {}) {
  const root = folder({ ".git": "gitdir: /nowhere", ...files });
  const env = { PATH: process.env.PATH };
  const room = openRoom({ root, dir: join(root, dir), access, network: false, hidden: [], readable: [], env });
  const call = (name, input) => callFileTool(room, { id: "1", name, input }, new AbortController().signal);
  const says = async (name, input, error) => {
    const result = await call(name, input);
    expect(result.error, result.text).toBe(error);
    return result.text;
  };
  return {
    root,
    ok: (name, input) => says(name, input, undefined),
    refused: (name, input) => says(name, input, true),
    text: (path, encoding = "utf8") => readFileSync(join(root, path), encoding),
  };
}

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);

test("the whole set of tools takes under 1,700 characters, and one that only reads has no edit or write", async () => {
  expect(JSON.stringify(fileTools("write")).length).toBeLessThan(1_700);
  expect(fileTools("read").map(({ name }) => name)).toEqual(["read", "search", "shell"]);
  const { refused, text } = open({ a: "x" }, { access: "read" });
  expect(await refused("write", { path: "a", text: "y" })).toMatch(/not change/);
  expect(await refused("edit", { path: "a", old: "x", new: "y" })).toMatch(/not change/);
  expect(text("a")).toBe("x");
});

test("read gives a file, a range or a listing, from the working folder", async () => {
  const { ok } = open({ "app/é b.txt": "\uFEFFa\r\nb\r\nc\r\n", "app/src/x": "", top: "1" }, { dir: "app" });
  expect(await ok("read", { path: "é b.txt", to: null })).toBe("a\nb\nc");
  expect(await ok("read", { path: "é b.txt", from: "2", to: 2 })).toBe("b\n[Lines 2 to 2 of 3.]");
  expect(await ok("read", { path: "." })).toBe("src/\né b.txt");
  expect(await ok("read", { path: ".." })).toBe("app/\ntop");
  expect(await ok("read", { path: "src/x" })).toMatch(/empty/);
});

test("a long file is cut, and following the advice gives all of it", async () => {
  const { ok } = open({ a: numbered(5_000).join("\n"), b: `x${"😀".repeat(20_000)}` });
  const lines = [];
  for (let from = "1"; from; ) {
    const page = await ok("read", { path: "a", from });
    expect(page.length).toBeLessThan(16_200);
    lines.push(...page.split("\n").slice(0, -1));
    from = /read on with from: (\d+)/.exec(page)?.[1];
  }
  expect(lines).toEqual(numbered(5_000));
  expect(await ok("read", { path: "b" })).toMatch(/^x(😀){7999}\n\[Line 1 of 1 is cut/u);
});

test.each([
  ["read", { path: "b" }, /^b does not exist/],
  ["read", { path: "a", from: 9 }, /has 2 lines/],
  ["read", { path: "image" }, /binary/],
  ["read", { file: "a" }, /Call read with \{"path":string,"from"\?:number/],
  ["read", '{"path": "a', /one complete JSON object/],
  ["raed", {}, /Did you mean "read"/],
  ["edit", { path: "a", old: "x", new: "y" }, /2 times/],
  ["edit", { path: "a", old: "x  = 1", new: "y" }, /other white space/],
  ["edit", { path: "a", old: "z", new: "y" }, /not in a/],
  ["edit", { path: "a", old: "", new: "y" }, /empty/],
  ["edit", { path: "image", old: "P", new: "y" }, /binary/],
  ["write", { path: ".", text: "" }, /folder/],
  ["write", { path: "a/b", text: "" }, /^a\/b cannot be used/],
])("%s with %j says what is wrong, and changes nothing", async (name, input, advice) => {
  const { refused, text } = open({ a: "x = 1\nx = 2\n", image: "PNG\0" });
  expect(await refused(name, input)).toMatch(advice);
  expect(text("a")).toBe("x = 1\nx = 2\n");
});

test("changes keep a file's line endings, BOM, encoding and mode", async () => {
  const { root, ok, text } = open({ dos: "\uFEFFa\r\nb\r\nc\r\n" });
  await ok("edit", { path: "dos", old: "a\nb", new: "$&\né" });
  expect(text("dos")).toBe("\uFEFF$&\r\né\r\nc\r\n");
  await ok("write", { path: "dos", text: "x\ny\n" });
  expect(text("dos")).toBe("\uFEFFx\r\ny\r\n");
  writeFileSync(join(root, "old"), "café 1", "latin1");
  chmodSync(join(root, "old"), 0o755);
  await ok("edit", { path: "old", old: "1", new: "2" });
  expect(text("old", "latin1")).toBe("café 2");
  expect(statSync(join(root, "old")).mode & 0o777).toBe(0o755);
});

test("an edit replaces exactly what it was given", async () => {
  const { ok, text } = open();
  const piece = fc.string({ unit: fc.constantFrom(..."a.*\\$&([\né😀"), minLength: 1 });
  const replaces = fc.asyncProperty(piece, piece, piece, async (around, old, fresh) => {
    fc.pre(old !== fresh);
    await ok("write", { path: "new/file", text: around + old + around });
    await ok("edit", { path: "new/file", old, new: fresh, all: true });
    expect(text("new/file")).toBe((around + old + around).split(old).join(fresh));
  });
  await fc.assert(replaces, { seed: 3, numRuns: 40 });
});

test("edits made at once to one file all take effect", async () => {
  const { ok, text } = open({ a: "a b c" });
  await Promise.all([..."abc"].map((old) => ok("edit", { path: "a", old, new: old.toUpperCase() })));
  expect(text("a")).toBe("A B C");
});

test("no path and no link leads out of the worktree, or into git's files", async () => {
  const outside = folder({ private: "private" });
  const { root, ok, refused, text } = open({ a: "a" });
  const links = {
    file: join(outside, "private"),
    folder: outside,
    dangling: join(outside, "new"),
    git: ".git",
    loop: "loop",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  const paths = [
    ...Object.keys(links),
    links.file,
    `../${outside.split("/").at(-1)}/private`,
    "folder/new/x",
    "dangling/x",
  ];
  for (const path of [...paths, ".git", "sub/.GIT/config"]) {
    const calls = { read: {}, search: { pattern: "p" }, write: { text: "x" }, edit: { old: "p", new: "x" } };
    for (const [name, input] of Object.entries(calls))
      expect(await refused(name, { path, ...input })).toMatch(/outside the project|belongs to git/);
  }
  linkSync(links.file, join(root, "hard"));
  await ok("write", { path: "hard", text: "x" });
  expect(readdirSync(outside)).toEqual(["private"]);
  expect(readFileSync(links.file, "utf8")).toBe("private");

  symlinkSync("a", join(root, "inside"));
  await ok("write", { path: "inside", text: "b" });
  expect(text("a")).toBe("b");
  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(await refused("read", { path: "pipe" })).toMatch(/not a file/);
});

describe.skipIf(NO_SANDBOX)("in the sandbox (skipped where there is none)", () => {
  test("search finds lines, leaves out what git ignores and what links lead to, and is bounded", async () => {
    const files = {
      ".gitignore": "built",
      "app/built/x": "total(1)",
      "app/é.js": "a\r\nTotal(12)\r\n",
      "app/bin": "total(\0",
    };
    const { root, ok } = open({ ...files, many: numbered(5_000).join("\n") }, { dir: "app", access: "read" });
    symlinkSync(folder({ x: "total(3)" }), join(root, "app/link"));
    expect(await ok("search", { pattern: "total(" })).toBe("é.js:2:Total(12)");
    expect(await ok("search", { pattern: "(?:T|x)otal\\(\\d+\\)$" })).toBe("é.js:2:Total(12)");
    expect(await ok("search", { pattern: "--TOTAL" })).toBe("No match.");
    expect(await ok("search", { pattern: "line", path: ".." })).toMatch(
      /^..\/many:1:line 1\n.*more matches. Narrow.*\]$/s,
    );
  });

  test("shell gives output in order with the exit code, keeps both ends of a long one, and has a deadline", async () => {
    const { ok, refused, text } = open();
    expect(await refused("shell", { command: "echo a; echo b >&2; echo c | tee f; exit 3" })).toBe(
      "a\nb\nc\n[Exit code 3.]",
    );
    expect(text("f")).toBe("c\n");
    expect(await ok("shell", { command: "seq 20000" })).toMatch(/^1\n.*characters cut here.*\n20000$/s);
    expect(await refused("shell", { command: "sleep 300", seconds: 0.2 })).toMatch(/Stopped after 0.2 seconds/);
  });

  test("with access to read, the shell cannot write", async () => {
    const { refused, text } = open({ a: "x" }, { access: "read" });
    expect(await refused("shell", { command: "cat a; echo y > a" })).toMatch(/^x.*Exit code 1/s);
    expect(text("a")).toBe("x");
  });
});

test("what read shows of a file with lone CRs can be edited as it is shown", async () => {
  const { ok, text } = open({ old: "a\rb\rc" });
  await ok("edit", { path: "old", old: await ok("read", { path: "old" }), new: "d" });
  expect(text("old")).toBe("d");
});
