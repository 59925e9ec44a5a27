// Three `belay worker` processes take one run through a spent budget, a kill -9, a crash of Postgres and a worker that
// is gone for longer than its lease. The model is scripted. bench/fleet/story.mjs prints its figures.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { PASSWORD, sql } from "./server.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));
const NAMES = ["killed", "absent", "steady"];
const EACH_AT_ONCE = 4;
/** Fewer than the three could hold together. */
const MODEL_AT_ONCE = 10;
const WRONG = -1;

/** How a worker is started, taken away and brought back. */
const FREEZING = {
  host: "127.0.0.1",
  prefix: () => [],
  takeAway: (worker) => worker.child.kill("SIGSTOP"),
  bringBack: (worker) => worker.child.kill("SIGCONT"),
};

export async function story(postgres, items, network = FREEZING) {
  const url = await postgres.create();
  const root = mkdtempSync(join(tmpdir(), "belay-story-"));
  const model = await startModel(network.host);
  const started = [];
  const until = async (condition) => {
    for (let calls = -1, since = 0; !condition(); await sleep(20)) {
      if (model.calls.length > calls) [calls, since] = [model.calls.length, Date.now()];
      const said = () => started.map(({ name, stderr }) => `${name}: ${stderr.slice(-600)}`).join("\n");
      if (Date.now() - since > 90_000) assert.fail(`Nothing moves, waiting for ${condition}\n${said()}`);
    }
  };

  const belay = (name, args, key) => {
    const cwd = join(root, name);
    mkdirSync(cwd, { recursive: true });
    const small = { model: "openai/small", base_url: model.url, key_env: "SMALL_KEY", concurrency: MODEL_AT_ONCE };
    const workers = { small: { ...small, price: { input: 0.1, output: 0.1 } } };
    writeFileSync(join(cwd, "belay.yaml"), JSON.stringify({ worker: "small", workers }));
    const doubled = { each: `range(${items})`, ask: "Double <{{ item }}>.", output: { n: "integer" } };
    writeFileSync(join(cwd, "plan.json"), JSON.stringify({ steps: { doubled }, result: "doubled.map(d, d.n)" }));
    const [program, ...rest] = [...(key ? network.prefix(name) : []), process.execPath, CLI, ...args];
    const env = { PATH: process.env.PATH, HOME: cwd, BELAY_DATABASE_URL: url, SMALL_KEY: key };
    const child = spawn(program, rest, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const seen = { name, child, stdout: "", stderr: "", code: undefined };
    for (const stream of ["stdout", "stderr"]) child[stream].on("data", (text) => (seen[stream] += text));
    child.on("close", (code, signal) => (seen.code = code ?? signal));
    started.push(seen);
    return seen;
  };
  const ended = async (command, code) => {
    await until(() => command.code !== undefined);
    assert.equal(command.code, code, command.stderr);
    return JSON.parse(command.stdout || "null");
  };
  /** Lets this share of the items be asked, and then keeps calls unanswered until each of these workers has one. */
  const holdAt = async (share, ...names) => {
    model.holdFrom = Math.max(model.calls.length, share * items);
    model.answerAll();
    await until(() => names.every((name) => model.held.some(({ by }) => by === name)));
  };
  /** Gives a lost worker's calls this answer. Resolves to how long it was until others had been asked them. */
  const takeover = async (name, answer) => {
    const [goneAt, askedBefore] = [Date.now(), model.calls.length];
    const orphans = model.answer(name, answer);
    await until(() => orphans.every((n) => model.calls.includes(n, askedBefore)));
    return Date.now() - goneAt;
  };

  try {
    const began = Date.now();
    const [killed, absent, steady] = NAMES.map((name) =>
      belay(name, ["worker", "--concurrency", String(EACH_AT_ONCE)], `key-0123456789-${name}`),
    );

    const first = Math.floor(items / 5);
    const run = belay("home", ["run", "plan.json", "--id", "r", "--budget", `calls=${first}`, "--json"]);
    assert.match((await ended(run, 3)).reason, /budget/);
    assert.equal(model.calls.length, first, "the workers together made exactly the calls of the budget");

    const budget = items + 4 * EACH_AT_ONCE;
    const resumed = belay("home", ["resume", "r", "--budget", `calls=${budget}`, "--json"]);
    await holdAt(0.3, ...NAMES);
    await until(() => model.held.length === MODEL_AT_ONCE);
    killed.child.kill("SIGKILL");
    const afterKill = takeover("killed", null);
    // The model has room for all that the other two can hold only once the dead one's leases have ended.
    await until(() => model.held.length === 2 * EACH_AT_ONCE);

    await holdAt(0.5, "absent", "steady");
    await postgres.crash();
    const leaving = holdAt(0.7, "absent", "steady");
    await until(() => [absent, steady].every(({ stderr }) => stderr.includes("Waiting for the database")));
    await postgres.start();

    await leaving;
    await until(() => model.held.filter(({ by }) => by === "absent").length === EACH_AT_ONCE);
    await network.takeAway(absent);
    // The run is kept from ending, so that the late answers come while another worker holds their steps.
    model.holdThese = model.held.filter(({ by }) => by === "absent").map(({ n }) => n);
    const afterAbsence = takeover("absent", WRONG);
    model.holdFrom = Number.POSITIVE_INFINITY;
    model.answerAll();
    const [afterKillMs, afterAbsenceMs] = await Promise.all([afterKill, afterAbsence]);
    await network.bringBack(absent);
    await until(() => absent.stderr.includes("its result was refused"));
    model.answerAll();

    const { result, tally } = await ended(resumed, 0);
    const ms = Date.now() - began;
    assert.deepEqual(
      result,
      Array.from({ length: items }, (_, n) => 2 * n),
    );
    assert.equal(tally.accepted, items);
    assert.ok(model.calls.length <= items + 2 * EACH_AT_ONCE, "only the calls of the two lost workers were repeated");
    assert.ok(model.mostAtOnce <= MODEL_AT_ONCE, `${model.mostAtOnce} calls were in flight`);

    for (const worker of [absent, steady]) worker.child.kill("SIGTERM");
    for (const worker of [absent, steady]) await ended(worker, 0);
    const { usage, unconfirmed } = await ended(belay("home", ["status", "r", "--json"]), 0);
    assert.equal(usage.calls + unconfirmed.calls, model.calls.length, "every call is counted against the budget");
    assert.equal((await ended(belay("home", ["verify", "r", "--json"]), 0)).valid, true);
    const secrets = `SELECT FROM belay.log WHERE body LIKE '%${PASSWORD}%' OR body LIKE '%key-0123456789%'`;
    assert.equal((await sql(url, secrets)).length, 0);
    assert.ok(started.every(({ stdout, stderr }) => !(stdout + stderr).includes(PASSWORD)));
    const [{ bytes }] = await sql(
      url,
      "SELECT pg_total_relation_size('belay.log') + pg_total_relation_size('belay.pages') AS bytes",
    );
    return {
      items,
      calls: model.calls.length,
      mostAtOnce: model.mostAtOnce,
      afterKillMs,
      afterAbsenceMs,
      ms,
      bytes: Number(bytes),
    };
  } finally {
    for (const { child } of started) child.kill("SIGKILL");
    model.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Speaks chat completions, and knows each worker by its key. */
async function startModel(host) {
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (body === undefined) return;
    const n = Number(/<(\d+)>/.exec(JSON.stringify(body.messages))[1]);
    const call = { n, by: request.headers.authorization.split("-").at(-1), response };
    model.mostAtOnce = Math.max(model.mostAtOnce, model.held.length + 1);
    if (model.calls.push(n) > model.holdFrom || model.holdThese.includes(n)) model.held.push(call);
    else reply(call);
  });
  const reply = ({ n, response }, answer = 2 * n) => {
    const message = { role: "assistant", content: JSON.stringify({ n: answer }) };
    const usage = { prompt_tokens: 100, completion_tokens: 10 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ model: "small", usage, choices: [{ index: 0, message, finish_reason: "stop" }] }));
  };
  await once(server.listen(0, host), "listening");
  const model = {
    url: `http://${host}:${server.address().port}/v1`,
    calls: [],
    held: [],
    holdFrom: Number.POSITIVE_INFINITY,
    holdThese: [],
    mostAtOnce: 0,
    /** Gives one worker's held calls this answer, or with null none ever, and returns what they asked. */
    answer(name, answer) {
      const calls = model.held.filter(({ by }) => by === name);
      model.held = model.held.filter(({ by }) => by !== name);
      if (answer !== null) for (const call of calls) reply(call, answer);
      return calls.map(({ n }) => n);
    },
    answerAll() {
      for (const call of model.held.splice(0)) reply(call);
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return model;
}
