import { ask, type Item, LatestOnly, type Placement, type Track } from "../api";
import { complain, freshContext, h, iconButton } from "../dom";
import { type State, toggle } from "../state";
import { palette } from "../theme";
import { Labels } from "./labels";
import { Marks, rowAt } from "./marks";
import { Overview } from "./overview";
import { paintOverlays } from "./paint_overlays";
import { paintRow } from "./paint_tracks";
import { Pointer } from "./pointer";
import { Rows } from "./rows";
import { Ruler } from "./ruler";

/** Puts the strip, the ruler, the names and the tracks together, and keeps them in step with the state. */
export class Timeline {
  readonly element: HTMLElement;
  private readonly canvas = h("canvas.tracks", { ariaLabel: "Timeline" });
  private readonly scroller = h("div.scroller");
  private readonly extent = h("div");
  private readonly note = h("div.tracks-note", { hidden: true });
  private readonly marks = new Marks(() => this.repaint());
  private readonly listing = new LatestOnly(complain);
  private readonly overview: Overview;
  private readonly ruler: Ruler;
  private readonly labels: Labels[];
  private readonly pointer: Pointer;
  private tracks?: Track[];
  private rows: Rows;
  private frame = 0;

  constructor(private readonly state: State) {
    this.rows = new Rows([], state);
    this.overview = new Overview(state, () => this.repaint());
    this.ruler = new Ruler(state);
    this.labels = [new Labels(state), new Labels(state)];
    this.pointer = new Pointer(
      state,
      this.canvas,
      (x, y) => this.itemAt(x, y),
      (pixels) => this.scroller.scrollBy(0, pixels),
    );
    const stage = h(
      "div.stage",
      {},
      h("div.gutter", {}, ...this.labels.map(({ element }) => element)),
      this.canvas,
      this.note,
    );
    this.scroller.append(stage, this.extent);
    const heading = h("div.heading", {}, this.tools(), this.overview.canvas, this.ruler.origin, this.ruler.canvas);
    this.element = h("main.timeline", { ariaBusy: "true" }, heading, this.scroller);

    this.element.addEventListener("wheel", (event) => this.pointer.wheel(event), { passive: false });
    this.canvas.onpointerdown = this.ruler.canvas.onpointerdown = (event) => this.pointer.press(event);
    this.scroller.onscroll = () => (state.scroll.value = this.scroller.scrollTop);
    new ResizeObserver(() => this.paint()).observe(this.scroller);
    for (const signal of [
      state.window,
      state.range,
      state.spot,
      state.selection,
      state.path,
      state.search,
      state.scroll,
      palette,
    ])
      signal.listen(() => this.repaint());
    for (const signal of [state.pinned, state.collapsedGroups, state.refolded]) signal.listen(() => this.arrange());
    state.filter.listen(() => this.list());
    state.sought.listen((place) => place && this.seek(place));
    state.path.listen((path) => this.seekAny(path.filter(({ is_wait }) => !is_wait)));
    this.list();
  }

  get pointerFraction(): number {
    return this.pointer.fraction;
  }

  private tools(): HTMLElement {
    const { filter, collapsedGroups } = this.state;
    const input = h("input", {
      type: "search",
      placeholder: "Filter tracks",
      ariaLabel: "Filter tracks",
      value: filter.value,
    });
    input.oninput = () => (filter.value = input.value);
    filter.listen((text) => (input.value = text));
    const allGroups = () => [...new Set(this.tracks?.map(({ group }) => group))];
    return h(
      "div.tools",
      {},
      input,
      iconButton("fold", "Collapse all", () => (collapsedGroups.value = allGroups())),
      iconButton("unfold", "Expand all", () => (collapsedGroups.value = [])),
    );
  }

  /** `sought` is listed even if the filter or the limit would leave it out. */
  private list(sought?: Placement): void {
    this.element.ariaBusy = "true";
    this.listing.run(async () => {
      const also = [...this.state.pinned.value, ...(sought ? [sought.track] : [])].join(",");
      const { tracks, unlisted } = await ask<{ tracks: Track[]; unlisted: number }>("tracks", {
        filter: this.state.filter.value,
        also,
      });
      this.tracks = tracks;
      this.note.hidden = tracks.length > 0 && unlisted === 0;
      this.note.textContent =
        unlisted > 0
          ? `${unlisted.toLocaleString("en")} more tracks are not listed. Filter or search to reach them.`
          : this.state.filter.value
            ? "No track matches the filter."
            : "This trace has nothing to draw.";
      this.arrange();
      if (sought) this.seek(sought);
    });
  }

