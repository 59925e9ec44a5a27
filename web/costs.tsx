/** Spend by step and by worker. */
import type { VNode } from "preact";
import { grouped } from "../src/base/words.js";
import type { Cost } from "../src/engine/look/costs.js";
import type { Overview } from "../src/engine/view/overview.js";
import { Card, Empty, Meter } from "./parts.js";
import { type Column, Table } from "./table.js";
import { compact, costText, tokensOf } from "./words.js";

export function Spending({ run: { costs, spent } }: { run: Overview }): VNode {
  if (spent.calls === 0) {
    return (
      <Card title="Spend">
        <Empty>No model has been called.</Empty>
      </Card>
    );
  }
  // Free models, and those with no price, are compared by what they used.
  const measures = [(cost: Cost) => (spent.usd ? cost.pricedUsd : 0), tokensOf, (cost: Cost) => cost.calls];
  const measure = measures.find((of) => of(spent) > 0) as (cost: Cost) => number;
  const columns = (header: string): Column<Cost>[] => [
    {
      header,
      kind: "wide",
      sortBy: ({ name }) => name,
      cell: (cost) => (
        <div class="share" title={cost.name}>
          <span class="one-line">{cost.name}</span>
          <Meter share={measure(cost) / measure(spent)} />
        </div>
      ),
    },
    { header: "Calls", kind: "number", sortBy: ({ calls }) => calls, cell: ({ calls }) => grouped(calls) },
    { header: "Tokens", kind: "number", sortBy: tokensOf, cell: (cost) => compact(tokensOf(cost)) },
    { header: "Cost", kind: "number", sortBy: ({ pricedUsd }) => pricedUsd, cell: costText },
  ];
  return (
    <div class="pair">
      {(
        [
          ["Step", costs.steps],
          ["Worker", costs.workers],
        ] as const
      ).map(([by, { rows, omitted }]) => (
        <Card
          key={by}
          title={`Spend by ${by.toLowerCase()}`}
          aside={omitted > 0 && `and ${grouped(omitted)} that cost less`}
        >
          <Table columns={columns(by)} rows={rows} idOf={({ name }) => name} />
        </Card>
      ))}
    </div>
  );
}
