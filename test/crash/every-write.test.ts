/** Crashes at each journal write in turn. BELAY_ALL_CRASHES=1 tries every pair of crashes, which is slow. */
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { loadPlan } from "../../src/engine/load/plans.js";
import { statusOf } from "../../src/engine/look/status.js";
import { closeSite, openSite, type Site } from "../../src/engine/site.js";
import { decide } from "../../src/engine/steer/decisions.js";
import { claim, submit } from "../../src/engine/steer/protocol.js";
import { startRun } from "../../src/engine/steer/start.js";
import { resume, retry } from "../../src/engine/steer/steer.js";
import { openRun } from "../../src/engine/store/run.js";
import { headFile } from "../../src/journal/folder.js";
import { runProcess } from "../../src/workspace/process.js";
import { folder } from "../support/cli.js";
import { answer, files, result } from "./every-verb.js";
import { artifactsOf, expectValidReceipt, seeded, upTo } from "./support.js";

vi.mock("../../src/workspace/process.js", { spy: true });

const MOMENTS = ["before it is stored", "before its head is noted", "after it is stored"] as const;
const ALL_PAIRS = Boolean(process.env.BELAY_ALL_CRASHES);
const USAGE = { inputTokens: 100, outputTokens: 10, cachedTokens: 0, usd: 0.25 / 16 };

interface Crash {
  /** From 1, counted since the last crash. */
  write: number;
  moment: (typeof MOMENTS)[number];
}

/** One run and all that outlasts its crashes: the folder, the clock, the host's memory and the tally of calls. */
class Trial {
  readonly dir = folder(files);
  /** For each start of the engine, how many writes it got to. */
  readonly writes: number[] = [];
  readonly decisions: string[] = [];
  crashes = 0;
  modelCalls = 0;
  #clockAhead = 0;
  #held: { step: string; token: string } | undefined;
  readonly #leases = new Map<string, string>();
  readonly #answers = new Map<string, number>();

  /** A line for each call as it is made, and another once its outcome is in the journal. */
  get ledger() {
    return readFileSync(join(this.dir, "ledger"), "utf8").split("\n").filter(Boolean);
  }

  async finish(crashes: Crash[]) {
    for (;;) {
      const site = this.#site();
      const death = this.#doom(site, crashes[this.crashes]);
      try {
        return await this.#operate(site);
      } catch (error) {
        if (error !== death.error) throw error;
        this.crashes++;
      } finally {
        await Promise.all(vi.mocked(runProcess).mock.results.map(({ value }) => value));
        vi.mocked(runProcess).mockClear();
        await closeSite(site);
        if (death.files) expect(artifactsOf(this.dir), "the dead engine wrote files").toEqual(death.files);
      }
    }
  }

