// What the page tells the user and asks of them: banners below the formula bar, and a dialog.
import { button, Child, element, fill, messageOf } from "./dom";
import { ask, askInOrder, Dropped, isConnected, state } from "./server";
import { remembered, Signal, whenAny } from "./signal";

const latest = new Signal<{ text: string; isError: boolean } | undefined>(undefined);
const dismissed = remembered<string[]>("dismissed", []);

export function tell(text: string, isError = false): void {
  latest.set(text ? { text, isError } : undefined);
}

export function report(error: unknown): void {
  if (!(error instanceof Dropped)) tell(messageOf(error), true);
}

// Gives the choice that was made, or nothing. With a `field`, Enter makes the first.
export function choose(question: string, choices: string[], field?: HTMLInputElement): Promise<string | undefined> {
  const buttons = choices.map((choice) => element("button", { value: choice }, choice));
  const cancel = element("button", { value: "", autofocus: field ? undefined : "" }, "Cancel");
  const text = element("p", { id: "question" }, question);
  const form = element(
    "form",
    { method: "dialog" },
    text,
    field,
    element("div", { class: "buttons" }, ...buttons, cancel),
  );
  const dialog = element("dialog", { "aria-labelledby": "question" }, form);
  document.body.append(dialog);
  dialog.showModal();
  field?.select();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue || undefined);
    });
  });
}

async function loadFromDisk(): Promise<void> {
  if (state.value.unsaved && !(await choose("The unsaved changes will be lost.", ["Discard them"]))) return;
  await askInOrder("reopen", {});
}

function banner(kind: "error" | "warning" | "note", text: string, ...actions: Child[]): HTMLElement {
  const role = kind === "note" ? "status" : "alert";
  return element("div", { class: `banner ${kind}`, role }, element("span", {}, text), ...actions);
}

export function banners(): HTMLElement {
  const list = element("div", { class: "banners" });
  let shown = "";
  whenAny([state, latest, dismissed, isConnected], () => {
    const { diskConflict, calculation, whyStopped, notices } = state.value;
    const unread = notices.filter((notice) => !dismissed.value.includes(notice));
    const stopped =
      calculation === "stopped" && `${whyStopped} Cells that show … are not calculated. An edit tries again.`;
    // A screen reader would read the same alerts again.
    const content = JSON.stringify([diskConflict, stopped, unread, latest.value, isConnected.value]);
    if (content === shown) return;
    shown = content;
    fill(
      list,
      !isConnected.value && banner("error", "sheaf no longer answers, so this page can neither edit nor save."),
      diskConflict && banner("warning", diskConflict, button("Load the file", loadFromDisk)),
      stopped &&
        banner(
          "warning",
          stopped,
          button("Calculate", () => ask("calculate", {})),
        ),
      unread.length > 0 &&
        banner(
          "note",
          unread.join("\n"),
          button("Dismiss", () => dismissed.set(notices)),
        ),
      latest.value &&
        banner(
          latest.value.isError ? "error" : "note",
          latest.value.text,
          button("Dismiss", () => tell("")),
        ),
    );
  });
  return list;
}
