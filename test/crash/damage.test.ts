/** A journal that is damaged, or from a newer version: a clear error, never a wrong answer, and nothing changed. */
import { cpSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll, expect, test } from "vitest";
import { BelayError } from "../../src/index.js";
import { headFile, journalFile, stateFolder } from "../../src/journal/folder.js";
import { belay, folder, start, until } from "../support/cli.js";
import {
  doubling,
  doublingServer,
  expectClearError,
  expectValidReceipt,
  MODEL,
  seeded,
  storedIn,
  tamper,
  upTo,
  withEngine,
} from "./support.js";

const { plan, result } = doubling(30, 1);
const DAMAGED = /journal\.sqlite is damaged: .* Belay has left it as it is\.\nRestore it .* or move .* aside/;
const LOST_TAIL =
  /is damaged: run r had reached row \d+, but the journal ends it at|NOT valid\.\n.* is not in the journal/;
const PAGE = 4096;

const originals = mkdtempSync(join(tmpdir(), "belay-"));
afterAll(() => rmSync(originals, { recursive: true }));

/**
 * A folder in which run `old` is done, and run `r` was killed at its twentieth call. It is `killed` while the
 * write-ahead log holds all of `r`, and `closed` once that has been moved into the database.
 */
async function journalThatWas(state: "killed" | "closed") {
  if (!statSync(join(originals, "closed"), { throwIfNoEntry: false })) {
    const dir = folder({ "plan.yaml": plan, "long.yaml": doubling(50).plan });
    await withEngine({ dir }, (engine) => engine.run("long.yaml", { id: "old", worker: "mock" }));
    const { env, asked } = await doublingServer(({ number }) => (number === 20 ? { hang: true } : undefined));
    const { child, done } = start(dir, ["run", "plan.yaml", "--id", "r", ...MODEL], env);
    await until(() => asked.length === 20);
    child.kill("SIGKILL");
    await done;
    cpSync(dir, join(originals, "killed"), { recursive: true });
    tamper(dir, "PRAGMA wal_checkpoint(TRUNCATE)");
    cpSync(dir, join(originals, "closed"), { recursive: true });
  }
  const dir = folder();
  cpSync(join(originals, state), dir, { recursive: true });
  return dir;
}

const cut = (length: (size: number) => number) => (file: string) => truncateSync(file, length(statSync(file).size));
const inLog = (damage: (file: string) => void) => (file: string) => damage(`${file}-wal`);

const flip =
  (offset: (bytes: Buffer) => number, bit = 0) =>
  (file: string) => {
    const bytes = readFileSync(file);
    bytes[offset(bytes)] ^= 1 << bit;
    writeFileSync(file, bytes);
  };

const COMMANDS = [
  ["status", "r"],
  ["resume", "r"],
  ["run", "plan.yaml", "--worker", "mock"],
  ["runs"],
  ["verify", "r"],
];

async function expectRefusals(dir: string, message: RegExp, commands = COMMANDS) {
  const stored = storedIn(dir);
  const { env, asked } = await doublingServer();
  for (const command of commands) {
    expectClearError(await belay(dir, command, env), message, command[0]);
    expect(storedIn(dir), command[0]).toEqual(stored);
  }
  expect(asked).toEqual([]);
}

async function expectToFinish(dir: string) {
  const { env, asked } = await doublingServer();
  expect(await withEngine({ dir, env }, (engine) => engine.resume("r"))).toMatchObject({ status: "done", result });
  await expectValidReceipt(dir);
  return asked;
}

test.each([
  ["closed", "emptied", cut(() => 0)],
  ["closed", "deleted", rmSync],
  ["closed", "cut inside its header", cut(() => 50)],
  ["closed", "cut to one page", cut(() => PAGE)],
  ["closed", "cut by a page", cut((size) => size - PAGE)],
  ["closed", "cut by a byte", cut((size) => size - 1)],
  ["closed", "replaced by text", (file: string) => writeFileSync(file, "text".repeat(PAGE))],
  ["killed", "emptied", cut(() => 0)],
  ["killed", "deleted", rmSync],
  ["killed", "cut to one page", cut(() => PAGE)],
  ["killed", "cut in half", cut((size) => Math.floor(size / 2) + 1)],
  ["killed", "left with half of its log", inLog(cut((size) => Math.floor(size / 2)))],
  ["killed", "changed in the middle of its log", inLog(flip((bytes) => Math.floor(bytes.length / 2)))],
] as const)("a journal that was %s and then %s is refused, and can be moved aside", async (state, _, damage) => {
  const dir = await journalThatWas(state);
  damage(journalFile(dir));
  await expectRefusals(dir, new RegExp(`${DAMAGED.source}|${LOST_TAIL.source}`));
  renameSync(stateFolder(dir), join(dir, "aside"));
  const fresh = await withEngine({ dir }, (engine) => engine.run("plan.yaml", { id: "r", worker: "mock" }));
  expect(fresh.status).toBe("done");
});

test("a lost write-ahead log is noticed, and putting it back recovers the run", async () => {
  const dir = await journalThatWas("killed");
  const [log, lost] = [`${journalFile(dir)}-wal`, join(dir, "lost")];
  renameSync(log, lost);
  await expectRefusals(dir, LOST_TAIL, [...COMMANDS, ["status"], ["resume", "old"]]);
  renameSync(lost, log);
  expect(await expectToFinish(dir)).toEqual(upTo(30).slice(19));
});

