// Arithmetic over arrays in one pass, with no array stored between its steps. To the compiler it is one more loop,
// whose parameters are the operands.
#pragma once

#include "engine/builtin/builtin.h"
#include "engine/run/code.h"
#include "engine/syntax/formula.h"

namespace sheaf {

struct Elementwise {
  // A comparison, of which an index or a search may need only a few rows.
  struct Comparison {
    int operand;
    std::optional<int> other;  // none for a constant
  };

  Code code;
  // For each IF in it, the operands of the condition as bits. Only a condition that is an array broadcasts.
  std::vector<uint32_t> conditions;
  std::vector<Comparison> comparisons;
  const Builtin* sum = nullptr;  // set if the elements are only to be added up
};

// In array mode. The result may borrow from the operands.
Value apply_elementwise(const Elementwise& elementwise, std::span<Value> operands, Evaluator& evaluator);

struct ElementwiseNode final : Node {
  Value eval(Frame& frame) const override;

  const Elementwise* elementwise = nullptr;
  std::vector<const Node*> operands;
  const Node* in_place = nullptr;  // the same arithmetic on the operands' nodes, which is quicker in scalar mode
};

}  // namespace sheaf
