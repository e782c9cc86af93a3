// Where a calculation's time goes, and whether each formula keeps within Google Sheets' limits. The times are those of
// plain evaluation, with nothing optimised and on one thread, as the steps are those that Sheets would take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/run/observer.h"
#include "engine/tools/debug/target.h"

namespace sheaf {

// Of the cells that share a formula, or of a formula outside a cell.
struct FormulaCost {
  std::string name;
  int64_t evaluations = 0;
  double seconds = 0;
  Usage most;  // of any one evaluation
};

struct FunctionCost {
  std::string name;
  int64_t calls = 0;
  double seconds = 0;
  double own_seconds = 0;  // without the named functions that it calls
};

// Each list has the slowest first.
struct Profile {
  std::vector<FormulaCost> formulas;
  std::vector<FunctionCost> functions;
};

// Of the target and the cells that it reads, at any distance, or else of the whole workbook.
Profile profile(const Workbook& workbook, const std::optional<Target>& target);

// Tables of at most that many rows, and the verdict for Sheets.
std::string report(const Profile& profile, size_t rows);

}  // namespace sheaf
