// CodeMirror with the server's highlighting, findings, completion and help. The page itself knows no syntax.
import CodeMirror from "codemirror";
import "codemirror/addon/edit/matchbrackets";
import "codemirror/addon/hint/show-hint";
import { code, element, fill, remark } from "./dom";
import type { Assistance, Position } from "./protocol";
import { ask } from "./server";

// Where the text is meant for, if it is one that can be helped with.
type Target = (text: string) => ({ sheet: string } & Partial<Position>) | undefined;

export class Editor {
  readonly box = element("div", { class: "editor" });
  readonly help = element("div", { class: "editor-help", role: "status" });
  readonly text: CodeMirror.Editor;
  private asked = { key: "", answer: Promise.resolve<Assistance | undefined>(undefined) };
  private assistance?: Assistance;
  private refusal = "";

  constructor(
    label: string,
    private readonly target: Target,
    keys: CodeMirror.KeyMap,
  ) {
    this.text = CodeMirror(this.box, {
      screenReaderLabel: label,
      lineWrapping: true,
      matchBrackets: true,
      viewportMargin: Infinity,
      extraKeys: { Tab: false, "Shift-Tab": false, "Ctrl-Space": () => this.complete(), ...keys },
    });
    this.text.on("changes", () => (this.refusal = ""));
    this.text.on("cursorActivity", () => this.assist());
    this.text.on("inputRead", () => this.complete());
    this.text.on("endCompletion", () => setTimeout(() => this.showHelp()));
  }

  setValue(text: string): void {
    this.text.setValue(text);
    this.text.clearHistory();
    this.assist();
  }

  // Shows why the text was not taken, until it changes.
  refuse(message: string): void {
    this.refusal = message;
    this.showHelp();
  }

  // Gives nothing if the text or the cursor has changed meanwhile.
  private assist(): Promise<Assistance | undefined> {
    const text = this.text.getValue();
    const { line, ch } = this.text.getCursor();
    const target = this.target(text);
    const asked = target && { ...target, text, cursor: { line, ch } };
    const key = JSON.stringify([asked, this.text.changeGeneration()]);
    if (key === this.asked.key) return this.asked.answer;
    const reply = asked ? ask("assist", asked).catch(() => undefined) : Promise.resolve(undefined);
    const answer = reply.then((assistance) => {
      if (key !== this.asked.key) return undefined;
      this.assistance = assistance;
      this.text.operation(() => this.mark());
      this.showHelp();
      return assistance;
    });
    this.asked = { key, answer };
    return answer;
  }

  private mark(): void {
    for (const mark of this.text.getAllMarks()) {
      if (mark.className?.startsWith("mark ")) mark.clear();
    }
    for (const { from, to, role } of this.assistance?.highlights ?? []) {
      this.text.markText(from, to, { className: `mark role-${role}` });
    }
    for (const { from, to, severity, message } of this.assistance?.findings ?? []) {
      this.text.markText(from, to, { className: `mark finding-${severity}`, attributes: { title: message } });
    }
  }

  private showHelp(): void {
    // A name that is still being completed is not yet a mistake.
    const isCompleting = document.querySelector(".CodeMirror-hints") !== null;
    const call = isCompleting ? undefined : this.assistance?.call;
    const findings = isCompleting || this.refusal ? [] : (this.assistance?.findings ?? []);
    fill(
      this.help,
      this.refusal && element("pre", { class: "error" }, this.refusal),
      call && element("code", {}, call.usage[0], element("b", {}, call.usage[1]), call.usage[2]),
      call?.parameterHelp && remark(`${call.usage[1]}: ${call.parameterHelp}`),
      call?.help && remark(call.help),
      ...findings.map(({ severity, message }) => remark(message, severity)),
    );
  }

  // Tab takes a completion. Enter does so only after the arrow keys have chosen one, and otherwise keeps its meaning.
  complete(): void {
    if (this.text.state.completionActive) return;
    const hint = async (): Promise<CodeMirror.Hints | undefined> => {
      const assistance = await this.assist();
      if (!assistance || !this.text.hasFocus() || assistance.word.from.ch === assistance.word.to.ch) return undefined;
      const list = assistance.completions.map(({ text, label, help }) => ({
        text,
        render: (item: HTMLElement) => fill(item, code(label), help && remark(help.split("\n")[0] ?? "")),
      }));
      const hints = { list, ...assistance.word };
      CodeMirror.on(hints, "shown", () => this.showHelp());
      return hints;
    };
    let hasChosen = false;
    const move = (step: number) => (_: CodeMirror.Editor, menu: CodeMirror.CompletionHandle) => {
      hasChosen = true;
      menu.moveFocus(step, false);
    };
    const customKeys: CodeMirror.ShowHintOptions["customKeys"] = {
      Up: move(-1),
      Down: move(1),
      Tab: (_, menu) => menu.pick(),
      Esc: (_, menu) => menu.close(),
      Enter: (_, menu) => (hasChosen ? menu.pick() : (menu.close(), CodeMirror.Pass)),
    };
    this.text.showHint({ hint, customKeys, completeSingle: false });
  }
}
