// What the side panels share.
import { Child, element, fill, messageOf, remark } from "../dom";
import { Dropped, state } from "../server";
import type { Signal } from "../signal";

export interface Panel {
  title: string;
  box: HTMLElement;
  // Is called when the panel opens, and while it is open whenever the state or the selection changes.
  update(): void;
  close?(): void;
}

// A part of a panel that shows the answer to its latest question. It keeps the answer before until that has come.
export class Answer {
  readonly box = element("div");
  private subject = "";

  // Asks nothing if the subject and the workbook are as before.
  async show(subject: unknown, make: (isLatest: () => boolean) => Promise<Child[]>): Promise<void> {
    const { version, calculation } = state.value;
    const key = JSON.stringify([subject, version]);
    if (key === this.subject) return;
    this.subject = key;
    const isLatest = (): boolean => key === this.subject;
    this.box.ariaBusy = "true";
    const children =
      calculation === "done"
        ? await make(isLatest).catch((error) => [
            remark(messageOf(error), error instanceof Dropped ? "remark" : "error"),
          ])
        : [remark("This waits for the calculation.")];
    if (!isLatest()) return;
    fill(this.box, ...children);
    this.box.ariaBusy = "false";
  }
}

// A labelled control for one property of a signal: a text, a truth value, or one of some choices.
export function field<Values>(
  label: string,
  values: Signal<Values>,
  name: keyof Values,
  choices?: Record<string, string>,
): HTMLElement {
  const isFlag = typeof values.value[name] === "boolean";
  const options = Object.entries(choices ?? {}).map(([value, text]) => element("option", { value }, text));
  const input = element("input", { type: isFlag ? "checkbox" : "text", spellcheck: false });
  const control = choices ? element("select", {}, ...options) : input;
  let shown: Values[keyof Values] | undefined;
  // A change of another property must not wipe what is being typed here.
  const show = (): void => {
    if (shown === values.value[name]) return;
    shown = values.value[name];
    if (isFlag) input.checked = Boolean(shown);
    else control.value = String(shown);
  };
  control.addEventListener("change", () =>
    values.set({ ...values.value, [name]: isFlag ? input.checked : control.value }),
  );
  values.listen(show);
  show();
  return element("label", { class: isFlag ? "flag" : "field" }, element("span", {}, label), control);
}
