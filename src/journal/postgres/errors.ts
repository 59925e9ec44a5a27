/** What a failure of Postgres means. No message here holds the URL, and no error is kept as a cause, since one may. */
import { BelayError, messageOf } from "../../base/errors.js";
import { DATABASE_VARIABLE } from "../journal.js";

/** The connection that held the write lock has ended, and nothing of its transaction was stored. */
export class LostLock extends BelayError {
  constructor(error: unknown) {
    super("JOURNAL", `The connection to the database was lost (${detailOf(error)}). Nothing was stored. Try again.`);
  }
}

/** Broken connections, a server that is stopping, starting or full, a lock not had in time, and a standby. */
const PASSING = /^(08|57P0[1235]|53300|55P03|40P01|25P03|25006)/;

function stateOf(error: unknown): string | undefined {
  const { severity, code } = error as { severity?: string; code?: string };
  return severity === undefined ? undefined : code;
}

/** Whether trying again may help. A server that has never answered is more likely misspelt than down. */
export function willPass(error: unknown, reached: boolean): boolean {
  if (error instanceof BelayError) return false;
  const state = stateOf(error);
  return state === undefined ? reached : PASSING.test(state);
}

export function detailOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

const FIXES: [RegExp, string][] = [
  [/^28/, `Check the user and the password in ${DATABASE_VARIABLE}`],
  [/^3D000/, `Create it, or correct its name in ${DATABASE_VARIABLE}`],
  [/^42501/, "Let this user create schemas in the database, and use those named belay and belay_jobs"],
  [/^53100/, "Free some space on the server"],
];

export function explain(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const [, fix = `See that the server is up, and that ${DATABASE_VARIABLE} names it`] =
    FIXES.find(([pattern]) => pattern.test(stateOf(error) ?? "")) ?? [];
  return new BelayError(
    "JOURNAL",
    `Belay cannot use the database: ${detailOf(error)}. What was stored is intact.\n${fix}, then try again.`,
  );
}
