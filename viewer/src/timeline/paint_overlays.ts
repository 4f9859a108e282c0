// Draws what the user has picked, over the tracks.

import type { Placement } from "../api";
import type { State } from "../state";
import { fractionAt } from "../time";
import type { Scene } from "./paint_tracks";
import type { Rows } from "./rows";

interface Box {
  left: number;
  right: number;
  top: number;
  height: number;
  isInSight: boolean;
}

function paintArrow(context: CanvasRenderingContext2D, from: Box, to: Box): void {
  const [startY, endY] = [from.top + from.height / 2, to.top + to.height / 2];
  const bend = Math.min(Math.max(Math.abs(to.left - from.left) / 2, 24), 120);
  context.beginPath();
  context.moveTo(from.left, startY);
  context.bezierCurveTo(from.left + bend, startY, to.left - bend, endY, to.left - 5, endY);
  context.stroke();
  context.beginPath();
  context.arc(from.left, startY, 2.5, 0, 2 * Math.PI);
  context.moveTo(to.left, endY);
  context.lineTo(to.left - 7, endY - 4);
  context.lineTo(to.left - 7, endY + 4);
  context.fill();
}

export function paintOverlays({ context, width, palette }: Scene, rows: Rows, state: State): void {
  const height = rows.rest.bottom;
  const xOf = (time: string | bigint) =>
    Math.min(Math.max(fractionAt(state.window.value, BigInt(time)) * width, -2000), width + 2000);
  const boxesOf = (place: Placement): Box[] => {
    const seat = rows.seats.get(place.track);
    if (!seat) return [];
    const { pane, row } = seat;
    const top = pane.laneY(row, place.lane);
    const size = row.isGroup ? row.height - 6 : row.laneHeight - 1;
    return [
      {
        left: xOf(place.start),
        right: xOf(place.end),
        top,
        height: size,
        isInSight: top + size > pane.top && top < pane.bottom,
      },
    ];
  };

  if (state.path.value.length > 0) {
    const [lit, waits] = [new Path2D(), new Path2D()];
    const veil = new Path2D();
    veil.rect(0, 0, width, height);
    for (const part of state.path.value) {
      for (const { left, right, top, height: size } of boxesOf(part).filter((box) => box.isInSight)) {
        // Against the veil's own direction, which makes a hole.
        veil.rect(right, top, left - right, size);
        (part.is_wait ? waits : lit).rect(left, top + size - 2, Math.max(right - left, 1), 3);
      }
    }
    context.fillStyle = palette.surface;
    context.globalAlpha = 0.62;
    context.fill(veil);
    context.fillStyle = palette.path;
    context.globalAlpha = 0.4;
    context.fill(waits);
    context.globalAlpha = 1;
    context.fill(lit);
  }

  for (const [span, colour] of [
    [state.range.value, palette.accent],
    [state.spot.value, palette.path],
  ] as const) {
    if (!span) continue;
    const [left, right] = [xOf(span.from), xOf(span.until)].map(Math.round);
    context.fillStyle = colour;
    for (const edge of [left, right]) context.fillRect(edge, 0, 1, height);
    context.globalAlpha = 0.09;
    context.fillRect(left, 0, right - left, height);
    context.globalAlpha = 1;
  }

  const selection = state.selection.value;
  if (!selection) return;
  context.strokeStyle = context.fillStyle = palette.ink;
  context.lineWidth = 2;
  for (const box of boxesOf(selection).filter((each) => each.isInSight)) {
    const extra = Math.max(4 - (box.right - box.left), 0) / 2;
    context.strokeRect(Math.round(box.left - extra), box.top, Math.round(box.right - box.left + 2 * extra), box.height);
  }
  context.lineWidth = 1.25;
  for (const [from, to] of selection.arrows.map((ends) => ends.flatMap(boxesOf))) {
    if (from && to) paintArrow(context, from, to);
  }
}
