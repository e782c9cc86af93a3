#pragma once

#include "engine/grid/workbook.h"

namespace sheaf {

// A cell's value, ready to be shown. A number carries its format with it, and a text gets that of its cell here.
Value with_text_format(const Workbook& workbook, Cell cell, const Value& value);

}  // namespace sheaf
