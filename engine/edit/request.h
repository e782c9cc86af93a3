// What a user or a host says about a workbook from outside its files: a formula, some cells, an input. All of these
// throw FileError for bad text.
#pragma once

#include <string_view>

#include "engine/formats/document.h"

namespace sheaf {

// With or without its `=`, in the workbook's locale.
FormulaPtr formula_from(std::string_view text, const Workbook& workbook, Position origin = {});

// A cell, a range or a named range, as seen from `sheet`.
Range cells_from(std::string_view text, Workbook& workbook, int sheet = 0);

// As the statement `CELLS: input` does.
void type_into(Workbook& workbook, const Range& cells, std::string_view input);

}  // namespace sheaf
