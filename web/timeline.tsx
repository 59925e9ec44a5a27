/** When each step was at work, under a chart of what had been spent by then. */
import { scaleLinear } from "d3-scale";
import { area, curveStepAfter, line } from "d3-shape";
import type { VNode } from "preact";
import { formatDuration, formatUsd, grouped } from "../src/base/words.js";
import type { Reading, Span } from "../src/core/course.js";
import type { Box, Graph } from "../src/engine/view/graph.js";
import type { Overview } from "../src/engine/view/overview.js";
import { axisOf } from "./clock.js";
import { Card } from "./parts.js";
import { stepLink } from "./place.js";
import { compact, now, standing, statusIn } from "./words.js";

/** The chart shows the first of these that the run has any of. */
const SERIES: [title: string, of: (reading: Reading) => number, text: (amount: number) => string][] = [
  ["Spend", ([, usd]) => usd, formatUsd],
  ["Tokens", ([, , tokens]) => tokens, compact],
  ["Accepted", ([, , , accepted]) => accepted, grouped],
];

export function Timeline({ run }: { run: Overview }): VNode {
  const began = Date.parse(run.startedAt);
  // A run that has waited all night would else be squeezed into a corner.
  const end = Math.max(began + 1, run.lastAt, run.status === "running" ? now() : 0);
  const { x, folds, ticks } = axisOf([began, end], run.readings, run.workedMs);
  return (
    <Card title="Timeline" aside={`${formatDuration(end - began)} in all`}>
      <div class="timeline">
        <Chart readings={run.readings} x={x} />
        {lanesOf(run.graph, 0).map(([box, depth, key]) => (
          <div key={key} class="lane">
            <a href={stepLink(run.run, box.path)} style={{ paddingLeft: `${12 * depth}px` }}>
              {box.id}
            </a>
            <div>
              {box.spans.map((span, at) => {
                const isLast = at === box.spans.length - 1;
                const live = isLast && (span.path === undefined || span.ended === undefined);
                const [word, tone] = standing(live ? statusIn(run, box.status) : (span.status ?? "dropped"));
                const ended = live && tone === "busy" ? end : (span.ended ?? end);
                const text = describe(span, box, word, ended);
                const style = { left: `${x(span.began)}%`, width: `${x(ended) - x(span.began)}%` };
                return (
                  <a
                    key={at}
                    class={`span ${tone}`}
                    style={style}
                    title={text}
                    href={stepLink(run.run, span.path ?? box.path)}
                    tabIndex={-1}
                  >
                    <span class="unseen">{text}</span>
                  </a>
                );
              })}
            </div>
            <span class="dim">
              {box.status === "person"
                ? "waiting"
                : formatDuration(box.spans.reduce((sum, span) => sum + (span.ended ?? end) - span.began, 0))}
            </span>
          </div>
        ))}
        <div class="lane folds">
          <span />
          <div>
            {folds.map(([from, to]) => (
              <span
                key={from}
                style={{ left: `${x(from)}%`, width: `${x(to) - x(from)}%` }}
                title="A wait, drawn short"
              >
                {formatDuration(to - from).split(" ")[0]}
              </span>
            ))}
          </div>
        </div>
        <div class="lane axis">
          <span />
          <div>
            {ticks.map(([at, text]) => (
              <span key={at} style={{ left: `${x(at)}%` }}>
                {text}
              </span>
            ))}
          </div>
        </div>
      </div>
    </Card>
  );
}

function lanesOf({ boxes }: Graph, depth: number, above = ""): [Box, depth: number, key: string][] {
  return boxes
    .filter(({ spans }) => spans.length > 0)
    .sort((a, b) => (a.spans[0] as Span).began - (b.spans[0] as Span).began)
    .flatMap((box) => [
      [box, depth, above + box.id],
      ...(box.inner ? lanesOf(box.inner, depth + 1, `${above}${box.id}.`) : []),
    ]);
}

function describe({ path, began, route }: Span, { id }: Box, word: string, ended: number): string {
  return `${path ?? id}: ${word}, ${formatDuration(ended - began)}${route ? `, ${route.verdict} → ${route.to}` : ""}`;
}

function Chart({ readings, x }: { readings: Reading[]; x: (time: number) => number }): VNode | null {
  const last = readings.at(-1) as Reading;
  const [title, of, text] = SERIES.find(([, of]) => of(last) > 0) ?? [];
  if (!of || !text) return null;
  const y = scaleLinear([0, of(last)], [100, 4]);
  const points = [
    ...readings.map((reading): [number, number] => [x(reading[0]), y(of(reading))]),
    [100, y(of(last))] as [number, number],
  ];
  return (
    <div class="lane chart">
      <span>{title}</span>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`${title} over time`}>
        <path
          class="area"
          d={
            area()
              .curve(curveStepAfter)
              .y0(100)
              .y1(([, top]) => top)(points) ?? ""
          }
        />
        <path class="line" d={line().curve(curveStepAfter)(points) ?? ""} />
      </svg>
      <span class="dim">{text(of(last))}</span>
    </div>
  );
}
