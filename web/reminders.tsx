import type { VNode } from "preact";
import type { Reminder } from "../src/recipes/remind/reminders.js";
import { useAnswer } from "./api.js";
import { Badge, Card, Empty, Problem, When } from "./parts.js";
import { type Column, Table } from "./table.js";

const COLUMNS: Column<Reminder>[] = [
  { header: "State", cell: ({ state }) => <Badge status={state} /> },
  {
    header: "Note",
    kind: "wide",
    cell: ({ note, reason }) => (
      <>
        {note} <span class="dim">{reason}</span>
      </>
    ),
  },
  { header: "About", cell: ({ subject }) => subject },
  { header: "Due", kind: "number", sortBy: ({ dueMs }) => dueMs, cell: ({ dueMs }) => <When at={dueMs} /> },
];

/** With `which`, it shows only those, and says so if there are none. */
export function Reminders({ which }: { which?: (reminder: Reminder) => boolean }): VNode | null {
  const { data = [], error } = useAnswer<Reminder[]>("/reminders");
  const rows = which ? data.filter(which) : data;
  if (rows.length === 0 && !which && !error) return null;
  return (
    <Card title="Reminders">
      {error && <Problem text={error} />}
      {rows.length > 0 ? <Table columns={COLUMNS} rows={rows} idOf={({ id }) => id} /> : <Empty>None is set.</Empty>}
    </Card>
  );
}
