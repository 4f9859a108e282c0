import type { Report } from "../api";
import { h } from "../dom";
import { renderTable, type TableActions, withoutOptions } from "./table";

/** Losses go above the parts, where they cannot be missed, and notes on their scope below. */
export function withCaveats({ caveats }: Report, ...parts: HTMLElement[]): HTMLElement {
  const list = (isLoss: boolean) => {
    const texts = caveats.filter(({ is_loss }) => is_loss === isLoss).map(({ text }) => withoutOptions(text));
    return texts.length > 0 && h(`ul.caveats.${isLoss ? "loss" : ""}`, {}, ...texts.map((text) => h("li", {}, text)));
  };
  return h("div.report", {}, list(true), ...parts, list(false));
}

function renderOverview(lines: Report["overview"]): HTMLElement {
  const entries = lines
    .filter(({ label, lead, text }) => label || lead || text)
    .flatMap(({ label, lead, text, tone }) => [
      h("dt", {}, label),
      h("dd", {}, lead && h(`b.${tone}`, {}, lead), text),
    ]);
  return h("dl", {}, ...entries);
}

/** What the engine would print. */
export function renderReport(report: Report, actions: TableActions = {}): HTMLElement {
  const parts = [
    ...(report.overview.length > 0 ? [renderOverview(report.overview)] : []),
    ...report.tables.filter((table) => table.is_shown).map((table) => renderTable(table, actions)),
  ];
  return withCaveats(report, parts.length > 0 ? h("div.parts", {}, ...parts) : h("p.empty", {}, "Nothing to show."));
}
