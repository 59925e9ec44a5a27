import { count, formatDuration, formatUsd, grouped } from "../../base/words.js";
import type { Shortfall } from "../../core/budget.js";
import type { Event } from "../../core/events.js";
import type { Task } from "../../core/state.js";

/** The run's budget pauses it until a person gives more. A nested plan's is part of the plan, so it fails the step. */
export function shortEvent({ path }: Task, lane: string, short: Shortfall): Event {
  const reason = describe(short);
  if (short.nested) return { type: "faulted", path, reason };
  const enough = 2 * Math.max(short.limit, short.used + short.wanted) || 1;
  const more = { [short.measure === "unpriced" ? "tokens" : short.measure]: Number(enough.toPrecision(2)) };
  return { type: "stalled", lane, cause: "budget", reason, more };
}

function describe({ nested, measure, limit, used, wanted }: Shortfall): string {
  const budget = nested ? "its plan's own budget" : "the budget";
  switch (measure) {
    case "hours":
      return `${budget} of ${formatDuration(limit * 3_600_000)} of work is used up`;
    case "calls":
      return `${budget} of ${count(limit, "call")} is used up`;
    case "usd":
      return `${formatUsd(used)} of ${budget} of ${formatUsd(limit)} is used, and the next call may cost ${formatUsd(wanted)}`;
    case "tokens":
      return `${grouped(used)} of ${budget} of ${grouped(limit)} tokens are used, and the next call may take ${grouped(wanted)}`;
    case "unpriced":
      return `a model whose price is unknown is held to ${grouped(limit)} tokens, and ${grouped(used)} are used; give it a \`price\` in belay.yaml, or set a budget of tokens`;
  }
}
