import { ask, LatestOnly, type Parameters, type Report } from "../api";
import { followDrag, h, hideTooltip, iconButton, messageOf } from "../dom";
import type { State } from "../state";
import { lengthOf, spanOf } from "../time";
import { linkFor } from "./links";
import { describePanels, type Panel } from "./panels";
import { renderReport } from "./report";
import { sqlConsole } from "./sql";

const SWITCH_TITLES = { samples: "Samples", bottom_up: "Bottom up", by_thread: "By thread", async: "Async" };
const FILTER_TITLES = { name: "Name", thread: "Thread", frame: "Frame" };
const SETTLING_MS = 150;

/** The tabs under the timeline, or in its place if the trace has no times. */
export class Dock {
  readonly element: HTMLElement;
  private readonly tabs = h("nav", { role: "tablist" });
  private readonly options = h("div.options");
  private readonly body = h("div.body", { role: "tabpanel" });
  private readonly scope = h("span.scope");
  private readonly panels: Record<string, Panel | undefined>;
  private readonly sql: HTMLElement;
  private readonly loading = new LatestOnly(() => undefined);
  private readonly choices: Record<string, string | boolean | undefined> = {};
  private turn = 0;
  private timer = 0;

  constructor(private readonly state: State) {
    this.panels = describePanels(state);
    this.sql = sqlConsole(state);
    const names = [...(state.hasTimes ? ["selection"] : []), ...state.trace.panels, "sql"];
    for (const name of names) {
      const title = this.panels[name]?.title ?? (name === "sql" ? "SQL" : "Selection");
      const onclick = () => {
        this.element.classList.remove("shut");
        state.panel.value = name;
      };
      this.tabs.append(h("button", { role: "tab", name, onclick }, title));
    }
    const grip = h("div.grip", { onpointerdown: (start) => this.resize(start) });
    const bar = h(
      "div.bar",
      {},
      this.tabs,
      this.options,
      state.hasTimes && iconButton("down", "Hide or show the panels", () => this.toggle()),
    );
    this.element = h(`aside.dock.${state.hasTimes ? "" : "alone"}`, {}, state.hasTimes && grip, bar, this.body);

    state.panel.listen(() => this.open());
    state.range.listen(() => this.panel?.filters.length && this.reloadSoon());
    state.selection.listen(() => state.panel.value === "selection" && this.showSelection());
    if (!names.includes(state.panel.value)) state.panel.value = "summary";
    this.open();
  }

  toggle(): void {
    if (this.state.hasTimes) this.element.classList.toggle("shut");
  }

  private get panel(): Panel | undefined {
    return this.panels[this.state.panel.value];
  }

  private resize(start: PointerEvent): void {
    start.preventDefault();
    const height = this.element.offsetHeight;
    this.element.classList.remove("shut");
    this.element.classList.add("sized");
    this.element.style.setProperty("--height", `${height}px`);
    followDrag(start, (event) =>
      this.element.style.setProperty("--height", `${height + start.clientY - event.clientY}px`),
    );
  }

  private open(): void {
    const { state, panel } = this;
    for (const tab of this.tabs.querySelectorAll("button")) tab.ariaSelected = String(tab.name === state.panel.value);
    this.options.replaceChildren(...(panel ? this.optionsOf(panel) : []));
    this.body.replaceChildren(...(state.panel.value === "sql" ? [this.sql] : []));
    this.body.ariaBusy = "false";
    state.path.value = [];
    hideTooltip();
    ++this.turn;
    if (state.panel.value === "selection") this.showSelection();
    this.reload();
  }

  private optionsOf({ filters, switches = [] }: Panel): HTMLElement[] {
    const { has_slices, has_samples } = this.state.trace;
    const isUseful = (name: string) =>
      name === "samples" ? has_slices && has_samples : name !== "async" || has_slices;
    const buttons = switches.filter(isUseful).map((name) => {
      const button = h("button.switch", { ariaPressed: String(this.choices[name] === true) }, SWITCH_TITLES[name]);
      button.onclick = () => {
        button.ariaPressed = String((this.choices[name] = !this.choices[name]));
        this.reload();
      };
      return button;
    });
    const inputs = filters.map((name) => {
      const title = FILTER_TITLES[name];
      const input = h("input", {
        type: "search",
        placeholder: title,
        ariaLabel: title,
        value: String(this.choices[name] ?? ""),
      });
      input.oninput = () => {
        this.choices[name] = input.value.trim();
        this.reloadSoon();
      };
      return input;
    });
    return [...buttons, ...inputs, ...(filters.length > 0 && this.state.hasTimes ? [this.scope] : [])];
  }

  private parametersOf(panel: Panel): Parameters {
    const { range, bounds, clock, trace } = this.state;
    const parameters: Parameters = { panel: this.state.panel.value, ...panel.parameters };
    for (const name of panel.switches ?? []) parameters[name] = this.choices[name];
    for (const name of panel.filters) {
      // A plain word is looked for within names, and a pattern is taken as it is.
      const text = String(this.choices[name] ?? "");
      parameters[name] =
        text === "" || name === "frame" || /[*?]/.test(text) ? text : `*${text.replace(/[[\\]/g, "\\$&")}*`;
    }
    const span = panel.filters.length > 0 && range.value && lengthOf(range.value) > 0n ? range.value : null;
    const clear = iconButton("close", "Use the whole trace", () => (range.value = null));
    this.scope.replaceChildren(...(span ? [`Range of ${clock.rounded(lengthOf(span))}`, clear] : ["Whole trace"]));
    this.scope.classList.toggle("ranged", span !== null);
    // As offsets, they also suit the base of a diff. The end of a range is not included, unless it is the trace's.
    const moment = (time: bigint) => (trace.is_in_ticks ? time : `${time - bounds.from}ns`);
    return span
      ? { ...parameters, from: moment(span.from), until: span.until < bounds.until && moment(span.until) }
      : parameters;
  }

  private reloadSoon(): void {
    ++this.turn;
    this.body.ariaBusy = "true";
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.reload(), SETTLING_MS);
  }

  private reload(): void {
    const { panel } = this;
    if (!panel) return;
    const turn = ++this.turn;
    const parameters = this.parametersOf(panel);
    this.body.ariaBusy = "true";
    this.loading.run(async () => {
      await this.state.firstDrawing;
      const answer = await ask<Report>("report", parameters).catch(messageOf);
      if (turn !== this.turn) return;
      const isFailure = typeof answer === "string";
      this.body.replaceChildren(
        isFailure ? h("pre.failure", { role: "alert" }, answer) : panel.render(answer, () => this.reload()),
      );
      this.body.ariaBusy = "false";
      this.state.path.value = isFailure ? [] : (answer.path ?? []);
    });
  }

  private showSelection(): void {
    const { state } = this;
    const selection = state.selection.value;
    if (!selection)
      return this.body.replaceChildren(h("p.empty", {}, "Click anything on the timeline to see its details."));
    const element = renderReport(selection.report, {
      link: (row) => (row.exact("slice_id") || row.table.key === "stack" ? linkFor(row, state) : undefined),
    });
    const fit = h("button.plain", { onclick: () => state.focus(spanOf(selection)) }, "Zoom to it");
    element.prepend(h("h2", {}, h("span", {}, selection.name || "(unnamed)"), fit));
    this.body.replaceChildren(element);
  }
}
