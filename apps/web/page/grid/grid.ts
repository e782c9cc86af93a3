// Draws the cells in view as an ARIA grid. A row's elements last until it leaves the view or its data changes.
import { element, fill } from "../dom";
import { draft } from "../formula_bar";
import type { Position, Range, ShownCell } from "../protocol";
import {
  activeCell,
  cellName,
  columnName,
  contains,
  currentSheet,
  rangeAt,
  selectedRange,
  selection,
  wanted,
} from "../selection";
import { state } from "../server";
import { Signal, whenAny } from "../signal";
import { Columns, textWidth } from "./columns";
import { Scroller } from "./scroller";
import { sparkline } from "./sparkline";
import { Tile, Tiles } from "./tiles";

export const ROW_HEIGHT = 24; // as in page.css
const ROWS_AHEAD = 16;

// The cells that the active one reads and that read it, when a panel wants them shown.
export const linked = new Signal<{ range: Range; kind: string }[]>([]);
export const activeValue = new Signal<ShownCell | undefined>(undefined);

function place(box: HTMLElement, left: number, width: number): HTMLElement {
  box.style.left = `${left}px`;
  box.style.width = `${width}px`;
  return box;
}

export class Grid {
  readonly box = element("div", { class: "grid", role: "grid", tabindex: 0, "aria-multiselectable": true });
  private readonly scroller = new Scroller(this.box, () => this.redraw());
  private readonly tiles = new Tiles((tile) => this.take(tile));
  private readonly outlines = element("div", { class: "outlines", "aria-hidden": true });
  private readonly rows = new Map<number, HTMLElement>(); // the header is row -1
  private readonly sheets = new Map<string, { columns: Columns; left: number; top: number }>();
  private shownSheet = "";
  private rowsAreFor = "";
  private margin = 0; // the width of the row numbers
  private isWaitingForFrame = false;

  constructor() {
    this.scroller.view.append(this.outlines);
    whenAny([state, selection, draft, linked], () => this.redraw());
    // Asking at once saves the wait for a frame.
    state.listen(() => ["", selection.value.sheet].includes(this.shownSheet) && this.tiles.need(this.inView()));
    wanted.listen(() => this.scrollTo(wanted.value));
    new ResizeObserver(() => this.redraw()).observe(this.box);
  }

  get columns(): Columns {
    return this.memoryOf(selection.value.sheet).columns;
  }

  rowsInPage(): number {
    return Math.max(1, Math.floor(this.box.clientHeight / ROW_HEIGHT) - 2);
  }

  // Over a header, the row or the column is -1. `x` is how far into the columns the point lies.
  positionAt(clientX: number, clientY: number): Position & { x: number } {
    const corner = this.box.getBoundingClientRect();
    const across = clientX - corner.left - this.margin;
    const down = clientY - corner.top - ROW_HEIGHT;
    const x = across + this.scroller.left;
    return {
      x,
      row: down < 0 ? -1 : Math.floor((down + this.scroller.top) / ROW_HEIGHT),
      column: across < 0 ? -1 : this.columns.at(x),
    };
  }

  scrollBy(x: number, y: number): void {
    this.scroller.scrollTo(this.scroller.left + x, this.scroller.top + y);
  }

  redraw(): void {
    if (this.isWaitingForFrame) return;
    this.isWaitingForFrame = true;
    requestAnimationFrame(() => {
      if (currentSheet().name) this.draw();
      this.isWaitingForFrame = false;
    });
  }

  private memoryOf(sheet: string): { columns: Columns; left: number; top: number } {
    const memory = this.sheets.get(sheet) ?? { columns: new Columns(), left: 0, top: 0 };
    this.sheets.set(sheet, memory);
    return memory;
  }

  private take(tile: Tile): void {
    this.memoryOf(tile.range.sheet).columns.fit(tile);
    for (const [row, line] of this.rows) {
      if (row >= tile.range.top && row <= tile.range.bottom) line.dataset.stale = "";
    }
    this.redraw();
  }

  private layOut(): void {
    const { name, rows, columns } = currentSheet();
    const isNew = name !== this.shownSheet;
    if (isNew) Object.assign(this.memoryOf(this.shownSheet), { left: this.scroller.left, top: this.scroller.top });
    this.shownSheet = name;
    this.margin = 16 + 8 * String(rows).length;
    this.scroller.setSize(this.margin + this.columns.start(columns), (rows + 1) * ROW_HEIGHT);
    if (isNew) this.scroller.scrollTo(this.memoryOf(name).left, this.memoryOf(name).top);
  }

  private scrollTo({ row, column }: Position): void {
    this.layOut();
    const { left, top } = this.scroller;
    const leastLeft = this.columns.start(column + 1) + this.margin - this.box.clientWidth;
    const leastTop = (row + 2) * ROW_HEIGHT - this.box.clientHeight;
    this.scroller.scrollTo(
      Math.min(Math.max(left, leastLeft), this.columns.start(column)),
      Math.min(Math.max(top, leastTop), row * ROW_HEIGHT),
    );
  }

  private inView(moreRows = 0): Range {
    const { name, rows, columns } = currentSheet();
    const { left, top } = this.scroller;
    return {
      sheet: name,
      top: Math.max(0, Math.floor(top / ROW_HEIGHT) - moreRows),
      left: this.columns.at(left),
      bottom: Math.min(rows - 1, Math.floor((top + this.box.clientHeight) / ROW_HEIGHT) + moreRows),
      right: Math.min(columns - 1, this.columns.at(left + this.box.clientWidth)),
    };
  }

