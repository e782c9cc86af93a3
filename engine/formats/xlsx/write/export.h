// Formulas, names and sheets as an xlsx file spells them, so that other programs calculate the same.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/spelling.h"
#include "engine/grid/workbook.h"

namespace sheaf::xlsx {

// Excel takes short names without []:*?/\ only, and with no apostrophe at either end.
std::vector<std::string> names_in_file(const Workbook& workbook);
std::string respelt_notice(std::string_view sheet, std::string_view name_in_file);

// What the spelling of a formula depends on in one file.
struct FileSpelling {
  std::vector<std::string> sheet_names;
  Spelling source = Spelling::decimal_point;  // of the formulas that sheaf keeps in its own attributes
  bool is_translated = false;                 // whether a reader takes its formulas as Excel means them
};

// An <f> element.
struct CellFormula {
  std::string attributes;
  std::string text;        // not escaped
  std::string source;      // as sheaf spells it
  bool reads_back = true;  // whether the element alone gives that source
  bool is_wrapped = false;
  bool is_closed = false;  // it had an open range, so its text is good for this cell alone
};

// `area` is the formula's cell with its spill.
CellFormula cell_formula(const Formula& formula, const Range& area, const Value& result, const Workbook& workbook,
                         const FileSpelling& file);

// The text of a shared formula in another cell. It need not be in Sheets' language.
std::string shifted(std::string_view text, Position origin, Position cell);

// Makes <definedName> elements. Their references become absolute, and name their sheet.
struct NameWriter {
  std::string xml(const NamedRange& name) const;
  std::string xml(const NamedFunction& function) const;

  const Workbook& workbook;
  const FileSpelling& file;
  std::string_view prefix;
  std::function<int(int sheet)> position_of;  // in the file's list of sheets
};

}  // namespace sheaf::xlsx
