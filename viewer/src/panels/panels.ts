// What each tab asks the engine, and how it shows the answer.

import type { Column, Parameters, Report } from "../api";
import { h } from "../dom";
import type { State } from "../state";
import { drawsRenderer } from "./draws";
import { withPlaces } from "./findings";
import { Flame } from "./flame";
import { linkFor } from "./links";
import { renderReport } from "./report";
import type { Cells } from "./table";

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
    element.classList.add("listing");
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
    draws: { title: "Draws", filters: ["name", "frame"], render: drawsRenderer(state) },
    aux: plain("Hardware trace"),
    log: plain("Log"),
  };
}
