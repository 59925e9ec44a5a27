import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { headFile, stateFolder } from "../../src/journal/folder.js";
import { SqliteJournal } from "../../src/journal/sqlite.js";
import { folder } from "../support/cli.js";
import { store, testJournal, writeAfter } from "./suite.js";

testJournal(() => {
  const dir = folder();
  return () => new SqliteJournal(dir);
});

function open(dir: string | undefined) {
  const journal = new SqliteJournal(dir);
  onTestFinished(() => journal.close());
  return journal;
}

test("reading makes no folder", async () => {
  const dir = folder();
  await open(dir).runs(10);
  await open(dir).log("a").snapshot();
  expect(readdirSync(dir)).toEqual([]);
});

test("the folder ignores itself in git, even if a crash left that file empty", async () => {
  const dir = folder({ ".belay/.gitignore": "" });
  await store(open(dir).log("a"), writeAfter(0, "one"));
  expect(readFileSync(join(stateFolder(dir), ".gitignore"), "utf8")).toBe("*\n");
});

test("with no folder it is kept in memory, and has no witness", async () => {
  const log = open(undefined).log("a");
  await store(log, writeAfter(0, "one", ["1"]));
  expect(await log.row(2)).toBe("one");
  expect(log.witness()).toBeUndefined();
});

test.each([
  ["emptied", ""],
  ["cut short", "00000"],
  ["overwritten by something longer", "x".repeat(200)],
])("a head that was %s is mended by the next commit", async (_, text) => {
  const dir = folder();
  await store(open(dir).log("a"), writeAfter(0, "one"));
  writeFileSync(headFile(dir, "a"), text);
  const log = open(dir).log("a");
  expect(log.witness()).toBeUndefined();
  await store(log, writeAfter((await log.commitsAfter(0)).length, "two"));
  expect(log.witness()?.row).toBe(2);
});

test("closing lets go of the file, which then holds everything", async () => {
  const dir = folder();
  const journal = open(dir);
  await store(journal.log("a"), writeAfter(0, "one"));
  await journal.close();
  expect(readdirSync(stateFolder(dir)).sort()).toEqual([".gitignore", "journal.sqlite", "latest", "runs"]);
});