test("deleting the head that the error names goes on from what is left", async () => {
  const dir = await journalThatWas("killed");
  inLog(cut((size) => Math.floor(size / 2)))(journalFile(dir));
  const named = /delete (.*)\.$/m.exec((await belay(dir, ["status", "r"])).stderr)?.[1];
  expect(named).toBe(headFile(dir, "r"));
  rmSync(named);
  const asked = await expectToFinish(dir);
  expect(asked[0]).toBeGreaterThan(0);
  expect(asked[0]).toBeLessThan(19);
});

test("a journal from another folder, with a longer run of the same id, is not taken for this one", async () => {
  const [dir, other] = [await journalThatWas("closed"), folder({ "plan.yaml": doubling(60, 1).plan })];
  await withEngine({ dir: other }, (engine) => engine.run("plan.yaml", { id: "r", worker: "mock" }));
  rmSync(headFile(dir, "old"));
  cpSync(journalFile(other), journalFile(dir));
  await expectRefusals(dir, DAMAGED, [
    ["status", "r"],
    ["resume", "r"],
  ]);
});

test.each(["closed", "killed"] as const)("a %s journal from a newer version is refused", async (state) => {
  const dir = await journalThatWas(state);
  const newer = new DatabaseSync(journalFile(dir));
  newer.exec("PRAGMA user_version = 99");
  if (state === "closed") newer.close();
  const copy = folder();
  cpSync(dir, copy, { recursive: true });
  if (state === "killed") newer.close();
  await expectRefusals(copy, /has format 99, .* Belay has left it as it is\. Upgrade belay-engine/);
});

test("a changed commit stops every command on its run", async () => {
  const dir = await journalThatWas("closed");
  tamper(dir, `UPDATE log SET body = replace(body, '"inputTokens":100', '"inputTokens":101')`);
  await expectRefusals(
    dir,
    DAMAGED,
    COMMANDS.filter(([command]) => command !== "run"),
  );
});

test("a changed answer is never passed on, and fails the receipt", async () => {
  const dir = await journalThatWas("closed");
  tamper(dir, `UPDATE log SET body = replace(body, '{"n":14}', '{"n":15}')`);
  await expectRefusals(dir, DAMAGED, [
    ["verify", "r"],
    ["show", "r", "doubled[7]"],
    ["export", "r", "doubled"],
  ]);
  expectClearError(await belay(dir, ["resume", "r"], (await doublingServer()).env), DAMAGED);
});

test.each([
  ["changed", `UPDATE pages SET body = replace(body, '"accepted"', '"skipped"')`],
  ["lost", "DELETE FROM pages"],
])("a page of history that was %s does not give a wrong list", async (_, damage) => {
  const dir = await journalThatWas("closed");
  tamper(dir, damage);
  await withEngine({ dir }, async (engine) => {
    await expect(engine.show("old", "doubled")).rejects.toMatchObject({ code: "JOURNAL" });
    expect(await engine.verify("old")).toMatchObject({ valid: false });
  });
});

test("a flipped bit anywhere gives either the true answer or an error about the journal", async () => {
  const dir = await journalThatWas("closed");
  const file = journalFile(dir);
  const sound = readFileSync(file);
  const looks = {
    status: (engine) => engine.status("r"),
    old: (engine) => engine.status("old"),
    runs: (engine) => engine.runs(),
    item: (engine) => engine.show("old", "doubled[7]"),
    list: (engine) => engine.show("old", "doubled"),
    verify: async (engine) => {
      const found = await engine.verify("old");
      if (!found.valid) throw new BelayError("JOURNAL", found.problems.join("\n"));
      return found.head;
    },
  };
  const lookAround = () =>
    withEngine({ dir }, async (engine) => {
      const seen = {};
      for (const [name, look] of Object.entries(looks))
        seen[name] = await look(engine).then(JSON.stringify, (error) =>
          error.code === "JOURNAL" ? "refused" : error.stack,
        );
      return seen;
    });
  const truth = await lookAround();
  const random = seeded("flips");
  // SQLite's header, the start of each page and the last bytes of each steer its reading; the rest is mostly text.
  const pages = upTo(sound.length / PAGE).map((page) => page * PAGE);
  const offsets = [
    ...upTo(25).map((word) => 4 * word + 3),
    ...pages.flatMap((page) => [
      page + random(16),
      page + PAGE - 1 - random(16),
      ...upTo(3).map(() => page + random(PAGE)),
    ]),
  ];
  const wrong = [];
  let refused = 0;
  for (const offset of offsets) {
    writeFileSync(file, sound);
    flip(() => offset, random(8))(file);
    const stored = storedIn(dir);
    for (const [name, seen] of Object.entries(await lookAround())) {
      if (seen === "refused") refused++;
      else if (seen !== truth[name]) wrong.push(`${name}, after a flip at ${offset}: ${String(seen).slice(0, 200)}`);
    }
    expect(storedIn(dir)).toEqual(stored);
  }
  expect(wrong).toEqual([]);
  expect(refused).toBeGreaterThan(0);
});