  private draw(): void {
    this.layOut();
    const view = this.inView();
    const { tiles, isComplete } = this.tiles.need(view);
    if (isComplete) this.tiles.need(this.inView(ROWS_AHEAD));
    const isSameShape =
      this.rowsAreFor ===
      (this.rowsAreFor = [view.sheet, view.left, view.right, this.columns.changes, this.margin].join());
    for (const [row, line] of this.rows) {
      if (isSameShape && (row < 0 || (row >= view.top && row <= view.bottom)) && line.dataset.stale === undefined)
        continue;
      line.remove();
      this.rows.delete(row);
    }
    // From the bottom up, so that each new row goes in before the one below it.
    let below: HTMLElement = this.outlines;
    for (let row = view.bottom; row >= view.top; --row) below = this.drawRow(row, view, below);
    this.drawRow(-1, view, below);
    this.drawOutlines(view, tiles);

    const { rows, columns } = currentSheet();
    this.box.ariaLabel = view.sheet;
    this.box.ariaRowCount = String(rows + 1);
    this.box.ariaColCount = String(columns + 1);
    this.box.ariaBusy = String(!isComplete);
    const active = selection.value.active;
    if (contains(view, active)) this.box.setAttribute("aria-activedescendant", cellName(active));
    else this.box.removeAttribute("aria-activedescendant");
    activeValue.set(this.tiles.at(activeCell()));
  }

  private drawRow(row: number, view: Range, below: HTMLElement): HTMLElement {
    const line = this.rows.get(row) ?? this.scroller.view.insertBefore(this.makeRow(row, view), below);
    this.rows.set(row, line);
    const [number, cells] = line.children as unknown as [HTMLElement, HTMLElement];
    if (row >= 0) line.style.top = `${Math.round((row + 1) * ROW_HEIGHT - this.scroller.top)}px`;
    cells.style.left = `${this.margin + this.columns.start(view.left) - this.scroller.left}px`;
    const selected = selectedRange();
    const hasSelected = row >= selected.top && row <= selected.bottom;
    number.classList.toggle("selected", hasSelected);
    [...cells.children].forEach((cell, index) => {
      const isInColumns = view.left + index >= selected.left && view.left + index <= selected.right;
      if (row < 0) cell.classList.toggle("selected", isInColumns);
      else if (cell.ariaSelected !== String(hasSelected && isInColumns))
        cell.ariaSelected = String(hasSelected && isInColumns);
    });
    return line;
  }

  private makeRow(row: number, view: Range): HTMLElement {
    const cells = element("div", { role: "presentation" });
    for (let column = view.left; column <= view.right; ++column) {
      const cell =
        row < 0 ? element("div", { role: "columnheader" }, columnName(column)) : this.makeCell({ row, column }, view);
      cell.ariaColIndex = String(column + 2);
      cells.append(place(cell, this.columns.start(column) - this.columns.start(view.left), this.columns.width(column)));
    }
    const number = element(
      "div",
      { role: row < 0 ? "columnheader" : "rowheader", "aria-colindex": 1 },
      row >= 0 && String(row + 1),
    );
    return element(
      "div",
      { role: "row", "aria-rowindex": row + 2, class: row < 0 ? "header" : undefined },
      place(number, 0, this.margin),
      cells,
    );
  }

  private makeCell({ row, column }: Position, view: Range): HTMLElement {
    const cell = element("div", { role: "gridcell", id: cellName({ row, column }) });
    const shown = this.tiles.at({ sheet: view.sheet, row, column });
    if (!shown) return cell;
    cell.className = shown.changed ? `${shown.kind} changed` : shown.kind;
    if (shown.message) cell.title = shown.message;
    if (shown.kind === "sparkline") return (fill(cell, sparkline(shown.text)), cell);
    // As in Sheets, a text runs on over the empty cells to its right.
    let end = column + 1;
    while (shown.kind === "text" && end <= view.right && !this.tiles.at({ sheet: view.sheet, row, column: end })?.text)
      ++end;
    const text = cell.appendChild(element("span", {}, shown.text));
    if (end > column + 1 && textWidth(shown.text) > this.columns.width(column)) {
      text.className = "runs-on";
      text.style.maxWidth = `${this.columns.start(end) - this.columns.start(column) - 1}px`;
    }
    return cell;
  }

  private drawOutlines(view: Range, tiles: Tile[]): void {
    // Edges beyond the view are drawn just outside it, which keeps all offsets small.
    const outline = (range: Range, className: string, text?: string): HTMLElement | false => {
      const top = Math.max(range.top, view.top - 1);
      const rows = Math.min(range.bottom, view.bottom + 1) + 1 - top;
      if (range.sheet !== view.sheet || rows <= 0) return false;
      const left = this.columns.start(range.left);
      const box = element("div", { class: className }, text);
      box.style.top = `${Math.round((top + 1) * ROW_HEIGHT - this.scroller.top) - 1}px`;
      box.style.height = `${rows * ROW_HEIGHT + 1}px`;
      return place(box, this.margin + left - this.scroller.left - 1, this.columns.start(range.right + 1) - left + 1);
    };
    const selected = selectedRange();
    const isOneCell = selected.top === selected.bottom && selected.left === selected.right;
    fill(
      this.outlines,
      ...tiles.flatMap(({ spills }) => spills).map((spill) => outline(spill, "spill")),
      ...linked.value.map(({ range, kind }) => outline(range, kind)),
      !isOneCell && outline(selected, "selection"),
      outline(rangeAt(activeCell()), "active"),
      draft.value?.text !== undefined && outline(rangeAt(draft.value.cell), "draft", draft.value.text),
    );
  }
}
