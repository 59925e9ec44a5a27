/** Reads a run's rows of values ahead, since a long list would otherwise cost a round trip for each of its items. */
import type { Sql } from "./transaction.js";

const AHEAD = { rows: 512, bytes: 1_000_000 };
/** Items end out of order, so the rows of a list are near each other, and not one after another. */
const NEAR_ROWS = 256;
const KEPT = { rows: 4 * AHEAD.rows, characters: 4 * AHEAD.bytes };

const ROWS = `SELECT row, body FROM (
    SELECT row, body, sum(octet_length(body)) OVER (ORDER BY row) AS bytes FROM belay.log
    WHERE run = $1 AND row >= $2 AND (row = $2 OR hash IS NULL) ORDER BY row LIMIT $3
  ) ahead WHERE row = $2 OR bytes <= ${AHEAD.bytes}`;

export class Rows {
  readonly #read: Sql["query"];
  readonly #run: string;
  readonly #kept = new Map<number, string>();
  #characters = 0;
  #last = Number.NEGATIVE_INFINITY;
  #ahead = 1;

  constructor(read: Sql["query"], run: string) {
    this.#read = read;
    this.#run = run;
  }

  async get(row: number): Promise<string | undefined> {
    const near = Math.abs(row - this.#last) <= NEAR_ROWS;
    this.#last = row;
    if (this.#kept.has(row)) return this.#kept.get(row);
    if (near) this.#ahead = Math.min(2 * this.#ahead, AHEAD.rows);
    const found = await this.#read<{ row: number; body: string }>(ROWS, [this.#run, row, near ? this.#ahead : 1]);
    if (this.#kept.size > KEPT.rows || this.#characters > KEPT.characters) {
      this.#kept.clear();
      this.#characters = 0;
    }
    for (const next of found.filter((next) => next.row > row)) {
      this.#kept.set(next.row, next.body);
      this.#characters += next.body.length;
    }
    return found.find((first) => first.row === row)?.body;
  }
}
