/** One step, item, sample or check, with all that lies directly below it. */
import type { Span } from "../../core/course.js";
import { nestedPlan, stepsIn } from "../../core/graph.js";
import { childrenOf } from "../../core/nodes.js";
import { isSingle, nameOf } from "../../core/paths.js";
import type { Entry } from "../../core/records.js";
import type { Node, State } from "../../core/state.js";
import { traitsOf } from "../../plan/diagram.js";
import type { Plan, Step } from "../../plan/plan.js";
import { findStep } from "../look/show.js";
import { entriesOf, historyOf } from "../store/history.js";
import type { Run } from "../store/run.js";
import { type AttemptView, attemptsOf } from "./attempts.js";
import {
  type Counts,
  countsOf,
  drawGraph,
  type Graph,
  latestSpan,
  type Standing,
  standingOf,
  trailOf,
} from "./graph.js";
import { knownItems, type Row, rowFor } from "./items.js";
import { preview, show } from "./text.js";

const LISTED_BELOW = 500;

export interface StepView {
  path: string;
  status: Standing;
  reason?: string;
  traits: string[];
  /** The step's latest executions, if it is outside any loop. */
  rounds: Span[];
  /** For a loop. It has `counts` while it is the latest execution of its step. */
  loop?: { total: number; open: number; counts?: Counts };
  /** For a nested plan. */
  graph?: Graph;
  result?: string;
  attempts: AttemptView[];
  /** The steps of a nested plan, or a task's samples and the calls of its gates and its judge. */
  below: Row[];
  omitted: number;
  /** What the samples that passed their gates answered, the commonest first. */
  answers: { text: string; samples: number }[];
}

/** The path is exact: a bare name is a step's first round. `read` is its history, if the caller has that already. */
export async function viewStep(run: Run, path: string, read?: Entry[]): Promise<StepView> {
  const { state } = run;
  const name = nameOf(path);
  const [node, trail, known] = [state.index.nodes.get(path), trailOf(state, name), knownItems(run, path)];
  // The entries of a loop's items lie among its own, so these are not read if that can be helped.
  const history = known ? [] : (read ?? (await historyOf(run, path)));
  const forms = formsOf(state, name);
  if (!known && !node && history.length === 0 && (forms.length === 0 || !isSingle(path))) {
    // It throws, unless this is another name for an item.
    const found = await findStep(run, path);
    if (found.path !== path) return viewStep(run, found.path);
  }

  const latest = latestSpan(trail, path);
  const last = history.at(-1) ?? (latest && { status: latest.status, reason: trail.reason });
  const items = known ?? history.findLast((entry) => entry.items)?.items;
  const step = node?.step ?? forms[0];
  const plan = items ? undefined : node?.kind === "scope" ? node.plan : step && innerPlan(state, step, name);
  const nests = step?.action.verb === "steps" || step?.action.verb === "use";
  const entries = items ? [] : await entriesBelow(run, path, step);
  const below = items ? [] : await rowsBelow(run, path, node, entries);
  const result = nests && !node && !items ? history.at(-1)?.output : undefined;
  return {
    path,
    status: node ? standingOf(node) : last?.status === "rejected" ? "waiting" : (last?.status ?? "waiting"),
    reason: node ? undefined : last?.reason,
    traits: step ? traitsOf(step) : [],
    rounds: isSingle(path) ? trail.spans : [],
    loop: items && {
      total: items.count,
      open: node?.kind === "loop" ? node.items.size : 0,
      counts: latest && countsOf(trail),
    },
    graph: plan && latest && drawGraph(state, { plan, name, path }),
    result: result && (await show(run, result)),
    attempts: items || nests ? [] : await attemptsOf(run, history, forms, node?.kind === "task" ? node : undefined),
    below: below.slice(0, LISTED_BELOW),
    omitted: Math.max(0, below.length - LISTED_BELOW),
    answers: await answersIn(run, entries),
  };
}

function innerPlan(state: State, step: Step, name: string): Plan | undefined {
  return nestedPlan(step) ?? trailOf(state, name).plan;
}

/** Every step that has this name: as it is written, under each mind, and for a gate's call in each of its forms. */
function formsOf(state: State, name: string): Step[] {
  let [candidates, found, prefix] = [state.root.plan.steps, [] as Step[], ""];
  for (const id of name.split(".")) {
    prefix += prefix ? `.${id}` : id;
    found = candidates.filter((step) => step.id === id).flatMap((step) => [step, ...Object.values(step.minds ?? {})]);
    candidates = found.flatMap((step) => innerPlan(state, step, prefix)?.steps ?? [...stepsIn(step)].slice(1));
  }
  return found;
}

/** The latest of each path. */
async function entriesBelow(run: Run, path: string, step: Step | undefined): Promise<Entry[]> {
  const name = nameOf(path);
  const inner = Object.keys(trailOf(run.state, name).inner ?? {}).map((id) => `${name}.${id}`);
  const isBelow = (other: string): boolean =>
    other !== path && other.startsWith(path) && /^(@\d+)?(\.\w+(#\d+)?)?$/.test(other.slice(path.length));
  const entries = new Map<string, Entry>();
  for (const other of step?.vote || step?.bestOf ? [name, ...inner] : inner) {
    for await (const page of entriesOf(run, other, `"path":${JSON.stringify(path).slice(0, -1)}`))
      for (const entry of page) if (isBelow(entry.path)) entries.set(entry.path, entry);
  }
  return [...entries.values()];
}

async function answersIn(run: Run, entries: Entry[]): Promise<StepView["answers"]> {
  const answers = new Map<string, StepView["answers"][number]>();
  for (const { ballot, output, status } of entries) {
    if (!ballot || !output || status !== "accepted") continue;
    const answer = answers.get(ballot.key) ?? { text: await preview(run, output), samples: 0 };
    answer.samples++;
    answers.set(ballot.key, answer);
  }
  return [...answers.values()].sort((a, b) => b.samples - a.samples);
}

async function rowsBelow(run: Run, path: string, node: Node | undefined, entries: Entry[]): Promise<Row[]> {
  const labelOf = (other: string): string => other.slice(path.length).replace(/^\./, "");
  const rows = new Map<string, Row>();
  for (const entry of entries) rows.set(entry.path, await rowFor(run, entry, labelOf(entry.path)));
  for (const child of node ? childrenOf(node) : [])
    rows.set(child.path, { path: child.path, label: labelOf(child.path), status: standingOf(child), detail: "" });
  const tryOf = ({ label }: Row): number => Number(/^@(\d+)/.exec(label)?.[1] ?? 0);
  return [...rows.values()].sort((a, b) => tryOf(a) - tryOf(b));
}
