// The widths of one sheet's columns. A workbook has none, so they follow the contents until the user drags one.
import type { ShownCell } from "../protocol";
import type { Tile } from "./tiles";

const USUAL = 88;
const LEAST = 24;
const WIDEST_FITTED = 280;
const FOR_SPARKLINES = 160;
const PADDING = 14;
const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text: string): number {
  if (!ruler) return USUAL;
  ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  // Digits are shown at one width, which the ruler knows nothing of.
  return Math.ceil(ruler.measureText(text.replace(/\d/g, "0")).width) + PADDING;
}

export class Columns {
  changes = 0;
  private readonly widths = new Map<number, number>();
  private readonly dragged = new Set<number>();
  private starts = [0];

  width(column: number): number {
    return this.widths.get(column) ?? USUAL;
  }

  start(column: number): number {
    for (let known = this.starts.length - 1; known < column; ++known) {
      this.starts.push((this.starts[known] ?? 0) + this.width(known));
    }
    return this.starts[column] ?? 0;
  }

  at(x: number): number {
    let column = 0;
    while (this.start(column + 1) <= x) ++column;
    return column;
  }

  drag(column: number, width: number): void {
    this.dragged.add(column);
    this.resize(column, Math.max(width, LEAST));
  }

  // A number must never be cut. Text counts only at the top of the sheet, and only where it cannot run on to the right.
  fit({ range, cells }: Tile): void {
    const longest = new Map<number, ShownCell>();
    for (const [index, cell] of cells) {
      const column = range.left + (index % (range.right - range.left + 1));
      const counts = cell.kind !== "text" || (range.top === 0 && cells.get(index + 1)?.text);
      if (cell.kind === "sparkline") this.widen(column, FOR_SPARKLINES);
      else if (counts && cell.text.length > (longest.get(column)?.text.length ?? 0)) longest.set(column, cell);
    }
    for (const [column, { text }] of longest) this.widen(column, Math.min(textWidth(text), WIDEST_FITTED));
  }

  private widen(column: number, width: number): void {
    if (!this.dragged.has(column) && width > this.width(column)) this.resize(column, width);
  }

  private resize(column: number, width: number): void {
    this.widths.set(column, width);
    this.starts = [0];
    ++this.changes;
  }
}
