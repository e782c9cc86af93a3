// The named functions, each of which opens in an editor.
import { button, code, element, fill, remark } from "../dom";
import type { NamedFunction } from "../protocol";
import { selection } from "../selection";
import { ask, state } from "../server";
import type { Panel } from "./panel";
import { StatementEditor } from "./statement_editor";

export function functionsPanel(): Panel {
  const editor = new StatementEditor("Function");
  const list = element("div");
  let version = 0;

  const entry = ({ usage, help, sheet, text }: NamedFunction): HTMLElement => {
    const item = button(code(usage), () => editor.open(sheet, text), { class: "entry" });
    if (help) item.append(remark(help.split("\n")[0] ?? ""));
    return item;
  };

  // Unlike the other panels it needs no calculation, since this is where a runaway function is mended.
  const update = async (): Promise<void> => {
    editor.refresh();
    if (version === state.value.version) return;
    version = state.value.version;
    const { functions } = await ask("functions", {});
    const libraries = [...new Set(functions.map(({ library }) => library))].sort();
    const groups = libraries.map((name) =>
      element(
        "section",
        {},
        element("h3", {}, name ? `From ${name}` : "This workbook's"),
        ...functions.filter(({ library }) => library === name).map(entry),
      ),
    );
    fill(list, ...groups, functions.length === 0 && remark("This workbook has no named functions."));
  };

  const add = button("New function", () => editor.open(selection.value.sheet, "function NAME(x) = x"));
  return {
    title: "Functions",
    box: element("div", {}, element("div", { class: "buttons" }, add), editor.box, list),
    update,
  };
}
