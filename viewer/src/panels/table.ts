import type { Column, Table } from "../api";
import { h, icon } from "../dom";

/** One row of a table, by the keys of its columns. */
export class Cells {
  constructor(
    readonly table: Table,
    readonly index: number,
  ) {}

  private at(key: string, part: number): string | undefined {
    const column = this.table.columns.findIndex((each) => each.key === key);
    return column < 0 ? undefined : (this.table.rows[this.index][2 * column + part] ?? undefined);
  }

  shown(key: string): string {
    return this.at(key, 0) ?? "";
  }

  exact(key: string): string | undefined {
    return this.at(key, 1);
  }

  /** The first of these that holds a whole number. */
  integer(...keys: string[]): bigint | undefined {
    const text = keys.map((key) => this.exact(key)).find((each) => each !== undefined && /^-?\d+$/.test(each));
    return text === undefined ? undefined : BigInt(text);
  }
}

export function rowsOf(table: Table): Cells[] {
  return table.rows.map((_, index) => new Cells(table, index));
}

export interface TableActions {
  /** What a click on a row does, if anything. */
  link?: (row: Cells) => (() => void) | undefined;
  /** Likewise for a heading. */
  sort?: (column: Column) => (() => void) | undefined;
  isChosen?: (row: Cells) => boolean;
  sortedBy?: (column: Column) => boolean;
}

/** Hints at options are for the command line. */
export function withoutOptions(text: string): string {
  return text.replace(/ \(see --[^)]*\)|; see --.*/, "");
}

const alignment = (column: Column) => (column.is_text ? "text" : "");

function cell(row: Cells, column: Column): HTMLTableCellElement {
  const [shown, exact] = [row.shown(column.key), row.exact(column.key)];
  const element = h(`td.${alignment(column)}.${column.style}`, { title: exact ?? "" }, shown);
  if (column.style === "share") element.style.setProperty("--share", `${100 * Math.min(Number(exact ?? 0), 1)}%`);
  if (exact === undefined && shown === "NULL") element.classList.add("null");
  return element;
}

function tableRow(row: Cells, columns: Column[], actions: TableActions): HTMLTableRowElement {
  const element = h("tr", {}, ...columns.map((column) => cell(row, column)));
  const act = actions.link?.(row);
  if (!act) return element;
  element.classList.add("link");
  element.classList.toggle("chosen", actions.isChosen?.(row) ?? false);
  element.tabIndex = 0;
  element.onclick = () => {
    element.closest(".report")?.querySelector(".chosen")?.classList.remove("chosen");
    element.classList.add("chosen");
    act();
  };
  element.onkeydown = (event) => event.key !== "Enter" || element.click();
  return element;
}

/** Rows in the order of a walk through a tree. Only the heavy branches start open, and only open ones have elements. */
function fillOutline(body: HTMLElement, rows: Cells[], columns: Column[]): void {
  const OPEN_SHARE = 0.1;
  const depths = rows.map((row) => Number(row.exact("depth")));
  const isOpen = rows.map((row) => Number(row.exact("share")) >= OPEN_SHARE);
  const outline = columns.findIndex((column) => column.style === "outline");
  const fill = () => {
    let closedAt = Infinity;
    const elements = rows.flatMap((row, index) => {
      if (depths[index] > closedAt) return [];
      closedAt = isOpen[index] ? Infinity : depths[index];
      const hasChildren = depths[index + 1] > depths[index];
      const flip = () => {
        isOpen[index] = !isOpen[index];
        fill();
      };
      const element = tableRow(row, columns, { link: () => (hasChildren ? flip : undefined) });
      element.cells[outline].prepend(h("span.twisty", {}, hasChildren && icon(isOpen[index] ? "down" : "right")));
      element.cells[outline].style.setProperty("--depth", String(Math.min(depths[index], 48)));
      return [element];
    });
    body.replaceChildren(...elements);
  };
  fill();
}

export function renderTable(table: Table, actions: TableActions): HTMLElement {
  const isBlank = (index: number) => table.rows.length > 0 && table.rows.every((row) => row[2 * index] === "");
  const titled = table.columns.filter((column, index) => column.title && (column.style === "plain" || !isBlank(index)));
  // As in a terminal, names come last, where their length disturbs nothing.
  const isName = (column: Column) => column.style === "name" || column.style === "outline";
  const columns = [...titled.filter((column) => !isName(column)), ...titled.filter(isName)];
  const headings = columns.map((column) => {
    const onclick = actions.sort?.(column);
    const title = onclick
      ? h("button", { onclick }, column.title, actions.sortedBy?.(column) && icon("down"))
      : column.title;
    return h(`th.${alignment(column)}`, {}, title);
  });
  const body = h("tbody");
  if (columns.some((column) => column.style === "outline")) fillOutline(body, rowsOf(table), columns);
  else body.append(...rowsOf(table).map((row) => tableRow(row, columns, actions)));
  return h(
    "section.table",
    {},
    table.title && h("h3", {}, table.title),
    h("table", {}, h("thead", {}, h("tr", {}, ...headings)), body),
    table.footer && h("p.footer", {}, withoutOptions(table.footer)),
  );
}
