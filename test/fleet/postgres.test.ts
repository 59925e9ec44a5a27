/** The short tests that need Postgres, in one file so that they share one server. */
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadPlan } from "../../src/engine/load/plans.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { startRun } from "../../src/engine/steer/start.js";
import { addNote } from "../../src/engine/store/notes.js";
import { openRun } from "../../src/engine/store/run.js";
import { changesOf } from "../../src/engine/view/changes.js";
import { Database } from "../../src/journal/postgres/database.js";
import { PostgresJournal } from "../../src/journal/postgres/journal.js";
import { startWithin } from "../../src/mcp/policy.js";
import { list, schedule } from "../../src/recipes/remind/reminders.js";
import { thisProcess } from "../../src/workspace/holder.js";
import { store, testJournal, writeAfter } from "../journal/suite.js";
import { belay, folder, ROOT, start, until, write } from "../support/cli.js";
import { DUMMY_KEY, startModelServer } from "../support/model-server.js";
import { git, repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { freePort, PASSWORD, POSTGRES, sql, startPostgres } from "./server.mjs";
import { flakyLine, machine, model, turnstile, USAGE, worker } from "./support.js";

const CALL = { steps: { a: { call: "f" } }, result: "a" };
const calls = (count: number) => ({
  steps: { a: { each: `range(${count})`, call: "f", with: { n: "item" } } },
  result: "a",
});
const asks = (count: number) => ({ steps: { a: { each: `range(${count})`, ask: "{{ item }}", worker: "m" } } });
/** A folder that knows the name `m`, and has no model for it. */
const knowing = () => ({ dir: folder({ "belay.yaml": { workers: { m: { model: "openai/m" } } } }) });
const ANSWER = { kind: "answer", output: "yes", usage: USAGE } as const;

describe.skipIf(!POSTGRES && process.env.CI !== "true")("on Postgres (needs initdb and postgres)", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let url: string;
  beforeAll(async () => {
    postgres = await startPostgres();
    url = await postgres.create();
  });
  afterAll(() => postgres?.remove());

  /** Quicker than a new database. */
  async function empty() {
    await sql(url, "DROP SCHEMA IF EXISTS belay, belay_jobs CASCADE");
    return url;
  }

  function journalAt(address: string, dir = folder()) {
    const journal = new PostgresJournal(address, dir);
    onTestFinished(() => journal.close());
    return journal;
  }

  const tickets = async () => (await sql(url, "SELECT name FROM belay_jobs.job ORDER BY name")).map(({ name }) => name);

  /** Commits what a driver of another process would have: it joins the run, and claims a step. */
  async function claimElsewhere(id: string, holder, claim: { path: string; lane: string }, agoMs = 0) {
    const site = openSite({ dir: folder(), databaseUrl: url });
    onTestFinished(() => closeSite(site));
    const run = await openRun(site, id);
    await run.transact(() => {
      run.now -= agoMs;
      run.emit({ type: "joined", driver: "other", holder, worker: true });
      run.emit({ type: "claimed", path: claim.path, lease: { token: "t", actor: "other", lane: claim.lane } });
    });
    return run;
  }

  describe("the journal", () => {
    testJournal(async () => {
      const [address, dir] = [await empty(), folder()];
      return () => new PostgresJournal(address, dir);
    });

    test("engines that start at once on an empty database migrate it once", async () => {
      await empty();
      const engines = await Promise.all(
        [0, 1, 2, 3, 4, 5].map((n) => machine(url, { capabilities: [`c${n}`], functions: { f: () => n } })),
      );
      const plan = (n: number) => ({ ...CALL, steps: { a: { call: "f", capabilities: [`c${n}`] } } });
      const ended = await Promise.all(engines.map((engine, n) => engine.run(plan(n))));
      expect(ended.map(({ result }) => result)).toEqual([0, 1, 2, 3, 4, 5]);
      expect(await sql(url, "SELECT version FROM belay.migrations")).toEqual([{ version: 1 }]);
    });

    test("a newer schema is refused, also by a process that was already running", async () => {
      const early = journalAt(await empty());
      await store(early.log("a"), writeAfter(0, "one"));
      await sql(url, "INSERT INTO belay.migrations VALUES (99)");
      await expect(journalAt(url).runs(1)).rejects.toThrow(/has schema 99.*Upgrade belay-engine/);
      await expect(store(early.log("a"), writeAfter(1, "two"))).rejects.toThrow(/has schema 99/);
      expect(await sql(url, "SELECT body FROM belay.log")).toEqual([{ body: "one" }]);
    });

    test("a worker ends when the schema becomes newer than it knows", async () => {
      const old = await worker(await empty(), { functions: { f: () => 1 } });
      const refusal = old.done.catch((error) => error.message);
      const starter = await machine(url);
      await starter.run(CALL);
      await sql(url, "INSERT INTO belay.migrations VALUES (99)");
      expect(await refusal).toMatch(/has schema 99/);
    });

    test("a wrong URL is told with its fix, and without its password", async () => {
      const port = await freePort();
      const wrong = [
        [`mysql://belay:${PASSWORD}@127.0.0.1/x`, /is not a URL like postgres:/],
        [url.replace(PASSWORD, `${PASSWORD}/#`), /is not a URL like.*%2F/],
        [url.replace(PASSWORD, `x@127.0.0.1:${port}/${PASSWORD}`), /is not a URL like.*%40/],
        [url.replace(PASSWORD, `${PASSWORD}x`), /password authentication failed.*\nCheck the user and the password/],
        [`${url}x`, /does not exist.*\nCreate it/],
        [url.replace(/:\d+\//, `:${port}/`), /ECONNREFUSED.*\nSee that the server is up/],
      ] as const;
      for (const [address, message] of wrong) {
        const error = await (await machine(address)).work().catch((thrown) => thrown);
        expect(error.message).toMatch(message);
        expect(error.stack + JSON.stringify(error) + error.cause).not.toContain(PASSWORD);
      }
    });

    test("a database that cannot hold every character is refused before anything is spent", async () => {
      await sql(url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
      await expect(journalAt(url.replace(/\w+$/, "latin")).runs(1)).rejects.toThrow(/in LATIN1.*ENCODING 'UTF8'/);
    });

    test("a database that has lost its tail is not written to", async () => {
      const dir = folder();
      const engine = await machine(await empty(), { dir });
      await engine.run({ steps: { a: { approve: "Go?" } } }, { id: "r" });
      await engine.status("r");
      await sql(url, "DELETE FROM belay.log WHERE row = (SELECT max(row) FROM belay.log)");
      await expect(engine.approve("r", "a")).rejects.toThrow(/in the database is damaged: run r had reached row/);
      await expect((await machine(url, { dir })).status("r")).rejects.toThrow(/run r had reached row/);
    });

    test("nor is one whose last commit has been replaced, as after a failover", async () => {
      const log = journalAt(await empty()).log("a");
      await store(log, writeAfter(0, "one"));
      await sql(url, "UPDATE belay.log SET hash = 'other'");
      await log.lock();
      await expect(log.commitsAfter(1).finally(() => log.unlock())).rejects.toThrow(/row 1 is not the one/);
    });

    test("a long list is read in few round trips", async () => {
      const journal = journalAt(await empty());
      const values = Array.from({ length: 3_000 }, (_, at) => (at === 1_000 ? "x".repeat(2_000_000) : `${at}`));
      await store(journal.log("a"), writeAfter(0, "one", values));
      const [log, reads] = [journal.log("a"), vi.spyOn(journal, "read")];
      // Each pair of items has ended in the other order.
      for (const at of values.keys()) expect((await log.row((at ^ 1) + 1)) === values[at ^ 1]).toBe(true);
      expect(reads.mock.calls.length).toBeLessThan(40);
    });

    test("the clock is read once the lock is had", async () => {
      const [first, second] = [journalAt(await empty()), journalAt(url)];
      const [holder, waiter] = [first.log("a"), second.log("a")];
      await holder.lock();
      const waiting = waiter.lock();
      const blocked = "SELECT FROM pg_locks WHERE NOT granted AND waitstart < now() - interval '300 ms'";
      await until(async () => (await sql(url, blocked)).length > 0);
      const [{ now }] = await sql(url, "SELECT now()");
      holder.unlock();
      await waiting;
      waiter.unlock();
      expect(second.now()).toBeGreaterThanOrEqual(now.getTime());
    });

    test("a folder can use SQLite again after Postgres", async () => {
      const options = { dir: folder(), functions: { f: () => 1 } };
      for (const address of [await empty(), ""])
        expect((await (await machine(address, options)).run(CALL, { id: "r" })).status).toBe("done");
    });

    test("time is the database's, whatever this machine's clock says", async () => {
      const engine = await machine(await empty(), { functions: { f: () => 1 } });
      const before = Date.now();
      const clock = vi.spyOn(Date, "now").mockReturnValue(before + 3_600_000);
      onTestFinished(() => clock.mockRestore());
      const { startedAt } = await engine.run(CALL);
      expect(Math.abs(Date.parse(startedAt) - before)).toBeLessThan(600_000);
    });
  });

  describe("delivery", () => {
    test("a step goes to a worker with its capabilities, and its ticket is stored with it", async () => {
      const starter = await machine(await empty());
      await worker(url, { functions: { f: () => "plain" } });
      const notices: string[] = [];
      const steps = { a: { call: "f" }, b: { needs: ["a"], call: "f", capabilities: ["gpu"] } };
      const onEvent = (event) => event.type === "notice" && notices.push(event.message);
      const ended = starter.run({ steps, result: "[a, b]" }, { id: "r", onEvent });
      await until(() => notices.some((notice) => /no worker can take.*capabilities gpu/.test(notice)));
      expect(await tickets()).toContain("lane=%3Acall%3Af&can=gpu");
      expect((await starter.status("r")).waiting).toMatchObject([{ reason: expect.stringContaining("gpu") }]);
      await worker(url, { functions: { f: () => "gpu" }, capabilities: ["gpu"] });
      expect((await ended).result).toEqual(["plain", "gpu"]);
      expect(await tickets()).toEqual([]);
    });

    test("a run goes on, through a wait, when the process that started it has gone", async () => {
      const starter = await machine(await empty());
      const steps = { a: { call: "f" }, b: { needs: ["a"], wait: "1s" }, c: { needs: ["b"], call: "f" } };
      expect((await starter.run({ steps }, { id: "r", signal: AbortSignal.abort() })).status).toBe("paused");
      await worker(url, { functions: { f: () => 1 } });
      await until(async () => (await starter.status("r")).status === "done");
    });

    test("a ticket that a worker took and died with is delivered again", async () => {
      const starter = await machine(await empty());
      await starter.run(CALL, { id: "r", signal: AbortSignal.abort() });
      await sql(url, "DELETE FROM belay_jobs.job WHERE name LIKE '%upkeep%'");
      await sql(url, "UPDATE belay_jobs.job SET state = 'active', started_on = now() - interval '1 minute'");
      await worker(url, { functions: { f: () => 1 } });
      await until(async () => (await starter.status("r")).status === "done");
    });

    test("a worker that has failed on a run hands its tickets back, and tries again later", async () => {
      const timers = vi.spyOn(globalThis, "setTimeout");
      onTestFinished(() => timers.mockRestore());
      const starter = await machine(await empty());
      await starter.run(CALL, { id: "r", signal: AbortSignal.abort() });
      const dir = folder({ ".belay/runs": "in the way" });
      const faulty = await worker(url, { dir, functions: { f: () => 1 } });
      await until(() => faulty.notices.length > 0);
      const mine = "name LIKE '%call%'";
      await sql(url, `UPDATE belay_jobs.job SET state = 'created' WHERE ${mine}`);
      const handedBack = `SELECT FROM belay_jobs.job WHERE ${mine} AND state = 'created' AND retry_count > 0`;
      await until(async () => (await sql(url, handedBack)).length > 0);
      expect(faulty.notices).toEqual([expect.stringContaining("Left for now")]);

      rmSync(join(dir, ".belay/runs"));
      const [[forgive]] = timers.mock.calls.filter(([act, ms]) => ms === 30_000 && /shunned/.test(String(act)));
      forgive();
      await until(async () => (await starter.status("r")).status === "done");
    });

    test("a worker begins on no run just after an outage, when others' leases only seem to have ended", async () => {
      const database = await journalAt(await empty()).database();
      await database.query("SELECT");
      expect(database.recovering).toBe(false);
      const real = performance.now.bind(performance);
      const slow = database.query("SELECT pg_sleep(0.1)");
      await Promise.resolve();
      const clock = vi.spyOn(performance, "now").mockImplementation(() => real() + 20_000);
      const recovering = await slow.then(() => database.recovering).finally(() => clock.mockRestore());
      expect(recovering).toBe(true);

      const starter = await machine(url);
      await starter.run(CALL, { id: "r", signal: AbortSignal.abort() });
      const grace = vi.spyOn(Database.prototype, "recovering", "get").mockReturnValue(true);
      onTestFinished(() => grace.mockRestore());
      const f = vi.fn(() => 1);
      await worker(url, { functions: { f } });
      const handedBack = "SELECT FROM belay_jobs.job WHERE state = 'created' AND started_on IS NOT NULL";
      await until(async () => (await sql(url, handedBack)).length > 0);
      expect(f).not.toHaveBeenCalled();
      grace.mockRestore();
      await until(async () => (await starter.status("r")).status === "done");
    });

    test("a worker on a twin of this machine keeps its leases", async () => {
      const starter = await machine(await empty());
      await starter.run(
        { steps: { a: { call: "f" }, b: { approve: "Go?" } } },
        { id: "r", signal: AbortSignal.abort() },
      );
      const twin = { ...thisProcess(), started: "another-boot/1" };
      // Dated ahead, so that the lease lasts however slow this test is.
      const run = await claimElsewhere("r", twin, { path: "a", lane: ":call:f" }, -600_000);
      await starter.approve("r", "b");
      await run.catchUp();
      expect([...run.state.index.leases.keys()]).toEqual(["t"]);
    });

    test("files are read and commands run where the run began, and never see the URL", async () => {
      await worker(await empty(), { dir: folder({ "a.txt": "elsewhere" }), functions: { f: () => 1 } });
      const dir = folder({ "a.txt": "home", "url.txt": url });
      const starter = await machine(url, { dir, env: { PATH: process.env.PATH, BELAY_DATABASE_URL: url } });
      const steps = {
        a: { call: "f" },
        b: { needs: ["a"], read: "a.txt" },
        c: { needs: ["a"], run: "cat a.txt url.txt; printenv BELAY_DATABASE_URL || true" },
      };
      const { result } = await starter.run({ steps, result: "[b[0].text, c.stdout]" });
      expect(result).toEqual(["home", "home[masked BELAY_DATABASE_URL]"]);
    });

    test("another folder takes those steps only once it has taken the name of the first", async () => {
      const [here, there] = ["home", "elsewhere"].map((text) => folder({ "a.txt": text }));
      const plan = { steps: { a: { read: "a.txt" } }, result: "a[0].text" };
      const [owner, other] = [await machine(await empty(), { dir: here }), await machine(url, { dir: there })];
      await owner.run(plan, { id: "r", signal: AbortSignal.abort() });
      await expect(other.status("last")).rejects.toThrow(/No run has begun in this folder.*are: r/);
      await other.run(plan, { id: "newer" });
      expect((await owner.status("last")).run).toBe("r");
      const leave = new AbortController();
      const left = await other.resume("r", { signal: leave.signal, onEvent: () => leave.abort() });
      const [, name] = /the folder where the run began, whose .belay\/home says (\w+)/.exec(left.reason);
      appendFileSync(join(there, ".belay/home"), `${name}\n`);
      await worker(url, { dir: there });
      await until(async () => (await owner.status("r")).result === "elsewhere");
      expect(await sql(url, "SELECT name FROM belay_jobs.queue WHERE name LIKE '%read%'")).toEqual([]);
    });

    test("a model that the program gave is used by that program, with no worker", async () => {
      const starter = await machine(await empty(), { workers: model(1, async () => ANSWER) });
      expect(await starter.run(asks(2))).toMatchObject({ status: "done", usage: { calls: 2 } });
    });

    test.each(["before", "after"] as const)("a connection lost just %s a commit repeats no step", async (when) => {
      let commits = 0;
      const breaks = (sent: string) => (sent.includes("COMMIT\0") && ++commits % 3 === 0 ? when : undefined);
      const starter = await machine(await empty());
      const ended = starter.run({ steps: { a: { repeat: 8, call: "f", with: { n: "index" } } } }, { id: "r" });
      const done: number[] = [];
      await worker(await flakyLine(url, breaks), { functions: { f: ({ n }) => done.push(n) } });
      expect((await ended).status).toBe("done");
      expect(done).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
      expect(commits).toBeGreaterThan(8);
      expect(await starter.verify("r")).toMatchObject({ valid: true });
    });

    test("a draining worker finishes what it holds, and leaves the rest to another", async () => {
      const held = turnstile<number>();
      const first = await worker(await empty(), { concurrency: 2, functions: { f: ({ n }) => held.pass(n) } });
      const ended = (await machine(url)).run(calls(4));
      await until(() => held.came.length === 2);
      first.drain();
      held.open();
      await first.done;
      await worker(url, { functions: { f: () => "second" } });
      expect((await ended).result).toEqual([0, 1, "second", "second"]);
    });

    test("a large run does not keep a small one from a full worker", async () => {
      let small = false;
      const f = () => new Promise((resolve) => setTimeout(resolve, small ? 0 : 100));
      await worker(await empty(), { concurrency: 2, functions: { f } });
      const starter = await machine(url);
      let accepted = 0;
      const large = starter.run(calls(5_000), { id: "large", onEvent: () => accepted++ });
      await until(() => accepted > 0);
      small = (await starter.run(CALL)).status === "done";
      await starter.cancel("large");
      expect([small, (await large).status]).toEqual([true, "cancelled"]);
    });
  });

  describe("limits and keys", () => {
    test("a model's concurrency holds over all workers and all runs", async () => {
      let [active, most] = [0, 0];
      const held = turnstile<null>();
      const workers = model(3, async () => {
        most = Math.max(most, ++active);
        await held.pass(null);
        active--;
        return ANSWER;
      });
      await empty();
      await Promise.all([worker(url, { workers, concurrency: 2 }), worker(url, { workers, concurrency: 4 })]);
      const starter = await machine(url, knowing());
      const ended = Promise.all([starter.run(asks(6)), starter.run(asks(6))]);
      const asking = "SELECT FROM belay.lanes WHERE asked IS NOT NULL";
      await until(async () => active >= 3 && (await sql(url, asking)).length === 2);
      held.open();
      expect((await ended).map(({ usage }) => usage.calls)).toEqual([6, 6]);
      expect(most).toBe(3);
    });

    test("the calls of a dead worker keep no other run from a model, though nobody can end their leases", async () => {
      const starter = await machine(await empty(), knowing());
      await starter.run(asks(1), { id: "left", signal: AbortSignal.abort() });
      await claimElsewhere("left", { machine: "far", pid: 1, started: "1" }, { path: "a[0]", lane: "m" }, 60_000);
      expect(await sql(url, "SELECT active FROM belay.lanes")).toEqual([{ active: 1 }]);
      const other = await machine(url, { workers: model(1, async () => ANSWER) });
      expect((await other.run(asks(1))).status).toBe("done");
    });

    test("a rate limit that one run meets is waited out by the others", async () => {
      const times: number[] = [];
      const limited = { kind: "outage", reason: "429", retryAfterMs: 2_000 } as const;
      const workers = model(8, async () => (times.push(Date.now()) === 1 ? limited : ANSWER));
      await worker(await empty(), { workers });
      const starter = await machine(url, knowing());
      let stalled = false;
      const first = starter.run(asks(1), { onEvent: ({ type }) => (stalled ||= type === "stall") });
      await until(() => stalled);
      await Promise.all([first, starter.run(asks(1))]);
      expect(times).toHaveLength(3);
      expect(times[1] - times[0]).toBeGreaterThanOrEqual(1_990);
    });

    test("a worker whose key is refused pauses the run, and is named", async () => {
      await worker(await empty(), { workers: model(1, async () => ({ kind: "misconfigured", reason: "Wrong key." })) });
      const { status, reason } = await (await machine(url, knowing())).run(asks(1));
      expect([status, reason]).toEqual(["paused", expect.stringContaining(`On ${hostname()}: Wrong key.`)]);
    });

    test("a step with tools waits for a worker that has their server", async () => {
      const mcp = { s: { command: process.execPath, args: [join(ROOT, "test/support/mcp-server.mjs")] } };
      const workers = model(1, async () => ANSWER);
      const settled = () => folder({ "belay.yaml": { mcp, workers: { m: { model: "openai/m" } } } });
      const bare = await worker(await empty(), { workers });
      const starter = await machine(url, { dir: settled() });
      const ended = starter.run({ steps: { a: { ask: "Well?", worker: "m", tools: ["s/*"] } } });
      await until(() => bare.notices.some((notice) => notice.includes("no MCP server s")));
      await worker(url, { workers, dir: settled() });
      expect((await ended).status).toBe("done");
    });

    test("a process that follows a run leaves a tool to one that has its server", async () => {
      const mcp = { s: { command: process.execPath, args: [join(ROOT, "test/support/mcp-server.mjs")] } };
      const starter = await machine(await empty(), { dir: folder({ "belay.yaml": { mcp } }) });
      const plan = { steps: { a: { tool: "s/add", with: { a: "1", b: "2" } } }, result: "a.sum" };
      await starter.run(plan, { id: "r", signal: AbortSignal.abort() });
      const heard: unknown[] = [];
      const following = (await machine(url)).resume("r", { onEvent: (event) => heard.push(event) });
      await until(() => heard.length > 0);
      expect(heard[0]).toMatchObject({ message: expect.stringMatching(/no worker can take.*MCP server s/) });
      expect((await starter.resume("r")).result).toBe(3);
      expect((await following).status).toBe("done");
    });

    test("doctor and judge need no key where the workers have it", async () => {
      const server = await startModelServer(() => "<score_A>A</score_A> <score_B>T</score_B>");
      onTestFinished(server.close);
      await worker(await empty(), { env: server.env });
      const dir = folder({ "belay.yaml": { worker: "deepseek/deepseek-chat" }, "a.txt": "4", "b.txt": "5" });
      const [doctor, judge] = await Promise.all(
        [["doctor"], ["judge", "compare", "a.txt", "b.txt", "--task", "Add 2 and 2.", "--json"]].map((args) =>
          belay(dir, args, { BELAY_DATABASE_URL: url }),
        ),
      );
      expect(doctor).toMatchObject({ code: 0, stdout: expect.stringMatching(/note +worker.*only where.*DEEPSEEK/) });
      expect(judge.json()).toMatchObject({ status: "done", usage: { calls: server.calls.length } });
    });

    test("a worker without a model's key leaves its steps to one that has it", async () => {
      const server = await startModelServer(() => "yes");
      onTestFinished(server.close);
      const keyless = await worker(await empty(), { env: { DEEPSEEK_BASE_URL: server.env.DEEPSEEK_BASE_URL } });
      const dir = folder({ "plan.yaml": { steps: { a: { ask: "Well?" } }, result: "a" } });
      const run = start(dir, ["run", "plan.yaml", "--worker", "anthropic/claude-haiku-4-5"], {
        BELAY_DATABASE_URL: url,
      });
      await until(() => /no worker can take a step that needs the model .* belay worker/.test(run.seen.stderr));
      await until(() => /Leaving some steps to other workers.*ANTHROPIC_API_KEY/.test(keyless.notices.join()));
      await worker(url, { env: server.env });
      expect(await run.done).toMatchObject({ code: 0, stdout: "yes\n" });
      expect(server.calls.map(({ headers }) => headers["x-api-key"])).toEqual([DUMMY_KEY]);
    });
  });

  test("the commands and the viewer serve a run that a worker does", async () => {
    const server = await startModelServer(({ prompt }) => (prompt.includes("Send") ? "sent" : "draft"));
    onTestFinished(server.close);
    const steps = {
      a: { ask: "Write." },
      b: { approve: "Is {{ a }} good?" },
      c: { needs: ["b"], ask: "Send." },
      d: { needs: ["c"], run: "cat note.txt" },
    };
    const dir = folder({ "plan.yaml": { steps, result: "c + d.stdout" }, "note.txt": "!" });
    const env = { BELAY_DATABASE_URL: await empty() };
    const json = async (...args: string[]) => (await belay(dir, [...args, "--json"], env)).json();
    const watcher = openSite({ dir: folder(), databaseUrl: url });
    onTestFinished(() => closeSite(watcher));
    const changes = changesOf(watcher, AbortSignal.timeout(60_000))[Symbol.asyncIterator]();

    const run = start(dir, ["run", "plan.yaml", "--id", "r", "--worker", "anthropic/claude-haiku-4-5"], env);
    await until(() => run.seen.stderr.includes("has started"));
    run.child.kill("SIGKILL");
    expect((await changes.next()).value).toEqual(["r"]);
    await worker(url, { env: server.env });
    expect((await changes.next()).value).toEqual(["r"]);

    const engine = await machine(url);
    await until(async () => (await engine.status("r")).waiting[0]?.cause === "approval");
    await json("approve", "last", "b");
    await until(async () => (await engine.status("r")).next === "belay resume r");
    expect(await json("resume")).toMatchObject({ status: "done", result: "sent!", usage: { calls: 2 } });
    expect(readFileSync(join(dir, ".belay/runs/r/artifacts/a.json"), "utf8")).toBe('"draft"');
    expect(await json("verify")).toMatchObject({ valid: true, problems: [], unchecked: [] });
  });

  test("two MCP servers in a folder are not granted the same money", async () => {
    const dir = folder();
    await empty();
    const servers = [0, 1].map(() => openSite({ dir, databaseUrl: url }));
    onTestFinished(() => Promise.all(servers.map(closeSite)));
    const loaded = await loadPlan(servers[0], { steps: { a: { ask: "Well?", worker: "openai/m" } } });
    // The other server has checked what is left, and is about to commit.
    const held = turnstile<null>();
    const furnish = async (run) => {
      await run.post.lockFolder();
      addNote(run, { grantedUsd: 5 });
      await held.pass(null);
    };
    const first = startRun(servers[0], loaded, { furnish });
    await until(() => held.came.length === 1);
    const policy = { dailyUsd: 5, confined: false, attend: async () => {} };
    const second = startWithin(policy, servers[1], loaded, {}).catch((error) => error.message);
    await until(async () => (await sql(url, "SELECT FROM pg_locks WHERE NOT granted")).length > 0);
    held.open();
    await first;
    expect(await second).toMatch(/Nothing was started/);
  });

  test("reminders stay with their folder", async () => {
    const [here, there] = [folder(), folder()].map((dir) => openSite({ dir, databaseUrl: url }));
    onTestFinished(() => Promise.all([here, there].map(closeSite)));
    await schedule(here, { note: "Look", dueMs: Date.now() + 3_600_000 });
    expect([await list(here), await list(there)]).toMatchObject([[{ note: "Look" }], []]);
  });

  describe.skipIf(NO_SANDBOX)("files (needs bubblewrap)", () => {
    const edit = (name: string, capability: string, line: string, more = {}) => ({
      [name]: { run: line, write: [`${name}.txt`], capabilities: [capability], ...more },
    });
    const steps = {
      ...edit("a", "first", "cat draft.txt > a.txt"),
      ...edit("b", "second", "cat a.txt a.txt > b.txt", { needs: ["a"], gates: [{ command: "test -f draft.txt" }] }),
    };

    test("work travels between clones through the remote, uncommitted files included", async () => {
      const { dir, env: plain } = repository({ "README.md": "Hello\n" });
      const remote = folder();
      git(remote, "clone", "-q", "--bare", dir, ".");
      const env = { ...plain, BELAY_GIT_REMOTE: remote };
      await empty();
      for (const capability of ["first", "second"]) {
        const clone = folder();
        git(clone, "clone", "-q", remote, ".");
        await worker(url, { dir: clone, env: { ...env, HOME: folder() }, capabilities: [capability] });
      }
      write(dir, { "draft.txt": "x\n" });
      const starter = await machine(url, { dir, env });
      expect(await starter.run({ steps }, { id: "r" })).toMatchObject({ status: "done", reason: null });
      expect(git(dir, "show", "belay/r:b.txt")).toBe("x\nx");
      expect(git(remote, "branch", "--format=%(refname:short)")).toBe("main");
      expect(await starter.verify("r")).toMatchObject({ valid: true, problems: [] });
      await starter.apply("r");
      expect(readFileSync(join(dir, "b.txt"), "utf8")).toBe("x\nx\n");
    });

    test("a model's turns move to another worker with their files, but not to a clone of something else", async () => {
      const project = () => {
        const { dir, env } = repository({ "README.md": "Hello\n" });
        const remote = folder();
        git(remote, "clone", "-q", "--bare", dir, ".");
        return { dir, env: { ...env, BELAY_GIT_REMOTE: remote } };
      };
      const held = turnstile<null>();
      const shell = (command: string) => ({ calls: [{ name: "shell", input: { command } }] });
      const server = await startModelServer(async ({ results }) => {
        if (results.length === 1) await held.pass(null);
        return [shell("echo one > a.txt"), shell("echo two >> a.txt"), "Done."][results.length];
      });
      onTestFinished(server.close);
      const [home, stranger] = [project(), project()];
      const clone = () => {
        const dir = folder();
        git(dir, "clone", "-q", home.env.BELAY_GIT_REMOTE, ".");
        return worker(url, { dir, env: { ...home.env, ...server.env } });
      };
      const wrong = await worker(await empty(), { ...stranger, env: { ...stranger.env, ...server.env } });
      const plan = { steps: { a: { ask: "Count.", write: ["a.txt"], worker: "anthropic/claude-haiku-4-5" } } };
      const ended = (await machine(url, home)).run(plan, { id: "r" });
      await until(() => wrong.notices.some((notice) => notice.includes("another repository")));
      const first = await clone();
      await until(() => held.came.length === 1);
      first.drain();
      held.open();
      await first.done;
      await clone();
      expect(await ended).toMatchObject({ status: "done", usage: { calls: 3 } });
      expect(git(home.dir, "show", "belay/r:a.txt")).toBe("one\ntwo");
    });

    test("a run on files can be approved and followed from a folder that is no clone", async () => {
      const { dir, env: plain } = repository({ "README.md": "Hello\n" });
      const remote = folder();
      git(remote, "init", "-q", "--bare");
      const starter = await machine(await empty(), { dir, env: { ...plain, BELAY_GIT_REMOTE: remote } });
      const steps = {
        go: { approve: "Go?" },
        seen: { needs: ["go"], value: "branch.files" },
        a: { needs: ["seen"], run: "echo x > a.txt", write: ["a.txt"] },
      };
      await starter.run({ steps, result: "branch.files" }, { id: "r" });
      const [elsewhere, forgetful] = [await machine(url), await machine(url, { dir, env: plain })];
      await elsewhere.approve("r", "go");
      const notices: string[] = [];
      const onEvent = (event) => event.type === "notice" && notices.push(event.message);
      const following = Promise.all([elsewhere, forgetful].map((engine) => engine.resume("r", { onEvent })));
      await until(() => notices.filter((notice) => notice.includes("BELAY_GIT_REMOTE")).length === 2);
      const { result, branch } = await starter.resume("r");
      expect(result).toEqual(["a.txt"]);
      expect(git(remote, "show", `${branch.head}:a.txt`)).toBe("x");
      expect((await following).map(({ status }) => status)).toEqual(["done", "done"]);
    });

    test("nothing is pushed, or started, unless a remote is named", async () => {
      const { dir, env } = repository({ "plan.yaml": { steps } });
      const ended = await belay(dir, ["run", "plan.yaml"], { ...env, BELAY_DATABASE_URL: await empty() });
      expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("Name one in BELAY_GIT_REMOTE") });
      expect(await journalAt(url).runs(1)).toEqual([]);
    });
  });
});
