/** `op-table.json`: an assembly's routes as rules, for display. */
import type { Assembly } from "./assembly.js";

export interface Operation {
  condition: string;
  dispatch: string;
  side_effect: string | null;
  mind?: string;
}

export function opTable({ fields, units }: Assembly): { operations: Operation[] } {
  const onward = (grouped: boolean): Operation[] =>
    units
      .filter((unit) => unit.next !== undefined && unit.fields.length > 1 === grouped)
      .map((unit) => ({
        condition: unit.fields
          .map(({ name }) => name)
          .sort()
          .map((name) => `${name}=passed`)
          .join(","),
        dispatch: unit.next as string,
        side_effect: null,
      }))
      .sort((a, b) => (a.condition.replaceAll("=", " ") < b.condition.replaceAll("=", " ") ? -1 : 1));
  const judged = [...fields.values()].flatMap(({ name, routing }) =>
    [...routing].flatMap(([verdict, { to, counter, limit, escalate, mind }]): Operation[] => [
      ...(limit && escalate
        ? [{ condition: `${name}=${verdict},${counter}>=${limit}`, dispatch: escalate, side_effect: null }]
        : []),
      { condition: `${name}=${verdict}`, dispatch: to, side_effect: limit ? `${counter}+1` : null, mind },
    ]),
  );
  return { operations: [...onward(true), ...onward(false), ...judged] };
}
