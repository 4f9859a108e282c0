import { freshContext, h } from "../dom";
import type { State } from "../state";
import { palette } from "../theme";
import { fractionAt, lengthOf, max } from "../time";

const NARROWEST_TICK = 110;

function roundStep(least: bigint): bigint {
  const power = 10n ** BigInt(least.toString().length - 1);
  return power * ([1n, 2n, 5n].find((factor) => factor * power >= least) ?? 10n);
}

/** Offsets from the trace's start. Zoomed in, their common part is shown once, beside it. */
export class Ruler {
  readonly canvas = h("canvas.ruler");
  readonly origin = h("div.origin");

  constructor(private readonly state: State) {}

  /** Gives the places of its ticks. */
  paint(): number[] {
    const { clock, bounds } = this.state;
    const window = this.state.window.value;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const context = freshContext(this.canvas);
    const xOf = (time: bigint) => Math.round(fractionAt(window, time) * width);
    const step = roundStep(max((lengthOf(window) * BigInt(NARROWEST_TICK)) / BigInt(Math.max(width, 1)), 1n));
    const offset = max(window.from - bounds.from, 0n);
    const round = 10n ** BigInt(lengthOf(window).toString().length + 1);
    const base = (offset / round) * round;
    this.origin.textContent = base > 0n ? `${clock.exact(base)} +` : "";

    const taken = this.paintRange(context, xOf);
    const ticks: number[] = [];
    for (let tick = (offset / step) * step; bounds.from + tick <= window.until; tick += step) {
      const x = xOf(bounds.from + tick);
      const text = clock.exact(tick - base, window.until - bounds.from - base, step);
      const end = x + 5 + context.measureText(text).width;
      ticks.push(x);
      if (taken && x < taken.right && end > taken.left) continue;
      context.fillStyle = palette.value.line;
      context.fillRect(x, 5, 1, height - 7);
      context.fillStyle = palette.value.dim;
      if (x >= 0 && end < width) context.fillText(text, x + 5, height / 2);
    }
    return ticks;
  }

  /** Gives the place of its label, if it has one. */
  private paintRange(context: CanvasRenderingContext2D, xOf: (time: bigint) => number) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const range = this.state.range.value;
    if (!range || range.until === range.from || xOf(range.until) < 0 || xOf(range.from) > width) return undefined;
    const [from, until] = [Math.max(xOf(range.from), 0), Math.min(xOf(range.until), width)];
    const text = this.state.clock.rounded(lengthOf(range));
    const size = context.measureText(text).width + 14;
    const left = Math.min(Math.max((from + until - size) / 2, 0), width - size);
    context.fillStyle = palette.value.accent;
    context.fillRect(from, height - 2, until - from + 1, 2);
    context.roundRect(left, 3, size, height - 4, 4);
    context.fill();
    context.fillStyle = palette.value.surface;
    context.fillText(text, left + 7, height / 2 + 1);
    return { left, right: left + size };
  }
}
