import { ask, type Report } from "../api";
import { complain, h, messageOf } from "../dom";
import type { State } from "../state";
import { linkFor } from "./links";
import { renderReport } from "./report";

function firstQuery({ trace }: State): string {
  if (trace.has_slices) return "select id, ts, dur, name\nfrom slice\norder by dur desc\nlimit 20";
  if (trace.has_samples) return "select event, count(*), sum(weight)\nfrom sample\ngroup by event";
  return trace.panels.includes("draws") ? "select * from draw limit 20" : "show tables";
}

export function sqlConsole(state: State): HTMLElement {
  const editor = h("textarea", {
    value: sessionStorage.getItem("sql") ?? firstQuery(state),
    spellcheck: false,
    ariaLabel: "SQL",
  });
  const status = h("output", {}, "Ctrl Enter runs it");
  const result = h(
    "div.result",
    {},
    h(
      "p.empty",
      {},
      "The tables are Perfetto's; “show tables” lists them. A row with ts or slice_id leads to the timeline.",
    ),
  );
  const cancel = h("button.plain", { hidden: true }, "Cancel");
  const start = h("button.primary", {}, "Run");

  const setRunning = (isRunning: boolean) => {
    start.disabled = isRunning;
    cancel.hidden = !isRunning;
    result.ariaBusy = String(isRunning);
    status.value = isRunning ? "Running…" : "";
  };
  start.onclick = async () => {
    sessionStorage.setItem("sql", editor.value);
    setRunning(true);
    const began = performance.now();
    try {
      const report = await ask<Report>("query", {}, editor.value);
      result.replaceChildren(renderReport(report, { link: (row) => linkFor(row, state) }));
      setRunning(false);
      const rows = report.tables.at(-1)?.rows.length ?? 0;
      status.value = `${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"} in ${Math.round(performance.now() - began)} ms`;
    } catch (error) {
      result.replaceChildren(h("pre.failure", { role: "alert" }, messageOf(error)));
      setRunning(false);
    }
  };
  // The first request may overtake the query's own.
  const insist = async () => {
    while (start.disabled) await ask("cancel", {}, "");
  };
  cancel.onclick = () => insist().catch(complain);
  editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) start.click();
  };
  return h("div.sql", {}, h("div.editor", {}, editor, h("div.controls", {}, start, cancel, status)), result);
}
