// In a formula filled down a column, a part over ranges that do not move, as STDEV(A:A) in A1 / STDEV(A:A), is the same
// in every row. It is remembered for as long as those ranges hold the same values.
#pragma once

#include "engine/compile/expression.h"

namespace sheaf {

// Each part gets a number from `next_id`, which no other part of the workbook may ever have.
void mark_steady_parts(Expression& body, int& next_id);

std::unique_ptr<Node> make_steady_node(const Expression& steady, const Node* inner);

}  // namespace sheaf
