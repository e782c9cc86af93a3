// Puts new inputs into the text of a .sheet file, and leaves every other byte as it is.
#pragma once

#include <span>
#include <string>

#include "engine/formats/sheet/statement.h"
#include "engine/tools/fit/fit.h"

namespace sheaf {

// "Inputs!B1: 5", or "B1: 5" if the cell is on `current_sheet`.
std::string input_statement(const Workbook& workbook, const CellInput& input, int current_sheet = kNoSheet);

// `workbook` is what the source loads as. An input is replaced where it is written, on a line of its own or in a table.
// A cell that comes from a fill or another file, or is blank, gets a line at the end. Throws FitError for a formula.
std::string with_inputs(const Source& file, const Workbook& workbook, std::span<const CellInput> inputs);

}  // namespace sheaf
