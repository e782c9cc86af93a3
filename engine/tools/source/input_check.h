// The part of `check` that looks at one input, for what is read otherwise than it was likely meant.
#pragma once

#include <optional>

#include "engine/tools/source/finding.h"
#include "engine/tools/source/shapes.h"

namespace sheaf {

struct InputFault {
  Rule rule;
  std::string_view part;  // of the input
  std::string message;
};

// False for most inputs, which need no check.
bool may_be_misread(std::string_view input);
// Of an input that may be misread. `shapes` has checked all formulas.
std::optional<InputFault> check_input(const Workbook& workbook, ShapeChecker& shapes, std::string_view input,
                                      Cell cell);

}  // namespace sheaf
