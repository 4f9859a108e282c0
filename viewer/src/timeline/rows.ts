// Where each track and lane is on the page.

import type { Kind, Track } from "../api";
import type { State } from "../state";

const GROUP_HEIGHT = 26;
const PADDING = 3;
const FOLDED_LANE = 3;
const MOST_FOLDED_LANES = 16;
const LANE_HEIGHTS: Record<Kind, number> = {
  slices: 18,
  cpu: 18,
  frames: 18,
  states: 14,
  samples: 14,
  messages: 14,
  counter: 32,
};

export interface Row {
  track: Track;
  /** It is the heading of its track's group. */
  isGroup: boolean;
  /** It is a further track of the thread above. */
  continues: boolean;
  isFolded: boolean;
  top: number;
  height: number;
  lanes: number;
  laneHeight: number;
}

export function isFolded(track: Track, state: State): boolean {
  const isByDefault = track.lanes > (track.is_async ? 6 : 64);
  return isByDefault !== state.refolded.value.includes(track.id);
}

/** A list of rows, seen through a band of the canvas. */
export class Pane {
  readonly rows: Row[] = [];
  contentHeight = 0;
  /** On the canvas. */
  top = 0;
  bottom = 0;
  scroll = 0;

  constructor(private readonly state: State) {}

  addGroup(track: Track): void {
    this.add({
      track,
      isGroup: true,
      continues: false,
      isFolded: false,
      height: GROUP_HEIGHT,
      lanes: 0,
      laneHeight: 1,
    });
  }

  addTrack(track: Track): void {
    const folded = isFolded(track, this.state);
    const lanes = folded ? Math.min(track.lanes, MOST_FOLDED_LANES) : track.lanes;
    const laneHeight = folded ? FOLDED_LANE : LANE_HEIGHTS[track.kind];
    const above = this.rows.at(-1);
    const continues =
      above?.isGroup === false &&
      above.track.name === track.name &&
      above.track.kind !== track.kind &&
      above.track.group === track.group;
    const height = Math.max(lanes * laneHeight, folded ? LANE_HEIGHTS.slices : 0) + 2 * PADDING;
    this.add({ track, isGroup: false, continues, isFolded: folded, height, lanes, laneHeight });
  }

  private add(row: Omit<Row, "top">): void {
    this.rows.push({ ...row, top: this.contentHeight });
    this.contentHeight += row.height;
  }

  yOf(row: Row): number {
    return this.top + row.top - this.scroll;
  }

  /** A lane that is folded away is at the last that is not. */
  laneY(row: Row, lane: number): number {
    return this.yOf(row) + PADDING + Math.min(lane, Math.max(row.lanes - 1, 0)) * row.laneHeight;
  }

  laneAt(row: Row, y: number): number {
    return Math.floor((y - this.laneY(row, 0)) / row.laneHeight);
  }

  /** With `margin` more pixels above and below. */
  visibleRows(margin = 0): Row[] {
    return this.rows.filter(
      (row) => this.yOf(row) < this.bottom + margin && this.yOf(row) + row.height > this.top - margin,
    );
  }

  /** The first, and one past the last. */
  visibleLanes(row: Row, margin = 0): [number, number] {
    return [
      Math.max(this.laneAt(row, this.top - margin), 0),
      Math.min(this.laneAt(row, this.bottom + margin) + 1, row.lanes),
    ];
  }
}

export interface Seat {
  pane: Pane;
  row: Row;
}

/** The pinned tracks, and under them the rest, which scroll. */
export class Rows {
  readonly pinned: Pane;
  readonly rest: Pane;
  readonly panes: Pane[];
  /** By track. One in a collapsed group has the group's row. */
  readonly seats = new Map<number, Seat>();

  constructor(tracks: Track[], state: State) {
    this.panes = [(this.pinned = new Pane(state)), (this.rest = new Pane(state))];
    const seat = (track: Track, pane: Pane) => this.seats.set(track.id, { pane, row: pane.rows[pane.rows.length - 1] });
    for (const track of state.pinned.value.flatMap((id) => tracks.filter((each) => each.id === id))) {
      this.pinned.addTrack(track);
      seat(track, this.pinned);
    }
    const collapsed = new Set(state.collapsedGroups.value);
    for (const track of tracks.filter(({ id }) => !this.seats.has(id))) {
      if (this.rest.rows.at(-1)?.track.group !== track.group) this.rest.addGroup(track);
      if (!collapsed.has(track.group)) this.rest.addTrack(track);
      seat(track, this.rest);
    }
  }

  fit(height: number, scroll: number): void {
    this.pinned.bottom = this.rest.top = Math.min(this.pinned.contentHeight, Math.floor(height * 0.6));
    this.rest.bottom = height;
    this.rest.scroll = scroll;
  }

  seatAt(y: number): Seat | undefined {
    const pane = y < this.pinned.bottom ? this.pinned : this.rest;
    const row = pane.rows.find((each) => y < pane.yOf(each) + each.height);
    return row && { pane, row };
  }
}
