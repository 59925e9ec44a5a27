import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openSite } from "../../src/engine/site.js";
import { parsePage, renderPage } from "../../src/formats/wiki/page.js";
import { PageIndex } from "../../src/formats/wiki/ranking.js";
import { callTool } from "../../src/recipes/tool.js";
import { keepIndex } from "../../src/recipes/wiki/live-index.js";
import { pagesFor, searchWiki } from "../../src/recipes/wiki/search.js";
import { wikiLint, wikiSearch, wikiWrite } from "../../src/recipes/wiki/tools.js";
import { belay, folder, write } from "../support/cli.js";

const page = (title, summary, content = "", tags = []) => renderPage({ title, summary, content, tags });

function wiki(pages = {}, env = {}) {
  const dir = folder(Object.fromEntries(Object.entries(pages).map(([name, text]) => [`.memory/${name}.md`, text])));
  const site = openSite({ dir, env });
  site.clock = () => Date.UTC(2030, 0, 1);
  const names = (found) => found.map(({ path }) => path.slice(8, -3));
  return {
    dir,
    call: (tool, args = {}) => callTool(tool, { site }, args),
    find: async (query, domain?) => names(await searchWiki(dir, query, 10, domain)),
    about: async (goal) => names(await pagesFor(dir, goal, 5)),
    read: (name) => readFileSync(join(dir, ".memory", `${name}.md`), "utf8"),
  };
}

const PAGES = {
  "methods/pool": page("Postgres connection pools", "Size the pool before load tests", "Use pgbouncer.", ["domain:db"]),
  "methods/deploy": page("Deploying the shop", "Blue and green", "Each deploy opens a connection to Postgres.", [
    "domain:ops",
  ]),
  "pitfalls/dates": page("Parsing dates in CSV exports", "parseDate drops the time zone", "Seen at the café."),
  "pitfalls/超时": page("数据库连接超时", "连接池太小会导致超时", "把连接池调大，并且检查慢查询。"),
  "methods/缓存": page("缓存策略", "先写数据库再删缓存", "热点数据使用Redis缓存。"),
  "methods/old": page("[retired] Postgres connection pools, by hand", "Postgres connection pool", "Postgres pool."),
};

