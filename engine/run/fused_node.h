// Arithmetic over arrays in one pass, with no array stored between the steps.
#pragma once

#include "engine/run/registers.h"

namespace sheaf {

struct Fusion {
  struct Input {
    const Node* node;
    // Set where the input is a call of SEQUENCE, whose numbers then need not be stored either.
    const Builtin* sequence = nullptr;
    std::vector<const Node*> arguments;
  };

  RegisterProgram program;
  std::vector<Input> inputs;
  const Node* tree = nullptr;           // the plain arithmetic on the inputs' nodes, for scalar mode
  const Node* tree_on_slots = nullptr;  // the same on a frame that holds the inputs' values
  const Builtin* sum = nullptr;         // set if the elements are only to be added up
};

std::unique_ptr<Node> make_fused_node(Fusion fusion);

}  // namespace sheaf
