import type { Kind } from "../api";
import { h, icon, iconButton } from "../dom";
import { type State, toggle } from "../state";
import type { Pane, Row } from "./rows";

const KIND_NOTES: Partial<Record<Kind, string>> = { states: "state", samples: "samples", messages: "messages" };

function groupLabel({ track }: Row, state: State): HTMLElement {
  const isCollapsed = state.collapsedGroups.value.includes(track.group);
  return h(
    "button.label.group",
    {
      title: track.group_name,
      ariaExpanded: String(!isCollapsed),
      onclick: () => toggle(state.collapsedGroups, track.group),
    },
    h("span.line", {}, icon(isCollapsed ? "right" : "down"), h("span.name", {}, track.group_name)),
  );
}

function trackLabel({ track, continues, isFolded, lanes }: Row, state: State): HTMLElement {
  const isPinned = state.pinned.value.includes(track.id);
  const hidden = track.lanes - lanes;
  const note =
    hidden > 0 ? `${hidden.toLocaleString("en")} more rows` : (KIND_NOTES[track.kind] ?? (continues ? "slices" : ""));
  return h(
    `div.label.track.${continues ? "continues" : ""}.${isPinned ? "pinned" : ""}.${isFolded ? "folded" : ""}`,
    { title: `${track.name}\n${track.group_name}\n${track.items.toLocaleString("en")} items` },
    h(
      "span.line",
      {},
      h("span.name", {}, continues ? "" : track.name),
      h("span.note", {}, note),
      track.lanes > 1 &&
        iconButton(isFolded ? "unfold" : "fold", isFolded ? "Unfold" : "Fold", () => toggle(state.refolded, track.id)),
      iconButton("pin", isPinned ? "Unpin" : "Pin to the top", () => toggle(state.pinned, track.id)),
    ),
  );
}

/** The names beside one pane. Only those in sight exist. */
export class Labels {
  readonly element = h("div.labels");
  private shown = new Map<Row, HTMLElement>();

  constructor(private readonly state: State) {}

  update(pane: Pane): void {
    const before = this.shown;
    this.shown = new Map();
    this.element.style.height = `${pane.bottom - pane.top}px`;
    for (const row of pane.visibleRows()) {
      const label =
        before.get(row) ?? this.element.appendChild((row.isGroup ? groupLabel : trackLabel)(row, this.state));
      before.delete(row);
      this.shown.set(row, label);
      // The name of a tall track stays in sight.
      const top = row.top - pane.scroll;
      const hiddenAbove = Math.min(Math.max(-top, 0), Math.max(row.height - 24, 0));
      label.style.top = `${top + hiddenAbove}px`;
      label.style.height = `${row.height - hiddenAbove}px`;
    }
    for (const label of before.values()) label.remove();
  }
}
