// Times are BigInts. Only a difference of two, on its way to a pixel or a rounded label, becomes a number.

export interface Span {
  from: bigint;
  until: bigint;
}

const SHORTEST_WINDOW = 20n;
const LATEST = 2n ** 63n - 1n;
const UNITS: [bigint, string][] = [
  [1_000_000_000n, "s"],
  [1_000_000n, "ms"],
  [1000n, "µs"],
  [1n, "ns"],
];

export const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const lengthOf = (span: Span): bigint => span.until - span.from;
export const spanOf = (wire: { start: string; end: string }): Span => ({
  from: BigInt(wire.start),
  until: BigInt(wire.end),
});
export const between = (a: bigint, b: bigint): Span => ({ from: min(a, b), until: max(a, b) });

export function partOf(span: Span, fraction: number): bigint {
  return BigInt(Math.round(Number(lengthOf(span)) * fraction));
}

export function fractionAt(span: Span, time: bigint): number {
  return Number(time - span.from) / Number(lengthOf(span));
}

/** With a margin on each side, as far as 64 bits go. */
export function widened(span: Span, fraction: number): Span {
  const margin = max(partOf(span, fraction), (SHORTEST_WINDOW - lengthOf(span) + 1n) / 2n);
  return { from: max(span.from - margin, -LATEST), until: min(span.until + margin, LATEST) };
}

export function confined(span: Span, limits: Span): Span {
  const length = min(max(lengthOf(span), SHORTEST_WINDOW), lengthOf(limits));
  const from = min(max(span.from, limits.from), limits.until - length);
  return { from, until: from + length };
}

export function shifted(span: Span, by: bigint): Span {
  return { from: span.from + by, until: span.until + by };
}

/** Keeps the time at `fraction` of the span where it is. */
export function zoomed(span: Span, factor: number, fraction: number): Span {
  const change = BigInt(Math.ceil(Math.abs(Number(lengthOf(span)) * (factor - 1))));
  const length = max(lengthOf(span) + (factor < 1 ? -change : change), SHORTEST_WINDOW);
  const from = span.from + BigInt(Math.round(Number(lengthOf(span) - length) * fraction));
  return { from, until: from + length };
}

/** Spells times in nanoseconds, or in ticks of an unknown length. */
export class Clock {
  constructor(private readonly isInTicks: boolean) {}

  /** With every digit, in the unit that suits `scale`, and with at least as many decimals as `step` has. */
  exact(time: bigint, scale = time, step = 0n): string {
    if (time < 0n) return `−${this.exact(-time, max(scale, -scale))}`;
    if (this.isInTicks) return `${time.toLocaleString("en")} ticks`;
    const [size, unit] = UNITS.find(([each]) => scale >= each) ?? [1n, "ns"];
    const decimals = (of: bigint) => (size + (of % size)).toString().slice(1).replace(/0+$/, "");
    const digits = decimals(time).padEnd(decimals(step).length, "0");
    return `${(time / size).toLocaleString("en")}${digits && "."}${digits.replace(/(...)(?=.)/g, "$1\u202f")} ${unit}`;
  }

  rounded(length: bigint): string {
    if (this.isInTicks) return this.exact(length);
    const step = 10n ** BigInt(Math.max(length.toString().length - 3, 0));
    return this.exact(((length + step / 2n) / step) * step);
  }
}
