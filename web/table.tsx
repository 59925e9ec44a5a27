import {
  type ColumnDef,
  createSortedRowModel,
  rowSortingFeature,
  tableFeatures,
  useTable,
} from "@tanstack/preact-table";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";

const features = tableFeatures({ rowSortingFeature, sortedRowModel: createSortedRowModel() });

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ComponentChildren;
  /** A column that has this can be sorted. */
  sortBy?: (row: Row) => string | number;
  kind?: "number" | "wide";
}

interface Props<Row> {
  /** Which columns there are must not change while the table is shown. */
  columns: Column<Row>[];
  rows: Row[];
  idOf: (row: Row, at: number) => string;
}

export function Table<Row extends object>({ columns, rows, idOf }: Props<Row>): VNode {
  const definitions = useMemo(
    () =>
      columns.map(
        ({ header, sortBy }): ColumnDef<typeof features, Row> => ({
          id: header,
          accessorFn: sortBy,
          sortFn: ({ original: a }, { original: b }) =>
            !sortBy || sortBy(a) === sortBy(b) ? 0 : sortBy(a) < sortBy(b) ? -1 : 1,
        }),
      ),
    [],
  );
  const table = useTable({ features, columns: definitions, data: rows, getRowId: idOf });
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map(({ header, sortBy, kind }) => {
              const column = table.getColumn(header);
              const order = column?.getIsSorted();
              return (
                <th key={header} class={kind} aria-sort={order ? `${order}ending` : undefined}>
                  {sortBy ? (
                    <button type="button" onClick={() => column?.toggleSorting()}>
                      {header}
                    </button>
                  ) : (
                    header
                  )}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {table.getRowModel().rows.map(({ id, original }) => (
            <tr key={id}>
              {columns.map(({ header, cell, kind }) => (
                <td key={header} class={kind}>
                  {cell(original)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
