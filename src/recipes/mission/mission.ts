/**
 * One mission as a process holds it: the run, which decides, and the ledger of its notes, which describes. A change to
 * both is one commit.
 */
import { BelayError, refusal } from "../../base/errors.js";
import { suggest } from "../../base/words.js";
import type { Task } from "../../core/state.js";
import { nextTimer } from "../../core/timers.js";
import { evaluateDue, isDue } from "../../engine/evaluate/evaluate.js";
import { act } from "../../engine/steer/act.js";
import { stageAmendment } from "../../engine/steer/steer.js";
import { addNote, NoteReader } from "../../engine/store/notes.js";
import type { Run } from "../../engine/store/run.js";
import { Ledger } from "../../formats/mission/ledger.js";
import type { Dated, Note } from "../../formats/mission/notes.js";
import type { MissionTask } from "../../formats/mission/record.js";
import { inTaskWords, stepOfTask } from "../../formats/mission/steps.js";
import type { Amendment } from "../../plan/amend.js";
import { Evidence, missionFolder } from "./evidence.js";
import { catchUpWithEngine, isBehindEngine } from "./sweep.js";

/** The owner of every mission's run. */
export const OWNER = "mission";

export class Mission {
  readonly run: Run;
  readonly files: Evidence;
  /** A commit has failed, so what is held here may be ahead of the journal. */
  spoilt = false;
  readonly #notes: NoteReader;
  #ledger: Ledger | undefined;

  constructor(run: Run) {
    this.run = run;
    this.files = new Evidence(missionFolder(run.site.dir, run.id), run.site.dir);
    this.#notes = new NoteReader(run);
  }

  get ledger(): Ledger {
    return this.#ledger as Ledger;
  }

  /** Comes up to the present. It takes the write lock only if there is something to record, such as an expired lease. */
  async refresh(): Promise<void> {
    const { run } = this;
    await run.catchUp();
    await this.#follow();
    const { state } = run;
    const overdue = nextTimer(state) <= run.site.clock() || state.index.due.size > 0;
    if ((state.status === "running" && overdue) || isBehindEngine(this)) await this.#transact(() => {});
  }

  /** Commits what `decide` does to a mission that is under way. */
  change<T>(decide: () => T | Promise<T>): Promise<T> {
    const { id } = this.run;
    return this.#transact(() => {
      if (this.ledger.head.status === "completed")
        throw refusal(`Mission ${id} is completed. Start another with mission_start.`);
      if (this.run.state.status !== "running")
        throw refusal(`Mission ${id} was cancelled. Only its user can reopen it, with \`belay resume ${id}\`.`);
      return decide();
    });
  }

  /** The same for new work, which a spent budget stops. */
  spend<T>(decide: () => T | Promise<T>): Promise<T> {
    return this.change(() => {
      const spent = this.ledger.spent(this.run.now);
      if (spent === undefined) return decide();
      throw refusal(
        `Mission ${this.run.id} takes no new work: ${spent}. Finish what is under way and close it with mission_final_audit, or ask the user to run \`belay mission extend\`.`,
      );
    });
  }

  async #transact<T>(decide: () => T | Promise<T>): Promise<T> {
    const { run } = this;
    this.spoilt = true;
    const settled = await act(run, async (): Promise<{ value: T } | { error: unknown }> => {
      await this.#follow();
      await this.evaluate();
      await catchUpWithEngine(this);
      // Every command loads the mission anew, and no driver leaves it with a checkpoint.
      run.settleUp();
      const staged = run.staged;
      try {
        return { value: await decide() };
      } catch (error) {
        // A refusal has changed nothing, so what went before it is kept, and the run need not be read again.
        if (run.staged > staged) throw error;
        return { error };
      }
    });
    this.spoilt = false;
    if ("error" in settled) throw settled.error;
    return settled.value;
  }

  /** This and the next two are for use inside a transaction. */
  async note(note: Note): Promise<void> {
    addNote(this.run, { at: this.run.now, ...note });
    await this.#follow();
  }

  async amend(amendment: Omit<Amendment, "base">): Promise<void> {
    try {
      await stageAmendment(this.run, { base: this.run.state.revision, ...amendment });
    } catch (error) {
      if (!(error instanceof BelayError) || error.code !== "BAD_PLAN") throw error;
      const faults = error.faults.map(({ at, message }) =>
        inTaskWords(`${at.split(".")[1] ?? "The tasks"}: ${message}`),
      );
      throw new BelayError(
        "BAD_INPUT",
        `Nothing was saved. Mend this, and try again.\n${faults.join("\n").replaceAll("These steps", "These tasks")}`,
      );
    }
    await this.evaluate();
  }

  async evaluate(): Promise<void> {
    while (isDue(this.run)) await evaluateDue(this.run);
  }

  task(id: string): MissionTask {
    const task = this.ledger.task(id);
    if (task) return task;
    const ids = [...this.ledger.tasks.values()].map((other) => other.id);
    throw new BelayError("UNKNOWN_STEP", `task not found: ${id}. ${suggest(id, ids)}`);
  }

  /** None while it waits for other tasks, or once it has settled. */
  nodeOf({ id }: MissionTask): Task | undefined {
    return this.run.state.root.slots.get(stepOfTask(id))?.node as Task | undefined;
  }

  async #follow(): Promise<void> {
    for (const note of (await this.#notes.next()) as unknown as Dated<Note>[]) {
      if ("mission" in note) this.#ledger = new Ledger(note.mission);
      else this.ledger.apply(note);
    }
  }
}
