// Keeps the view in the address, after its "#".

import type { Kind } from "./api";
import { complain } from "./dom";
import type { Signal, State } from "./state";
import type { Span } from "./time";

interface Binding {
  read: () => string;
  write: (text: string) => void;
  signal: { listen: (listener: () => void) => void };
}

function bind<T>(signal: Signal<T>, spell: (value: T) => string, parse: (text: string) => T): Binding {
  return { signal, read: () => spell(signal.value), write: (text) => (signal.value = parse(text)) };
}

const spellSpan = (span: Span | null) => (span ? `${span.from}_${span.until}` : "");

function parseSpan(text: string): Span | null {
  const found = /^(-?\d{1,19})_(-?\d{1,19})$/.exec(text);
  return found && BigInt(found[1]) <= BigInt(found[2]) ? { from: BigInt(found[1]), until: BigInt(found[2]) } : null;
}

function bindings(state: State): Record<string, Binding> {
  const numbers = (signal: Signal<number[]>) =>
    bind(
      signal,
      (list) => list.join("_"),
      (text) => (text.match(/\d{1,9}/g) ?? []).map(Number),
    );
  const firstPanel = state.panel.value;
  const writeItem = (text: string) => {
    const [kind, row] = text.split("_");
    state.select(text ? { kind: kind as Kind, row: Number(row) } : null).catch(complain);
  };
  return {
    window: {
      signal: state.window,
      read: () => (spellSpan(state.window.value) === spellSpan(state.limits) ? "" : spellSpan(state.window.value)),
      write: (text) => state.look(parseSpan(text) ?? state.limits),
    },
    range: bind(state.range, spellSpan, parseSpan),
    item: {
      signal: state.selection,
      read: () => (state.selection.value ? `${state.selection.value.kind}_${state.selection.value.row}` : ""),
      write: writeItem,
    },
    panel: bind(
      state.panel,
      (name) => (name === firstPanel ? "" : name),
      (name) => name || firstPanel,
    ),
    draw: bind(
      state.draw,
      (ordinal) => ordinal ?? "",
      (text) => text || null,
    ),
    search: bind(state.search, String, String),
    filter: bind(state.filter, String, String),
    pinned: numbers(state.pinned),
    collapsed: numbers(state.collapsedGroups),
    folded: numbers(state.refolded),
    scroll: bind(
      state.scroll,
      (top) => (top > 0 ? String(Math.round(top)) : ""),
      (text) => Number(text) || 0,
    ),
  };
}

export function keepInAddress(state: State): void {
  const bound = Object.entries(bindings(state));
  const load = () => {
    const saved = new URLSearchParams(location.hash.slice(1));
    for (const [name, binding] of bound) binding.write(saved.get(name) ?? "");
  };
  const save = () => {
    const parts = new URLSearchParams(bound.map(([name, { read }]) => [name, read()]).filter(([, text]) => text));
    history.replaceState(null, "", `${location.search}${parts.size > 0 ? "#" : ""}${parts}`);
  };
  load();
  addEventListener("hashchange", load);
  // Browsers refuse to change the address at every frame.
  let timer = 0;
  for (const [, { signal }] of bound) {
    signal.listen(() => {
      clearTimeout(timer);
      timer = setTimeout(save, 150);
    });
  }
}
