// All built-ins, as the table that a Workbook is handed.
#pragma once

#include "engine/builtin/registry.h"

namespace sheaf {

const BuiltinRegistry& standard_functions();

}  // namespace sheaf
