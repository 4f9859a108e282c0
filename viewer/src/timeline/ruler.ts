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

    const ticks: number[] = [];
    for (let tick = (offset / step) * step; bounds.from + tick <= window.until; tick += step) {
      const x = xOf(bounds.from + tick);
      ticks.push(x);
      context.fillStyle = palette.value.line;
      context.fillRect(x, 5, 1, height);
      context.fillStyle = palette.value.dim;
      const text = clock.exact(tick - base, window.until - bounds.from - base, step);
      if (x >= 0 && x + 5 + context.measureText(text).width < width) context.fillText(text, x + 5, height / 2);
    }

    const range = this.state.range.value;
    if (range && range.until >= window.from && range.from <= window.until) {
      const [left, right] = [Math.max(xOf(range.from), 0), Math.min(xOf(range.until), width)];
      const text = clock.rounded(lengthOf(range));
      const size = context.measureText(text).width + 14;
      const start = Math.min(Math.max((left + right - size) / 2, 0), width - size);
      context.fillStyle = palette.value.accent;
      context.fillRect(left, height - 2, right - left + 1, 2);
      context.beginPath();
      if (range.until > range.from) context.roundRect(start, 3, size, height - 4, 4);
      context.fill();
      context.fillStyle = palette.value.surface;
      if (range.until > range.from) context.fillText(text, start + 7, height / 2 + 1);
    }
    return ticks;
  }
}
