// The part of `check` that looks at one formula's names and calls.
#pragma once

#include <functional>

#include "engine/compile/binder.h"
#include "engine/grid/workbook.h"
#include "engine/tools/source/finding.h"

namespace sheaf {

using FormulaReport = std::function<void(const Rule& rule, Span span, std::string message)>;

// Advice on an unknown name looks through all names, so it is given only while `advice_left`, which counts down.
void check_formula(const Workbook& workbook, const BoundFormula& bound, int& advice_left, const FormulaReport& report);

}  // namespace sheaf
