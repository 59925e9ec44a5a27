/** The way through an assembly: what runs together, in which order, and whether it can finish. */
import { type Field, STOP, type Unit, type Way } from "./assembly.js";
import { type Reader, warn } from "./reading.js";

type Linked = Pick<Field, "name" | "needs" | "place">;

/** Everything that `start` leads to, itself only if by a cycle. */
function reach<T>(start: T, onward: (from: T) => T[]): Set<T> {
  const found = new Set(onward(start));
  for (const at of found) for (const next of onward(at)) found.add(next);
  return found;
}

/** Each cycle once, as the things on it. */
function cyclesIn<T>(things: T[], onward: (from: T) => T[]): T[][] {
  // The search is quadratic, so first what no cycle leads to is taken away, which is usually everything.
  const waysIn = new Map(things.map((thing) => [thing, 0]));
  for (const next of things.flatMap(onward)) waysIn.set(next, (waysIn.get(next) ?? 0) + 1);
  const free = new Set(things.filter((thing) => waysIn.get(thing) === 0));
  for (const thing of free) {
    for (const next of onward(thing)) if (waysIn.set(next, (waysIn.get(next) ?? 0) - 1).get(next) === 0) free.add(next);
  }
  const all = things.filter((thing) => !free.has(thing));
  const reached = new Map(all.map((start) => [start, reach(start, onward)]));
  const cycles = all.map((start) =>
    all.filter((other) => reached.get(start)?.has(other) && reached.get(other)?.has(start)),
  );
  return cycles.filter((cycle, i) => cycle[0] === all[i]);
}

export function checkInputCycles(fields: ReadonlyMap<string, Linked>): void {
  for (const cycle of cyclesIn([...fields.values()], ({ needs }) => needs.flatMap((name) => fields.get(name) ?? []))) {
    cycle[0]?.place
      .at("inputs")
      .fault(
        `The inputs of ${cycle.map(({ name }) => name).join(", ")} form a cycle.`,
        'Remove one. To read a later field on rework, write "feedback": "artifacts/FIELD.json".',
      );
  }
}

/** The unit of each field. */
export function groupFields(fields: ReadonlyMap<string, Field>): Map<string, Unit> {
  const units = new Map<string, Unit>();
  for (const { name, parallel, place } of fields.values()) {
    if (!parallel) continue;
    const members = [...fields.values()].filter((other) => other.name === name || parallel.includes(other.name));
    const known = members.flatMap((member) => units.get(member.name) ?? [])[0];
    if (known && (known.fields.length !== members.length || members.some((member) => !known.fields.includes(member))))
      place.at("parallel").fault(`The members of ${name}'s group list it differently.`, "Give each the same parallel.");
    if (known) continue;
    const next = members.find((member) => member.next !== undefined)?.next;
    if (next === undefined) place.at("parallel").fault(`The group of ${name} has no next.`, 'Add "next" to a member.');
    const unit = {
      id: members.length > 1 ? `group_${members[0]?.name.slice("generate_".length)}` : name,
      fields: members,
      next,
    };
    for (const member of members) units.set(member.name, unit);
  }
  for (const field of fields.values()) {
    const next = field.kind === "generate" ? field.next : undefined;
    if (!units.has(field.name)) units.set(field.name, { id: field.name, fields: [field], next });
  }
  return units;
}

/** Every way out of a unit. */
export function waysOf({ next, fields }: Unit): Pick<Way, "to" | "limit" | "mind">[] {
  if (next !== undefined) return [{ to: next }];
  const ways = [...(fields[0] as Field).routing.values()];
  return [...ways, ...ways.flatMap(({ limit, escalate }) => (limit && escalate ? { to: escalate } : []))];
}

/** Gives the units that can be reached, each before all that it leads to other than by a cycle. */
export function orderUnits(
  reader: Reader,
  fields: ReadonlyMap<string, Field>,
  units: ReadonlyMap<string, Unit>,
): Unit[] {
  const ways = new Map(
    [...units.values()].map((unit) => [unit, waysOf(unit).flatMap(({ to }) => units.get(to) ?? [])]),
  );
  const onward = (unit: Unit): Unit[] => ways.get(unit) ?? [];
  const all = [...fields.values()];
  const followers = new Set(all.map(({ next }) => next));
  const first = all.find(({ name }) => !followers.has(name));
  // A field that only rework leads to is pointed at by no `next` either, but its inputs give it away.
  const entry = units.get((first?.needs.length === 0 ? first : (all[0] as Field)).name) as Unit;

  const [order, seen] = [[] as Unit[], new Set<Unit>()];
  const visit = (unit: Unit): void => {
    seen.add(unit);
    for (const next of onward(unit)) if (!seen.has(next)) visit(next);
    order.push(unit);
  };
  visit(entry);
  order.reverse();

  const endless = cyclesIn(order, (unit) => (unit.next === undefined ? [] : onward(unit)));
  for (const cycle of endless) {
    const names = cycle.flatMap((unit) => unit.fields.map(({ name }) => name)).join(", ");
    cycle[0]?.fields[0]?.place.fault(
      `The cycle of ${names} never stops: no discriminator is on it.`,
      'End it with "next": "stop".',
    );
  }
  if (endless.length === 0 && !order.some((unit) => waysOf(unit).some(({ to }) => to === STOP)))
    entry.fields[0]?.place.fault("The assembly cannot finish: nothing leads to stop.", 'Route a verdict to "stop".');

  const avoiding = new Map<Unit, Set<Unit>>();
  const before = (barred: Unit): Set<Unit> => {
    const found = avoiding.get(barred) ?? reach(entry, (unit) => (unit === barred ? [] : onward(unit))).add(entry);
    avoiding.set(barred, found);
    return found;
  };
  const needed = new Set<string>();
  for (const unit of order) {
    for (const { name, needs, place } of unit.fields) {
      for (const need of needs) {
        const source = units.get(need) as Unit;
        needed.add(need);
        if (source === unit) continue;
        if (!before(unit).has(source)) {
          const why = seen.has(source) ? "only runs after it" : "nothing leads to";
          place
            .at("inputs")
            .fault(
              `The assembly cannot finish: ${name} needs ${need}, which ${why}.`,
              `Route to ${need} first, or remove the input.`,
            );
        } else if (before(source).has(unit)) {
          warn(
            reader,
            place.at("inputs"),
            `${name} can be reached without ${need}, and then goes without that input.`,
            "Check the routing.",
          );
        }
      }
    }
  }
  for (const { name, place } of all) {
    if (!seen.has(units.get(name) as Unit) && !needed.has(name))
      warn(reader, place, `Nothing leads to ${name}, so it never runs.`, "Route to it, or remove it.");
  }
  return order;
}
