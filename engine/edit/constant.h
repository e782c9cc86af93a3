// A value that formulas know by a name that is not the workbook's: the REPL's `ans`, or an argument from a host. A
// variable, or a name or function of the workbook's own, hides it.
#pragma once

#include <string>

#include "engine/grid/workbook.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {

class Constant {
 public:
  // The value is a single one or an array, with the formats of that workbook. It may be used in any other.
  Constant(std::string name, Value value, const Workbook& from)
      : name_(std::move(name)), value_(std::move(value)), conventions_(from.conventions()) {}

  // For a formula that is evaluated once. The workbook is not touched, so nothing in it is calculated again.
  FormulaPtr bind(const FormulaPtr& formula, const Workbook& workbook, int sheet) const;
  // For statements, which are kept and saved: the value is written in the place of the name. Throws FileError if it is
  // too large for that.
  std::string spell_out(std::string_view statements, const Workbook& workbook, int sheet) const;

 private:
  std::vector<const SyntaxNode*> uses_in(const Formula& formula, const Workbook& workbook, int sheet,
                                         std::span<const std::string> parameters = {}) const;

  std::string name_;
  Value value_;
  Conventions conventions_;
};

}  // namespace sheaf
