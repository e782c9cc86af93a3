// Puts the page together.
import "codemirror/lib/codemirror.css";
import "codemirror/addon/hint/show-hint.css";
import "./styles/page.css";
import "./styles/grid.css";
import "./styles/editor.css";
import "./styles/panels.css";
import { Command, keyName, REDO, SAVE, UNDO } from "./commands";
import { button, element } from "./dom";
import { draft, FormulaBar } from "./formula_bar";
import { activeValue, Grid } from "./grid/grid";
import { listenToKeys } from "./grid/keys";
import { listenToMouse } from "./grid/mouse";
import { openMenu } from "./menu";
import { banners, report } from "./messages";
import { side } from "./panels/side";
import { hasUnappliedStatement } from "./panels/statement_editor";
import { selection, wanted } from "./selection";
import { ask, isConnected, keepPolling, progress, state } from "./server";
import { sheetTabs } from "./sheet_tabs";

const grid = new Grid();
const focusGrid = (): void => grid.box.focus();
const bar = new FormulaBar(focusGrid);

function run(command: Command): unknown {
  bar.commit();
  focusGrid();
  return command.run();
}

function header(panelTabs: HTMLElement): HTMLElement {
  const file = element("h1");
  const unsaved = element("span", { class: "unsaved", role: "status" });
  state.listen(() => {
    file.textContent = state.value.file;
    unsaved.textContent = state.value.unsaved ? "Unsaved" : "";
    document.title = `${state.value.unsaved ? "• " : ""}${state.value.file} – sheaf`;
  });
  const showMenu = (): void => {
    const { left, bottom } = menu.getBoundingClientRect();
    openMenu(left, bottom, focusGrid);
  };
  const menu: HTMLElement = button("Edit", showMenu, { "aria-haspopup": "menu" });
  const buttons = [SAVE, UNDO, REDO].map((command) =>
    button(command.label, () => run(command), { title: command.keys?.[0] }),
  );
  return element("header", {}, file, element("div", { class: "tools" }, ...buttons, menu), unsaved, panelTabs);
}

function footer(): HTMLElement {
  const message = element("span", { class: "message error" });
  activeValue.listen(() => (message.textContent = message.title = activeValue.value?.message ?? ""));
  const work = element("span");
  const busy = element(
    "span",
    { class: "busy", role: "status", hidden: "" },
    work,
    button("Stop", () => ask("stop", {})),
  );
  progress.listen(() => {
    busy.hidden = progress.value === undefined;
    work.textContent = progress.value ? `Calculating: ${progress.value}` : "Calculating";
  });
  return element(
    "footer",
    {},
    sheetTabs(() => bar.point(), focusGrid),
    message,
    busy,
  );
}

const panels = side();
document.body.append(header(panels.tabs), bar.box, banners(), element("main", {}, grid.box, panels.box), footer());
listenToKeys(grid, bar);
listenToMouse(grid, bar);

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
addEventListener("keydown", (event) => {
  if (!SAVE.keys?.includes(keyName(event))) return;
  event.preventDefault();
  run(SAVE);
});
addEventListener("beforeunload", (event) => {
  const hasWork = state.value.unsaved || draft.value?.text !== undefined || hasUnappliedStatement();
  if (hasWork && isConnected.value) event.preventDefault();
});

keepPolling().then(() => {
  focusGrid();
  wanted.set({ ...selection.value.active });
  bar.start();
});
