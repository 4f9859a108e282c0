import { ask, type Report } from "../api";
import { h, messageOf } from "../dom";
import type { State } from "../state";
import { linkFor } from "./links";
import { renderReport } from "./report";
import { type Cells, rowsOf } from "./table";

/** The report has its shaders as lines, each stage's starting with a label. They fold away above the state. */
function renderDraw(report: Report): HTMLElement {
  const [heading, ...lines] = report.overview;
  const stages: { name: string; source: string[] }[] = [];
  for (const { label, text } of lines) {
    if (label) stages.push({ name: label, source: [] });
    stages.at(-1)?.source.push(text);
  }
  const element = renderReport({ ...report, overview: [] });
  element.prepend(
    h("h2", {}, `${heading.label} ${heading.lead} · ${heading.text}`),
    ...stages.map(({ name, source }) => h("details", {}, h("summary", {}, name), h("pre", {}, source.join("\n")))),
  );
  return element;
}

/** The list of draws, beside all that the chosen one saw. */
export function drawsRenderer(state: State): (report: Report) => HTMLElement {
  const detail = h("div.detail");
  const showDraw = async (at: string | null) => {
    const content = await (at === null
      ? ""
      : ask<Report>("report", { panel: "draws", at }).then(renderDraw, (error) =>
          h("pre.failure", {}, messageOf(error)),
        ));
    if (at === state.draw.value) detail.replaceChildren(content);
  };
  state.draw.listen(showDraw);
  showDraw(state.draw.value);
  const link = (row: Cells) => () => {
    state.draw.value = row.exact("ordinal") ?? null;
    if (row.integer("ts_ns") !== undefined) linkFor(row, state)?.();
  };
  return (report) => {
    state.draw.value ??= report.tables.flatMap(rowsOf)[0]?.exact("ordinal") ?? null;
    const isChosen = (row: Cells) => row.exact("ordinal") === state.draw.value;
    return h("div.split", {}, renderReport(report, { link, isChosen }), detail);
  };
}
