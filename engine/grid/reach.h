// What a formula leads to through named functions and names, found from its text alone.
#pragma once

#include <functional>

#include "engine/compile/binder.h"
#include "engine/grid/workbook.h"

namespace sheaf {

// Visits each of the formulas, and once each the definitions that they lead to.
void for_each_reached(const Workbook& workbook, std::vector<BoundFormula> formulas,
                      const std::function<void(const BoundFormula&)>& visit);

// What a reference covers in a formula that fills `cells`, or else where it was written.
std::optional<Range> range_of(const Workbook& workbook, const BoundFormula& bound, const SyntaxNode& reference,
                              std::optional<Range> cells = {});

// What the references cover, in the order that they are written, and then those of the names and functions in use.
std::vector<Range> ranges_read(const Workbook& workbook, const Formula& formula, int sheet,
                               std::optional<Range> cells = {});

}  // namespace sheaf
