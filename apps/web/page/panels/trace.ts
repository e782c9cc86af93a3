// A cell's evaluation as a tree. The server sends a few levels, and evaluates again for a step that is opened below them.
import { code, element, fill } from "../dom";
import type { Cell, Step } from "../protocol";
import { ask, Dropped } from "../server";

// By their paths from the root, so that the same steps are open after an edit, and in the next cell of a fill.
const isOpen = new Map<string, boolean>();
let lastFetch: Promise<unknown> = Promise.resolve();

let tracedCell: Cell | undefined;

// One at a time, and none for an earlier trace, as the server answers only the latest.
async function stepsBelow(cell: Cell, step: Step, firstCall?: number): Promise<Step[]> {
  const answer = lastFetch.then(() => {
    if (cell !== tracedCell) throw new Dropped();
    return ask("trace", { ...cell, root: step.id, firstCall });
  });
  lastFetch = answer.catch(() => undefined);
  return (await answer).steps[0]?.steps ?? [];
}

// One line, whose parts are cut to fit. The pointer shows them whole.
function line(tag: "div" | "summary", step: Step): HTMLElement {
  const expression = step.call > 0 ? `${step.expression} call ${step.call.toLocaleString("en")}` : step.expression;
  const made = element(
    tag,
    { class: "step one-line" },
    step.name && code(`${step.name} = `, "name"),
    expression && code(expression),
    expression && " → ",
    code(step.value, step.holdsError ? "value error" : "value"),
  );
  made.title = made.textContent ?? "";
  return made;
}

function gap(step: Step, showFrom: (call: number) => unknown): HTMLElement {
  const first = element("input", {
    type: "number",
    min: 1,
    value: step.call - step.callsLeftOut,
    "aria-label": "First call",
  });
  const count = `${step.callsLeftOut.toLocaleString("en")} more call${step.callsLeftOut === 1 ? "" : "s"}`;
  const form = element("form", { class: "gap" }, `… ${count}`, element("button", {}, "Show from"), first);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    showFrom(first.valueAsNumber || 1);
  });
  return form;
}

function branch(cell: Cell, step: Step, path: string, isRoot: boolean): HTMLElement {
  if (step.steps.length === 0 && !step.isCut) return line("div", step);
  const inner = element("div", { class: "steps" });
  const details = element("details", {}, line("summary", step), inner);
  const show = (steps: Step[]): void => {
    const showFrom = async (call: number): Promise<void> => show(await stepsBelow(cell, step, call));
    const parts = steps.map((one) => [
      one.callsLeftOut > 0 && gap(one, showFrom),
      branch(cell, one, `${path}/${one.name} ${one.call || one.expression.replace(/\d+/g, "")}`, false),
    ]);
    fill(inner, ...parts.flat());
  };
  const open = async (): Promise<void> => show(step.isCut ? await stepsBelow(cell, step) : step.steps);
  details.open = isOpen.get(path) ?? isRoot;
  if (details.open && !step.isCut) open();
  details.addEventListener("toggle", () => {
    isOpen.set(path, details.open);
    if (details.open && details.isConnected && !inner.hasChildNodes()) open();
  });
  return details;
}

export async function traceOf(cell: Cell): Promise<HTMLElement | undefined> {
  tracedCell = cell;
  const root = (await ask("trace", cell)).steps[0];
  return root && branch(cell, root, "", true);
}
