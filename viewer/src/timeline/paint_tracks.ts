// Draws what the tracks hold.

import { type Lane, MARK } from "../api";
import { fillFitted } from "../dom";
import type { Palette } from "../theme";
import type { Marks, Projection } from "./marks";
import type { Pane, Row } from "./rows";
import { strip } from "./strip";

export interface Scene {
  context: CanvasRenderingContext2D;
  width: number;
  palette: Palette;
  marks: Marks;
  projection: Projection;
  isSearching: boolean;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function hatch(
  context: CanvasRenderingContext2D,
  colour: string,
  x: number,
  y: number,
  width: number,
  height: number,
): void {
  const PITCH = 7;
  const left = Math.max(x, -2);
  const right = Math.min(x + Math.max(width, 3), context.canvas.clientWidth + 2);
  const top = Math.max(y, 0);
  const bottom = Math.min(y + height, context.canvas.clientHeight);
  if (right <= left || bottom <= top) return;
  context.save();
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
  context.fillStyle = context.strokeStyle = colour;
  context.globalAlpha = right - left < PITCH ? 0.55 : 0.1;
  context.fill();
  context.beginPath();
  // The stripes are laid out on the canvas, so that they run on from one track into the next.
  for (let sum = Math.floor((left + top) / PITCH) * PITCH; sum < right + bottom; sum += PITCH) {
    context.moveTo(sum - top, top);
    context.lineTo(sum - bottom, bottom);
  }
  context.globalAlpha = 0.5;
  context.stroke();
  context.restore();
}

function paintCounter({ context, width, palette, projection }: Scene, lane: Lane, row: Row, top: number): void {
  const { marks, values = [], least = 0, most = 0 } = lane;
  const yOf = (value: number) => top + 1 + (row.laneHeight - 1) * (most > least ? (most - value) / (most - least) : 1);
  const xOf = (units: number) => Math.min(Math.max(projection.offset + units * projection.scale, -2), width + 2);
  const [area, line] = [new Path2D(), new Path2D()];
  values.forEach((value, index) => {
    if (value === null) return;
    const left = xOf(marks[index * MARK.size]);
    const right = xOf(marks[index * MARK.size] + marks[index * MARK.size + 1]);
    area.rect(left, yOf(value), right - left, yOf(0) - yOf(value));
    if (values[index - 1] === null) line.moveTo(left, yOf(value));
    line.lineTo(left, yOf(value));
    line.lineTo(right, yOf(value));
  });
  context.fillStyle = context.strokeStyle = palette.accent;
  context.globalAlpha = 0.18;
  context.fill(area);
  context.globalAlpha = 1;
  context.lineJoin = "bevel";
  context.stroke(line);
  const scale = least < 0 ? `${compact.format(least)} to ${compact.format(most)}` : compact.format(most);
  context.fillStyle = palette.surface;
  context.fillRect(0, top - 1, context.measureText(scale).width + 8, 13);
  context.fillStyle = palette.dim;
  context.fillText(scale, 4, top + 6);
}

/** It fades away, in a dashed outline. */
function paintOpen(
  { context, palette }: Scene,
  colour: string,
  left: number,
  top: number,
  width: number,
  height: number,
): void {
  const fade = context.createLinearGradient(left, 0, left + width, 0);
  fade.addColorStop(0, colour);
  fade.addColorStop(1, palette.surface);
  context.fillStyle = fade;
  context.fillRect(left, top, width, height);
  context.strokeStyle = palette.bad;
  context.setLineDash([4, 3]);
  context.strokeRect(left + 0.5, top + 0.5, Math.max(width - 1, 2), height - 1);
  context.setLineDash([]);
}

function paintHead(context: CanvasRenderingContext2D, colour: string, x: number, top: number): void {
  context.fillStyle = colour;
  context.beginPath();
  context.moveTo(x - 3.5, top);
  context.lineTo(x + 4.5, top);
  context.lineTo(x + 0.5, top + 7);
  context.fill();
}

function paintSpans(scene: Scene, { marks, labels }: Lane, row: Row, top: number): void {
  if (marks.length === 0) return;
  const { context, palette, projection, width } = scene;
  const { kind } = row.track;
  const height = row.laneHeight - (row.isFolded ? 0 : 1);
  const colours = [palette.line, ...(kind === "states" ? palette.states : palette.hues)];
  const dims = scene.isSearching && kind !== "states" && kind !== "frames";
  const shadeOf = (style: number) => (dims && !(style & MARK.isMatch) ? 0 : 1 + (style & MARK.hue));
  const leftOf = (at: number) => Math.max(projection.offset + marks[at] * projection.scale, -4);
  const rightOf = (at: number) =>
    Math.min(projection.offset + (marks[at] + marks[at + 1]) * projection.scale, width + 4);

  // Close together, the heads of instants would only be noise.
  const hasHeads = kind !== "samples" && !row.isFolded && marks.length / MARK.size < width / 14;
  const narrowest = projection.step + (kind === "samples" ? 1 : 0);
  const packed = colours.map((colour) => strip.pack(colour));
  const special: number[] = [];
  strip.clear(width);
  for (let at = 0; at < marks.length; at += MARK.size) {
    const left = leftOf(at);
    const right = rightOf(at);
    const style = marks[at + 3];
    if (right < -4 || left > width + 4) continue;
    if (style & MARK.isOpen || (style & MARK.isInstant && hasHeads)) special.push(at);
    if (!(style & MARK.isOpen))
      strip.fill(packed[shadeOf(style)], left, right - left > 4 ? right - 1 : Math.max(right, left + narrowest));
  }
  strip.stretch(context, top, height);
  for (const at of special) {
    const [left, colour] = [Math.round(leftOf(at)), colours[shadeOf(marks[at + 3])]];
    if (marks[at + 3] & MARK.isOpen) paintOpen(scene, colour, left, top, rightOf(at) - left, height);
    else paintHead(context, colour, left, top);
  }

  for (let index = 0; index < labels.length && !row.isFolded; index += 2) {
    const at = Number(labels[index]) * MARK.size;
    const left = Math.max(leftOf(at), 0) + 4;
    const text = `${labels[index + 1]}${marks[at + 3] & MARK.isOpen && kind === "slices" ? " (never ends)" : ""}`;
    context.fillStyle = shadeOf(marks[at + 3]) === 0 ? palette.dim : palette.label;
    fillFitted(context, text, left, top + height / 2 + 0.5, Math.min(rightOf(at), width) - left - 3);
  }
}

export function paintRow(scene: Scene, pane: Pane, row: Row): void {
  const { context, palette, marks, projection } = scene;
  const top = pane.yOf(row);
  context.fillStyle = palette.raised;
  if (row.isGroup) context.fillRect(0, top, scene.width, row.height);
  context.fillStyle = row.isGroup ? palette.line : palette.grid;
  if (!row.continues) context.fillRect(0, top, scene.width, 1);
  if (row.isGroup) return;

  const [first, last] = pane.visibleLanes(row);
  for (let index = first; index < last; ++index) {
    const lane = marks.lane(row.track.id, index);
    if (lane) (row.track.kind === "counter" ? paintCounter : paintSpans)(scene, lane, row, pane.laneY(row, index));
  }
  const lost = marks.lost(row.track.id);
  for (let at = 0; at < lost.length; at += 2)
    hatch(
      context,
      palette.bad,
      projection.offset + lost[at] * projection.scale,
      top,
      lost[at + 1] * projection.scale,
      row.height,
    );
}
