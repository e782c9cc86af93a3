// The active cell: its value, the way from its error to the cause, its trace, what it reads and what reads it.
import { button, Child, code, element, remark } from "../dom";
import { linked } from "../grid/grid";
import type { Reason } from "../protocol";
import { activeCell, cellName, rangeName, selection, selectRange } from "../selection";
import { ask } from "../server";
import { Answer, Panel } from "./panel";
import { traceOf } from "./trace";

function section(title: string, ...children: Child[]): HTMLElement {
  return element("section", { "aria-label": title }, element("h3", {}, title), ...children);
}

function describe({ kind, subject, formula, value, cells, reasons }: Reason): HTMLElement {
  const name = cells
    ? button(rangeName(cells, selection.value.sheet), () => selectRange(cells), { class: "link" })
    : kind === "remark"
      ? subject
      : subject !== value && code(subject);
  const inner = reasons.length > 0 && element("div", { class: "steps" }, ...reasons.map(describe));
  const line = element(
    "div",
    { class: `step is-${kind}` },
    kind === "call" && "calls ",
    name,
    formula && kind !== "origin" && code(` = ${formula}`),
    name && value && (kind === "origin" ? " gives " : " → "),
    value && code(value, value.startsWith("#") ? "value error" : "value"),
  );
  return element("div", {}, line, inner);
}

export function inspectPanel(): Panel {
  const [cause, trace, links] = [new Answer(), new Answer(), new Answer()];
  const box = element("div", { class: "inspect" }, cause.box, trace.box, links.box);
  let outlines = linked.value;

  const update = (): void => {
    const cell = activeCell();
    let asked: ReturnType<typeof ask<"explain">> | undefined;
    const explain = (): ReturnType<typeof ask<"explain">> => (asked ??= ask("explain", cell));
    cause.show(cell, async () => {
      outlines = [];
      const answer = await explain();
      const heading = element(
        "h2",
        {},
        cellName(cell),
        " ",
        code(answer.value, answer.cause.length > 0 ? "error" : undefined),
      );
      return [heading, answer.cause.length > 0 && section("Cause", ...answer.cause.map(describe))];
    });
    links.show(cell, async (isLatest) => {
      const groups = (await explain()).links;
      if (isLatest()) {
        outlines = groups.flatMap(({ kind, reasons }) =>
          reasons.flatMap(({ cells }) => (cells ? [{ range: cells, kind }] : [])),
        );
        if (box.isConnected) linked.set(outlines);
      }
      return groups.map(({ kind, reasons }) =>
        section(
          kind === "precedents" ? "Reads" : "Read by",
          ...reasons.map(describe),
          reasons.length === 0 && remark("No cell"),
        ),
      );
    });
    trace.show(cell, async () => {
      const tree = await traceOf(cell);
      return [tree && section("Trace", tree)];
    });
    linked.set(outlines);
  };
  return { title: "Inspect", box, update, close: () => linked.set([]) };
}
