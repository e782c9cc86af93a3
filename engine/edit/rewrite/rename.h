// Renames a sheet, a named range or a named function in a source. The binder says which names mean it, so texts,
// variables and other things of that name stay as they are.
#pragma once

#include <string>
#include <vector>

#include "engine/formats/sheet/statement.h"
#include "engine/syntax/rewriter.h"

namespace sheaf {

// Exactly one of these is set. The pointers are into a workbook.
struct Symbol {
  std::optional<int> sheet;
  const NamedRange* range = nullptr;
  const NamedFunction* function = nullptr;
};

// Of "rate", "Q1!total" or "Data". Where that could mean two things, "sheet ", "name " or "function " in front says
// which. Throws FileError.
Symbol symbol_from(std::string_view text, const Workbook& workbook);

// The new name as a user may write it: a sheet's in quotes, or that of a sheet's own range after that sheet.
std::string new_name_from(std::string_view text, const Symbol& symbol, const Workbook& workbook);

// The edits, in the order of the text. The workbook is what the source loads as. Throws FileError if the new name is
// no name, is taken or would be hidden by a variable, and if a library or another file defines or uses the symbol.
// Only Session::rename looks into the cells of included files.
std::vector<TextEdit> rename_edits(const Source& source, const Workbook& workbook, const Symbol& symbol,
                                   std::string_view new_name);

// Whether a source defines the symbol or names it.
bool mentions(const Source& source, const Workbook& workbook, const Symbol& symbol);

}  // namespace sheaf
