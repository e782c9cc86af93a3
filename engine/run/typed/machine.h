// The state of one run of a typed program, which the driver, the executors and the routines share.
#pragma once

#include <exception>

#include "engine/run/loop.h"
#include "engine/run/typed/program.h"

namespace sheaf::typed {

// The fields that native code reads and writes by their offsets.
struct Registers {
  Value* slots;
  const void* streams[kMaxStreams];  // doubles or Values, from the block's first step on
  int64_t index;                     // in the block
  int64_t count;
  double* numbers;  // the steps' results
  int64_t depth_left;
  uintptr_t stack_floor;
  const std::atomic<bool>* stop;
  uint64_t* draws;
  uint64_t draws_before_step;
  int* row;  // of a fill's current cell; elsewhere null
  int64_t first_row;
  Site* failed;
  uint64_t arguments[kMaxArguments][2];  // those that a call does not pass in registers
};

struct Machine : Registers {
  Machine(Evaluator& evaluator, const Loop& loop) : evaluator(evaluator), loop(loop) {}

  const Value& operator[](Ref ref) const {
    return ref.is_constant() ? program->constants[ref.index] : slots[ref.index];
  }
  // Runs an instruction of the setup.
  bool run(const Instruction& instruction);

  Evaluator& evaluator;
  const Loop& loop;
  const TypedProgram* program = nullptr;
  int64_t first = 0;        // the block's first step
  Value* values = nullptr;  // the steps' results, if they are boxes
  std::vector<std::shared_ptr<void>> held;
  std::exception_ptr thrown;
  bool is_specializing = false;
  bool has_learnt = false;  // enough has been observed for a better program
};

}  // namespace sheaf::typed
