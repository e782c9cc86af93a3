// The tabs below the grid. A dot marks a sheet in which the last edit changed something.
import { edit } from "./commands";
import { button, element, fill } from "./dom";
import { choose } from "./messages";
import { selection, showSheet } from "./selection";
import { state } from "./server";
import { whenAny } from "./signal";

async function rename(sheet: string): Promise<void> {
  const field = element("input", { value: sheet, "aria-label": "Name" });
  if ((await choose("Rename the sheet", ["Rename"], field)) && field.value !== sheet) {
    await edit("renameSheet", { sheet, name: field.value });
  }
}

// `keepsFocus` says whether a formula is being typed, which may point at another sheet.
export function sheetTabs(keepsFocus: () => boolean, focusGrid: () => void): HTMLElement {
  const list = element("div", { role: "tablist", "aria-label": "Sheets" });
  let shown = "";
  const open = (name: string): void => {
    if (!keepsFocus()) focusGrid();
    showSheet(name);
  };
  whenAny([state, selection], () => {
    const { sheets } = state.value;
    const names = JSON.stringify(sheets.map(({ name }) => name));
    if (names !== shown) {
      shown = names;
      fill(list);
      for (const { name } of sheets) {
        const tab = list.appendChild(
          button(name, () => open(name), { role: "tab", title: "Double-click or F2 to rename" }),
        );
        tab.addEventListener("mousedown", (event) => event.preventDefault());
        tab.addEventListener("dblclick", () => rename(name));
        tab.addEventListener("keydown", (event) => event.key === "F2" && rename(name));
      }
    }
    sheets.forEach(({ name, changed }, index) => {
      const tab = list.children[index];
      const isCurrent = name === selection.value.sheet;
      if (isCurrent && tab?.ariaSelected !== "true") tab?.scrollIntoView({ inline: "nearest" });
      tab?.setAttribute("aria-selected", String(isCurrent));
      tab?.classList.toggle("changed", changed);
    });
  });
  const add = async (): Promise<void> => open((await edit("addSheet", {})).name);
  return element(
    "nav",
    { class: "sheet-tabs" },
    button("+", add, { "aria-label": "Add a sheet", title: "Add a sheet" }),
    list,
  );
}
