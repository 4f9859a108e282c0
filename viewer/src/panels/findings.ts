import type { Column, Report, Table } from "../api";
import type { State } from "../state";
import { type Cells, rowsOf } from "./table";

/** A terminal lists each finding's places as lines. Here they are rows, which lead to the timeline. */
export function withPlaces(report: Report, state: State): Report {
  const headed = (key: string, title: string, headings: Record<string, string>): Table[] =>
    report.tables
      .filter((table) => table.key === key)
      .map((table) => {
        const columns = table.columns.map((column) => {
          const isFilled = rowsOf(table).some((row) => row.exact(column.key) !== undefined);
          return {
            ...column,
            title: (isFilled && headings[column.key]) || "",
            is_text: /code|detail|reason|input/.test(column.key),
          };
        });
        const spell = (row: Cells, { key }: Column) => {
          const time = key.endsWith("_ns") ? row.integer(key) : undefined;
          if (time !== undefined) return state.clock.exact(time - state.bounds.from);
          return row.exact(key) === undefined ? "" : row.shown(key);
        };
        const rows = rowsOf(table).map((row) =>
          columns.flatMap((column) => [spell(row, column), row.exact(column.key) ?? null]),
        );
        return { ...table, title, columns, rows, is_shown: rows.length > 0 };
      });
  const places = { code: "Finding", ts_ns: "At", offset: "Byte", line: "Line", input: "Input", detail: "Detail" };
  const losses = {
    reason: "Reason",
    from_ns: "From",
    until_ns: "Until",
    records: "Records",
    bytes: "Bytes",
    cpu: "CPU",
  };
  return {
    ...report,
    overview: report.overview.filter(({ label, lead, text }) => label || lead || !text.startsWith("  ")),
    tables: [
      ...headed("places", "The first places of each finding", places),
      ...headed("losses", "Lost by the producer", losses),
    ],
  };
}
