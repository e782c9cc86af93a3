// The workbook's `expect` statements, run again after each edit.
import { button, code, element, remark } from "../dom";
import { rangeName, selectedRange, selection } from "../selection";
import { ask } from "../server";
import { Answer, Panel } from "./panel";
import { StatementEditor } from "./statement_editor";

export function expectationsPanel(): Panel {
  const editor = new StatementEditor("Expectation");
  const results = new Answer();

  const update = (): void => {
    editor.refresh();
    results.show(null, async () => {
      const { expectations } = await ask("expectations", {});
      if (expectations.length === 0) return [remark("This workbook has no expectations.")];
      const failed = expectations.filter(({ passed }) => !passed);
      const items = [...failed, ...expectations.filter(({ passed }) => passed)].map(({ name, passed, detail }) => {
        const mark = element("span", { role: "img", "aria-label": passed ? "Passed" : "Failed" }, passed ? "✓" : "✗");
        return element(
          "li",
          { class: passed ? "passed" : "failed" },
          mark,
          code(name),
          detail && element("pre", {}, detail),
        );
      });
      const summary = `${expectations.length - failed.length} passed, ${failed.length} failed`;
      return [element("h3", {}, summary), element("ul", { class: "expectations" }, ...items)];
    });
  };

  const add = (): unknown =>
    editor.open(selection.value.sheet, `expect ${rangeName(selectedRange(), selection.value.sheet)} is `);
  const buttons = element("div", { class: "buttons" }, button("New expectation", add));
  return { title: "Expectations", box: element("div", {}, buttons, editor.box, results.box), update };
}
