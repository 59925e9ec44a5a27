import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import { type EngineOptions, openEngine } from "../../src/index.js";
import { journalFile, runFolder, stateFolder } from "../../src/journal/folder.js";
import { type Call, type ServerReply, startModelServer } from "../support/model-server.js";

/** Gives whole numbers below a bound, the same ones for the same seed. */
export function seeded(seed: string) {
  let drawn = 0;
  return (below: number) => Number.parseInt(sha256(`${seed} ${drawn++}`).slice(0, 8), 16) % below;
}

export const upTo = (length: number) => Array.from({ length }, (_, at) => at);

/** The files under a folder, by path. A folder that does not exist has none. */
function filesIn(dir: string, encoding: BufferEncoding = "utf8"): Record<string, string> {
  if (!statSync(dir, { throwIfNoEntry: false })) return {};
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  const files = paths.filter((path) => statSync(join(dir, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(dir, path), encoding)]));
}

export const artifactsOf = (dir: string, run = "r") => filesIn(join(runFolder(dir, run), "artifacts"));

/** The hash of each file that holds state. SQLite's index of its log holds none, and an empty log is no log. */
export function storedIn(dir: string) {
  const files = Object.entries(filesIn(stateFolder(dir), "base64"));
  const stored = files.filter(([path, bytes]) => !path.endsWith("-shm") && !(path.endsWith("-wal") && bytes === ""));
  return Object.fromEntries(stored.map(([path, bytes]) => [path, sha256(bytes)]));
}

/** Changes a journal behind Belay's back. */
export function tamper(dir: string, sql: string) {
  const database = new DatabaseSync(journalFile(dir));
  database.exec(sql);
  database.close();
}

/** Uses an engine, and lets go of the journal afterwards. */
export async function withEngine<T>(options: EngineOptions, use: (engine: Engine) => Promise<T>) {
  const engine = await openEngine({ env: { PATH: process.env.PATH }, ...options });
  try {
    return await use(engine);
  } finally {
    await engine.close();
  }
}

type Engine = Awaited<ReturnType<typeof openEngine>>;

export async function expectValidReceipt(dir: string, run = "r") {
  expect(await withEngine({ dir }, (engine) => engine.verify(run))).toMatchObject({ valid: true, problems: [] });
}

/** A plan that asks for the double of each number below `count`, and its result. */
export function doubling(count: number, concurrency = 4) {
  const doubled = {
    each: JSON.stringify(upTo(count)),
    concurrency,
    ask: "Double <{{ item }}>.",
    output: { n: "integer" },
  };
  const plan = { steps: { doubled, numbers: { value: "doubled.map(d, d.n)" } }, result: "numbers" };
  return { plan, result: upTo(count).map((n) => 2 * n) };
}

export const MODEL = ["--worker", "openai/gpt-4o-mini"];

/** Answers `doubling`, unless `intercept` gives another reply. `asked` lists the number in each call. */
export async function doublingServer(
  intercept: (call: Call) => ServerReply | undefined | Promise<ServerReply | undefined> = () => undefined,
) {
  const asked: number[] = [];
  const server = await startModelServer(async (call) => {
    const n = Number(/<(\d+)>/.exec(JSON.stringify(call.body.messages))?.[1]);
    asked.push(n);
    return (await intercept(call)) ?? { json: { n: 2 * n }, usage: { input: 100, output: 10 } };
  });
  onTestFinished(server.close);
  return { env: server.env, asked };
}

/** An error as the user should see it: a message, an exit code of 1, and no stack trace. */
export function expectClearError(ended: { code: number | null; stderr: string }, message: RegExp, what = "") {
  expect(ended.stderr, what).toMatch(message);
  expect(ended.stderr, what).not.toMatch(/^\s+at .*:\d+/m);
  expect(ended.code, what).toBe(1);
}
