// Varies the selected inputs until a formula reaches its goal. The result is one edit.
import { edit } from "../commands";
import { button, element, fill, messageOf, remark } from "../dom";
import type { FitRequest } from "../protocol";
import { rangeName, selectedRange, selection } from "../selection";
import { ask, progress } from "../server";
import { remembered } from "../signal";
import { field, Panel } from "./panel";

const GOALS = { minimize: "Minimize", maximize: "Maximize", seek: "Reach a target", residuals: "Least squares" };

export function fitPanel(): Panel {
  const request = remembered<FitRequest>("fit", {
    sheet: "",
    vary: "",
    goal: "minimize",
    formula: "",
    target: "",
    least: "",
    greatest: "",
  });
  const outcome = element("div", { role: "status" });
  const start = element("button", { class: "primary" }, "Fit");
  const stop = button("Stop", () => ask("stop", {}), { disabled: "" });
  const target = field("Target", request, "target");
  const take = (name: "vary" | "formula"): void =>
    request.set({ ...request.value, [name]: rangeName(selectedRange()) });

  const run = async (): Promise<void> => {
    [start.disabled, stop.disabled] = [true, false];
    fill(outcome, remark("Fitting"));
    try {
      const result = await edit("fit", { ...request.value, sheet: selection.value.sheet });
      const verdict = `${result.converged ? "Converged" : "Not converged"} after ${result.evaluations.toLocaleString("en")} evaluations`;
      fill(
        outcome,
        remark(verdict + (result.remark ? `: ${result.remark}` : ""), result.converged ? "passed" : "warning"),
        remark(
          result.changed ? `The objective is ${result.objective}. Undo takes the values back.` : "No cell was changed.",
        ),
      );
    } catch (error) {
      fill(outcome, remark(messageOf(error), "error"));
    }
    [start.disabled, stop.disabled] = [false, true];
  };

  const row = (...children: HTMLElement[]): HTMLElement => element("div", { class: "fields" }, ...children);
  const box = element(
    "form",
    { class: "fit" },
    row(
      field("Vary", request, "vary"),
      button("Use the selection", () => take("vary")),
    ),
    row(field("At least", request, "least"), field("At most", request, "greatest")),
    row(field("Goal", request, "goal", GOALS), target),
    row(
      field("Formula", request, "formula"),
      button("Use the selection", () => take("formula")),
    ),
    element("div", { class: "buttons" }, start, stop),
    outcome,
  );
  box.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  progress.listen(() => start.disabled && progress.value && fill(outcome, remark(`Fitting: ${progress.value}`)));

  // The cells to vary are those that are selected when the panel opens.
  let isOpen = false;
  const update = (): void => {
    if (!isOpen && !start.disabled) take("vary");
    isOpen = true;
  };
  request.listen(() => (target.hidden = request.value.goal !== "seek"));
  return { title: "Fit", box, update, close: () => (isOpen = false) };
}
