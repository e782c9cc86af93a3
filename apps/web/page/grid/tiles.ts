// The cells that the page has, in tiles that are fetched as they come into view. After an edit the old ones are shown
// until the new have come, so nothing flickers.
import type { Cell, Range, ShownCell } from "../protocol";
import { ask, state } from "../server";

const ROWS = 64;
const COLUMNS = 16;
const MOST_KEPT = 200;
const MOST_AT_ONCE = 4; // so that a fast scroll leaves no queue behind it

export interface Tile {
  range: Range;
  version: number;
  cells: Map<number, ShownCell>;
  spills: Range[];
}

function keyOf({ sheet, row, column }: Cell): string {
  return `${Math.floor(row / ROWS)} ${Math.floor(column / COLUMNS)} ${sheet}`;
}

export class Tiles {
  private readonly kept = new Map<string, Tile>(); // the oldest first
  private readonly coming = new Set<string>();

  constructor(private readonly onArrival: (tile: Tile) => void) {}

  at(cell: Cell): ShownCell | undefined {
    return this.kept.get(keyOf(cell))?.cells.get((cell.row % ROWS) * COLUMNS + (cell.column % COLUMNS));
  }

  // Gives the tiles that there are for the range, and asks for those that are missing or old.
  need(range: Range): { tiles: Tile[]; isComplete: boolean } {
    const found = { tiles: [] as Tile[], isComplete: true };
    for (let top = range.top - (range.top % ROWS); top <= range.bottom; top += ROWS) {
      for (let left = range.left - (range.left % COLUMNS); left <= range.right; left += COLUMNS) {
        const key = keyOf({ sheet: range.sheet, row: top, column: left });
        const tile = this.kept.get(key);
        if (tile) found.tiles.push(tile);
        if (tile?.version === state.value.version) continue;
        found.isComplete = false;
        this.fetch(key, { sheet: range.sheet, top, left, bottom: top + ROWS - 1, right: left + COLUMNS - 1 });
      }
    }
    return found;
  }

  // A tile that fails counts as empty until the next state, as asking again at once would fail again.
  private async fetch(key: string, range: Range): Promise<void> {
    if (this.coming.has(key) || this.coming.size >= MOST_AT_ONCE) return;
    this.coming.add(key);
    const { version } = state.value;
    const { cells, spills } = await ask("tile", range).catch(() => ({ cells: [], spills: [] }));
    const tile = { range, version, spills, cells: new Map(cells.map((cell) => [cell.index, cell])) };
    this.coming.delete(key);
    this.kept.delete(key);
    this.kept.set(key, tile);
    if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value);
    this.onArrival(tile);
  }
}
