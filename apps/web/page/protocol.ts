// What the server's routes take and give. Rows and columns count from 0.
import type { Position as TextPlace } from "codemirror";

export interface Position {
  row: number;
  column: number;
}

export interface Cell extends Position {
  sheet: string;
}

// With its edges.
export interface Range {
  sheet: string;
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export interface Sheet {
  name: string;
  prefix: string; // as a formula names it, with the `!`
  rows: number;
  columns: number;
  changed: boolean;
}

export interface State {
  version: number;
  file: string;
  unsaved: boolean;
  calculation: "running" | "stopped" | "done";
  whyStopped: string;
  diskConflict: string;
  notices: string[];
  sheets: Sheet[];
}

export interface ShownCell {
  index: number; // in its tile, row by row
  kind: "number" | "text" | "boolean" | "error" | "sparkline" | "pending";
  text: string;
  message?: string;
  changed?: boolean;
}

interface Part {
  from: TextPlace;
  to: TextPlace;
}

export interface Assistance {
  highlights: (Part & { role: string })[];
  findings: (Part & { severity: string; message: string })[];
  word: Part;
  completions: { text: string; label: string; help: string }[];
  // The usage is cut before and after the parameter that the cursor is at.
  call?: { usage: [string, string, string]; help: string; parameterHelp: string };
}

// TraceStep in engine/tools/debug/trace.h.
export interface Step {
  id: number;
  name: string;
  expression: string;
  call: number;
  callsLeftOut: number;
  value: string;
  holdsError: boolean;
  isCut: boolean;
  steps: Step[];
}

// Reason in engine/tools/debug/why.h.
export interface Reason {
  kind: "result" | "formula" | "call" | "origin" | "operand" | "precedents" | "dependents" | "cells" | "remark";
  subject: string;
  formula: string;
  value: string;
  cells?: Range;
  reasons: Reason[];
}

export interface NamedFunction {
  name: string;
  usage: string;
  help: string;
  library: string;
  sheet: string;
  text: string;
}

export interface ChartOptions {
  range: string;
  type: string;
  log: boolean;
  firstIsX: boolean;
}

export type FitRequest = Record<"sheet" | "vary" | "goal" | "formula" | "target" | "least" | "greatest", string>;

export interface SaveOptions {
  overwrite?: boolean;
  lose?: boolean;
  asSheet?: boolean;
}

export type Direction = "up" | "down" | "left" | "right";
type Nothing = Record<string, never>;
type Lines = Range & { lines: "rows" | "columns" };

// For each route, what is asked and what is answered.
export interface Routes {
  status: [{ version: number }, { progress: string }];
  stop: [Nothing, unknown];
  assist: [{ sheet: string; text: string; cursor: TextPlace } & Partial<Position>, Assistance];
  tile: [Range, { cells: ShownCell[]; spills: Range[] }];
  input: [Cell, { text: string }];
  edge: [Cell & { direction: Direction }, Position];
  lastCell: [{ sheet: string }, Position];
  locate: [{ sheet: string; text: string }, Range];

  type: [Range & Position & { text: string }, unknown];
  fill: [Range & { direction: "down" | "right" }, unknown];
  copy: [Range, { text: string }];
  copyFormulas: [Range, { text: string }];
  cut: [Range, { text: string }];
  paste: [Range & { text: string; valuesOnly: boolean }, Range];
  insert: [Lines, unknown];
  remove: [Lines, unknown];
  addSheet: [Nothing, { name: string }];
  renameSheet: [{ sheet: string; name: string }, unknown];
  define: [{ sheet: string; text: string }, unknown];
  undo: [Nothing, unknown];
  redo: [Nothing, unknown];
  calculate: [Nothing, unknown];
  reopen: [Nothing, unknown];
  save: [SaveOptions, { question?: "overwrite" | "lose"; text: string }];

  trace: [Cell & { root?: number; firstCall?: number }, { steps: Step[] }];
  explain: [Cell, { value: string; links: Reason[]; cause: Reason[] }];
  functions: [Nothing, { functions: NamedFunction[] }];
  expectations: [Nothing, { expectations: { name: string; passed: boolean; detail: string }[] }];
  chart: [ChartOptions & { width: number; height: number; dark: boolean }, { svg: string; leftOut: number }];
  fit: [FitRequest, { converged: boolean; changed: boolean; remark: string; objective: string; evaluations: number }];
}