describe("search", () => {
  test("ranks by words in any order, with a title above a mention and a retired page last", async () => {
    expect(await wiki(PAGES).find("pooling of the POSTGRES connections")).toEqual([
      "methods/pool",
      "methods/deploy",
      "methods/old",
    ]);
  });

  test.each([
    ["如何解决数据库连接超时的问题", ["pitfalls/超时", "methods/缓存"]],
    ["池", ["pitfalls/超时"]],
    ["redis 热点", ["methods/缓存"]],
    ["ＲＥＤＩＳ", ["methods/缓存"]],
    ["cafe", ["pitfalls/dates"]],
    ["parsedate", ["pitfalls/dates"]],
    ["kubernetes", []],
    ["(*[", []],
  ])("finds %s", async (query, expected) => {
    expect(await wiki(PAGES).find(query)).toEqual(expected);
  });

  test("keeps to a domain, clamps its limit, and says when there is nothing", async () => {
    const { call, find } = wiki(PAGES);
    expect(await find("postgres", "domain:ops")).toEqual(["methods/deploy"]);
    expect(await call(wikiSearch, { query: "postgres", limit: -3, mission_id: "m" })).toMatch(
      /^\.memory\/methods\/pool\.md\n {2}# Postgres[^\n]*$/,
    );
    expect(await call(wikiSearch, { query: "zebra" })).toBe("No matching wiki pages.");
    expect(await wiki().call(wikiSearch, { query: "zebra" })).toBe("No .memory directory yet.");
  });

  test.each([
    ["Move the billing service to a larger Postgres connection pool", ["methods/pool"]],
    ["修复数据库连接超时", ["pitfalls/超时"]],
    ["Fix the time zone of dates in the export", ["pitfalls/dates"]],
    ["Add a file that writes a poem about the time of day, and use it in the project", []],
    ["写一首关于春天的诗", []],
  ])("hands a planner only the pages about: %s", async (goal, expected) => {
    expect(await wiki(PAGES).about(goal)).toEqual(expected);
  });

  test("reads a page however it was saved, or lint names it", async () => {
    const { dir, call } = wiki({ plain: "x" });
    const text = "# Café 超时\n\n- summary: Zebra notes\n\nBody\n";
    const save = (name, bytes) => writeFileSync(join(dir, ".memory", name), bytes);
    save("bom.MD", `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    save("wide.md", Buffer.from(`\uFEFF${text}`, "utf16le"));
    save("front matter.md", "---\nSummary: Zebra notes\n---\n```sh\n# a comment\n```\n# Café 超时\n");
    const found = await searchWiki(dir, "超时", 10);
    expect(found.map(({ title, summary }) => [title, summary])).toEqual(Array(2).fill(["Café 超时", "Zebra notes"]));
    expect(await call(wikiLint)).toMatch(/^not-utf-8: .memory\/wide.md\n/);
  });

  test("sees at once what is edited, added, moved or removed by hand", async () => {
    const { dir, find } = wiki({ "methods/a": "apple" });
    onTestFinished(keepIndex(dir));
    const at = (name) => join(dir, ".memory", name);
    expect(await find("apple")).toEqual(["methods/a"]);
    writeFileSync(at("methods/a.md"), "melon");
    expect([await find("apple"), await find("melon")]).toEqual([[], ["methods/a"]]);
    renameSync(at("methods/a.md"), at("methods/z.md"));
    expect(await find("melon")).toEqual(["methods/z"]);
    renameSync(at("methods/z.md"), at("methods/a.md"));
    write(dir, { ".memory/new/deep/b.md": "melon" });
    expect(await find("melon")).toEqual(["methods/a", "new/deep/b"]);
    renameSync(at("new"), at("moved"));
    rmSync(at("methods/a.md"));
    expect(await find("melon")).toEqual(["moved/deep/b"]);
    rmSync(at(""), { recursive: true });
    write(dir, { ".memory/c.md": "melon" });
    expect(await find("melon")).toEqual(["c"]);
  });

  test("a saved index spares reading pages, misses no edit, and is ignored if it is damaged", async () => {
    const { dir, find } = wiki(Object.fromEntries(Array.from({ length: 210 }, (_, n) => [`p${n}`, `word${n}`])));
    // Only pages that have been at rest for a while are trusted to their times.
    const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
    const put = vi.spyOn(PageIndex.prototype, "put");
    onTestFinished(() => [later, put].forEach((spy) => void spy.mockRestore()));
    expect(await find("word7")).toEqual(["p7"]);
    write(dir, { ".memory/p7.md": "a melon", ".memory/new.md": "word8" });
    rmSync(join(dir, ".memory/p8.md"));
    put.mockClear();
    expect([await find("word7 word8 word9 melon"), put.mock.calls.length]).toEqual([["new", "p9", "p7"], 2]);
    const file = join(dir, ".belay/wiki/index");
    writeFileSync(file, readFileSync(file, "latin1").replace(".memory/p9.md", ".memory/q9.md"), "latin1");
    put.mockClear();
    expect([await find("word9"), put.mock.calls.length]).toEqual([["p9"], 210]);
  });

  test.each([
    '---\ntitle: "Café 超时"\nsummary: >\n  Zebra\n  notes\ntags:\n  - a\n  - "domain:b"\n---\nBody',
    "---\n# made by hand\nsummary: 'Zebra notes'\ntags:\n- a\n- domain:b\n---\n\nCafé 超时\n=====\n",
    "#\u3000Café 超时\n\n**Summary:** Zebra notes\n* tags： a， domain:b",
  ])("reads the title, summary and tags of %j", (text) => {
    expect(parsePage(text, "x.md")).toMatchObject({
      title: "Café 超时",
      summary: "Zebra notes",
      tags: ["a", "domain:b"],
    });
  });

  test("follows no link out of the wiki", async () => {
    const { dir, find, call } = wiki({ a: "apple" });
    write(dir, { "private/notes.md": "zebra" });
    symlinkSync(join(dir, "private/notes.md"), join(dir, ".memory/link.md"));
    symlinkSync(join(dir, "private"), join(dir, ".memory/methods"));
    expect(await find("zebra")).toEqual([]);
    await expect(call(wikiWrite, { title: "notes", summary: "s", content: "c" })).rejects.toThrow("is a link");
  });

  test("an index that has been edited, packed and loaded ranks as one made afresh", () => {
    const words = fc
      .array(fc.constantFrom("ant", "bee", "cow", "数据", "据库"), { maxLength: 6 })
      .map((all) => all.join(" "));
    const edit = fc.tuple(fc.constantFrom("a", "b", "c", "d"), fc.option(words), fc.boolean());
    const edits = fc.array(edit, { maxLength: 20 });
    fc.assert(
      fc.property(edits, (all) => {
        let [edited, fresh] = [new PageIndex(), new PageIndex()];
        for (const [path, text, packs] of all) {
          text === null ? edited.remove(path) : edited.put(path, parsePage(text, path));
          const packed = packs && edited.pack();
          if (packed && path < "c") edited = new PageIndex(packed);
        }
        for (const [path, text] of new Map(all)) if (text !== null) fresh.put(path, parsePage(text, path));
        expect(edited.search(["ant", "数据"], 2)).toEqual(fresh.search(["ant", "数据"], 9).slice(0, 2));
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

describe("write", () => {
  const note = { summary: "s", content: "c" };

  test("writes the page's format, under its slug", async () => {
    const { call, read } = wiki();
    const args = {
      title: "Retry, 重试!",
      summary: "Two\nlines",
      content: "Body\r\nmore",
      tags: ["a", "b"],
      category: "pitfalls",
    };
    expect(await call(wikiWrite, args)).toBe("Wrote .memory/pitfalls/retry-重试.md");
    expect(read("pitfalls/retry-重试")).toBe("# Retry, 重试!\n\n- summary: Two lines\n- tags: a, b\n\nBody\nmore\n");
  });

  test("titles with one slug do not overwrite each other", async () => {
    const { call, find, dir } = wiki();
    for (const title of ["C++", "C#", "c++", "Привет", "Пока", "长".repeat(200)])
      await call(wikiWrite, { title, ...note });
    expect(readdirSync(join(dir, ".memory/methods")).sort()).toEqual([
      "c-2.md",
      "c.md",
      "page-2.md",
      "page.md",
      `${"长".repeat(70)}.md`,
    ]);
    expect([await find("C#"), await find("пока")]).toEqual([["methods/c-2"], ["methods/page-2"]]);
  });

  test("a title is the same however its accents are composed, and a link however its name is escaped", async () => {
    const { call, dir } = wiki({ _capabilities: "[it](methods/caf-%E8%B6%85%E6%97%B6.md)" });
    for (const form of ["NFD", "NFC"]) await call(wikiWrite, { title: "Café 超时".normalize(form), ...note });
    expect(readdirSync(join(dir, ".memory/methods"))).toEqual(["caf-超时.md"]);
    expect(await call(wikiLint)).toBe("wiki_lint: clean");
  });

  test("keeps the text that it replaces", async () => {
    const byHand = "\uFEFF# Pools\r\n\r\nAdded by hand.\r\n";
    const { call, read, dir } = wiki({ "methods/pools": byHand });
    const [, kept] = /kept in (\S+)\. /.exec(await call(wikiWrite, { title: "Pools", ...note }));
    expect([readFileSync(join(dir, kept), "utf8"), read("methods/pools")]).toEqual([byHand, page("Pools", "s", "c")]);
  });

  test("the category _capabilities writes the vocabulary, which clears that finding", async () => {
    const { call, dir } = wiki();
    mkdirSync(join(dir, ".memory"));
    expect(await call(wikiLint)).toBe("missing-capability-vocabulary: .memory/_capabilities.md");
    expect(await call(wikiWrite, { title: "Tags", category: "_capabilities", ...note })).toBe(
      "Wrote .memory/_capabilities.md",
    );
    expect(await call(wikiLint)).toBe("wiki_lint: clean");
  });

  test("masks keys, and saves nothing of bad input", async () => {
    const key = "sk-4f9A2c7E1b0d8Z";
    const { call, read, dir } = wiki({}, { OPENAI_API_KEY: key });
    await expect(call(wikiWrite, { title: "t", ...note, category: "../x" })).rejects.toThrow("Choose from: methods");
    await expect(call(wikiWrite, { title: " ", ...note })).rejects.toThrow("Fill it in");
    await expect(call(wikiWrite, { title: "t", summary: "s", content: "x".repeat(2 ** 20) })).rejects.toThrow(
      "Split it",
    );
    expect(readdirSync(dir)).toEqual([]);
    await call(wikiWrite, { title: "t", summary: "s", content: `Use ${key}.` });
    expect(read("methods/t")).toContain("Use [masked OPENAI_API_KEY].");
  });
});

test("lint finds each kind of fault, and spares what is exempt", async () => {
  const { call, dir } = wiki({
    _capabilities:
      "[[Big Idea]], [[workers/ann|Ann]], [old](methods/aged.md), [[nowhere]], `[[code]]`\n```\n[[fenced]]\n```\n",
    "methods/big-idea": page(
      "Big idea",
      "s",
      "As of 2029-02 it is 3.\n截至2029年12月，是4。\nIn 2020-01 it broke.\nThe latest, in March 2028, was 2.",
    ),
    "methods/aged": page("Aged", "s", "It currently fails."),
    "methods/alone": "# Alone\n[[alone]]",
    "methods/gone": page("Gone", "[retired]", "As of 2020-01 it works."),
    "missions/day": page("Day", "s", "Currently 1.", ["daily:2020-01-01"]),
    "pitfalls/lesson": page("Lesson", "s", "c", ["lesson"]),
    "workers/ann": page("Ann", "s", "c"),
    "workers/huge": "x".repeat(2 ** 20 + 1),
  });
  utimesSync(join(dir, ".memory/methods/aged.md"), new Date("2029-01-05"), new Date("2029-01-05"));
  expect((await call(wikiLint)).split("\n")).toEqual([
    "too-large: .memory/workers/huge.md (over 1 MB, so it is not searched)",
    "missing-worker-capabilities: .memory/workers/ann.md",
    "missing-summary: .memory/methods/alone.md",
    "broken-link: .memory/_capabilities.md -> [[nowhere]]",
    "stale-claim: .memory/methods/aged.md:6 (2029-01-05) It currently fails.",
    "stale-claim: .memory/methods/big-idea.md:6 (2029-02-01) As of 2029-02 it is 3.",
    "stale-claim: .memory/methods/big-idea.md:9 (2028-03-01) The latest, in March 2028, was 2.",
    "orphan: .memory/methods/alone.md",
  ]);
  expect(await call(wikiLint, { maxResults: 1 })).toMatch(/\nand 7 more findings$/);
});

test("the command writes, searches and lints", async () => {
  const dir = folder({ "body.txt": "\uFEFFUse pgbouncer.\r\n" });
  await belay(dir, ["wiki", "write", "--title", "Pools", "--summary", "Sizes", "--file", "body.txt", "--tags", "a,b"]);
  expect((await belay(dir, ["wiki", "search", "pgbouncer", "pool"])).stdout).toBe(
    ".memory/methods/pools.md\n  # Pools - summary: Sizes - tags: a, b Use pgbouncer.\n",
  );
  expect(await belay(dir, ["wiki", "lint"])).toMatchObject({ code: 1, stdout: expect.stringContaining("orphan: ") });
});
