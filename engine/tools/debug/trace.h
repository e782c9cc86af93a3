// An evaluation as a tree: each expression, LET binding and call, with its value. What will not be shown is dropped as
// the evaluation runs, so a trace of millions of steps takes little memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/tools/debug/target.h"

namespace sheaf {

struct TraceOptions {
  std::optional<int> depth;                 // by default, as deep as a few screens hold
  int64_t calls = 3;                        // shown of a loop, besides its first error and its last
  const NamedFunction* function = nullptr;  // show only its calls
  int64_t root = 0;                         // show only the step with this id
  int64_t first_call = 1;                   // where the calls that are shown begin, in the outermost step
};

// An expression, one call that a loop makes, or an argument, which has only a name and a value.
struct TraceStep {
  std::string name;            // that the value is bound to, if any
  std::string expression;      // on one short line; for a loop's call, the function's name or LAMBDA
  SourcePlace place;           // of the expression, if it is from a text file
  int64_t call = 0;            // which one it is of a loop's calls, from 1, or else 0
  int64_t calls_left_out = 0;  // right before it
  std::string value;           // as a formula would spell it, shortened
  bool holds_error = false;
  std::vector<TraceStep> steps;
  bool is_cut = false;  // whether its steps were dropped for their depth
  int64_t id = 0;       // the same in every trace of the target, until an edit
};

struct Trace {
  std::string cell;              // the address of the formula's cell, if it has one
  std::string function;          // TraceOptions::function
  std::vector<TraceStep> steps;  // the whole formula, or else the calls of that function
  std::optional<int> cut_below;  // the depth below which steps were dropped for want of room
  std::string error;             // the result with its cause, if it is an error
};

Trace trace(Workbook& workbook, const Target& target, const TraceOptions& options = {});

// As indented lines.
std::string report(const Trace& trace);

}  // namespace sheaf
