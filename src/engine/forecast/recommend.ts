/** The cheapest setup that can be shown to reach the target, or why there is none. */
import { LIMITS } from "../../base/limits.js";
import { count, grouped } from "../../base/words.js";
import type { Observed } from "./observe.js";
import { countsOf, predict, risksOf } from "./predict.js";
import { type Contender, contendersOf } from "./replay.js";
import type { Recommendation, Setup } from "./report.js";
import { boundsOf, type Risk } from "./statistics.js";

export function describeSetup({ worker, lead, escalate }: Pick<Setup, "worker" | "lead" | "escalate">): string {
  return (
    worker +
    (lead === null ? "" : ` with lead ${lead}`) +
    (escalate.length > 0 ? ` escalating to ${escalate.join(", ")}` : "")
  );
}

export function recommend(samples: Observed[], target: number, allowWrong: number): Recommendation {
  const whole = samples.filter(({ gap }) => gap === undefined);
  const weighed = contendersOf(whole).map((contender) => {
    const { worker, lead, escalate } = contender;
    return { contender, setup: { worker, lead, escalate, ...predict(contender, allowWrong) } };
  });
  const priced = weighed.every(({ setup }) => setup.usd !== null);
  const dollars = ({ usd }: Setup): number => (priced ? (usd?.estimate as number) : 0);
  weighed.sort(
    ({ setup: a }, { setup: b }) =>
      dollars(a) - dollars(b) || a.tokens.estimate - b.tokens.estimate || a.calls.estimate - b.calls.estimate,
  );
  const none = { choice: null, neededSample: null, setups: weighed.map(({ setup }) => setup) };
  if (weighed.length === 0)
    return { ...none, verdict: "incomplete", reason: `Nothing can be recommended: ${samples[0]?.gap}.` };

  const choice = none.setups.find(({ success }) => success.low >= target);
  if (choice) {
    const graded = whole.some(({ loops }) => loops.some(({ items }) => countsOf(items).graded > 0));
    const measure = priced ? "" : " Not every price is known, so the cheapest is the one with the fewest tokens.";
    return {
      ...none,
      verdict: "reached",
      choice,
      reason: `${describeSetup(choice)} is the cheapest that reaches the target${graded ? "" : " for being accepted, which is not being right"}.${measure}`,
    };
  }

  const [hopeful] = weighed
    .map(({ contender }) => ({ contender, needed: neededSample(contender, target, allowWrong) }))
    .filter(({ needed }) => needed < Number.POSITIVE_INFINITY)
    .sort((a, b) => a.needed - b.needed);
  if (hopeful) {
    const { contender, needed } = hopeful;
    const longer = contender.loops.every(({ size }) => needed > size)
      ? " That is more than the run has: no sample can show that so few items will go wrong. Allow some with `tolerate` and --allow-wrong, or add a gate that proves each answer."
      : "";
    const reason = `The sample is too small to show that any setup reaches the target. If its rates held, ${describeSetup(contender)} would take a sample of about ${grouped(needed)}.${longer}`;
    return { ...none, verdict: "sample too small", neededSample: needed, reason };
  }

  const faults = ({ loops }: Contender): number =>
    loops.reduce((sum, { items }) => sum + (countsOf(items).failed + countsOf(items).wrong) / items.length, 0);
  const [best] = weighed.toSorted(
    (a, b) => b.setup.success.estimate - a.setup.success.estimate || faults(a.contender) - faults(b.contender),
  );
  return { ...none, verdict: "out of reach", reason: whyNot((best as (typeof weighed)[number]).contender) };
}

/** To two figures. Infinite if the rates that were seen are themselves too high. */
function neededSample(contender: Contender, target: number, allowWrong: number): number {
  const risks = risksOf(contender, allowWrong);
  const sampled = Math.max(...contender.loops.map(({ items }) => items.length));
  const enough = (size: number): boolean => {
    const grown = (risk: Risk): Risk => ({
      ...risk,
      count: (risk.count * size) / sampled,
      of: (risk.of * size) / sampled,
    });
    return boundsOf(risks.map(grown)).low >= target;
  };
  for (let size = sampled; size < 1000 * LIMITS.items; ) {
    const step = 10 ** Math.max(0, Math.floor(Math.log10(size)) - 1);
    size = (Math.floor(size / step) + 1) * step;
    // With faults in the sample, a size beyond any run's means that the rate is at the limit or over it.
    if (size > LIMITS.items && risks.some((risk) => risk.count > 0 && risk.allowed < risk.size)) break;
    if (enough(size)) return size;
  }
  return Number.POSITIVE_INFINITY;
}

function whyNot(best: Contender): string {
  const { failed, wrong, graded } = countsOf(best.loops.flatMap(({ items }) => items));
  const sampled = best.loops.reduce((sum, { items }) => sum + items.length, 0);
  const found = [
    failed > 0 && `failed on ${failed} of ${count(sampled, "item")}`,
    wrong > 0 && `accepted ${count(wrong, "wrong answer")} in ${graded}`,
  ];
  const advice = [
    failed > 0 && "Failures need a stronger worker to escalate to (measure one with --try), or `tolerate`.",
    wrong > 0 &&
      "Wrong answers that are accepted need a cross-check, smaller steps or another worker: where one is the model's favourite, no lead helps.",
  ];
  return `At the rates seen, no setup reaches the target. The best, ${describeSetup(best)}, ${found.filter(Boolean).join(" and ")}. ${advice.filter(Boolean).join(" ")}`;
}
