// A chart that stays on its range while other cells are edited. The engine draws it, and it is shown as a picture, in
// which nothing can run.
import { button, element, remark } from "../dom";
import type { ChartOptions } from "../protocol";
import { rangeName, selectedRange } from "../selection";
import { ask } from "../server";
import { remembered } from "../signal";
import { Answer, field, Panel } from "./panel";

const LEAST_SIZE = 200;

export function chartPanel(): Panel {
  const options = remembered<ChartOptions>("chart", { range: "", type: "line", log: false, firstIsX: true });
  const darkness = matchMedia("(prefers-color-scheme: dark)");
  const picture = new Answer();
  const takeSelection = (): void => options.set({ ...options.value, range: rangeName(selectedRange()) });

  const update = (): void => {
    if (!picture.box.isConnected) return;
    const { top, left, bottom, right } = selectedRange();
    if (!options.value.range && (top < bottom || left < right)) return takeSelection();
    const width = Math.max(picture.box.clientWidth, LEAST_SIZE);
    const height = Math.max(
      Math.round(Math.min(width * 0.75, (box.parentElement?.clientHeight ?? 0) - 110)),
      LEAST_SIZE,
    );
    const asked = { ...options.value, width, height, dark: darkness.matches };
    picture.show(asked, async () => {
      if (!asked.range) return [remark("Select the cells to draw. Each column is a series.")];
      const { svg, leftOut } = await ask("chart", asked);
      const image = element("img", {
        src: `data:image/svg+xml,${encodeURIComponent(svg)}`,
        alt: `Chart of ${asked.range}`,
        width,
        height,
      });
      await image.decode();
      return [image, leftOut > 0 && remark(`Cells that cannot be drawn are left out: ${leftOut}`)];
    });
  };

  const box = element(
    "div",
    {},
    element("div", { class: "fields" }, field("Range", options, "range"), button("Use the selection", takeSelection)),
    element(
      "div",
      { class: "fields" },
      field("Type", options, "type", { line: "Line", scatter: "Scatter", bar: "Bar" }),
      field("Logarithmic", options, "log"),
      field("First column is x", options, "firstIsX"),
    ),
    picture.box,
  );
  options.listen(update);
  darkness.addEventListener("change", update);
  addEventListener("resize", update);
  return { title: "Chart", box, update };
}
