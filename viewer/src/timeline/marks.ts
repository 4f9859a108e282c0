import { ask, type Drawing, type Lane, LatestOnly, MARK } from "../api";
import { complain } from "../dom";
import { fractionAt, lengthOf, type Span, widened } from "../time";
import type { Rows } from "./rows";

// A little more is fetched than is seen, so that a small move shows no gap.
const SIDE_MARGIN = 0.15;
const VERTICAL_MARGIN = 100;
const MOST_LANES = 1000;
const MOST_PIXELS = 16_384;

/** From a mark's units to pixels of the canvas. */
export interface Projection {
  offset: number;
  scale: number;
  /** The width of one step of the level of detail. */
  step: number;
}

/** The engine's last drawing. While the next is on its way, it is stretched to the window. */
export class Marks {
  private readonly fetching = new LatestOnly(complain);
  private wanted = "";
  private span: Span = { from: 0n, until: 1n };
  private pixels = 1;
  private step = 1;
  private lanes = new Map<string, Lane>();
  private losses = new Map<number, number[]>();
  isCurrent = false;

  constructor(private readonly onChange: () => void) {}

  request(rows: Rows, window: Span, width: number, search: string): void {
    let room = MOST_LANES;
    const ranges = rows.panes.flatMap((pane) =>
      pane.visibleRows(VERTICAL_MARGIN).flatMap((row) => {
        const [first, last] = pane.visibleLanes(row, VERTICAL_MARGIN);
        const count = Math.min(Math.max(last - first, 0), room);
        room -= count;
        return count > 0 ? [[row.track.id, first, count]] : [];
      }),
    );
    const span = widened(window, SIDE_MARGIN);
    const pixels = Math.min(Math.round((width * Number(lengthOf(span))) / Number(lengthOf(window))), MOST_PIXELS);
    const parameters = { ...span, pixels, search, lanes: ranges.map((range) => range.join(".")).join(",") };
    const wanted = Object.values(parameters).join(" ");
    if (wanted === this.wanted || pixels === 0) return;
    this.wanted = wanted;
    this.isCurrent = false;
    this.fetching.run(async () => {
      const drawing = await ask<Drawing>("viewport", parameters);
      const keys = ranges.flatMap(([id, first, count]) =>
        Array.from({ length: count }, (_, index) => `${id}.${first + index}`),
      );
      this.lanes = new Map(keys.map((key, index) => [key, drawing.lanes[index]]));
      this.losses = new Map(drawing.losses.map(({ track, spans }) => [track, spans]));
      [this.span, this.pixels, this.step] = [span, pixels, drawing.step_ns];
      this.isCurrent = !this.fetching.isStale;
      this.onChange();
    });
  }

  lane(track: number, lane: number): Lane | undefined {
    return this.lanes.get(`${track}.${lane}`);
  }

  lost(track: number): number[] {
    return this.losses.get(track) ?? [];
  }

  projection(window: Span, width: number): Projection {
    const pixelsInNanosecond = width / Number(lengthOf(window));
    return {
      offset: fractionAt(window, this.span.from) * width,
      scale: (Number(lengthOf(this.span)) / this.pixels / MARK.unitsInPixel) * pixelsInNanosecond,
      step: Math.min(Math.max(this.step * pixelsInNanosecond, 1), 2),
    };
  }
}

/** The row of the mark at `x`, or of one within a few pixels. Narrow marks are drawn over wide ones, and so come first. */
export function rowAt({ marks }: Lane, { offset, scale }: Projection, x: number): number | undefined {
  let best: { row?: number; distance: number } = { distance: 4 };
  for (let at = 0; at < marks.length; at += MARK.size) {
    const left = offset + marks[at] * scale;
    const width = marks[at + 1] * scale;
    const distance = Math.max(left - x, x - left - width, 0) + (width < 2 ? -1 : 0);
    if (distance <= best.distance) best = { row: marks[at + 2], distance };
  }
  return best.row;
}
