// What the mouse does on the tracks and the ruler, as in Perfetto.

import { ask, type Inspection, type Item, LatestOnly } from "../api";
import { complain, followDrag, hideTooltip, showTooltip } from "../dom";
import type { State } from "../state";
import { between, lengthOf, max, min, partOf, shifted, spanOf, zoomed } from "../time";

export class Pointer {
  /** Of the width, where it was last. */
  fraction = 0.5;
  private readonly describing = new LatestOnly(() => hideTooltip());
  private hovered?: Item;

  constructor(
    private readonly state: State,
    private readonly canvas: HTMLCanvasElement,
    private readonly itemAt: (x: number, y: number) => Item | undefined,
    private readonly scrollBy: (pixels: number) => void,
  ) {
    canvas.onpointermove = (event) => this.hover(event);
    canvas.onpointerleave = () => this.leave();
    canvas.ondblclick = (event) => {
      if (itemAt(event.offsetX, event.offsetY) && state.selection.value) state.focus(spanOf(state.selection.value));
    };
    state.window.listen(() => this.leave());
    state.scroll.listen(() => this.leave());
  }

  private fractionOf(event: MouseEvent): number {
    const box = this.canvas.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
  }

  wheel(event: WheelEvent): void {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    const window = this.state.window.value;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      // A pinch sends far smaller steps than a wheel does.
      const strength = Math.sign(event.deltaY) * Math.log2(1 + Math.abs(event.deltaY * pixels) / 6);
      this.state.look(zoomed(window, 2 ** (strength / 8), this.fractionOf(event)));
    } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      this.state.look(shifted(window, partOf(window, (sideways * pixels) / this.canvas.clientWidth)));
    } else {
      return;
    }
    event.preventDefault();
  }

  press(start: PointerEvent): void {
    if (start.button > 1) return;
    const { state } = this;
    const window = state.window.value;
    const timeOf = (event: MouseEvent) =>
      min(max(window.from + partOf(window, this.fractionOf(event)), state.bounds.from), state.bounds.until);
    const item = start.target === this.canvas ? this.itemAt(start.offsetX, start.offsetY) : undefined;
    let lastY = start.clientY;
    const pan = (event: PointerEvent) => {
      state.look(shifted(window, partOf(window, (start.clientX - event.clientX) / this.canvas.clientWidth)));
      this.scrollBy(lastY - event.clientY);
      lastY = event.clientY;
    };
    const choose = (event: PointerEvent) => {
      state.range.value = between(timeOf(start), timeOf(event));
      if (state.panel.value === "selection") state.panel.value = state.trace.panels.includes("top") ? "top" : "summary";
    };
    followDrag(start, start.shiftKey || start.button === 1 ? pan : choose, () => {
      if (!item) state.range.value = null;
      state.select(item ?? null).then((found) => found && (state.panel.value = "selection"), complain);
    });
  }

  private leave(): void {
    this.hovered = undefined;
    hideTooltip();
  }

  private hover(event: PointerEvent): void {
    this.fraction = this.fractionOf(event);
    const item = event.buttons === 0 ? this.itemAt(event.offsetX, event.offsetY) : undefined;
    this.canvas.style.cursor = item ? "pointer" : "";
    if (!item) return this.leave();
    this.hovered = item;
    this.describing.run(async () => {
      const found = await ask<Inspection>("item", { ...item, brief: item.kind !== "counter" });
      if (this.hovered !== item) return;
      const length = lengthOf(spanOf(found));
      const value = found.report.overview.find((line) => line.label === "Value")?.text;
      showTooltip(
        event,
        value ?? (found.is_open ? "never ends" : length > 0n ? this.state.clock.rounded(length) : ""),
        found.name,
      );
    });
  }
}
