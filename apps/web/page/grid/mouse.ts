// Selecting by dragging, and the widths of columns.
import type { FormulaBar } from "../formula_bar";
import { openMenu } from "../menu";
import { contains, selectedRange, selection, setSelection } from "../selection";
import { Grid, ROW_HEIGHT } from "./grid";

const GRIP = 5; // pixels on each side of a column's edge
const SCROLL_MS = 30;

// Calls `move` when the mouse moves, and again and again while it rests, until the button is let go.
function drag(start: MouseEvent, move: (event: MouseEvent) => void): void {
  let latest = start;
  const timer = setInterval(() => latest !== start && move(latest), SCROLL_MS);
  const ended = new AbortController();
  addEventListener("mousemove", (event) => move((latest = event)), { signal: ended.signal });
  addEventListener("mouseup", () => (clearInterval(timer), ended.abort()), { once: true });
}

export function listenToMouse(grid: Grid, bar: FormulaBar): void {
  const { box } = grid;

  const grippedColumn = (event: MouseEvent): number | undefined => {
    const { row, column, x } = grid.positionAt(event.clientX, event.clientY);
    const near = [column - 1, column].find((one) => one >= 0 && Math.abs(grid.columns.start(one + 1) - x) <= GRIP);
    return row < 0 ? near : undefined;
  };

  const resize = (start: MouseEvent, column: number): void => {
    const width = grid.columns.width(column);
    drag(start, (event) => {
      grid.columns.drag(column, width + event.clientX - start.clientX);
      grid.redraw();
    });
  };

  // A drag that starts on a header takes whole rows or columns.
  const selectFrom = (start: MouseEvent): void => {
    const first = grid.positionAt(start.clientX, start.clientY);
    const from = start.shiftKey ? selection.value.active : first;
    const active = { row: first.row < 0 ? 0 : from.row, column: first.column < 0 ? 0 : from.column };
    const follow = (event: MouseEvent): void => {
      const { left, top } = box.getBoundingClientRect();
      const beyond = (at: number, least: number, most: number): number =>
        Math.min(at - least, 0) + Math.max(at - most, 0);
      const across = first.column < 0 ? 0 : beyond(event.clientX, left + 2 * ROW_HEIGHT, left + box.clientWidth);
      const down = first.row < 0 ? 0 : beyond(event.clientY, top + ROW_HEIGHT, top + box.clientHeight);
      if (event !== start) grid.scrollBy(across, down);
      const { row, column } = grid.positionAt(event.clientX - across, event.clientY - down);
      const { far } = selection.value;
      const to = {
        row: first.row < 0 ? Infinity : row,
        column: first.column < 0 ? Infinity : column < 0 ? far.column : column,
      };
      if (event === start || to.row !== far.row || to.column !== far.column) setSelection(active, to);
    };
    follow(start);
    drag(start, follow);
  };

  box.addEventListener("mousedown", (event) => {
    if (event.target === box) return; // a scroll bar
    event.preventDefault();
    const gripped = grippedColumn(event);
    if (gripped !== undefined) return resize(event, gripped);
    if (!bar.point()) box.focus();
    const position = grid.positionAt(event.clientX, event.clientY);
    const { top, left } = selectedRange();
    const isSelected = contains(selectedRange(), {
      row: position.row < 0 ? top : position.row,
      column: position.column < 0 ? left : position.column,
    });
    if (event.button === 0 || !isSelected) selectFrom(event);
  });
  box.addEventListener("mousemove", (event) => box.classList.toggle("gripping", grippedColumn(event) !== undefined));
  box.addEventListener("dblclick", (event) => {
    const { row, column } = grid.positionAt(event.clientX, event.clientY);
    if (row >= 0 && column >= 0 && document.activeElement === box) bar.begin();
  });
  box.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    openMenu(event.clientX, event.clientY, () => box.focus());
  });
}
