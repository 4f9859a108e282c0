import { ask, LatestOnly } from "../api";
import { complain, followDrag, freshContext, h } from "../dom";
import type { State } from "../state";
import { palette } from "../theme";
import { between, fractionAt, lengthOf, partOf, shifted, spanOf } from "../time";
import { hatch } from "./paint_tracks";

interface Survey {
  counts: number[];
  losses: { start: string; end: string }[];
}

const PARTS = 400;
const HANDLE = 6;

/** The whole trace in a strip: how many events there are, where the matches and losses are, and the window. */
export class Overview {
  readonly canvas = h("canvas.overview", {
    ariaBusy: "true",
    title: "Events over the whole trace. Drag to choose what is shown.",
  });
  private survey: Survey = { counts: [], losses: [] };
  private matches: number[] = [];

  constructor(
    private readonly state: State,
    onChange: () => void,
  ) {
    const surveyAll = async () => {
      this.survey = await ask<Survey>("overview", { parts: PARTS });
      this.canvas.ariaBusy = "false";
      onChange();
    };
    state.firstDrawing.then(surveyAll).catch(complain);
    const searching = new LatestOnly(complain);
    const findMatches = (search: string) =>
      searching.run(async () => {
        this.matches = search ? (await ask<Survey>("overview", { parts: PARTS, search })).counts : [];
        onChange();
      });
    state.search.listen(findMatches);
    if (state.search.value) findMatches(state.search.value);
    this.canvas.onpointerdown = (event) => this.drag(event);
    this.canvas.onpointermove = (event) => {
      const cursors = { from: "ew-resize", until: "ew-resize", inside: "grab", outside: "crosshair" };
      this.canvas.style.cursor = cursors[this.partAt(event.offsetX)];
    };
  }

  private xOf(time: bigint): number {
    return fractionAt(this.state.limits, time) * this.canvas.clientWidth;
  }

  private partAt(x: number): "from" | "until" | "inside" | "outside" {
    const window = this.state.window.value;
    const [left, right] = [this.xOf(window.from), this.xOf(window.until)];
    if (right - left < 3 * HANDLE) return Math.abs(x - (left + right) / 2) < 2 * HANDLE ? "inside" : "outside";
    if (Math.abs(x - left) < HANDLE) return "from";
    if (Math.abs(x - right) < HANDLE) return "until";
    return x > left && x < right && lengthOf(window) < lengthOf(this.state.limits) ? "inside" : "outside";
  }

  private drag(start: PointerEvent): void {
    const { state } = this;
    const box = this.canvas.getBoundingClientRect();
    const timeOf = (event: PointerEvent) =>
      state.limits.from + partOf(state.limits, Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1));
    const window = state.window.value;
    const part = this.partAt(start.offsetX);
    const anchor = part === "from" ? window.until : part === "until" ? window.from : timeOf(start);
    followDrag(
      start,
      (event) =>
        state.look(part === "inside" ? shifted(window, timeOf(event) - anchor) : between(anchor, timeOf(event))),
      () => state.look(shifted(window, timeOf(start) - window.from - lengthOf(window) / 2n)),
    );
  }

  paint(): void {
    const context = freshContext(this.canvas);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const colours = palette.value;
    const start = this.xOf(this.state.bounds.from);
    const pitch = (this.xOf(this.state.bounds.until) - start) / PARTS;
    const most = Math.max(...this.survey.counts);
    context.fillStyle = colours.accent;
    context.globalAlpha = 0.55;
    context.beginPath();
    this.survey.counts.forEach((count, part) => {
      // A root keeps quiet stretches apart from empty ones.
      if (count > 0)
        context.rect(
          start + part * pitch,
          height,
          Math.max(pitch, 1),
          -Math.max(Math.sqrt(count / most) * (height - 8), 1.5),
        );
    });
    context.fill();
    context.globalAlpha = 1;
    for (const { from, until } of this.survey.losses.map(spanOf)) {
      const left = Math.max(this.xOf(from), 0);
      hatch(context, colours.bad, left, 0, this.xOf(until) - left, height);
    }

    const left = Math.round(this.xOf(this.state.window.value.from));
    const right = Math.max(Math.round(this.xOf(this.state.window.value.until)), left + 2);
    context.fillStyle = colours.raised;
    context.globalAlpha = 0.65;
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
    context.globalAlpha = 1;
    context.fillStyle = colours.path;
    this.matches.forEach(
      (count, part) => count > 0 && context.fillRect(start + part * pitch, 1, Math.max(pitch, 2), 4),
    );
    if (right - left >= width) return;
    context.strokeStyle = context.fillStyle = colours.accent;
    context.strokeRect(left + 0.5, 0.5, right - left - 1, height - 1);
    for (const edge of [left - 1, right - 2]) context.fillRect(edge, height / 2 - 7, 3, 14);
  }
}
