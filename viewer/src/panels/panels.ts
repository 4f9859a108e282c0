// What each tab asks the engine, and how it shows the answer.

import { ask, type Column, type Parameters, type Report, type Table } from "../api";
import { h, messageOf } from "../dom";
import type { State } from "../state";
import { Flame } from "./flame";
import { linkFor } from "./links";
import { renderReport } from "./report";
import { type Cells, rowsOf } from "./table";

export interface Panel {
  title: string;
  /** The filters that it takes. One with none is about the whole trace. */
  filters: ("name" | "thread" | "frame")[];
  switches?: ("samples" | "bottom_up" | "by_thread" | "async")[];
  parameters?: Parameters;
  render: (report: Report, reload: () => void) => HTMLElement;
}

// In the order of the engine's TopOrder.
const TOP_ORDERS = ["self", "total", "count", "p50", "p99", "max", "name"];

function topPanel(link: (row: Cells) => (() => void) | undefined): Panel {
  const parameters = { order: 0 };
  const orderOf = ({ key }: Column) => TOP_ORDERS.indexOf(key.replace(/_(ns|weight)$/, ""));
  const render = (report: Report, reload: () => void) => {
    const sortBy = (order: number) => () => {
      parameters.order = order;
      reload();
    };
    return renderReport(report, {
      link,
      sort: (column) => (orderOf(column) < 0 ? undefined : sortBy(orderOf(column))),
      sortedBy: (column) => orderOf(column) === parameters.order,
    });
  };
  return { title: "Top", filters: ["name", "thread"], switches: ["samples", "async"], parameters, render };
}

/** A terminal lists each finding's places as lines. Here they are rows, which lead to the timeline. */
function withPlaces(report: Report, state: State): Report {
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

function drawsPanel(state: State): Panel {
  const detail = h("div.detail");
  const showDraw = async (at: string | null) => {
    const content = await (at === null
      ? h("p.empty", {}, "Choose a draw to see its shaders and state.")
      : ask<Report>("report", { panel: "draws", at }).then(renderReport, (error) =>
          h("pre.failure", {}, messageOf(error)),
        ));
    if (at === state.draw.value) detail.replaceChildren(content);
  };
  state.draw.listen(showDraw);
  showDraw(state.draw.value);
  const render = (report: Report) => {
    const link = (row: Cells) => () => {
      state.draw.value = row.exact("ordinal") ?? null;
      if (row.integer("ts_ns") !== undefined) linkFor(row, state)?.();
    };
    state.draw.value ??= report.tables.flatMap(rowsOf)[0]?.exact("ordinal") ?? null;
    return h("div.split", {}, renderReport(report, { link }), detail);
  };
  return { title: "Draws", filters: ["name", "frame"], render };
}

export function describePanels(state: State): Record<string, Panel | undefined> {
  const link = (row: Cells) => linkFor(row, state);
  const render = (report: Report) => renderReport(report, { link });
  const plain = (title: string): Panel => ({ title, filters: ["name", "thread"], render });
  const flame = new Flame(state);
  const renderReplay = (report: Report) => {
    const { first_divergent_draw: first } = report.facts;
    const onclick = () => {
      state.draw.value = first ?? null;
      state.panel.value = "draws";
    };
    const element = renderReport(report);
    if (first) element.prepend(h("button.plain", { onclick }, `All that draw ${first} saw`));
    return element;
  };
  return {
    summary: plain("Summary"),
    verify: { title: "Findings", filters: [], render: (report) => render(withPlaces(report, state)) },
    replay: { title: "First divergence", filters: [], render: renderReplay },
    diff: { ...plain("Diff"), switches: ["samples"] },
    top: topPanel(link),
    tree: { ...plain("Call tree"), switches: ["samples", "bottom_up", "by_thread"] },
    flame: { ...plain("Flame graph"), switches: ["samples", "by_thread"], render: (report) => flame.render(report) },
    "critical-path": plain("Critical path"),
    sched: plain("Tasks"),
    gpu: plain("GPU"),
    frames: plain("Frames"),
    draws: drawsPanel(state),
    aux: plain("Hardware trace"),
    log: plain("Log"),
  };
}
