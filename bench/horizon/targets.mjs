// The five targets. One that was measured on fewer steps than it names is not yet shown, unless it is already lost.
import { ARMS } from "./arms.mjs";
import { covered, number, percent } from "./figures.mjs";

const [MET, MISSED, UNSHOWN] = ["met", "MISSED", "not yet shown"];

/** `figures` is a map by the arm's name. Gives rows of { target, measured, verdict }. */
export function targetsOf(figures) {
  return [
    {
      target: "Running total, whole sums, with escalation: of 2,000 steps at least 95% accepted, at most 0.1% wrong",
      ...rates(figures.get("sums-escalation"), 2000, 0.95, 0.001),
    },
    {
      target: "Running total, cheap model alone, in columns: 3,000 dependent steps with no error",
      ...chain(figures.get("sums-columns"), 3000),
    },
    {
      target: "Extraction, strong model: of 200 tickets at least 90% accepted, at most 1% of those wrong",
      ...rates(figures.get("tickets-large-checks"), 200, 0.9, 0.01),
    },
    {
      target: "Extraction, cheap model alone: of 200 tickets at least half accepted, at most 5% of those wrong",
      ...rates(figures.get("tickets-checks"), 200, 0.5, 0.05),
    },
    { target: "A forecast from 100 labelled steps covers the observed error rate in each arm", ...forecasts(figures) },
  ];
}

const NOT_RUN = { measured: "not run", verdict: UNSHOWN };

function rates(arm, size, leastAccepted, mostWrong) {
  if (!arm) return NOT_RUN;
  const { steps, accepted, wrong, acceptance, error } = arm;
  const measured = `${number(accepted)} of ${number(steps)} accepted (${percent(acceptance.value)}), ${wrong} wrong (${percent(error.value)})`;
  const best = { steps: Math.max(size, steps), accepted: accepted + Math.max(0, size - steps) };
  const possible = best.accepted / best.steps >= leastAccepted && wrong / best.accepted <= mostWrong;
  return { measured, verdict: verdictOf(possible, steps >= size) };
}

function chain(arm, size) {
  if (!arm) return NOT_RUN;
  const measured = `${number(arm.reached)} of ${number(arm.steps)} steps with no error`;
  return { measured, verdict: verdictOf(arm.reached >= Math.min(size, arm.steps), arm.steps >= size) };
}

/** A conversation is one item to a forecast, and not a hundred steps. */
function forecasts(figures) {
  const arms = ARMS.filter(({ turns }) => !turns);
  const tested = arms.flatMap(({ name }) => figures.get(name) ?? []).filter((one) => covered(one) !== undefined);
  if (tested.length === 0) return NOT_RUN;
  const hits = tested.filter(covered).length;
  const measured = `covered in ${hits} of ${tested.length} arms tested, out of ${arms.length}; conversations have no forecast`;
  return { measured, verdict: verdictOf(hits === tested.length, tested.length === arms.length) };
}

const verdictOf = (possible, whole) => (possible ? (whole ? MET : UNSHOWN) : MISSED);
