import type { Report } from "../api";
import { fillFitted, freshContext, h, hideTooltip, showTooltip } from "../dom";
import type { State } from "../state";
import { hueOf, palette } from "../theme";
import { renderReport, withCaveats } from "./report";
import { rowsOf, withoutOptions } from "./table";

const ROW = 19;
const DEEPEST = 400;

interface Frame {
  name: string;
  figures: string;
  depth: number;
  left: number;
  width: number;
}

/** The call tree's rows side by side, as shares of the whole. The first frame is the whole. */
function layOut(report: Report): Frame[] {
  const frames = [{ name: "all", figures: "100%", depth: 0, left: 0, width: 1 }];
  const nextLeft = [0, 0];
  for (const row of report.tables.filter(({ key }) => key === "rows").flatMap(rowsOf)) {
    const depth = Number(row.exact("depth")) + 1;
    const width = Math.max(Number(row.exact("share")), 0);
    const [total, self] = ["total", "self"].map((key) => row.shown(`${key}_ns`) || row.shown(`${key}_weight`));
    frames.push({
      name: row.shown("name"),
      figures: `${total} (${row.shown("share")}), self ${self}`,
      depth,
      left: nextLeft[depth],
      width,
    });
    nextLeft[depth + 1] = nextLeft[depth];
    nextLeft[depth] += width;
  }
  return frames;
}

/** A flame graph, hanging from its root. A click zooms to a frame. */
export class Flame {
  private readonly canvas = h("canvas.flame", { ariaLabel: "Flame graph" });
  private frames: Frame[] = [];
  private zoom?: Frame;

  constructor(private readonly state: State) {
    const { canvas } = this;
    new ResizeObserver(() => this.paint()).observe(canvas);
    for (const signal of [palette, state.search]) signal.listen(() => this.paint());
    canvas.onclick = (event) => {
      this.zoom = this.frameAt(event) ?? this.zoom;
      this.paint();
    };
    canvas.onpointermove = (event) => {
      const frame = this.frameAt(event);
      canvas.style.cursor = frame ? "pointer" : "";
      if (frame) showTooltip(event, frame.figures, frame.name);
      else hideTooltip();
    };
    canvas.onpointerleave = hideTooltip;
  }

  render(report: Report): HTMLElement {
    this.frames = layOut(report);
    [this.zoom] = this.frames;
    if (this.frames.length === 1) return renderReport(report);
    const deepest = Math.max(...this.frames.map(({ depth }) => depth));
    this.canvas.style.height = `${(Math.min(deepest, DEEPEST) + 1) * ROW}px`;
    requestAnimationFrame(() => this.paint());
    const footer = withoutOptions(report.tables.find(({ key }) => key === "rows")?.footer ?? "");
    const notes = [footer, deepest > DEEPEST && `the first ${DEEPEST} levels`].filter(Boolean);
    return withCaveats(report, this.canvas, h("p.footer", {}, notes.join("; ")));
  }

  /** In pixels. Those outside the zoom come out with no width. */
  private edgesOf(frame: Frame): [number, number] {
    const { left, width } = this.zoom ?? frame;
    const xOf = (share: number) =>
      Math.round(Math.min(Math.max((share - left) / width, 0), 1) * this.canvas.clientWidth);
    return [xOf(frame.left), xOf(frame.left + frame.width)];
  }

  private frameAt({ offsetX, offsetY }: MouseEvent): Frame | undefined {
    return this.frames.find((frame) => {
      const [left, right] = this.edgesOf(frame);
      return frame.depth === Math.floor(offsetY / ROW) && offsetX >= left && offsetX < right;
    });
  }

  private paint(): void {
    if (!this.canvas.isConnected) return;
    const context = freshContext(this.canvas);
    const search = this.state.search.value.toLowerCase();
    for (const frame of this.frames) {
      const [left, right] = this.edgesOf(frame);
      if (right <= left) continue;
      const isGrey =
        frame.depth === 0 || frame.depth < (this.zoom?.depth ?? 0) || !frame.name.toLowerCase().includes(search);
      context.fillStyle = isGrey ? palette.value.line : hueOf(frame.name);
      context.fillRect(left, frame.depth * ROW, Math.max(right - left - 1, 1), ROW - 1);
      context.fillStyle = isGrey ? palette.value.ink : palette.value.label;
      if (right - left > 20) fillFitted(context, frame.name, left + 4, frame.depth * ROW + ROW / 2, right - left - 8);
    }
  }
}
