/** Notes: what a recipe records of a run besides its steps. They are journaled with them, and the core ignores them. */
import type { JsonObject } from "../../base/json.js";
import { NOTES_PAGE, type Run } from "./run.js";

/** Inside a transaction. */
export function addNote(run: Run, note: object): void {
  run.emit({ type: "noted", note: run.masked(note) as JsonObject });
}

/** Hands out each of a run's notes once, oldest first. They are the caller's to change. */
export class NoteReader {
  readonly #run: Run;
  /** It has read up to this checkpoint, and this many notes beyond. */
  #checkpoint = 0;
  #beyond = 0;

  constructor(run: Run) {
    this.#run = run;
  }

  async next(): Promise<JsonObject[]> {
    const { log, checkpoint, notes } = this.#run;
    const batches: JsonObject[][] = [];
    if (checkpoint > this.#checkpoint) {
      for await (const { body } of log.pages(NOTES_PAGE, checkpoint, undefined, this.#checkpoint)) {
        batches.push((JSON.parse(body) as JsonObject[]).slice(this.#beyond));
        this.#beyond = 0;
      }
      this.#checkpoint = checkpoint;
    }
    batches.push(notes.slice(this.#beyond).map((note) => JSON.parse(note)));
    this.#beyond = notes.length;
    return batches.flat();
  }
}
