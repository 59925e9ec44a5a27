// No engine at all: one bare SQLite commit for each step.
import Database from "better-sqlite3";
import { dir, fanOut, measure, mode, n, sync, work } from "../speed/work.mjs";

const db = new Database(`${dir}/db.sqlite`);
db.pragma("journal_mode = WAL");
db.pragma(`synchronous = ${sync}`);
db.exec("CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY, artifact TEXT NOT NULL)");
const insert = db.prepare("INSERT INTO steps VALUES (?, ?)");
const step = async (i) => insert.run(i, JSON.stringify(await work(i)));

await measure(async () => {
  if (mode === "fanout") return (await fanOut(n, step)).length;
  let i = db.prepare("SELECT coalesce(max(id) + 1, 0) FROM steps").pluck().get();
  for (; i < n; i++) await step(i);
  return i;
});
