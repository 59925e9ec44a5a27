/** Where the boxes and arrows of a plan go. A nested plan is laid out first, and is then one box of the plan around it. */
import { Graph as Dagre, type EdgeLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import type { Graph } from "../src/engine/view/graph.js";

export const BOX = { width: 208, height: 50, padding: 12 };
const END = { width: 52, height: 24 };
const LABEL = { character: 6, height: 16, most: 30 };

export interface Frame {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  width: number;
  height: number;
  /** By id, with `stop` and `fail` if a route leads there. */
  frames: Map<string, Frame & { inner?: Layout }>;
  /** By `keyOf` the arrow. One that is only implied by others has none. */
  lines: Map<string, { points: Point[]; label: Point }>;
}

type Arrow = Graph["arrows"][number];

export const keyOf = ({ from, to }: Arrow): string => `${from} ${to}`;

export function labelOf({ label = "", taken }: Arrow): { text: string; width: number; height: number } {
  const text = `${taken > 0 ? `${taken}× ` : ""}${label.length > LABEL.most ? `${label.slice(0, LABEL.most)}…` : label}`;
  return { text, width: LABEL.character * text.length, height: LABEL.height };
}

/** Equal for graphs with the same layout. */
export function shapeOf({ boxes, arrows }: Graph): string {
  return JSON.stringify([boxes.map(({ id, inner }) => [id, inner && shapeOf(inner)]), arrows.map(keyOf)]);
}

export function layOut({ boxes, arrows }: Graph): Layout {
  const dagre = new Dagre().setGraph({ nodesep: 20, ranksep: 30, edgesep: 16, marginx: 2, marginy: 2 });
  const inners = new Map(boxes.map(({ id, inner }) => [id, inner && layOut(inner)]));
  for (const [id, inner] of inners) {
    const width = Math.max(BOX.width, (inner?.width ?? 0) + 2 * BOX.padding);
    dagre.setNode(id, { width, height: BOX.height + (inner ? inner.height + BOX.padding : 0) });
  }
  const drawn = arrows.filter((arrow) => arrow.label !== undefined || !isImplied(arrow, arrows));
  for (const arrow of drawn) {
    if (!inners.has(arrow.to)) dagre.setNode(arrow.to, { ...END });
    // Room is left for the count, so that taking a route moves nothing.
    dagre.setEdge(arrow.from, arrow.to, arrow.label ? { ...labelOf({ ...arrow, taken: 10 }), labelpos: "c" } : {});
  }
  layout(dagre);
  const frames: Layout["frames"] = new Map();
  for (const id of dagre.nodes()) {
    const { x = 0, y = 0, width, height } = dagre.node(id) as NodeLabel;
    frames.set(id, { x: x - width / 2, y: y - height / 2, width, height, inner: inners.get(id) });
  }
  const lines: Layout["lines"] = new Map();
  for (const arrow of drawn) {
    const { points = [], x = 0, y = 0 } = dagre.edge(arrow.from, arrow.to) as EdgeLabel;
    lines.set(keyOf(arrow), { points, label: { x, y } });
  }
  const { width = 0, height = 0 } = boxes.length > 0 ? (dagre.graph() as Partial<Frame>) : {};
  return { width, height, frames, lines };
}

/** Whether a longer way leads to the same place. */
function isImplied(arrow: Arrow, arrows: Arrow[]): boolean {
  const reached = new Set([arrow.from]);
  for (const id of reached) {
    for (const other of arrows)
      if (other.from === id && other !== arrow && other.kind !== "back") reached.add(other.to);
    if (reached.has(arrow.to)) return true;
  }
  return false;
}
