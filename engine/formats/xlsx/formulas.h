// Formulas as xlsx files spell them, and as Sheets' own language does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/compile/binder.h"
#include "engine/grid/workbook.h"

namespace sheaf::xlsx {

// What a wrapper holds in each further cell of a spill.
inline constexpr std::string_view kSpilledCell = "\"COMPUTED_VALUE\"";

// Google writes a formula that Excel lacks as IFERROR(__xludf.DUMMYFUNCTION("formula"), result).
struct Unwrapped {
  std::string formula;
  std::optional<double> number;  // the result, with more digits than the cell has
};
std::optional<Unwrapped> unwrap(std::string_view text);
std::string wrap(std::string_view formula, const Value& result);

// Without _xlfn., _xlpm. and their like.
std::string without_prefixes(std::string_view text);

// Whether array mode could change the node's value. `is_whole_cell` says that the node is all of a cell's formula,
// where a bare range would be intersected.
bool feels_array_mode(const BoundFormula& bound, const SyntaxNode& node, bool is_whole_cell);

}  // namespace sheaf::xlsx
