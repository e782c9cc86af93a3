// What differs between two workbooks, whatever their formats. Cells are compared by address, and formulas by their
// trees, so that layout, letter case and the spelling of a locale make no difference.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

// A blank stands for a cell that has no input, or no result.
struct ValueChange {
  Cell cell;
  Value before;
  Value after;
};

// One change covers a whole fill. Its texts are those of its first cell, with their `=`.
struct FormulaChange {
  Range cells;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct DefinitionChange {
  std::string_view kind;  // "sheet", "setting", "name" or "function"
  std::string name;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct Differences {
  bool empty() const { return inputs.empty() && formulas.empty() && definitions.empty() && results.empty(); }
  std::string address(const Range& cells) const;

  // The cells below count these sheets: those of the new workbook, and then those that only the old one has.
  std::vector<std::string> sheets;
  std::vector<DefinitionChange> definitions;
  std::vector<ValueChange> inputs;
  std::vector<FormulaChange> formulas;
  std::vector<ValueChange> results;  // of formulas and their spills
};

// Gives both workbooks one clock and one seed where they have none, so that NOW and RAND do not differ by themselves.
Differences diff(Workbook& before, Workbook& after);

}  // namespace sheaf
