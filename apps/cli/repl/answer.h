// `ans`: the REPL's last result, in a later formula. A workbook's own name `ans` hides it.
#pragma once

#include <string>
#include <string_view>

#include "engine/grid/workbook.h"

namespace sheaf::cli {

// For a formula that is evaluated once. The workbook is not touched, so nothing in it is calculated again.
FormulaPtr with_answer(const FormulaPtr& formula, const Value& answer, const Workbook& workbook);

// For statements, which are kept and saved: the value is written in the place of the name.
std::string with_answer_spelt_out(std::string statements, const Value& answer, const Workbook& workbook);

// The same value for another workbook, which has other ids for its formats and may lack the cell where an error began.
Value carried_over(const Value& answer, const Workbook& from, const Workbook& to);

}  // namespace sheaf::cli
