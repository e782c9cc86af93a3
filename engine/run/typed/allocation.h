// Decides where native code keeps each local of a function. Branches and loops nest and no local outlives a step, so
// each lives for one interval, and those of the innermost loops choose first. Calls keep no register, so a local that
// lives across one also has a copy on the stack.
#pragma once

#include "engine/run/typed/program.h"

namespace sheaf::typed {

inline constexpr int kScratchRegisters = 4;  // these come first, and also pass arguments and results
inline constexpr int kRegisters = 16;

struct Location {
  static constexpr int kNone = -1;

  int reg = kNone;
  int offset = kNone;  // in the stack frame
  int first = kNone;   // the instructions between which it lives
  int last = kNone;
  // A condition whose one use is a jump or a choice is not stored: this instruction is emitted there instead.
  const Instruction* fused = nullptr;
};

struct Allocation {
  Allocation(const TypedProgram& program, const Function& function);

  const Location& operator[](Ref local) const { return locations[local.index]; }

  std::vector<Location> locations;
  std::vector<std::vector<int>> kept_across;  // the locals that are read after the call at each position
  // The frame starts with room for a routine's operands, and then the boxes that own their values.
  int owners_offset = 0;
  int owner_count = 0;
  int depth_offset = Location::kNone;  // where a function with tail calls keeps the depth that it started at
  int frame_size = 0;
};

constexpr bool is_call(Op op) { return op == Op::kernel || op == Op::routine || op == Op::call; }

}  // namespace sheaf::typed
