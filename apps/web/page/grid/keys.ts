// The keys of the grid, as in Google Sheets.
import { keyName, MENU, paste, REDO, UNDO } from "../commands";
import type { FormulaBar } from "../formula_bar";
import type { Direction, Position } from "../protocol";
import { currentSheet, extendTo, ORIGIN, select, selection, setSelection, showSheet } from "../selection";
import { askInOrder, state } from "../server";
import { Grid, ROW_HEIGHT } from "./grid";

type Move = (from: Position) => Position | Promise<Position>;

function by(down: number, across: number): Move {
  return ({ row, column }) => ({ row: row + down, column: column + across });
}

function toEdge(direction: Direction): Move {
  return (from) => askInOrder("edge", { ...from, sheet: selection.value.sheet, direction });
}

function turnSheet(step: number): void {
  const { sheets } = state.value;
  const next = sheets[sheets.indexOf(currentSheet()) + step];
  if (next) showSheet(next.name);
}

function widenSelection(toAllRows: boolean, toAllColumns: boolean): void {
  const { active, far } = selection.value;
  setSelection(
    { row: toAllRows ? 0 : active.row, column: toAllColumns ? 0 : active.column },
    { row: toAllRows ? Infinity : far.row, column: toAllColumns ? Infinity : far.column },
  );
}

export function listenToKeys(grid: Grid, bar: FormulaBar): void {
  const page =
    (sign: number): Move =>
    (from) => {
      grid.scrollBy(0, sign * grid.rowsInPage() * ROW_HEIGHT);
      return by(sign * grid.rowsInPage(), 0)(from);
    };
  // With Shift, each of these extends the selection.
  const moves: Record<string, Move> = {
    ArrowUp: by(-1, 0),
    ArrowDown: by(1, 0),
    ArrowLeft: by(0, -1),
    ArrowRight: by(0, 1),
    PageUp: page(-1),
    PageDown: page(1),
    Home: by(0, -Infinity),
    End: by(0, Infinity),
    "Ctrl+ArrowUp": toEdge("up"),
    "Ctrl+ArrowDown": toEdge("down"),
    "Ctrl+ArrowLeft": toEdge("left"),
    "Ctrl+ArrowRight": toEdge("right"),
    "Ctrl+Home": () => ORIGIN,
    "Ctrl+End": () => askInOrder("lastCell", { sheet: selection.value.sheet }),
  };
  const go = (move: Move, extend: boolean): unknown => {
    const to = move(extend ? selection.value.far : selection.value.active);
    const arrive = (position: Position): void => (extend ? extendTo(position) : select(position));
    return to instanceof Promise ? to.then(arrive) : arrive(to);
  };
  const actions: Record<string, () => unknown> = {
    Tab: () => go(by(0, 1), false),
    "Shift+Tab": () => go(by(0, -1), false),
    Enter: () => bar.begin(),
    F2: () => bar.begin(),
    "Ctrl+A": () => widenSelection(true, true),
    "Ctrl+Space": () => widenSelection(true, false),
    "Shift+Space": () => widenSelection(false, true),
    "Alt+ArrowUp": () => turnSheet(-1),
    "Alt+ArrowDown": () => turnSheet(1),
    "Ctrl+J": () => bar.nameBox.focus(),
  };
  for (const { keys, run } of [UNDO, REDO, ...MENU.flat()]) {
    for (const key of keys ?? []) actions[key] = run;
  }

  let lastKey = "";
  grid.box.addEventListener("keydown", (event) => {
    if (event.key === "Shift") return;
    // Tab moves between cells, so Escape before it is the way out for those who use no mouse.
    const leaves = lastKey === "Escape" && event.key === "Tab";
    lastKey = keyName(event);
    const move = moves[lastKey.replace("Shift+", "")];
    const isCharacter =
      [...event.key].length === 1 && (event.getModifierState("AltGraph") || !(event.ctrlKey || event.metaKey));
    const action =
      actions[lastKey] ?? (move && (() => go(move, event.shiftKey))) ?? (isCharacter && (() => bar.begin(event.key)));
    // An accent or an input method puts its text in by itself, wherever the focus is by then.
    if (event.key === "Dead" || event.key === "Process") bar.begin("");
    if (!action || leaves) return;
    event.preventDefault();
    action();
  });
  document.addEventListener("paste", (event) => {
    if (document.activeElement !== grid.box || !event.clipboardData?.types.includes("text/plain")) return;
    event.preventDefault();
    paste(event.clipboardData.getData("text/plain"), lastKey === "Ctrl+Shift+V");
  });
}
