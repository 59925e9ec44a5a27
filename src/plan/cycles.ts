import type { Place } from "./faults.js";
import type { Step } from "./plan.js";
import { allRoutes } from "./routes.js";

const STEPS_NAMED = 12;

/** Reports steps that wait for each other. `place` is that of the map of steps. */
export function checkCycles(steps: Step[], place: Place): void {
  const waitsFor = new Map(steps.map((step) => [step.id, [...step.uses, ...step.needs]]));
  for (const step of steps) {
    for (const route of allRoutes(step)) if (!route.backward) waitsFor.get(route.to)?.push(step.id);
  }

  // Depth first with a stack of its own, since a chain may be 100,000 steps long.
  const path: string[] = [];
  const depthOf = new Map<string, number | "done">();
  for (const { id: start } of steps) {
    if (!depthOf.has(start)) depthOf.set(start, path.push(start) - 1);
    for (let id = path.at(-1); id !== undefined; id = path.at(-1)) {
      const next = waitsFor.get(id)?.pop();
      if (next === undefined) {
        depthOf.set(id, "done");
        path.pop();
        continue;
      }
      const depth = depthOf.get(next);
      if (depth === undefined) depthOf.set(next, path.push(next) - 1);
      else if (depth !== "done") {
        const more = path.length - depth - STEPS_NAMED;
        const cycle = [...path.slice(depth, depth + STEPS_NAMED), ...(more > 0 ? [`(${more} more)`] : []), next];
        place
          .at(next)
          .fault(
            `These steps wait for each other: ${cycle.join(" -> ")}.`,
            "Remove one link. To loop, use a backward route with a limit, and latest(step) to read an earlier round.",
          );
      }
    }
  }
}
