// The commands of the toolbar and the menu, with their keys.
import { choose, tell } from "./messages";
import type { Routes, SaveOptions } from "./protocol";
import { activeCell, selectedRange, selectRange } from "./selection";
import { askInOrder, refreshState, state } from "./server";

export interface Command {
  label: string;
  keys?: string[]; // as keyName gives them
  run(): unknown;
}

// Such as "Ctrl+Shift+Z". A Mac's command key counts as Ctrl.
export function keyName(event: KeyboardEvent): string {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const held = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...held, key].filter(Boolean).join("+");
}

// What was said about the edit before no longer holds.
export function edit<Name extends keyof Routes>(route: Name, asked: Routes[Name][0]): Promise<Routes[Name][1]> {
  tell("");
  return askInOrder(route, asked);
}

async function saveWith(options: SaveOptions): Promise<void> {
  const { question, text } = await edit("save", options);
  if (question === "overwrite") {
    if (await choose(text, ["Replace it"])) await saveWith({ ...options, overwrite: true });
  } else if (question === "lose") {
    const asSheet = `Save as ${state.value.file.replace(/\.[^.]*$/, ".sheet")}`;
    const choice = await choose(text, [asSheet, "Save anyway"]);
    if (choice) await saveWith(choice === asSheet ? { asSheet: true } : { ...options, lose: true });
  } else {
    tell(text);
    await refreshState();
  }
}

// The clipboard takes a promise, as it must be written to while the key is still down.
async function copyFrom(route: "copy" | "copyFormulas" | "cut"): Promise<void> {
  const answer = edit(route, selectedRange());
  const blob = answer.then(({ text }) => new Blob([text], { type: "text/plain" }));
  await Promise.all([answer, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
}

export async function paste(text: string, valuesOnly = false): Promise<void> {
  const target = selectedRange();
  const covered = await edit("paste", { ...target, text: text.replace(/\r\n/g, "\n"), valuesOnly });
  if (JSON.stringify(selectedRange()) === JSON.stringify(target)) selectRange(covered);
}

function typeIntoSelection(text: string): Promise<unknown> {
  return edit("type", { ...selectedRange(), ...activeCell(), text });
}

async function fillRange(): Promise<void> {
  const asked = { ...selectedRange(), ...activeCell() };
  await edit("type", { ...asked, ...(await askInOrder("input", asked)) });
}

function shift(label: string, route: "insert" | "remove", lines: "rows" | "columns"): Command {
  return { label, run: () => edit(route, { ...selectedRange(), lines }) };
}

export const SAVE: Command = { label: "Save", keys: ["Ctrl+S"], run: () => saveWith({}) };
export const UNDO: Command = { label: "Undo", keys: ["Ctrl+Z"], run: () => edit("undo", {}) };
export const REDO: Command = { label: "Redo", keys: ["Ctrl+Y", "Ctrl+Shift+Z"], run: () => edit("redo", {}) };

// In the menu's groups. Ctrl+V is left to the browser, which then needs no permission to read the clipboard.
export const MENU: Command[][] = [
  [
    { label: "Cut", keys: ["Ctrl+X"], run: () => copyFrom("cut") },
    { label: "Copy", keys: ["Ctrl+C"], run: () => copyFrom("copy") },
    { label: "Copy formulas for Sheets", run: () => copyFrom("copyFormulas") },
    { label: "Paste", run: async () => paste(await navigator.clipboard.readText()) },
    { label: "Clear", keys: ["Delete", "Backspace"], run: () => typeIntoSelection("") },
  ],
  [
    { label: "Fill down", keys: ["Ctrl+D"], run: () => edit("fill", { ...selectedRange(), direction: "down" }) },
    { label: "Fill right", keys: ["Ctrl+R"], run: () => edit("fill", { ...selectedRange(), direction: "right" }) },
    { label: "Fill the selection", keys: ["Ctrl+Enter"], run: fillRange },
  ],
  [
    shift("Insert rows above", "insert", "rows"),
    shift("Insert columns to the left", "insert", "columns"),
    shift("Delete rows", "remove", "rows"),
    shift("Delete columns", "remove", "columns"),
  ],
];
