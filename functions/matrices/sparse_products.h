// SUMPRODUCT over deferred arrays, which reads only the rows whose product may be other than 0.
#pragma once

#include <optional>

#include "engine/builtin/parameters.h"

namespace sheaf {

// What an element counts as, if it is no error.
using FactorOf = double (*)(const Value& element, const Conventions& conventions);

// Of tables of one size. Nothing if they are better read in full.
std::optional<Value> sparse_sum_of_products(Context& context, const Rest<Table>& tables, FactorOf factor_of);

}  // namespace sheaf
