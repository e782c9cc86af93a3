// The SIMD executor. It runs each instruction over a whole block of independent steps, and both sides of each branch.
#pragma once

#include "engine/run/typed/machine.h"

namespace sheaf::typed {

inline constexpr int kMaxBlockLocals = 160;

// Room for a program's locals and for the predicates of its branches. One serves a thread.
struct BlockMemory {
  alignas(64) double blocks[2 * kMaxBlockLocals + 4][kBlockSize];
};

// Sets `runs_in_blocks` and `accumulation`.
void plan_blocks(TypedProgram& program);

// Writes machine.count numbers, with NaN for each step whose guard has failed. Gives how many those are.
int run_block(Machine& machine, BlockMemory& memory);

// For a program with an accumulation, whose other operand run_block has given. Replaces each number with the carried
// one after that step, up to the first that fails. Gives how many steps were done.
int accumulate(Machine& machine);

void write_sequence(const Sequence& sequence, int first, int count, double* out);

}  // namespace sheaf::typed
