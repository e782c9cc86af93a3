// The side of the page, which shows one panel or none.
import { button, element, fill } from "../dom";
import { currentSheet, selection } from "../selection";
import { state } from "../server";
import { remembered, whenAny } from "../signal";
import { chartPanel } from "./chart";
import { expectationsPanel } from "./expectations";
import { fitPanel } from "./fit";
import { functionsPanel } from "./functions";
import { inspectPanel } from "./inspect";

export function side(): { tabs: HTMLElement; box: HTMLElement } {
  const panels = [inspectPanel(), functionsPanel(), expectationsPanel(), chartPanel(), fitPanel()];
  const open = remembered("panel", "Inspect");
  const box = element("aside");
  const tabs = panels.map(({ title }) => button(title, () => open.set(open.value === title ? "" : title)));
  let isWaitingForFrame = false;

  const update = (): void => {
    if (currentSheet().name) panels.find(({ title }) => title === open.value)?.update();
  };
  // Once a frame at most, and after the grid has asked for its cells.
  const updateSoon = (): void => {
    if (isWaitingForFrame) return;
    isWaitingForFrame = true;
    requestAnimationFrame(() => {
      isWaitingForFrame = false;
      update();
    });
  };
  const show = (): void => {
    for (const panel of panels) panel.close?.();
    for (const tab of tabs) tab.ariaPressed = String(tab.textContent === open.value);
    fill(box, panels.find(({ title }) => title === open.value)?.box);
    box.ariaLabel = open.value;
    box.hidden = !open.value;
    update();
  };
  open.listen(show);
  whenAny([state, selection], updateSoon);
  show();
  return { tabs: element("div", { class: "panel-tabs", role: "group", "aria-label": "Panels" }, ...tabs), box };
}
