// The name box and the editor of the active cell. In a formula, cells that are pointed at become references.
import CodeMirror from "codemirror";
import { edit } from "./commands";
import { element, messageOf } from "./dom";
import { Editor } from "./editor";
import { report, tell } from "./messages";
import type { Cell, Position } from "./protocol";
import { activeCell, cellName, rangeAt, rangeName, select, selectedRange, selection, selectRange } from "./selection";
import { askInOrder, state } from "./server";
import { remembered, whenAny } from "./signal";

// The cell that is being edited, with its text once that differs from what the cell holds.
export const draft = remembered<{ cell: Cell; text?: string } | null>("draft", null);

const TAKES_REFERENCE = /[=(,;:{\\+\-*/^&<>]\s*$/;

export class FormulaBar {
  readonly box = element("div", { class: "formula-bar" });
  readonly nameBox = element("input", { class: "name-box", "aria-label": "Name box", spellcheck: false });
  private readonly editor: Editor;
  private loading?: Promise<void>;
  private pointed?: CodeMirror.TextMarker<CodeMirror.MarkerRange>; // the reference that pointing has put in
  private isPointing = false;
  private startedByTyping = false; // so that the arrow keys leave the cell
  private rowStart?: Position; // where a row of entries with Tab between them began

  constructor(private readonly focusGrid: () => void) {
    const target = (text: string): Cell | undefined =>
      text.startsWith("=") ? (draft.value?.cell ?? activeCell()) : undefined;
    this.editor = new Editor("Formula", target, {
      Enter: () => this.enter(1, 0),
      "Shift-Enter": () => this.enter(-1, 0),
      Tab: () => this.enter(0, 1),
      "Shift-Tab": () => this.enter(0, -1),
      "Alt-Enter": "newlineAndIndent",
      "Ctrl-Enter": "newlineAndIndent",
      Esc: () => this.cancel(),
      Up: () => this.arrow(-1, 0),
      Down: () => this.arrow(1, 0),
      Left: () => this.arrow(0, -1),
      Right: () => this.arrow(0, 1),
    });
    this.editor.help.classList.add("popup");
    this.box.append(this.nameBox, element("div", { class: "formula" }, this.editor.box, this.editor.help));
    this.listenToEditor();
    this.listenToNameBox();
    whenAny([selection, state], () => (draft.value ? undefined : this.showActiveCell()));
    selection.listen(() => this.pointed && this.insertReference());
  }

  // Call it once the bar is in the page, and the state is known.
  start(): void {
    this.editor.text.refresh();
    if (draft.value?.text !== undefined) return this.resume(draft.value.cell, draft.value.text);
    draft.set(null);
    this.showActiveCell();
  }

  // With a text, that replaces what the cell holds.
  begin(text?: string): void {
    draft.set({ cell: activeCell() });
    this.startedByTyping = text !== undefined;
    if (text !== undefined) this.loading = undefined;
    if (text !== undefined || this.loading) this.editor.setValue("");
    this.editor.text.focus();
    this.editor.text.execCommand("goDocEnd");
    if (text) this.editor.text.replaceSelection(text);
  }

  // Call it before the mouse changes the selection. Gives whether the editor goes on, and keeps the focus.
  point(): boolean {
    if (!draft.value) return false;
    const { text } = this.editor;
    const before = text.getRange({ line: 0, ch: 0 }, text.getCursor("from"));
    const isInText = before.split('"').length % 2 === 0;
    if (!this.pointed && before.startsWith("=") && TAKES_REFERENCE.test(before) && !isInText) {
      this.pointed = text.markText(text.getCursor("from"), text.getCursor("to"), { clearWhenEmpty: false });
    }
    if (!this.pointed) this.commit();
    return this.pointed !== undefined;
  }

  // Sends the edit if there is one, and does not wait for its results.
  commit(): void {
    if (!draft.value) return;
    const { cell, text } = draft.value;
    // What was typed follows the cell's own text, which has not come yet.
    if (this.loading && text !== undefined) return void this.loading.then(() => this.commit());
    this.end();
    if (text === undefined) return;
    edit("type", { ...rangeAt(cell), ...cell, text }).catch((error) => {
      if (draft.value) return tell(`${cellName(cell)} is unchanged: ${text}\n${messageOf(error)}`, true);
      this.resume(cell, text);
      this.editor.refuse(messageOf(error));
    });
    this.showActiveCell();
  }

  private resume(cell: Cell, text: string): void {
    select(cell, cell.sheet);
    this.begin(text);
    this.startedByTyping = false;
  }

  private end(): void {
    this.pointed = undefined;
    draft.set(null);
    this.editor.text.closeHint();
  }

  private cancel(): void {
    const cell = draft.value?.cell ?? activeCell();
    this.end();
    this.leave(cell);
  }

  private leave(to: Cell): void {
    this.focusGrid();
    select(to, to.sheet);
  }

  private enter(down: number, across: number): void {
    const cell = draft.value?.cell ?? activeCell();
    const start = this.rowStart?.row === cell.row ? this.rowStart : cell;
    this.rowStart = across > 0 ? start : undefined;
    this.commit();
    this.leave({ ...cell, row: cell.row + down, column: (down > 0 ? start : cell).column + across });
  }

  private arrow(down: number, across: number): void | typeof CodeMirror.Pass {
    if (!this.startedByTyping) return CodeMirror.Pass;
    const text = this.editor.text.getValue();
    if (text.startsWith("=") && !this.pointed && !TAKES_REFERENCE.test(text)) return CodeMirror.Pass;
    const { row, column } = selection.value.active;
    if (!this.point()) this.focusGrid();
    return select({ row: row + down, column: column + across });
  }

  private insertReference(): void {
    const place = this.pointed?.find();
    if (!place || !draft.value) return;
    const { text } = this.editor;
    this.isPointing = true;
    this.pointed?.clear();
    text.setSelection(place.from, place.to);
    text.replaceSelection(rangeName(selectedRange(), draft.value.cell.sheet));
    this.pointed = text.markText(place.from, text.getCursor(), { className: "pointed" });
    this.isPointing = false;
  }

  private showActiveCell(): void {
    if (document.activeElement !== this.nameBox) this.nameBox.value = rangeName(selectedRange(), selection.value.sheet);
    const loading: Promise<void> = askInOrder("input", activeCell()).then(
      ({ text }) => {
        if (this.loading !== loading) return;
        this.loading = undefined;
        if (!draft.value) return this.editor.setValue(text);
        // Editing has begun meanwhile.
        this.editor.text.replaceRange(
          text,
          { line: 0, ch: 0 },
          undefined,
          draft.value.text === undefined ? "setValue" : "+input",
        );
        this.editor.text.execCommand("goDocEnd");
      },
      () => (this.loading = undefined),
    );
    this.loading = loading;
  }

  private listenToEditor(): void {
    const { text } = this.editor;
    text.on("focus", () => (draft.value ? undefined : draft.set({ cell: activeCell() })));
    text.on("focus", () => text.lineCount() > 1 && text.refresh());
    text.on("mousedown", () => (this.startedByTyping = false));
    // The window as a whole loses the focus too, as when one looks something up.
    text.on("blur", () => document.hasFocus() && this.commit());
    text.on("change", (_, change) => {
      if (draft.value && change.origin !== "setValue") draft.set({ cell: draft.value.cell, text: text.getValue() });
    });
    text.on("cursorActivity", () => {
      if (this.isPointing) return;
      this.pointed?.clear();
      this.pointed = undefined;
    });
  }

  private listenToNameBox(): void {
    this.nameBox.addEventListener("focus", () => this.nameBox.select());
    this.nameBox.addEventListener(
      "blur",
      () => (this.nameBox.value = rangeName(selectedRange(), selection.value.sheet)),
    );
    this.nameBox.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.focusGrid();
      if (event.key !== "Enter") return;
      askInOrder("locate", { sheet: selection.value.sheet, text: this.nameBox.value }).then((range) => {
        tell("");
        selectRange(range);
        this.focusGrid();
      }, report);
    });
  }
}
