// Finds the costly calls that a loop may make again and again with the same few values, and gives each a memo with
// keys.
//
// A *key* is a cell of a fill's row, or a variable, whose value is all that the call takes from it. In
// `F2 * VLOOKUP(D2, Prices!A:B, 2, FALSE)` filled down, the call has the key D2. `ROW(D2)` and `SUM(D$2:D2)` have none.
#pragma once

#include "engine/compile/expression.h"

namespace sheaf {

// The `index` of such a memo. Its `captures` are the variables among its keys, and in a fill every cell in it
// that moves with the row is a key too.
inline constexpr int kMemoWithKeys = 2;

// Of an analysed body, with its lambdas. `repeats` says that it is a fill or a definition.
void mark_keys(Expression& body, bool is_fill, bool repeats);

}  // namespace sheaf
