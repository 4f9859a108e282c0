import { Signal } from "./state";

/** The colours that canvases use. All but the hues are those of the style sheet. */
export interface Palette {
  hues: string[];
  /** Running, ready and blocked. */
  states: string[];
  label: string;
  ink: string;
  dim: string;
  line: string;
  grid: string;
  surface: string;
  raised: string;
  accent: string;
  bad: string;
  path: string;
}

// Red is kept for what is lost.
const HUES = [255, 165, 75, 300, 200, 130, 345, 230, 55, 280, 100, 180];

function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const get = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const tone = (index: number) => `${Number(get("lightness")) + ((index % 3) - 1) * 0.025} ${get("chroma")}`;
  return {
    hues: HUES.map((hue, index) => `oklch(${tone(index)} ${hue})`),
    states: [get("running"), get("ready"), get("blocked")],
    label: get("label"),
    ink: get("ink"),
    dim: get("dim"),
    line: get("line"),
    grid: get("grid"),
    surface: get("surface"),
    raised: get("raised"),
    accent: get("accent"),
    bad: get("bad"),
    path: get("path"),
  };
}

const system = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): Palette {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  return readPalette();
}

export const palette = new Signal(applyTheme());
system.addEventListener("change", () => (palette.value = applyTheme()));

export function switchTheme(): void {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  palette.value = applyTheme();
}

/** For a name that the engine has given no hue. */
export function hueOf(name: string): string {
  let hash = 0;
  for (const letter of name.replace(/\d/g, "")) hash = (hash * 131 + letter.charCodeAt(0)) % 65_521;
  return palette.value.hues[hash % HUES.length];
}
