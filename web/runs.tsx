/** The runs of the folder. */
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { count, formatDuration } from "../src/base/words.js";
import type { RunList, RunSummary } from "../src/engine/view/overview.js";
import { address } from "../src/ui/address.js";
import { useAnswer } from "./api.js";
import { budgetOf, progressOf } from "./figures.js";
import { Badge, Card, Loaded, Meter, Problem, Scripted, When } from "./parts.js";
import { linkTo, type Place } from "./place.js";
import { Reminders } from "./reminders.js";
import { type Column, Table } from "./table.js";
import { costText, needsPerson, runStatus, standing } from "./words.js";

const COLUMNS: Column<RunSummary>[] = [
  { header: "Status", sortBy: runStatus, cell: (run) => <Badge status={runStatus(run)} /> },
  {
    header: "Run",
    kind: "wide",
    sortBy: ({ name }) => name,
    cell: ({ run, name, scripted, reason, waiting }) => (
      <>
        <a class="row" href={linkTo(run)} data-row>
          {name}
        </a>{" "}
        <span class="mono dim">{run}</span> {scripted && <Scripted />}
        <div class="dim one-line">{reason ?? waiting[0]?.reason}</div>
      </>
    ),
  },
  {
    header: "Progress",
    sortBy: (run) => progressOf(run).share,
    cell: (run) => {
      const { done, of, share } = progressOf(run);
      return (
        <div class="gauge">
          <span>
            {done} {of}{" "}
            {run.items.failed > 0 && <span class="bad toned">· {count(run.items.failed, "item")} failed</span>}
          </span>
          <Meter share={share} tone={standing(runStatus(run))[1]} />
        </div>
      );
    },
  },
  {
    header: "Spend",
    sortBy: ({ spent }) => spent.pricedUsd,
    cell: (run) => {
      const { share, tone, limit } = budgetOf(run);
      return (
        <div class="gauge">
          <span>
            {costText(run.spent)} <span class="dim">{limit}</span>
          </span>
          <Meter share={share} tone={tone} />
        </div>
      );
    },
  },
  { header: "Work", kind: "number", sortBy: (run) => run.workedMs, cell: (run) => formatDuration(run.workedMs) },
  { header: "Last change", kind: "number", sortBy: (run) => run.lastAt, cell: (run) => <When at={run.lastAt} /> },
];

export function RunsPage({ place: { query } }: { place: Place }): VNode {
  const answer = useAnswer<RunList & { folder: string }>(address(["runs"], { limit: query.limit }));
  const needy = answer.data?.runs.filter(({ waiting }) => waiting.some(needsPerson)) ?? [];
  useEffect(() => {
    document.title = `${needy.length > 0 ? `(${needy.length}) ` : ""}Runs · Belay`;
  }, [needy.length]);
  return (
    <Loaded answer={answer}>
      {({ folder, runs, unreadable, more }) => (
        <>
          <div class="heading">
            <h1>{folder}</h1>
            <span class="dim">{tallyOf(runs, more)}</span>
          </div>
          {needy.length > 0 && <Needy runs={needy} />}
          {unreadable.map(({ run, reason }) => (
            <Problem key={run} text={`${run}: ${reason}`} />
          ))}
          {runs.length + unreadable.length === 0 ? (
            <Welcome />
          ) : (
            <section class="card" aria-label="Runs">
              <Table columns={COLUMNS} rows={runs} idOf={({ run }) => run} />
              {more && (
                <footer>
                  <a href={`#${address([], { limit: String(4 * (runs.length + unreadable.length)) })}`} data-key="n">
                    Older runs
                  </a>
                </footer>
              )}
            </section>
          )}
          <Reminders />
        </>
      )}
    </Loaded>
  );
}

function tallyOf(runs: RunSummary[], more: boolean): string {
  if (runs.length === 0) return "";
  const pricedUsd = runs.reduce((sum, { spent }) => sum + spent.pricedUsd, 0);
  const whole = runs.every(({ spent }) => spent.usd !== null && !spent.incomplete);
  const statuses = (["running", "failed"] as const).flatMap((status) => {
    const { length } = runs.filter((run) => run.status === status);
    return length > 0 ? `${length} ${status}` : [];
  });
  const cost = costText({ usd: whole ? pricedUsd : null, pricedUsd });
  return [`${more ? "The latest " : ""}${count(runs.length, "run")}`, ...statuses, `${cost} in all`].join(" · ");
}

function Needy({ runs }: { runs: RunSummary[] }): VNode {
  return (
    <section class="call needs" aria-label="Needs you">
      <h2>Needs you</h2>
      {runs.map(({ run, name, waiting }) => (
        <p key={run} class="brief">
          <a href={linkTo(run)} data-row>
            {name}
          </a>{" "}
          <span class="mono dim">{run}</span> {waiting.find(needsPerson)?.reason}
        </p>
      ))}
    </section>
  );
}

function Welcome(): VNode {
  return (
    <Card title="No runs in this folder yet">
      <div class="body">
        <p>A run shows here as soon as it starts. This one takes a second, and needs no model:</p>
        <pre class="text">{"belay init\nbelay run plan.yaml --worker mock/replies.yaml"}</pre>
        <p class="dim">
          If your runs are somewhere else, start <code>belay ui</code> in that folder.
        </p>
      </div>
    </Card>
  );
}
