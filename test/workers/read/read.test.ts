import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { readFiles } from "../../../src/workers/read/read.js";
import { parseTable } from "../../../src/workers/read/table.js";

const root = mkdtempSync(join(tmpdir(), "belay-read (a)-"));
afterAll(() => rmSync(root, { recursive: true }));

function folder(files) {
  const dir = mkdtempSync(join(root, "case-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}
const read = (dir, patterns, as = "text", confined = false) =>
  readFiles({ dir, patterns: [patterns].flat(), as, confined });
const pathsOf = async (dir, patterns, confined) =>
  (await read(dir, patterns, "text", confined)).map(({ path }) => path);
const readOne = (content, as) => read(folder({ data: content }), "data", as);
const refusal = (message) => ({ code: "BAD_INPUT", message: expect.stringContaining(message) });

describe("finding files", () => {
  const names = ["b.txt", "a.txt", "[a].txt", "in [2024] (x)/c (1).txt", ".env", ".git/d.txt", ".belay/e.txt"];
  const dir = folder(Object.fromEntries(names.map((name) => [name, ""])));

  it.each([
    [
      ["b.txt", "./*.txt"],
      ["[a].txt", "a.txt", "b.txt"],
    ],
    ["[a].txt", ["[a].txt"]],
    ["in [2024] (x)/*.txt", ["in [2024] (x)/c (1).txt"]],
    ["**/* (1).txt", ["in [2024] (x)/c (1).txt"]],
    [["*.txt", "!{a,b}.txt"], ["[a].txt"]],
    [["{.*,.*/*}"], [".env"]],
    [".belay/*", [".belay/e.txt"]],
    [join(dir, "a.*"), ["a.txt"]],
  ])("%j", async (patterns, paths) => expect(await pathsOf(dir, patterns)).toEqual(paths));

  it.each([
    ["b.text", 'Did you mean "b.txt"?'],
    ["*.md", "holds [a].txt, a.txt"],
    [["a.txt", "gone/*"], "gone/*: no file matches"],
    ["in [2024] (x)", "this is a folder"],
    ["", "blank"],
  ])("refuses %j", (patterns, message) => expect(read(dir, patterns)).rejects.toMatchObject(refusal(message)));

  it("keeps a confined plan to the visible files of its folder", async () => {
    const outer = folder({ "work/a.txt": "", "work/.env": "", "other/b.txt": "" });
    const work = join(outer, "work");
    symlinkSync("../other", join(work, "out"));
    symlinkSync(".env", join(work, "shown"));
    expect(await pathsOf(work, "*.txt", true)).toEqual(["a.txt"]);
    expect(await pathsOf(work, "**/*.txt")).toEqual(["a.txt", "out/b.txt"]);
    for (const pattern of [
      ".env",
      ".e*",
      "sh*",
      "../other/*",
      "{..,x}/other/*",
      "out/*.md",
      "**/*.txt",
      join(outer, "*/*"),
    ]) {
      await expect(read(work, pattern, "text", true), pattern).rejects.toMatchObject(refusal("a model wrote"));
    }
  });

  it("finds a name whose accents are stored the other way", async () => {
    const mac = folder({ "cafe\u0301/re\u0301sume\u0301 北京.txt": "" });
    for (const pattern of ["café/résumé 北京.txt", "café/ré*"]) expect(await read(mac, pattern)).toHaveLength(1);
  });

  it("reads 10,000 files", async () => {
    const many = folder(Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [n, "x"])));
    expect(await read(many, "*")).toHaveLength(10_000);
  });

  it("refuses more than a step can hold", async () => {
    const large = folder({ a: "", b: "" });
    for (const name of ["a", "b"]) truncateSync(join(large, name), LIMITS.artifactBytes / 2 + 1);
    await expect(read(large, "*")).rejects.toMatchObject(refusal("257 MB in 2 files"));
  });
});

describe("formats", () => {
  it.each([
    ["text", "\ufeffa\r\nb", [{ path: "data", text: "a\nb" }]],
    ["lines", "a  \r\n\r\n b\t\r\n", ["a", " b\t"]],
    ["json", '{"id": "12345678901234567890"}', { id: "12345678901234567890" }],
    ["jsonl", "[1]\n\n2\n", [[1], 2]],
    [
      "yaml",
      "a: &a { day: 2024-01-02, no: no }\nb: { <<: *a }",
      { a: { day: "2024-01-02", no: "no" }, b: { day: "2024-01-02", no: "no" } },
    ],
    ["yaml", "a: 1\n---\na: 2\n---\n", [{ a: 1 }, { a: 2 }]],
    ["yaml", `- &a { n: 1 }\n${"- { <<: [*a] }\n".repeat(150)}`, Array(151).fill({ n: 1 })],
    ["csv", "cafe\u0301\n1", [{ café: "1" }]],
    ["csv", "a,b\n", []],
    ["csv", 'size\n5" disk\n"a, b"\n', [{ size: '5" disk' }, { size: "a, b" }]],
    ["csv", "a\tb\tc\n\t\t1\n", [{ a: "", b: "", c: "1" }]],
    ["csv", "note\nx;y\nz\n", [{ note: "x;y" }, { note: "z" }]],
  ])("%s: %j", async (as, content, value) => expect(await readOne(content, as)).toEqual(value));

  it("gives a list for a glob, however many files match", async () => {
    const dir = folder({ "a.json": '{"n":1}', "b.json": '[{"n":2},[3]]' });
    expect(await read(dir, "a*.json", "json")).toEqual([{ n: 1 }]);
    expect(await read(dir, "*.json", "json")).toEqual([{ n: 1 }, { n: 2 }, [3]]);
  });

  it.each([
    'id,name,price\r\n007,Ann,"1,5"\r\n',
    "id;name;price\n007;Ann;1,5",
    "sep=|\nid|name|price\n007|Ann|1,5\n",
    "\n id \tname\tprice\t\n\t\t\n007\tAnn\t1,5\t\n\n",
    'id, name, price\n007, Ann, "1,5"\n',
    "Prices\n\nid;name;price\n007;Ann;1,5\n",
    "Prices;;\nid;name;price\n007;Ann;1,5\n",
  ])("reads the same table from %j", async (content) => {
    expect(await readOne(content, "csv")).toEqual([{ id: "007", name: "Ann", price: "1,5" }]);
  });

  it.each([
    ["text", Buffer.from("café", "latin1"), "data: this is not UTF-8"],
    ["text", Buffer.from("abc", "utf16le"), "data: this is not UTF-8"],
    ["json", '{"a":1}\n{"a":2}', "data:2: this is not valid JSON"],
    ["json", "[\n12345678901234567890]", "data:2: the number"],
    ["jsonl", "1\n\n{", "data:3: this is not valid JSON"],
    ["yaml", "a: 1\na: 2", 'data:2:1: a: The key "a" appears twice'],
    ["json", "[\n1,\n]", "data:3: this is not valid JSON (Unexpected token ']'). Remove any comma"],
    ["json", "[\n// one\n1]", "Remove the comment"],
    ["json", '{\n"a": NaN}', "Write null"],
    ["yaml", "```yaml\na: 1\n```", "Markdown"],
    ["yaml", "a:\u00a01\nb: 2", "no-break"],
    ["yaml", "a：1\nb: 2", "full-width colon"],
    ["yaml", "zip: 01234", "leading zero"],
    ["yaml", "a: .inf", "cannot hold .inf exactly"],
    ["yaml", "a: &a [*a]", "no finished anchor"],
    ["csv", "", "empty"],
    ["csv", "a,a\n1,2", 'two columns are named "a"'],
    ["csv", "a,,c\n1,2,3", "column 2 has no name"],
    ["csv", 'a,b\n"1\n1",2\n\n3', "data:5: this row has 1 cell"],
    ["csv", "a,b\n1,2,3", "data:2: this row has 3 cells"],
    ["csv", "a,b\n1,2\na,b", "data:3: this row repeats the header"],
    ["csv", 'a,b\n1,"x\n2,"y"\n', "data:2: a quoted cell is not closed"],
    ["csv", 'a,b\n0,5" disk\n1,"x\n2,"y"\n', "data:3: a quoted cell is not closed"],
    ["csv", "name\nSmith, Jo\nDoe, Al\n", "names one column"],
    ["csv", "a,b\n,(kg)\nx,1", "data:2: the row under the header seems to hold units"],
    ["csv", "a,b\nx,1\nTotal,1", "data:3: the last row seems to hold totals"],
    ["csv", "a,b;c\n1,2;3", "sep=;"],
  ])("refuses %s: %j", (as, content, message) => expect(readOne(content, as)).rejects.toMatchObject(refusal(message)));

  it("reads back any table that a CSV writer wrote", () => {
    const cell = fc
      .string({ unit: fc.constantFrom("a", "1", ",", ";", "|", '"', "\n", "é") })
      .map((text) => `x${text}x`);
    const records = fc.array(fc.record({ a: cell, b: cell, c: cell }, { noNullPrototype: true }), { minLength: 1 });
    fc.assert(
      fc.property(records, fc.constantFrom(",", ";", "\t", "|"), (records, delimiter) => {
        expect(parseTable(stringify(records, { header: true, delimiter }), "data")).toEqual(records);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
