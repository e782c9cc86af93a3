// FILTER. It reads deferred conditions only in the rows that an index leaves.
#pragma once

#include "engine/builtin/parameters.h"

namespace sheaf {

Value filter(Context& context, const Table& table, Rest<Table> conditions);

}  // namespace sheaf
