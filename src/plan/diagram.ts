/** What a picture of a plan shows, whoever draws it. */
import type { Plan, Route, Step } from "./plan.js";

export interface Arrow {
  from: string;
  /** A step of the same plan, or for a route also `stop` or `fail`. */
  to: string;
  kind: "uses" | "needs" | "route" | "back";
  /** For a route: the verdicts that take it, with its limit. */
  label?: string;
}

/** At most one from any step to any other. A route stands for the dependency that runs beside it. */
export function arrowsOf({ steps }: Plan): Arrow[] {
  const arrows = new Map<string, Arrow>();
  for (const step of steps) {
    for (const [label, { to, backward }] of labelledRoutes(step)) {
      const before = arrows.get(`${step.id} ${to}`)?.label;
      const kind = backward ? "back" : "route";
      arrows.set(`${step.id} ${to}`, { from: step.id, to, kind, label: before ? `${before}, ${label}` : label });
    }
  }
  for (const step of steps) {
    for (const kind of ["uses", "needs"] as const) {
      for (const from of step[kind]) {
        if (!arrows.has(`${from} ${step.id}`)) arrows.set(`${from} ${step.id}`, { from, to: step.id, kind });
      }
    }
  }
  return [...arrows.values()];
}

function* labelledRoutes({ routes = {}, then }: Step): Generator<[string, Route]> {
  for (const [verdict, first] of Object.entries(then ? { ...routes, then } : routes)) {
    for (let route: Route | undefined = first; route; route = route.else) {
      const label = route === first ? verdict : `${verdict} past its limit`;
      yield [route.limit === undefined ? label : `${label} (limit ${route.limit})`, route];
    }
  }
}

/** In a few words, such as `each`, `ask`, `vote 3`, `cite`. */
export function traitsOf({ loop, action, access, vote, bestOf, gates }: Step): string[] {
  const traits = [
    loop && (loop.repeat === undefined ? "each" : `repeat ${loop.repeat}`),
    action.verb,
    access === "write" && "writes",
    vote && `vote ${vote.lead}`,
    bestOf && `best of ${bestOf.count}`,
    // Every step that writes has these two.
    ...gates.map(({ kind }) => kind !== "files" && kind !== "merge" && kind),
  ];
  return [...new Set(traits.filter((trait) => typeof trait === "string"))];
}
