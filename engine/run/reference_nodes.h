// The nodes that yield ranges.
#pragma once

#include "engine/run/code.h"
#include "engine/run/definitions.h"

namespace sheaf {

// The range that a reference covers in the current formula, or #REF!.
Value range_of(const SheetReference& target, Evaluator& evaluator);

// With `as_value`, a one-cell reference gives what the cell holds.
std::unique_ptr<Node> make_reference_node(const SheetReference& target, bool as_value);
// from:to
std::unique_ptr<Node> make_span_node(const Node* from, const Node* to);
// table[selector]
std::unique_ptr<Node> make_select_node(const Node* table, const TableLayout& layout, const TableSelector& selector);

}  // namespace sheaf
