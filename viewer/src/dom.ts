type Child = Node | string | false | null | undefined;

/** An element, as "button.chip". Strings only ever become text nodes. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag as Tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

const ICONS = {
  logo: "M2 3.5h12M2 8h7.5M5 12.5h3.5",
  down: "m4 6 4 4 4-4",
  up: "m4 10 4-4 4 4",
  right: "m6 4 4 4-4 4",
  close: "m4 4 8 8M12 4l-8 8",
  pin: "M6 2.5h4M6.5 2.5v4L4 9.5h8l-2.5-3v-4M8 9.5V14",
  fold: "m5 2.5 3 3 3-3M5 13.5l3-3 3 3",
  unfold: "m5 5.5 3-3 3 3M5 10.5l3 3 3-3",
  theme: "M13 9.5A5.5 5.5 0 1 1 6.5 3 4.5 4.5 0 0 0 13 9.5Z",
  help: "M5.5 5.5A2.5 2.5 0 1 1 8 8v2M8 13v.1",
};

export function icon(name: keyof typeof ICONS): SVGElement {
  const create = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = create("svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.appendChild(create("path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function iconButton(name: keyof typeof ICONS, title: string, act: () => void): HTMLButtonElement {
  const onclick = (event: Event) => {
    event.stopPropagation();
    act();
  };
  return h("button.tool", { title, ariaLabel: title, onclick }, icon(name));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a failure that has no place of its own on the page. */
export function complain(error: unknown): void {
  document.querySelector(".toast")?.remove();
  const toast: HTMLElement = h(
    "div.toast",
    { role: "alert" },
    messageOf(error),
    iconButton("close", "Dismiss", () => toast.remove()),
  );
  document.body.append(toast);
}

/** Clears a canvas at its size on the page, and gives a context that counts in CSS pixels. */
export function freshContext(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  context.textRendering = "optimizeSpeed"; // No ligatures, which would change a name.
  context.textBaseline = "middle";
  return context;
}

/** As much of a text as fits. */
export function fillFitted(context: CanvasRenderingContext2D, text: string, x: number, y: number, room: number): void {
  const width = context.measureText(text).width;
  const letters = Math.floor(((room - 8) * text.length) / width);
  if (width <= room) context.fillText(text, x, y);
  else if (letters >= 2) context.fillText(`${text.slice(0, letters)}…`, x, y, room);
}

/** Follows a drag that `start` begins, wherever the pointer goes. A press that hardly moves is a click. */
export function followDrag(start: PointerEvent, move: (event: PointerEvent) => void, click?: () => void): void {
  const over = new AbortController();
  let hasMoved = false;
  const onMove = (event: PointerEvent) => {
    hasMoved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 3;
    if (hasMoved) move(event);
  };
  const onUp = () => {
    over.abort();
    if (!hasMoved) click?.();
  };
  addEventListener("pointermove", onMove, over);
  addEventListener("pointerup", onUp, over);
  addEventListener("pointercancel", () => over.abort(), over);
}

const tooltip = h("div.tooltip", { hidden: true });

export function showTooltip(at: MouseEvent, figure: string, name: string): void {
  tooltip.replaceChildren(h("b", {}, figure), name.slice(0, 400));
  tooltip.hidden = false;
  document.body.append(tooltip);
  tooltip.style.left = `${Math.max(0, Math.min(at.clientX + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${Math.min(at.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

export function hideTooltip(): void {
  tooltip.hidden = true;
}
