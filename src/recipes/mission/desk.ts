/** Keeps missions loaded between calls, and does what no call should wait for: long checks, and writing files. */
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { BelayError } from "../../base/errors.js";
import { createQueue } from "../../base/queue.js";
import type { Task } from "../../core/state.js";
import type { Site } from "../../engine/site.js";
import { isRunId, Run } from "../../engine/store/run.js";
import type { ToolContext } from "../tool.js";
import { pointedAt, recordFile, writeFiles } from "./files.js";
import { Mission, OWNER } from "./mission.js";

/** How long no call must have come before mission.json is brought up to date. */
const IDLE_MS = 250;

const desks = new WeakMap<Site, Desk>();

export function deskOf(site: Site): Desk {
  const desk = desks.get(site) ?? new Desk(site);
  desks.set(site, desk);
  return desk;
}

/** Stops checks and reviews that are under way, which the next call takes up again, and writes each mission's files. */
export async function closeMissions(site: Site): Promise<void> {
  await desks.get(site)?.close();
  desks.delete(site);
}

/** Lends the mission that a call names, or else the latest, as it is now. */
export async function withMission<T>(
  context: ToolContext,
  id: string | undefined,
  use: (mission: Mission) => T | Promise<T>,
): Promise<T> {
  const wanted = id ?? pointedAt(context);
  if (wanted === undefined)
    throw new BelayError(
      "UNKNOWN_RUN",
      "No mission found in this workspace. Start one with mission_start, or give a mission_id.",
    );
  return deskOf(context.site).lend(wanted, use);
}

class Desk {
  readonly #site: Site;
  /** By id in lower case. A mission that is being driven is away, so there may come to be several of one. */
  readonly #idle = new Map<string, Mission[]>();
  readonly #unwritten = new Set<string>();
  readonly #drives = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  /** Calls go one at a time, so that none sees another's transaction half-way and one copy of a mission serves them all. */
  readonly #queued = createQueue();
  #timer: NodeJS.Timeout | undefined;

  constructor(site: Site) {
    this.#site = site;
  }

  async lend<T>(id: string, use: (mission: Mission) => T | Promise<T>): Promise<T> {
    try {
      return await this.#inTurn(id, (mission) => {
        this.#unwritten.add(mission.run.id);
        return use(mission);
      });
    } finally {
      clearTimeout(this.#timer);
      // Whatever stops the writing now is told by `close`.
      this.#timer = setTimeout(() => this.#write().catch(() => {}), IDLE_MS);
    }
  }

  /**
   * Has the engine do the leased work of one step. Past `patienceMs` it returns, and the work goes on. An `impatient`
   * drive sits out no model's outage.
   */
  async drive(id: string, step: string, patienceMs: number | undefined, impatient = false): Promise<void> {
    const only = ({ name }: Task): boolean => name === step || name.startsWith(`${step}.`);
    const work = (async () => {
      const { drive } = await import("../../engine/drive/driver.js");
      const mission = await this.#queued(() => this.#take(id));
      await drive(mission.run, { only, impatient, force: this.#closing.signal });
      this.#giveBack(mission);
      await this.lend(id, () => {});
    })();
    const forget = (): boolean => this.#drives.delete(work);
    this.#drives.add(work);
    work.then(forget, forget);
    let timer: NodeJS.Timeout | undefined;
    const impatience = new Promise((resolve) => {
      if (patienceMs !== undefined) timer = setTimeout(resolve, patienceMs);
    });
    await Promise.race([work, impatience]).finally(() => clearTimeout(timer));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([...this.#drives, this.#queued(() => {})]);
    clearTimeout(this.#timer);
    await this.#write();
  }

  async #write(): Promise<void> {
    for (const id of this.#unwritten) {
      await this.#inTurn(id, async (mission) => {
        await writeFiles(mission);
        this.#unwritten.delete(id);
      });
    }
  }

  #inTurn<T>(id: string, use: (mission: Mission) => T | Promise<T>): Promise<T> {
    return this.#queued(async () => {
      const mission = await this.#take(id);
      await mission.refresh();
      try {
        return await use(mission);
      } finally {
        this.#giveBack(mission);
      }
    });
  }

  async #take(id: string): Promise<Mission> {
    const idle = this.#idle.get(id.toLowerCase())?.pop();
    if (idle) return idle;
    const { dir, journal } = this.#site;
    const known = (await journal.find(id)) ?? (isRunId(id) && journal.log(id).witness() ? id : undefined);
    const run = known === undefined ? undefined : await new Run(this.#site, known).load();
    if (run?.state.settings.owner === OWNER && run.state.settings.keeper) return new Mission(run);
    const file = recordFile(dir, id);
    const fix = existsSync(file)
      ? `It has only a file so far. Take that in with mission_import, giving the path ${relative(dir, file)}.`
      : "Leave out mission_id for the latest, or start one with mission_start.";
    throw new BelayError("UNKNOWN_RUN", `Mission not found: ${id}. ${fix}`);
  }

  #giveBack(mission: Mission): void {
    const key = mission.run.id.toLowerCase();
    if (!mission.spoilt) this.#idle.set(key, [...(this.#idle.get(key) ?? []), mission]);
  }
}
