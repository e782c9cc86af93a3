// What stands in a cell's editor, by the rules of Google Sheets and not those of a .sheet file: quotes are characters
// like any other, and an apostrophe makes a text.
#pragma once

#include <string>
#include <string_view>

#include "engine/edit/session.h"

namespace sheaf {

// What to type to get an input back.
std::string as_typed(const Value& input, const Conventions& conventions);
// The same for a cell's input or formula. It is empty for a spilled cell, and calculates nothing.
std::string typed_in(const Workbook& workbook, Cell cell);

// One edit. The text is typed into `active` and filled over the cells, and a formula's open brackets are closed.
// A plain number takes the format of the one that it replaces.
void type_as_in_sheets(Session& session, const Range& cells, Position active, std::string_view text);

// One edit, or none if the cells hold no input or formula.
void clear_cells(Session& session, const Range& cells);

}  // namespace sheaf
