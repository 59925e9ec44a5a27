/** Tables of items, samples and steps. The server filters and pages a loop's. */
import type { VNode } from "preact";
import { count, grouped, shellWord } from "../src/base/words.js";
import type { Box } from "../src/engine/view/graph.js";
import type { Filter, Row } from "../src/engine/view/items.js";
import type { Overview } from "../src/engine/view/overview.js";
import type { StepView } from "../src/engine/view/step.js";
import type { Query } from "../src/ui/address.js";
import { report, useView } from "./api.js";
import { Badge, Card, Empty, Loaded } from "./parts.js";
import { stepLink } from "./place.js";
import { type Column, Table } from "./table.js";
import { costText, statusIn } from "./words.js";

const FIRST_FAILURES = 3;

const FILTERS: Record<Filter, [label: string, empty: string]> = {
  all: ["All", "No item has begun."],
  failed: ["Failed", "No item has failed."],
  refused: ["Refused attempts", "No attempt was refused."],
  open: ["Under way", "No item is under way."],
};

export function Rows({ run, rows, header }: { run: Overview; rows: Row[]; header: string }): VNode {
  const columns: Column<Row>[] = [
    {
      header,
      cell: ({ path, label }) => (
        <a class="row label" href={stepLink(run.run, path)} title={label} data-row>
          {label}
        </a>
      ),
    },
    { header: "Status", cell: ({ status }) => <Badge status={statusIn(run, status)} /> },
    { header: "Output, or why not", kind: "wide", cell: ({ detail }) => <div class="one-line mono">{detail}</div> },
    { header: "Worker", cell: ({ worker }) => worker },
    { header: "Attempt", kind: "number", cell: ({ attempt }) => attempt },
    { header: "Its cost", kind: "number", cell: ({ usage }) => usage && costText(usage) },
  ];
  return <Table columns={columns} rows={rows} idOf={({ path }, at) => `${at} ${path}`} />;
}

export function Items({ run, step: { path, loop }, query }: { run: Overview; step: StepView; query: Query }): VNode {
  const { show = "all", find, after } = query as Query & { show?: Filter };
  const answer = useView(run.run, "items", { path, show, find, after });
  const link = (change: Query): string => stepLink(run.run, path, { show, find, ...change });
  const { settled = 0, failed = 0, refused = 0 } = loop?.counts ?? {};
  const open = loop?.open ?? 0;
  const totals = { all: settled + open, failed, refused, open };
  const search = (event: Event): void => {
    location.hash = link({ find: (event.target as HTMLInputElement).value.trim() });
  };
  return (
    <section class="card" aria-label="Items">
      <header>
        <nav class="filters" aria-label="Which items">
          {(Object.keys(FILTERS) as Filter[]).map((filter) => (
            <a
              key={filter}
              href={link({ show: filter })}
              aria-current={filter === show ? "page" : undefined}
              data-key={filter === "failed" ? "f" : undefined}
            >
              {FILTERS[filter][0]} {loop?.counts && <span class="dim">{grouped(totals[filter])}</span>}
            </a>
          ))}
        </nav>
        {!report && (
          <input
            key={find}
            type="search"
            aria-label="Find an item"
            placeholder="Find an item"
            defaultValue={find}
            onChange={search}
            data-key="/"
          />
        )}
      </header>
      <Loaded answer={answer}>
        {({ rows, next }) => (
          <>
            {rows.length > 0 ? (
              <Rows run={run} rows={rows} header="Item" />
            ) : (
              <Empty>{find ? `None of these has "${find}" in its name.` : FILTERS[show][1]}</Empty>
            )}
            <footer>
              <span class="dim">
                All of them as a file: <code>{`belay export ${run.run} ${shellWord(path)} --csv`}</code>
              </span>
              {after && <a href={link({})}>First page</a>}
              {next && (
                <a href={link({ after: next })} data-key="n">
                  Next page
                </a>
              )}
            </footer>
          </>
        )}
      </Loaded>
    </section>
  );
}

export function Failures({ run: { run }, loop: { id, path, counts } }: { run: Overview; loop: Box }): VNode {
  const { failed } = counts;
  const all = (
    <a href={stepLink(run, path, { show: "failed" })} data-key="f">
      See {failed === 1 ? "it" : "them all"}
    </a>
  );
  return (
    <Card title={`${count(failed, "item")} failed in ${id}`} aside={all}>
      <Loaded answer={useView(run, "items", { path, show: "failed" })}>
        {({ rows }) => (
          <ul class="failures">
            {rows.slice(0, FIRST_FAILURES).map((row) => (
              <li key={row.path} class="one-line">
                <a href={stepLink(run, row.path)} data-row>
                  {row.label}
                </a>{" "}
                <span class="dim">{row.detail}</span>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
