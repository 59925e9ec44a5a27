/** Which lanes a lane comes after. Whatever the contract's order, those that judge come after every change. */
import { mutates } from "../contract/rules.js";
import type { Lane, Orchestration } from "./orchestration.js";

export function precedentsOf(lane: Lane, orchestration: Orchestration): Lane[] {
  const stages = stagesOf(orchestration);
  const at = stages.findIndex((stage) => stage.includes(lane));
  return stages.slice(0, at).flat();
}

export function judges(lane: Lane): boolean {
  return !mutates(lane) && (lane.role === "review" || lane.role === "red-team");
}

/** The lanes of a stage run side by side. */
function stagesOf({ pattern, lanes, unrolled }: Orchestration): Lane[][] {
  if (pattern === "pipeline" || !unrolled) {
    const end = lanes.findLastIndex(mutates) + 1;
    const early = lanes.slice(0, end);
    return [...early.filter((lane) => !judges(lane)), ...early.filter(judges), ...lanes.slice(end)].map((lane) => [
      lane,
    ]);
  }
  const sums = (lane: Lane): boolean => !mutates(lane) && lane.role === "synthesis";
  return [
    lanes.filter((lane) => !mutates(lane) && !judges(lane) && !sums(lane)),
    ...lanes.filter(mutates).map((lane) => [lane]),
    lanes.filter(judges),
    lanes.filter(sums),
  ];
}