  private arrange(): void {
    this.rows = new Rows(this.tracks ?? [], this.state);
    // Only from the first listing, so that the panels stay put while tracks are folded and filtered.
    if (this.tracks && !this.state.filter.value && !this.element.style.getPropertyValue("--content-height")) {
      const content = this.rows.pinned.contentHeight + this.rows.rest.contentHeight;
      const isWhole = this.state.collapsedGroups.value.length === 0 && !this.rows.rest.rows.some((row) => row.isFolded);
      this.element.style.setProperty("--content-height", isWhole ? `${Math.max(content + 90, 180)}px` : "none");
    }
    this.paint();
  }

  private seek(place: Placement): void {
    const { state } = this;
    const track = this.tracks?.find(({ id }) => id === place.track);
    if (!track) return this.list(place);
    if (this.rows.seats.get(track.id)?.row.isGroup) toggle(state.collapsedGroups, track.group);
    if (this.rows.seats.get(track.id)?.row.isFolded) toggle(state.refolded, track.id);
    const seat = this.rows.seats.get(track.id);
    if (seat?.pane !== this.rows.rest) return;
    const { top, bottom } = seat.pane;
    const y = seat.pane.laneY(seat.row, place.lane);
    if (y < top || y + seat.row.laneHeight > bottom)
      state.scroll.value = Math.max(state.scroll.value + y - (top + bottom) / 2, 0);
  }

  private seekAny(places: Placement[]): void {
    const inSight = new Set(this.rows.panes.flatMap((pane) => pane.visibleRows().map(({ track }) => track.id)));
    if (this.tracks && places.length > 0 && !places.some(({ track }) => inSight.has(track))) this.seek(places[0]);
  }

  private itemAt(x: number, y: number): Item | undefined {
    const seat = this.rows.seatAt(y);
    const lane =
      seat?.row.isGroup === false ? this.marks.lane(seat.row.track.id, seat.pane.laneAt(seat.row, y)) : undefined;
    const row = lane && rowAt(lane, this.marks.projection(this.state.window.value, this.canvas.clientWidth), x);
    return seat && row !== undefined ? { kind: seat.row.track.kind, row } : undefined;
  }

  private repaint(): void {
    this.element.ariaBusy = "true";
    this.frame ||= requestAnimationFrame(() => this.paint());
  }

  private fitScroller(): void {
    const { scroller, rows, state } = this;
    this.element.style.setProperty("--stage-height", `${scroller.clientHeight}px`);
    this.element.style.setProperty("--stage-width", `${scroller.clientWidth}px`);
    rows.fit(scroller.clientHeight, 0);
    this.extent.style.height = `${Math.max(rows.rest.contentHeight + rows.rest.top + 24 - scroller.clientHeight, 0)}px`;
    if (this.tracks && Math.abs(scroller.scrollTop - state.scroll.value) >= 1) scroller.scrollTop = state.scroll.value;
    rows.fit(scroller.clientHeight, Math.round(scroller.scrollTop));
  }

  private paint(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    this.fitScroller();
    const { state, rows, marks } = this;
    const width = this.canvas.clientWidth;
    if (this.tracks) marks.request(rows, state.window.value, width, state.search.value);
    this.overview.paint();
    const ticks = this.ruler.paint();
    const context = freshContext(this.canvas);
    const projection = marks.projection(state.window.value, width);
    const scene = { context, width, palette: palette.value, marks, projection, isSearching: state.search.value !== "" };
    context.fillStyle = scene.palette.grid;
    for (const x of ticks) context.fillRect(x, 0, 1, rows.rest.bottom);
    rows.panes.forEach((pane, index) => {
      this.labels[index].update(pane);
      context.save();
      context.beginPath();
      context.rect(0, pane.top, width, pane.bottom - pane.top);
      context.clip();
      for (const row of pane.visibleRows()) paintRow(scene, pane, row);
      context.restore();
    });
    context.fillStyle = scene.palette.dim;
    if (rows.rest.top > 0) context.fillRect(0, rows.rest.top - 1, width, 1);
    paintOverlays(scene, rows, state);
    this.element.ariaBusy = String(!marks.isCurrent);
    if (marks.isCurrent) state.markDrawn();
  }
}
