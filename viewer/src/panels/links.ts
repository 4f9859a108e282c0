// Where a row of any table leads.

import { ask, type Inspection } from "../api";
import { complain } from "../dom";
import type { State } from "../state";
import { max, min, type Span } from "../time";
import type { Cells } from "./table";

function spanIn(row: Cells, state: State): Span | undefined {
  const moment = row.table.columns.find((column) => column.style === "moment")?.key ?? "";
  const end = row.integer("end_ns", "until_ns");
  const from =
    row.integer(moment, "ts", "ts_ns", "start_ns", "from_ns") ?? (end === undefined ? end : state.bounds.from);
  if (from === undefined) return undefined;
  const length = row.integer("dur", "dur_ns", "duration_ns", "total_ns") ?? 0n;
  const until = end ?? (length < 0n ? state.bounds.until : from + length);
  const within = (time: bigint) => min(max(time, state.bounds.from), state.bounds.until);
  return { from: within(from), until: within(max(from, until)) };
}

/** A column called "id" may be any table's. It is a slice's if that slice has the row's time, or else its name. */
async function isSlice(row: Cells, id: number): Promise<boolean> {
  const slice = await ask<Inspection>("item", { kind: "slices", row: id, brief: true }).catch(() => undefined);
  const ts = row.exact("ts");
  return (
    slice !== undefined && (ts === undefined || slice.start === ts) && slice.name === (row.shown("name") || slice.name)
  );
}

/** The slice that a finding is about, if one has its place in the file and its time. */
async function sliceWrittenAt(row: Cells): Promise<number | undefined> {
  const [offset, ts] = [row.integer("offset", "byte_offset"), row.integer("ts_ns", "ts")];
  return offset === undefined || ts === undefined
    ? undefined
    : (await ask<{ row?: number }>("locate", { offset, ts })).row;
}

export function linkFor(row: Cells, state: State): (() => void) | undefined {
  if (!state.hasTimes) return undefined;
  const span = spanIn(row, state);
  const name = row.table.columns.some(({ key, is_text }) => key === "name" && is_text) ? row.exact("name") : undefined;
  const slice = row.integer("slice_id");
  const id = span || name ? row.integer("id") : undefined;
  if (slice === undefined && !span && !name) return undefined;
  const follow = async () => {
    const found = slice ?? (id !== undefined && (await isSlice(row, Number(id))) ? id : undefined);
    if (found !== undefined) return state.reveal({ kind: "slices", row: Number(found) });
    const written = await sliceWrittenAt(row);
    if (written !== undefined) return state.reveal({ kind: "slices", row: written });
    if (!span) return void (state.search.value = name ?? "");
    state.focus(span);
    state.spot.value = span;
  };
  return () => void follow().catch(complain);
}