  #note(line: string) {
    appendFileSync(join(this.dir, "ledger"), `${line}\n`);
  }

  #site() {
    const add = ({ a, b }, { step, attempt }) => {
      this.#note(`${step} ${attempt}`);
      return a + b;
    };
    const ask = async (request) => {
      this.#note(`${request.step} ${request.attempt}`);
      this.modelCalls++;
      return { kind: "answer", output: answer(request), usage: USAGE } as const;
    };
    const site = openSite({
      dir: this.dir,
      durability: "process",
      env: { PATH: process.env.PATH },
      functions: { add },
    });
    const model = { concurrency: 2, scripted: true, patienceMs: 0, timeoutMs: 60_000, ceiling: () => USAGE, ask };
    site.workers.open = async () => model;
    site.clock = () => Date.now() + this.#clockAhead;
    return site;
  }

  /** From the crash on, the site's journal takes no more writes. */
  #doom({ journal }: Site, crash: Crash | undefined) {
    const death = { error: new Error("Crashed"), files: undefined };
    const die = () => {
      death.files ??= artifactsOf(this.dir);
      throw death.error;
    };
    const life = this.writes.push(0) - 1;
    const head = headFile(this.dir, "r");
    const logOf = journal.log.bind(journal);
    journal.log = (id) => {
      const log = logOf(id);
      const append = log.append.bind(log);
      log.append = async (write) => {
        const moment = ++this.writes[life] === crash?.write ? crash.moment : undefined;
        if (death.files || moment === "before it is stored") die();
        const earlierHead = moment && existsSync(head) ? readFileSync(head) : "";
        await append(write);
        this.#noteRecorded(JSON.parse(write.commit.body).events);
        if (moment === "before its head is noted") writeFileSync(head, earlierHead);
        if (moment) die();
      };
      return log;
    };
    return death;
  }

  #noteRecorded(events) {
    for (const { type, path, lease, token, report } of events) {
      if (type === "claimed") this.#leases.set(lease.token, path);
      if (type !== "submitted") continue;
      const step = this.#leases.get(token);
      if (report.kind === "answer") this.#answers.set(step, (this.#answers.get(step) ?? 0) + 1);
      this.#note(`recorded ${report.kind === "verdict" ? "gate " : ""}${step} ${this.#answers.get(step)}`);
    }
  }

  /** Does what a user would: starts or resumes the run, then deals with each pause until it has ended. */
  async #operate(site: Site) {
    const run = (await site.journal.find("r"))
      ? await openRun(site, "r")
      : await startRun(site, await loadPlan(site, "plan.yaml"), { id: "r", worker: "mock" });
    for (let pauses = 0; pauses < 20; pauses++) {
      if (this.#held) await submit(run, this.#held.step, this.#held.token, "By the host.");
      this.#held = undefined;
      // Nobody resumes a run that is done.
      if (run.state.status === "running" || Object.keys(run.state.drivers).length > 0) {
        await resume(run, {});
        await drive(run, { impatient: true });
      }
      const status = await statusOf(run);
      if (status.status !== "paused") return status;
      const { cause, step } = status.waiting[0];
      if (cause === "approval") await decide(run, step, true, {});
      else if (cause === "unknown") await this.#lookInto(run, step);
      else if (cause === "host") [this.#held] = await claim(run, {});
      // A timer has to run out: the plan's wait, or a lease whose token was lost in the crash.
      if (cause === "timer" || (cause === "host" && !this.#held)) this.#clockAhead += 3_600_000;
    }
    throw new Error(`The run is stuck: ${(await statusOf(run)).reason}`);
  }

  #lookInto(run, step: string) {
    const tookEffect = this.ledger.includes(`${step} 1`);
    this.decisions.push(`${tookEffect ? "approve" : "retry"} ${step}`);
    return tookEffect ? decide(run, step, true, { output: 7 }) : retry(run, { step });
  }
}

async function attempt(...crashes: Crash[]) {
  const trial = new Trial();
  const status = await trial.finish(crashes);
  const { ledger, dir, writes, decisions, modelCalls } = trial;
  await expectValidReceipt(dir).catch((error) => {
    error.message = `After ${JSON.stringify(crashes)}: ${error.message}`;
    throw error;
  });
  const artifacts = artifactsOf(dir);
  rmSync(dir, { recursive: true });
  return { status, ledger, artifacts, writes, decisions, modelCalls, crashed: trial.crashes === crashes.length };
}

type Attempt = Awaited<ReturnType<typeof attempt>>;

async function survive(clean: Attempt, ...crashes: Crash[]) {
  const found = await attempt(...crashes);
  const { status, ledger } = found;
  const where = JSON.stringify(crashes);
  const { usage, tally, steps, workers } = clean.status;
  expect(status, where).toMatchObject({ status: "done", result, usage, tally, steps, workers });
  expect(found.artifacts, where).toEqual(clean.artifacts);
  expect(new Set(ledger), where).toEqual(new Set(clean.ledger));
  const repeated = ledger.filter((call, at) => ledger.slice(0, at).includes(`recorded ${call}`));
  expect(repeated, where).toEqual([]);
  expect(
    ledger.filter((call) => call === "sent 1"),
    where,
  ).toHaveLength(1);
  expect(status.usage.calls + status.unconfirmed.calls, where).toBeGreaterThanOrEqual(found.modelCalls);
  expect(status.unconfirmed.usd, where).toBe(status.unconfirmed.calls * USAGE.usd);
  return found;
}

test("with no crash, each call is made and recorded once", async () => {
  const { status, ledger, artifacts, decisions } = await attempt();
  expect(status).toMatchObject({ status: "done", result, usage: { calls: 8 }, unconfirmed: { calls: 0 } });
  expect(status.tally.refusals).toEqual({ assert: 1, command: 1 });
  expect(new Set(ledger).size).toBe(ledger.length);
  for (const call of ledger.filter((line) => !line.startsWith("recorded")))
    expect(ledger).toContain(`recorded ${call}`);
  expect(Object.keys(artifacts)).toEqual(status.steps.map(({ step }) => `${step}.json`).sort());
  expect(decisions).toEqual([]);
});

describe.each(MOMENTS)("a crash at any write, %s,", { timeout: ALL_PAIRS ? 3_600_000 : 600_000 }, (moment) => {
  test("changes nothing, and leaves it to a person whether a command took effect", async () => {
    const clean = await attempt();
    const decisions = new Set<string>();
    let write = 1;
    for (; ; write++) {
      const found = await survive(clean, { write, moment });
      if (!found.crashed) break;
      for (const decision of found.decisions) decisions.add(decision);
    }
    expect(write).toBeGreaterThan(30);
    expect([...decisions]).toEqual([moment === "before it is stored" ? "approve sent" : "retry sent"]);
  });

  test("and another during recovery change nothing", async () => {
    const clean = await attempt();
    const random = seeded(moment);
    let pairs = 0;
    for (const write of upTo(clean.writes[0])) {
      // Recovery itself takes the first few writes.
      const seconds = ALL_PAIRS
        ? upTo(clean.writes[0] - write + 5).flatMap((at) => MOMENTS.map((moment) => ({ write: at + 1, moment })))
        : [1, 2 + random(4)].map((write) => ({ write, moment: MOMENTS[random(MOMENTS.length)] }));
      for (const second of seconds) if ((await survive(clean, { write: write + 1, moment }, second)).crashed) pairs++;
    }
    expect(pairs).toBeGreaterThan(clean.writes[0]);
  });
});
