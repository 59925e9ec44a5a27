/** The plan as a picture, with how each step stands and the routes that were taken. */
import type { Point } from "@dagrejs/dagre";
import { curveBasis, line } from "d3-shape";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count, grouped } from "../src/base/words.js";
import type { Box, Graph } from "../src/engine/view/graph.js";
import type { Overview } from "../src/engine/view/overview.js";
import { BOX, type Frame, keyOf, type Layout, labelOf, layOut, shapeOf } from "./layout.js";
import { Card, Empty, Meter } from "./parts.js";
import { stepLink } from "./place.js";
import { standing, statusIn } from "./words.js";

/** A wide picture shrinks this far to fit, and scrolls beyond that. */
const LEAST_SCALE = 0.75;

/** A picture that is wider than this is given the whole page. */
const COLUMN_WIDTH = 480;

const curve = line<Point>(
  ({ x }) => x,
  ({ y }) => y,
).curve(curveBasis);

export function PlanGraph({ run, graph }: { run: Overview; graph: Graph }): VNode {
  const laid = useMemo(() => layOut(graph), [shapeOf(graph)]);
  const { width, height } = laid;
  return (
    <Card title="Plan" aside={graph.omitted > 0 && `${count(graph.omitted, "more step")} not drawn`}>
      {graph.boxes.length === 0 ? (
        <Empty>This plan has no steps yet. They show here as they are added.</Empty>
      ) : (
        <div class={`scroll graph ${width > COLUMN_WIDTH ? "broad" : ""}`}>
          <svg
            viewBox={`0 0 ${width} ${height}`}
            style={{ maxWidth: `${width}px`, minWidth: `${LEAST_SCALE * width}px` }}
            aria-label="The plan's steps"
          >
            <marker
              id="tip"
              viewBox="0 0 8 8"
              refX="7"
              refY="4"
              markerWidth="7"
              markerHeight="7"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
            <Level run={run} graph={graph} laid={laid} />
          </svg>
        </div>
      )}
    </Card>
  );
}

function Level({ run, graph, laid }: { run: Overview; graph: Graph; laid: Layout }): VNode {
  return (
    <>
      {graph.arrows.map((arrow) => {
        const [drawn, { text, width, height }] = [laid.lines.get(keyOf(arrow)), labelOf(arrow)];
        return (
          drawn && (
            <g key={keyOf(arrow)} class={`arrow ${arrow.kind} ${arrow.taken > 0 ? "taken" : ""}`}>
              <title>{`${arrow.from} → ${arrow.to}${arrow.label ? ` on ${arrow.label}, taken ${count(arrow.taken, "time")}` : ""}`}</title>
              <path d={curve(drawn.points) ?? ""} marker-end="url(#tip)" />
              <rect x={drawn.label.x - width / 2} y={drawn.label.y - height / 2} width={width} height={height} />
              <text {...drawn.label}>{text}</text>
            </g>
          )
        );
      })}
      {["stop", "fail"].map((id) => {
        const frame = laid.frames.get(id);
        return (
          frame && (
            <g key={id} class="end" transform={`translate(${frame.x} ${frame.y})`}>
              <rect width={frame.width} height={frame.height} rx={frame.height / 2} />
              <text x={frame.width / 2} y={frame.height / 2}>
                {id}
              </text>
            </g>
          )
        );
      })}
      {graph.boxes.map((box) => {
        const { x, y, width, height, inner } = laid.frames.get(box.id) as Frame & { inner?: Layout };
        const [word, tone] = standing(statusIn(run, box.status));
        return (
          <g key={box.id} class={`box ${tone} ${inner ? "nest" : ""}`} transform={`translate(${x} ${y})`}>
            <rect width={width} height={height} rx="8" />
            <foreignObject width={width} height={BOX.height}>
              <a href={stepLink(run.run, box.path)} title={box.reason ?? box.traits.join(" · ")} data-row>
                <p>
                  <b class="one-line">{box.id}</b>
                  <span class="toned">{box.round > 1 ? `round ${box.round}, ${word}` : word}</span>
                </p>
                <Tally box={box} />
              </a>
            </foreignObject>
            {box.inner && inner && (
              <g transform={`translate(${(width - inner.width) / 2} ${BOX.height})`}>
                <Level run={run} graph={box.inner} laid={inner} />
              </g>
            )}
          </g>
        );
      })}
    </>
  );
}

function Tally({ box: { traits, counts, total, status } }: { box: Box }): VNode {
  const { settled, failed } = counts;
  const sofar =
    total === undefined || settled === total ? `${grouped(settled)}×` : `${grouped(settled)} of ${grouped(total)}`;
  return (
    <>
      <p class="dim">
        <span class="one-line">{traits.join(" · ")}</span>
        <span>
          {(settled > 0 || total !== undefined) && sofar}
          {failed > 0 && <span class="bad toned"> {grouped(failed)} failed</span>}
        </span>
      </p>
      {total !== undefined && status === "active" && <Meter share={settled / total} />}
    </>
  );
}
