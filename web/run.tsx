/** One run: what needs a person, its figures, and the view that is chosen. */
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { grouped } from "../src/base/words.js";
import type { Box, Graph } from "../src/engine/view/graph.js";
import type { Overview } from "../src/engine/view/overview.js";
import { report, useView } from "./api.js";
import { Spending } from "./costs.js";
import { Figures } from "./figures.js";
import { PlanGraph } from "./graph.js";
import { Failures } from "./items.js";
import { Mission } from "./mission.js";
import { Badge, Card, Loaded, Scripted, Text, When } from "./parts.js";
import { Patch } from "./patch.js";
import { linkTo, type Place, stepLink } from "./place.js";
import { Calls, Controls } from "./steering.js";
import { StepPage } from "./step.js";
import { Timeline } from "./timeline.js";
import { runStatus, standing } from "./words.js";

const LOOP_TABS = 4;

export function RunPage({ id, place }: { id: string; place: Place }): VNode {
  const answer = useView(id, "overview");
  const title = answer.data ? `${standing(runStatus(answer.data))[0]} · ${answer.data.name}` : id;
  useEffect(() => {
    document.title = `${title} · Belay`;
  }, [title]);
  return <Loaded answer={answer}>{(run) => <Run run={run} place={place} />}</Loaded>;
}

function Run({ run, place: { view, query } }: { run: Overview; place: Place }): VNode {
  const isMission = run.owner === "mission";
  const home = isMission ? "board" : "overview";
  const shown = view ?? home;
  const loops = loopsIn(run.graph);
  const tabs = [
    ...(isMission ? [["Board", linkTo(run.run, "board")]] : []),
    ["Overview", linkTo(run.run, "overview")],
    ...loops.slice(0, LOOP_TABS).map(({ id, path, total = 0 }) => [id, stepLink(run.run, path), grouped(total)]),
    ...(run.branch ? [["Changes", linkTo(run.run, "changes")]] : []),
  ];
  // An item is shown under the tab of its loop.
  const current = linkTo(run.run, shown, { path: query.path?.split("[")[0] });
  return (
    <>
      <div class="heading">
        <h1>{run.name}</h1>
        <Badge status={runStatus(run)} />
        {run.scripted && <Scripted />}
        {run.limit !== null && (
          <span class="tag">
            {run.sampled ? "a sample of" : "only the first"} {run.limit}
          </span>
        )}
        <span class="dim">
          last change <When at={run.lastAt} />
        </span>
        {!report && <Controls run={run} />}
      </div>
      <Calls run={run} only={shown === "step" ? query.path : undefined} />
      {shown === "overview" && <Figures run={run} />}
      <nav class="tabs" aria-label="Views">
        {tabs.map(([label, link, note], at) => (
          <a key={link} href={link} data-key={at + 1} aria-current={link === current ? "page" : undefined}>
            {label} {note && <span class="pill">{note}</span>}
          </a>
        ))}
      </nav>
      {shown === "step" ? (
        <StepPage key={query.path} run={run} query={query} />
      ) : shown === "board" ? (
        <Mission run={run.run} />
      ) : shown === "changes" ? (
        <Changes run={run} />
      ) : (
        <div class="columns">
          <PlanGraph run={run} graph={run.graph} />
          <div class="stack">
            {run.hasResult && <Result run={run.run} />}
            {run.status === "done" && run.branch && run.branch.head !== run.branch.base && <Changes run={run} folded />}
            {loops
              .filter(({ counts }) => counts.failed > 0)
              .slice(0, LOOP_TABS)
              .map((loop) => (
                <Failures key={loop.path} run={run} loop={loop} />
              ))}
            <Inputs run={run.run} />
            <Timeline run={run} />
            <Spending run={run} />
          </div>
        </div>
      )}
    </>
  );
}

function loopsIn({ boxes }: Graph): Box[] {
  return boxes.flatMap((box) => (box.total !== undefined ? [box] : box.inner ? loopsIn(box.inner) : []));
}

function Changes({ run: { run, branch }, folded }: { run: Overview; folded?: boolean }): VNode {
  const aside = (
    <>
      on {branch?.name} · take them with <code>belay apply {run}</code>
    </>
  );
  return (
    <Card title="Changes" aside={aside}>
      <Patch run={run} folded={folded} />
    </Card>
  );
}

/** Those that are not empty. For a goal or a team, they say what it was to do. */
function Inputs({ run }: { run: string }): VNode | null {
  const { data = [] } = useView(run, "inputs");
  return data.length === 0 ? null : (
    <Card title="Inputs">
      <dl class="body inputs">
        {data.map(({ name, text }) => (
          <div key={name}>
            <dt class="dim one-line">{name}</dt>
            <dd class="reason">{text}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

function Result({ run }: { run: string }): VNode {
  return (
    <Card title="Result">
      <div class="body result">
        <Loaded answer={useView(run, "result")}>{({ text }) => <Text text={text} />}</Loaded>
      </div>
    </Card>
  );
}
