/** What the engine relies on from any journal. Each database runs this suite. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import type { Journal, Log, Page, Write } from "../../src/journal/journal.js";

/** The write that follows a row. Given pages, it is a checkpoint. */
export function writeAfter(row: number, body: string, values: string[] = [], pages?: Page[]): Write {
  const head = { row: row + values.length + 1, hash: sha256(body) };
  const snapshot = { head, version: 1, body: `state at ${body}`, bodyHash: sha256(`state at ${body}`) };
  return { values, commit: { ...head, body }, checkpoint: pages && { snapshot, pages } };
}

export async function store(log: Log, ...writes: Write[]) {
  for (const write of writes) {
    await log.lock(false);
    try {
      await log.append(write);
    } finally {
      log.unlock();
    }
  }
}

async function commitsOf(log: Log) {
  const commits = [];
  for (;;) {
    const more = await log.commitsAfter(commits.at(-1)?.row ?? 0);
    if (more.length === 0) return commits;
    commits.push(...more.map(({ row, hash, body }) => ({ row, hash, body })));
  }
}

async function rowsOf(log: Log) {
  const rows = [];
  for (let row = await log.row(1); row !== undefined; row = await log.row(rows.length + 1)) rows.push(row);
  return rows;
}

async function pagesOf(log: Log, name: string, upTo: number, containing?: string) {
  const pages = [];
  for await (const { row, body } of log.pages(name, upTo, containing)) pages.push([row, body]);
  return pages;
}

