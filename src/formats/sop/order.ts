/** What follows from the references between statements. */
import { isFinal, type Position, referencesOf, ScriptError, type Statement } from "./script.js";

const NAMED_IN_CYCLE = 12;

/** In the order given, except that each comes after those that it refers to. Throws if there is a cycle. */
export function inOrder<S extends Statement & Partial<Position>>(statements: S[]): S[] {
  const byName = new Map(statements.map((statement) => [statement.name, statement]));
  const ordered = new Set<S>();
  // Depth first with a stack of its own, since a chain may be very long.
  const path: { statement: S; waits: string[] }[] = [];
  const entered = new Set<S>();
  const enter = (statement: S | undefined): void => {
    if (statement === undefined || ordered.has(statement)) return;
    if (entered.has(statement)) throw cycleAt(statement, path);
    entered.add(statement);
    path.push({ statement, waits: referencesOf(statement).reverse() });
  };
  for (const statement of statements) {
    enter(statement);
    for (let top = path.at(-1); top !== undefined; top = path.at(-1)) {
      const next = top.waits.pop();
      if (next !== undefined) enter(byName.get(next));
      else {
        ordered.add(top.statement);
        path.pop();
      }
    }
  }
  return [...ordered];
}

function cycleAt(
  { name, line = 1, column = 1 }: Statement & Partial<Position>,
  path: { statement: Statement }[],
): Error {
  const names = path.map(({ statement }) => statement.name);
  const cycle = names.slice(names.indexOf(name));
  const shown = [...cycle.slice(0, NAMED_IN_CYCLE), ...(cycle.length > NAMED_IN_CYCLE ? ["…"] : []), name];
  const problem = `These variables wait for each other: ${shown.join(" -> ")}.`;
  return new ScriptError("cycle", problem, "Remove one of the references.", { line, column });
}

/**
 * The variables that an update leaves as they are: those that have `settled`, are declared as before, and refer only
 * to others that are left. An answer is always given again.
 */
export function unchanged(before: Statement[], after: Statement[], settled: (name: string) => boolean): Set<string> {
  const formOf = ({ command, args }: Statement): string => JSON.stringify([command, args]);
  const forms = new Map(before.map((statement) => [statement.name, formOf(statement)]));
  const declared = new Set(after.map(({ name }) => name));
  const left = new Set<string>();
  for (const statement of inOrder(after)) {
    const { name, command } = statement;
    const same = forms.get(name) === formOf(statement) && settled(name) && name !== "lastAnswer" && !isFinal(command);
    if (same && referencesOf(statement).every((other) => left.has(other) || !declared.has(other))) left.add(name);
  }
  return left;
}
