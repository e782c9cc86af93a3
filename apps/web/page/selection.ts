// The sheet in view and the selected cells.
import type { Cell, Position, Range, Sheet } from "./protocol";
import { state } from "./server";
import { remembered, Signal } from "./signal";

// The active cell is one corner of the selection, and `far` is the other.
export interface Selection {
  sheet: string;
  active: Position;
  far: Position;
}

export const ORIGIN = { row: 0, column: 0 };
export const selection = remembered<Selection>("selection", { sheet: "", active: ORIGIN, far: ORIGIN });
// The cell to scroll to.
export const wanted = new Signal<Position>(selection.value.active);
const leftAt = new Map<string, Selection>();

export function sheetNamed(name: string): Sheet | undefined {
  return state.value.sheets.find((sheet) => sheet.name === name);
}

export function currentSheet(): Sheet {
  return sheetNamed(selection.value.sheet) ?? { name: "", prefix: "", rows: 1, columns: 1, changed: false };
}

export function activeCell(): Cell {
  return { sheet: selection.value.sheet, ...selection.value.active };
}

export function rangeOf({ sheet, active, far }: Selection): Range {
  return {
    sheet,
    top: Math.min(active.row, far.row),
    left: Math.min(active.column, far.column),
    bottom: Math.max(active.row, far.row),
    right: Math.max(active.column, far.column),
  };
}

export function selectedRange(): Range {
  return rangeOf(selection.value);
}

export function rangeAt(cell: Cell): Range {
  return rangeOf({ sheet: cell.sheet, active: cell, far: cell });
}

export function contains(range: Range, { row, column }: Position): boolean {
  return range.top <= row && row <= range.bottom && range.left <= column && column <= range.right;
}

export function withinSheet({ row, column }: Position, sheet = currentSheet()): Position {
  return { row: Math.max(0, Math.min(row, sheet.rows - 1)), column: Math.max(0, Math.min(column, sheet.columns - 1)) };
}

// Without scrolling, which would be wrong for whole rows and columns.
export function setSelection(active: Position, far = active, sheet = selection.value.sheet): void {
  const size = sheetNamed(sheet);
  leftAt.set(selection.value.sheet, selection.value);
  selection.set({ sheet, active: withinSheet(active, size), far: withinSheet(far, size) });
}

export function select(active: Position, sheet?: string): void {
  setSelection(active, active, sheet);
  wanted.set(selection.value.active);
}

export function extendTo(far: Position): void {
  setSelection(selection.value.active, far);
  wanted.set(selection.value.far);
}

export function selectRange(range: Range): void {
  setSelection({ row: range.top, column: range.left }, { row: range.bottom, column: range.right }, range.sheet);
  wanted.set(selection.value.active);
}

export function showSheet(name: string): void {
  const { active, far } = (name === selection.value.sheet ? selection.value : leftAt.get(name)) ?? {
    active: ORIGIN,
    far: ORIGIN,
  };
  setSelection(active, far, name);
}

export function columnName(column: number): string {
  return (column < 26 ? "" : columnName(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

export function cellName({ row, column }: Position): string {
  return columnName(column) + (row + 1);
}

// As a formula on the sheet `from` spells it.
export function rangeName(range: Range, from?: string): string {
  const sheet = sheetNamed(range.sheet);
  const prefix = range.sheet === from ? "" : (sheet?.prefix ?? "");
  if (range.top === 0 && range.bottom + 1 === sheet?.rows) {
    return `${prefix}${columnName(range.left)}:${columnName(range.right)}`;
  }
  const first = cellName({ row: range.top, column: range.left });
  const last = cellName({ row: range.bottom, column: range.right });
  return prefix + (first === last ? first : `${first}:${last}`);
}

// A sheet that has gone, or has another name now, gives way to the one in its place.
let sheetIndex = 0;
selection.listen(() => (sheetIndex = state.value.sheets.indexOf(currentSheet())));
state.listen(() => {
  const { sheets } = state.value;
  const sheet = sheetNamed(selection.value.sheet) ?? sheets[sheetIndex] ?? sheets[0];
  if (sheet && sheet.name !== selection.value.sheet) showSheet(sheet.name);
});