/** `create` makes an empty database, and gives a way to connect to it as separate processes would. */
export function testJournal(create: () => (() => Journal) | Promise<() => Journal>) {
  async function database() {
    const connect = await create();
    return () => {
      const journal = connect();
      onTestFinished(() => journal.close());
      return journal;
    };
  }

  test("a run that was never written has nothing", async () => {
    const journal = (await database())();
    const log = journal.log("a");
    expect(await journal.runs(10)).toEqual([]);
    expect(await journal.find("a")).toBeUndefined();
    expect(await log.commitsAfter(0)).toEqual([]);
    expect(await rowsOf(log)).toEqual([]);
    expect(await log.snapshot()).toBeUndefined();
    expect(await pagesOf(log, "step", 100)).toEqual([]);
    expect(log.witness()).toBeUndefined();
  });

  test("taking the lock does not create a run", async () => {
    const journal = (await database())();
    const log = journal.log("a");
    await log.lock(true);
    log.unlock();
    expect(await journal.runs(10)).toEqual([]);
  });

  test("values take the rows before their commit, and outlast the connection", async () => {
    const connect = await database();
    const writes = [writeAfter(0, "one", ["1", "2"]), writeAfter(3, "two"), writeAfter(4, "three", ["3"])];
    const writer = connect();
    await store(writer.log("a"), ...writes);
    await writer.close();
    const log = connect().log("a");
    expect(await commitsOf(log)).toEqual(writes.map((write) => write.commit));
    expect((await log.commitsAfter(3))[0]).toMatchObject({ row: 4, body: "two" });
    expect(await rowsOf(log)).toEqual(["1", "2", "one", "two", "3", "three"]);
    expect(log.witness()).toEqual({ row: 6, hash: sha256("three") });
  });

  test("JSON comes back as the very text that went in", async () => {
    const log = (await database())().log("a");
    const odd = ["é 漢 🧗", "\0", "\ud800", "'; --", "x".repeat(3_000_000)].map((text) => JSON.stringify(text));
    const values = [...odd, "1.0", "1\n2", "12345678901234567890", '{"b":1, "a":2}'];
    await store(log, writeAfter(0, "one", values));
    expect((await rowsOf(log)).slice(0, -1).map((text) => sha256(text))).toEqual(values.map((text) => sha256(text)));
  });

  test("a long log is read whole and in order", async () => {
    const log = (await database())().log("a");
    const writes = Array.from({ length: 520 }, (_, at) => writeAfter(2 * at, `commit ${at}`, [`${at}`]));
    await store(log, ...writes);
    expect(await commitsOf(log)).toEqual(writes.map((write) => write.commit));
  });

  test("runs are kept apart, listed newest first and found in any case", async () => {
    const journal = (await database())();
    for (const id of ["b", "Alpha", "c"])
      await store(journal.log(id), writeAfter(0, id, [], [{ name: "s", body: id }]));
    const again = journal.log("b");
    await store(again, writeAfter((await commitsOf(again)).length, "more"));
    expect(await journal.runs(10)).toEqual(["c", "Alpha", "b"]);
    expect(await journal.runs(2)).toEqual(["c", "Alpha"]);
    expect(await journal.find("alpha")).toBe("Alpha");
    expect(await rowsOf(journal.log("b"))).toEqual(["b", "more"]);
    expect(await pagesOf(journal.log("c"), "s", 99)).toEqual([[1, "c"]]);
    expect((await journal.log("Alpha").snapshot())?.body).toBe("state at Alpha");
    expect(journal.log("c").witness()?.row).toBe(1);
  });

  test("a checkpoint replaces the snapshot and adds to the pages", async () => {
    const log = (await database())().log("a");
    const last = writeAfter(2, "three", [], [{ name: "x", body: "100% late" }]);
    const pages = ["x", "y"].map((name) => ({ name, body: `early ${name}` }));
    await store(log, writeAfter(0, "one", [], pages), writeAfter(1, "two"), last, writeAfter(3, "four"));
    expect(await log.snapshot()).toEqual(last.checkpoint?.snapshot);
    expect(await pagesOf(log, "x", 3)).toEqual([
      [1, "early x"],
      [3, "100% late"],
    ]);
    expect(await pagesOf(log, "x", 2)).toEqual([[1, "early x"]]);
    expect(await pagesOf(log, "x", 3, "%")).toEqual([[3, "100% late"]]);
    expect(await pagesOf(log, "x", 3, "EARLY")).toEqual([]);
    expect(await log.pagesAt(1, ["y", "z", "x"])).toEqual(["early y", undefined, "early x"]);
  });

  test.each([0, 1])("a write that fails at its very end, after %i others, stores nothing", async (earlier) => {
    const connect = await database();
    const journal = connect();
    const log = journal.log("a");
    if (earlier) await store(log, writeAfter(0, "one"));
    const page = { name: "x", body: "twice" };
    await expect(store(log, writeAfter(earlier, "bad", ["1"], [page, page]))).rejects.toMatchObject({
      code: "JOURNAL",
    });
    expect(await journal.runs(10)).toHaveLength(earlier);
    expect(await rowsOf(log)).toHaveLength(earlier);
    expect(await log.snapshot()).toBeUndefined();
    expect(await pagesOf(log, "x", 99)).toEqual([]);
    expect(log.witness()?.row ?? 0).toBe(earlier);
    await store(log, writeAfter(earlier, "good"));
    expect((await commitsOf(connect().log("a"))).at(-1)).toMatchObject({ row: earlier + 1, body: "good" });
  });

  test("a row is never written twice", async () => {
    const log = (await database())().log("a");
    await store(log, writeAfter(0, "one"));
    await expect(store(log, writeAfter(0, "other"))).rejects.toMatchObject({ code: "JOURNAL" });
    expect(await rowsOf(log)).toEqual(["one"]);
    expect(log.witness()?.hash).toBe(sha256("one"));
  });

  test("a reader sees a run that began after it first looked, and is not held up by the lock", async () => {
    const connect = await database();
    const [reader, writer] = [connect().log("a"), connect().log("a")];
    expect(await commitsOf(reader)).toEqual([]);
    await store(writer, writeAfter(0, "one"));
    await writer.lock(true);
    expect(await rowsOf(reader)).toEqual(["one"]);
    await writer.append(writeAfter(1, "two"));
    writer.unlock();
    expect(await rowsOf(reader)).toEqual(["one", "two"]);
  });

  test("the lock has one holder, across connections and within one, who sees all earlier writes", async () => {
    const connect = await database();
    const logs = [connect(), connect(), connect()].flatMap((journal) => [journal.log("a"), journal.log("a")]);
    let [holders, most] = [0, 0];
    const work = async (log: Log) => {
      for (let turn = 0; turn < 10; turn++) {
        await log.lock(turn % 2 === 0);
        most = Math.max(most, ++holders);
        const { length } = await commitsOf(log);
        await sleep(1);
        holders--;
        await log.append(writeAfter(length, `${length + 1}`));
        log.unlock();
      }
    };
    await Promise.all(logs.map(work));
    expect(most).toBe(1);
    expect(await rowsOf(connect().log("a"))).toEqual(Array.from({ length: 60 }, (_, at) => `${at + 1}`));
  });
}
