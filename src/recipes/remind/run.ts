/** The one open run that holds a folder's reminders: a step for each that is pending, and a note of what it says. */
import { BelayError } from "../../base/errors.js";
import { folderSite, type Site } from "../../engine/site.js";
import { NoteReader } from "../../engine/store/notes.js";
import { REMINDERS_RUN, Run } from "../../engine/store/run.js";

const KEEPER = "belay remind list";

/** What the journal notes of a reminder when it is set, and again when it is retried. */
export interface Noted {
  id: string;
  note: string;
  dueMs: number;
  subject?: string;
  /** If the subject is a task: `MISSION/TASK`. */
  task?: string;
  session?: string;
}

export class Reminders {
  readonly run: Run;
  /** Where their subjects are, which may be a shared database. */
  readonly site: Site;
  readonly #notes: NoteReader;
  readonly #noted = new Map<string, Noted>();

  constructor(run: Run, site: Site) {
    this.run = run;
    this.site = site;
    this.#notes = new NoteReader(run);
  }

  /** The soonest first. Inside a transaction, call it before adding a note. */
  async pending(): Promise<Noted[]> {
    if (!this.run.exists) return [];
    for (const noted of (await this.#notes.next()) as unknown as Noted[]) this.#noted.set(stepOf(noted.id), noted);
    for (const step of this.#noted.keys()) if (!this.run.state.root.slots.has(step)) this.#noted.delete(step);
    return [...this.#noted.values()].sort((a, b) => a.dueMs - b.dueMs);
  }

  async begin(): Promise<void> {
    const { run } = this;
    if (run.exists) return;
    const [{ loadPlan }, { startRun }] = [
      await import("../../engine/load/plans.js"),
      await import("../../engine/steer/start.js"),
    ];
    const loaded = await loadPlan(run.site, { name: REMINDERS_RUN, open: true, steps: {} });
    // Another process may begin it first.
    const failure = await startRun(run.site, loaded, { id: run.id, keeper: KEEPER, owner: KEEPER }).catch(
      (error) => error,
    );
    await run.catchUp();
    if (!run.exists) throw failure;
  }
}

export function stepOf(id: string): string {
  return id.replace("-", "_");
}

/** For each site, the reminders as the last call left them. */
const latest = new WeakMap<Site, Promise<Reminders | undefined>>();

/** Calls take turns, so that none sees another's transaction half-way. */
export function withReminders<T>(site: Site, use: (reminders: Reminders) => Promise<T>): Promise<T> {
  const turn = Promise.resolve(latest.get(site)).then(async (held) => {
    await held?.run.catchUp();
    const reminders = held ?? new Reminders(await new Run(folderSite(site), REMINDERS_RUN).load(), site);
    if (reminders.run.exists && reminders.run.state.settings.keeper !== KEEPER)
      throw new BelayError(
        "REFUSED",
        `A plan was run here under the id "${REMINDERS_RUN}", which reminders need. Set them in another folder.`,
      );
    return { reminders, result: await use(reminders) };
  });
  latest.set(
    site,
    turn.then(
      ({ reminders }) => reminders,
      () => undefined,
    ),
  );
  return turn.then(({ result }) => result);
}
