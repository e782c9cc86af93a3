// Where a panel's statement is typed. Its text survives a reload until it is applied or dropped.
import { edit } from "../commands";
import { button, element, messageOf } from "../dom";
import { Editor } from "../editor";
import { choose } from "../messages";
import { remembered, Signal } from "../signal";

interface Draft {
  sheet: string; // what its references mean
  text: string;
  original: string;
}

const drafts: Signal<Draft | null>[] = [];

export function hasUnappliedStatement(): boolean {
  return drafts.some(({ value }) => value && value.text !== value.original);
}

export class StatementEditor {
  readonly box = element("div", { class: "statement" });
  private readonly draft: Signal<Draft | null>;
  private readonly editor: Editor;

  constructor(label: string) {
    this.draft = remembered<Draft | null>(label, null);
    drafts.push(this.draft);
    const target = (): { sheet: string } | undefined =>
      this.draft.value ? { sheet: this.draft.value.sheet } : undefined;
    this.editor = new Editor(label, target, { "Ctrl-Enter": () => void this.apply() });
    this.editor.text.on(
      "change",
      () => this.draft.value && this.draft.set({ ...this.draft.value, text: this.editor.text.getValue() }),
    );
    const apply = button("Apply", () => this.apply(), { class: "primary", title: "Ctrl+Enter" });
    this.box.append(
      this.editor.box,
      element(
        "div",
        { class: "buttons" },
        apply,
        button("Close", () => this.close()),
      ),
      this.editor.help,
    );
    this.box.hidden = !this.draft.value;
    this.editor.setValue(this.draft.value?.text ?? "");
  }

  // CodeMirror must measure again once it can be seen.
  refresh(): void {
    if (!this.editor.text.hasFocus()) this.editor.text.refresh();
  }

  async open(sheet: string, text: string): Promise<void> {
    if (!(await this.close())) return;
    this.draft.set({ sheet, text, original: text });
    this.box.hidden = false;
    this.editor.setValue(text);
    this.editor.text.focus();
    this.editor.text.execCommand("goDocEnd");
    this.box.scrollIntoView({ block: "nearest" });
  }

  private async close(): Promise<boolean> {
    const { value } = this.draft;
    if (value && value.text !== value.original && !(await choose("This text has not been applied.", ["Discard it"])))
      return false;
    this.draft.set(null);
    this.box.hidden = true;
    return true;
  }

  private async apply(): Promise<void> {
    if (!this.draft.value) return;
    const { sheet, text } = this.draft.value;
    try {
      await edit("define", { sheet, text });
      if (this.draft.value) this.draft.set({ ...this.draft.value, original: text });
    } catch (error) {
      this.editor.refuse(messageOf(error));
    }
  }
}
