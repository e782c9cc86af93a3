// Explains a value. An error is followed from cell to cell and from call to call, to the expression that made it.
// Any other value is shown with the cells that it reads and the cells that read it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/tools/debug/target.h"

namespace sheaf {

// A node of an explanation. Its texts are short enough for a line.
struct Reason {
  enum class Kind : uint8_t {
    result,      // the root: `subject` is `value`, which is an error with its cause if it is one
    formula,     // the cell `subject` holds `formula`; its reasons are the way to its error, if it has one
    call,        // of the function `subject`; its reasons are the arguments
    origin,      // the expression `subject` made the error `value`; its reasons are its operands
    operand,     // an argument or an expression, `subject`, had `value`
    precedents,  // its reasons are cells
    dependents,  // its reasons are cells
    cells,       // `subject` is `value`, by `formula` if it is one cell that has one
    remark,      // `subject` is a sentence
  };

  Kind kind = Kind::remark;
  std::string subject;
  std::string formula;  // of an origin, the line of the formula that it stands in
  std::string value;
  SourcePlace place;           // of a formula, a call or an origin that is from a text file
  std::optional<Range> cells;  // if the subject is an address
  int column = 0;              // where an origin begins in that line, from 1
  std::vector<Reason> reasons;
};

Reason why(Workbook& workbook, const Target& target);

// What a cell reads, if it has a formula or is spilled by one, and what reads it: a Reason for each.
std::vector<Reason> links_of(Workbook& workbook, Cell cell);

// As lines.
std::string report(const Reason& reason);

}  // namespace sheaf
