import { h, iconButton } from "./dom";
import type { Dock } from "./panels/dock";
import type { State } from "./state";
import { switchTheme } from "./theme";
import { partOf, shifted, spanOf, zoomed } from "./time";
import type { Timeline } from "./timeline/timeline";

const HELP = [
  [["W", "S"], "Zoom in and out, at the pointer"],
  [["A", "D"], "Move left and right"],
  [["Ctrl", "wheel"], "Zoom"],
  [["Shift", "drag"], "Move; so does Shift with the wheel"],
  [["drag"], "Choose a range for the panels"],
  [["F"], "Fit the selection or the range"],
  [["M"], "Make the selection the range"],
  [["0"], "Show the whole trace"],
  [["/"], "Search; Enter and Shift Enter step"],
  [["Esc"], "Clear the selection and the range"],
  [["Q"], "Hide or show the panels"],
  [["T"], "Light or dark"],
  [["?"], "This help"],
] as const;

const help: HTMLDialogElement = h(
  "dialog.help",
  { onclick: () => help.close() },
  h(
    "h2",
    {},
    "Keys and mouse",
    iconButton("close", "Close", () => help.close()),
  ),
  h(
    "dl",
    {},
    ...HELP.flatMap(([keys, effect]) => [h("dt", {}, ...keys.map((key) => h("kbd", {}, key))), h("dd", {}, effect)]),
  ),
);

export function toggleHelp(): void {
  if (help.open) help.close();
  else document.body.appendChild(help).showModal();
}

/** Moves for as long as W, A, S or D is down. They are known by their place, whatever the layout. */
function steer(state: State, timeline: Timeline): (code: string) => boolean {
  const held = new Set<string>();
  let frame = 0;
  const move = (seconds: number) => {
    const axis = (less: string, more: string) => (Number(held.has(more)) - Number(held.has(less))) * seconds;
    const window = zoomed(state.window.value, 2 ** (5 * axis("KeyW", "KeyS")), timeline.pointerFraction);
    const pan = axis("KeyA", "KeyD");
    state.look(shifted(window, partOf(window, pan) || BigInt(Math.sign(pan))));
    const since = performance.now();
    frame = requestAnimationFrame(() => held.size > 0 && move(Math.min((performance.now() - since) / 1000, 0.1)));
  };
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  return (code) => {
    if (!/^Key[WASD]$/.test(code)) return false;
    if (held.has(code)) return true;
    held.add(code);
    cancelAnimationFrame(frame);
    move(0.05);
    return true;
  };
}

export function listenToKeys(state: State, dock: Dock, timeline?: Timeline): void {
  const selected = () => state.selection.value && spanOf(state.selection.value);
  const actions: Record<string, (() => void) | undefined> = {
    f: () => state.focus(selected() ?? state.range.value ?? state.bounds),
    m: () => (state.range.value = selected()),
    "0": () => state.look(state.limits),
    "/": () => document.querySelector<HTMLInputElement>("#search")?.select(),
    escape: () => {
      state.range.value = null;
      state.select(null);
    },
    q: () => dock.toggle(),
    t: switchTheme,
    "?": toggleHelp,
  };
  const steers = timeline && steer(state, timeline);
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
      if (key === "Escape") target.blur();
    } else if (
      !event.ctrlKey &&
      !event.metaKey &&
      !event.altKey &&
      !(help.open && key !== "?") &&
      !steers?.(event.code)
    ) {
      const action = actions[key.toLowerCase()];
      action?.();
      if (action) event.preventDefault();
    }
  });
}
