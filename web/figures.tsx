/** The four figures at the head of a run. */
import type { ComponentChildren, VNode } from "preact";
import { count, formatDuration, formatUsd, grouped } from "../src/base/words.js";
import type { Overview, RunSummary } from "../src/engine/view/overview.js";
import { Meter } from "./parts.js";
import { compact, costText, dateText, runStatus, standing, type Tone, tokensOf } from "./words.js";

const NEARLY_SPENT = 0.9;
const LEAST_SAMPLE = 10;

/** In items while any are left, since they are most of the work, and otherwise in steps. */
export function progressOf({ items, steps }: RunSummary): { done: string; of: string; share: number } {
  const [{ settled, total }, noun] = items.settled < items.total ? [items, "item"] : [steps, "step"];
  return { done: grouped(settled), of: `of ${count(total, noun)}`, share: settled / total };
}

/** The measure of spend that is nearest to its limit. */
export function budgetOf({ budget, spent, unconfirmed }: RunSummary): { share: number; tone: Tone; limit: string } {
  const { usd, tokens, calls } = budget;
  const measures: [used: number, most: number | undefined, text: (most: number) => string][] = [
    [
      spent.pricedUsd + (unconfirmed.usd ?? 0),
      usd,
      (most) => `${spent.usd === null ? "· budget" : "of"} ${formatUsd(most)}`,
    ],
    [
      tokensOf(spent) + tokensOf(unconfirmed),
      tokens,
      (most) => `· ${compact(tokensOf(spent))} of ${compact(most)} tokens`,
    ],
    [spent.calls + unconfirmed.calls, calls, (most) => `· ${grouped(spent.calls)} of ${count(most, "call")}`],
  ];
  const [{ share, limit } = { share: 0, limit: "" }] = measures
    .flatMap(([used, most, text]) =>
      most === undefined ? [] : { share: most > 0 ? used / most : 0, limit: text(most) },
    )
    .sort((a, b) => b.share - a.share);
  return { share, limit, tone: share >= NEARLY_SPENT ? "needs" : "idle" };
}

/** For a loop that is under way, at the rate so far. Items that were kept, or an earlier round, would falsify that. */
function whatIsLeft({ graph, costs, status, tally, workedMs, lastAt }: Overview): string | undefined {
  const loop = graph.boxes.find((box) => box.status === "active" && (box.total ?? 0) > box.counts.settled);
  const [span, ...later] = loop?.spans ?? [];
  if (!loop?.traits.includes("each") || !span || later.length > 0 || tally.kept > 0) return undefined;
  const { id, total = 0, counts } = loop;
  if (counts.settled < LEAST_SAMPLE || (status !== "running" && status !== "paused")) return undefined;
  const factor = (total - counts.settled) / counts.settled;
  const own = costs.steps.rows.filter(({ name }) => name === id || name.startsWith(`${id}.`));
  const usd = own.some((cost) => cost.usd === null) ? 0 : own.reduce((sum, cost) => sum + cost.pricedUsd, 0);
  const time = formatDuration(factor * Math.min(workedMs, lastAt - span.began));
  return `${id} needs about ${time}${usd > 0 ? ` and ${formatUsd(factor * usd)}` : ""} more`;
}

export function Figures({ run }: { run: Overview }): VNode {
  const { steps, items, spent, unconfirmed, tally, workedMs, budget } = run;
  const [progress, { share, tone, limit }] = [progressOf(run), budgetOf(run)];
  const refusals = Object.entries(tally.refusals).sort(([, a], [, b]) => b - a);
  const refused = refusals.reduce((sum, [, times]) => sum + times, 0);
  const { decided, split } = tally.votes;
  const left = whatIsLeft(run);
  const mostMs = (budget.hours ?? 0) * 3_600_000;
  return (
    <div class="figures">
      <Figure
        title="Progress"
        value={progress.done}
        unit={progress.of}
        meter={<Meter share={progress.share} tone={standing(runStatus(run))[1]} />}
      >
        {items.settled < items.total
          ? `${steps.settled} of ${count(steps.total, "step")}`
          : items.total > 0
            ? count(items.total, "item")
            : `${count(tally.accepted, "answer")} accepted`}
        {items.failed > 0 && <span class="bad toned"> · {grouped(items.failed)} failed</span>}
        {left && ` · ${left}`}
        {tally.kept > 0 && ` · ${grouped(tally.kept)} kept from earlier`}
      </Figure>
      <Figure title="Spend" value={costText(spent)} unit={limit} meter={<Meter share={share} tone={tone} />}>
        {count(spent.calls, "call")} · {compact(spent.inputTokens)} tokens in, {compact(spent.outputTokens)} out
        {unconfirmed.calls > 0 &&
          ` · ${count(unconfirmed.calls, "call")} unconfirmed (${costText(unconfirmed)} at most)`}
      </Figure>
      <Figure
        title="Work"
        value={formatDuration(workedMs)}
        unit={mostMs > 0 ? `of ${formatDuration(mostMs)}` : ""}
        meter={<Meter share={workedMs / mostMs} tone={workedMs >= NEARLY_SPENT * mostMs ? "needs" : "idle"} />}
      >
        Began {dateText(run.startedAt)}
      </Figure>
      <Figure
        title="Refused"
        value={grouped(refused)}
        unit={refused === 1 ? "attempt" : "attempts"}
        meter={<Meter share={refused / (refused + tally.accepted)} tone="idle" />}
      >
        {[
          ...refusals.map(([gate, times]) => `${grouped(times)} ${gate === "attempt" ? "unusable" : `by ${gate}`}`),
          ...(tally.escalations > 0 ? [`${grouped(tally.escalations)} escalated`] : []),
          ...(decided > 0 ? [`${count(decided, "vote")} decided`] : []),
          ...(split > 0 ? [`${count(split, "vote")} split`] : []),
        ].join(" · ") || "No gate has refused anything"}
      </Figure>
    </div>
  );
}

interface FigureProps {
  title: string;
  value: string;
  unit: string;
  meter: VNode;
  children: ComponentChildren;
}

function Figure({ title, value, unit, meter, children }: FigureProps): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <p>
        <strong>{value}</strong> <span class="dim">{unit}</span>
      </p>
      {meter}
      <p class="dim small">{children}</p>
    </section>
  );
}
