// What a user or a host says about a workbook from outside its files: a formula, some cells, an input. All of these
// throw FileError for bad text.
#pragma once

#include <string_view>

#include "engine/formats/document.h"

namespace sheaf {

// With or without its `=`, spelt as the workbook's locale spells it.
FormulaPtr formula_from(std::string_view text, const Workbook& workbook, Position origin = {});

// Refuses a formula that parses only with the other decimal mark, and offers it in the right spelling. To take either
// would let ROUND(x,2) have two arguments and ROUND(x*100,2) one.
void require_own_spelling(std::string_view formula, const Workbook& workbook);

// Of an input that is not a formula.
Value value_from(std::string_view input, const Workbook& workbook);

// The cells that a formula is a reference to, or a name of. It calculates nothing, so an open range gives none.
std::optional<Range> written_range(const Formula& formula, const Workbook& workbook, int sheet = 0);

// A cell, a range or a named range, as seen from `sheet`.
Range cells_from(std::string_view text, Workbook& workbook, int sheet = 0);

// The name of a sheet, with or without its quotes.
int sheet_from(std::string_view name, const Workbook& workbook);

// Splits CELLS=input. The sheet of the cells needs no quotes there.
std::pair<Range, std::string_view> setting_from(std::string_view text, Workbook& workbook, int sheet = 0);

// As the statement `CELLS: input` does.
void type_into(Workbook& workbook, const Range& cells, std::string_view input);

}  // namespace sheaf
