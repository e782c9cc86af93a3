// What a workbook names: functions and ranges. References in both are absolute, as seen from Formula::origin.
#pragma once

#include <string>
#include <vector>

#include "engine/syntax/formula.h"

namespace sheaf {

struct NamedFunction {
  std::string name;
  std::vector<std::string> parameters;
  FormulaPtr body;
  int sheet = 0;  // what a reference without a sheet means
  std::string help;
  std::vector<std::string> parameter_help;  // one for each parameter, or none at all
  std::string library;                      // what `use` brought it in; empty for the workbook's own
};

// Which rows of a table are not data.
struct TableLayout {
  bool has_headers = true;
  bool has_totals = false;
  std::vector<std::string> columns;  // their names, where the headers do not give them

  bool operator==(const TableLayout&) const = default;
};

struct NamedRange {
  std::string name;
  FormulaPtr target;      // a reference as a rule, but any formula works
  int sheet = 0;          // what a reference without a sheet means
  int scope = kNoSheet;   // the one sheet that it belongs to, if any
  bool is_table = false;  // whether Name[Header] selects a column of it
  TableLayout layout;
};

}  // namespace sheaf
