// Plain arithmetic as a program over doubles, run a block of elements at a time.
//
// Whatever the tree would treat specially (text, a blank, an error, an overflow, a comparison near a tie) becomes NaN
// or infinite here and stays so to the output. The caller does just those elements again by the tree. Only a comparison
// of two inputs looks at their values itself.
#pragma once

#include <span>
#include <vector>

#include "engine/builtin/cell_source.h"
#include "engine/builtin/operators.h"
#include "engine/builtin/sequence.h"
#include "engine/run/code.h"
#include "engine/syntax/formula.h"

namespace sheaf {

struct Builtin;

inline constexpr int kBlockSize = 256;
inline constexpr int kMaxRegisters = 64;
inline constexpr int kMaxInputs = 24;

// Instruction n writes register n, and the last is the output.
struct Instruction {
  enum class Kind : uint8_t { input, operation, call, select };

  bool is_comparison() const { return kind == Kind::operation && sheaf::is_comparison(op); }

  Kind kind = Kind::input;
  Operator op = Operator::add;
  uint8_t operand_count = 0;
  uint8_t operands[3] = {};  // registers; for an input, the first is its number
  const Builtin* builtin = nullptr;
};

using RegisterProgram = std::vector<Instruction>;

// A whole body as a program, with where each input comes from.
struct Kernel {
  struct Input {
    enum class Kind : uint8_t { constant, parameter, capture, memo, cell, result_above };

    Kind kind = Kind::constant;
    int index = 0;
    Value constant;
    SheetReference cell;
  };

  RegisterProgram program;
  std::vector<Input> inputs;
  int first_row = 0;  // where it reads the result above, it holds only from this row on
};

// The elements of one input.
struct Feed {
  enum class Kind : uint8_t {
    uniform,   // *value for every element
    elements,  // those of *value, an array or a finished range
    sequence,
    carried,  // the output for the element before, and *value for the first
  };

  Kind kind;
  const Value* value;
  const Sequence* sequence;
};

struct Registers {
  alignas(64) double blocks[kMaxRegisters][kBlockSize];
};

struct Block {
  int64_t first;  // element
  int count;      // at most kBlockSize
  double* out;
};

// Gives the format of the outputs. If that would vary, they are all NaN.
Format run_block(const RegisterProgram& program, const Feed* feeds, const Block& block, Evaluator& evaluator);

bool all_finite(const double* numbers, int count);

}  // namespace sheaf
