import { ask, type Inspection, type Item, type PathPart, type Placement, type TraceInfo } from "./api";
import { Clock, confined, lengthOf, shifted, type Span, spanOf, widened } from "./time";

export class Signal<T> {
  private readonly listeners: ((value: T) => void)[] = [];

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set value(value: T) {
    if (value === this.current) return;
    this.current = value;
    for (const listener of this.listeners) listener(value);
  }

  listen(listener: (value: T) => void): void {
    this.listeners.push(listener);
  }
}

export function toggle(numbers: Signal<number[]>, number: number): void {
  const others = numbers.value.filter((each) => each !== number);
  numbers.value = others.length < numbers.value.length ? others : [...others, number];
}

/** All that the parts of the page share. */
export class State {
  readonly clock: Clock;
  readonly hasTimes: boolean;
  readonly bounds: Span;
  /** How far the window may go. */
  readonly limits: Span;

  readonly window: Signal<Span>;
  readonly range = new Signal<Span | null>(null);
  readonly selection = new Signal<(Item & Inspection) | null>(null);
  /** Where a row of a table has led. Unlike the range, it narrows no panel. */
  readonly spot = new Signal<Span | null>(null);
  readonly path = new Signal<PathPart[]>([]);
  readonly search = new Signal("");
  readonly panel: Signal<string>;
  readonly draw = new Signal<string | null>(null);

  readonly filter = new Signal("");
  readonly pinned = new Signal<number[]>([]);
  readonly collapsedGroups = new Signal<number[]>([]);
  /** Tracks that are folded where they would not be by default, or the other way round. */
  readonly refolded = new Signal<number[]>([]);
  readonly scroll = new Signal(0);
  /** A lane that the timeline is to bring into sight. */
  readonly sought = new Signal<Placement | null>(null);

  /** The tracks come first. Whatever else takes the engine a pass over the trace waits for this. */
  readonly firstDrawing: Promise<void>;
  markDrawn = (): void => undefined;

  private selections = 0;

  constructor(readonly trace: TraceInfo) {
    this.clock = new Clock(trace.is_in_ticks);
    this.hasTimes = trace.start !== undefined;
    this.firstDrawing = this.hasTimes ? new Promise((resolve) => (this.markDrawn = resolve)) : Promise.resolve();
    this.bounds = spanOf({ start: trace.start ?? "0", end: trace.end ?? "0" });
    this.limits = widened(this.bounds, 0.012);
    this.window = new Signal(this.limits);
    const isProfile = !trace.has_slices && !trace.panels.includes("sched");
    const preferred = ["replay", "diff", ...(isProfile ? ["flame"] : []), ...(this.hasTimes ? [] : ["draws"])];
    this.panel = new Signal(preferred.find((panel) => trace.panels.includes(panel)) ?? "summary");
  }

  look(span: Span): void {
    this.window.value = confined(span, this.limits);
  }

  /** Fills most of the window with it, or for a moment, closes in on it. */
  focus(span: Span): void {
    const half = lengthOf(this.bounds) / 100n;
    this.look(
      lengthOf(span) > 0n ? widened(span, 0.25) : widened({ from: span.from - half, until: span.from + half }, 0),
    );
  }

  /** Moves no more than it takes to make it out. */
  bringIntoView(span: Span): void {
    const window = this.window.value;
    const length = lengthOf(span);
    if (length > 0n && length * 100n < lengthOf(window)) this.look(widened(span, 10));
    else if (span.until < window.from || span.from > window.until)
      this.look(shifted(window, span.from - window.from - lengthOf(window) / 3n));
  }

  /** Gives nothing if another selection has overtaken it. */
  async select(item: Item | null): Promise<Inspection | null> {
    const turn = ++this.selections;
    const selection = item && { ...item, ...(await ask<Inspection>("item", { kind: item.kind, row: item.row })) };
    if (turn !== this.selections) return null;
    this.selection.value = selection;
    this.spot.value = null;
    return selection;
  }

  async reveal(item: Item): Promise<void> {
    const found = await this.select(item);
    if (!found) return;
    this.bringIntoView(spanOf(found));
    this.sought.value = found;
  }
}
