// A typed program: one step of a loop, specialised on the values seen. Numbers and booleans are bare doubles in it, and
// small arrays and known closures have been taken apart. All else stays a Value, a *box*, which routines work on.
//
// A number that is not finite stands for an error, without saying which. It may flow through arithmetic as the error
// would, and a guard stops it anywhere else. When a guard fails, the tree does that step again from its arguments.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/run/code.h"
#include "engine/run/typed/feedback.h"

namespace sheaf::typed {

inline constexpr int kBlockSize = 256;  // the most steps that an executor does at once
inline constexpr int kMaxStreams = 32;
inline constexpr int kMaxArguments = 24;  // of a recursive function, once taken apart

// The number or boolean that has that Value::tag.
inline Value tagged(uint64_t tag, double number) {
  return Type(tag & 0xff) == Type::boolean ? Value(number != 0) : Value(number, Format::from_id(uint16_t(tag >> 16)));
}

// Names an operand or a result.
struct Ref {
  enum class Space : uint8_t {
    none,
    constant,
    invariant,  // a slot of the loop's frame, which the setup writes
    state,      // a slot of the same frame, which steps write
    local,      // belongs to one step or call
  };

  explicit operator bool() const { return space != Space::none; }
  bool is_local() const { return space == Space::local; }
  bool is_constant() const { return space == Space::constant; }
  bool is_invariant() const { return is_constant() || space == Space::invariant; }
  auto operator<=>(const Ref&) const = default;

  Space space = Space::none;
  int index = 0;
};

enum class Op : uint8_t {
  // These are functions of one or two doubles, which arithmetic.h defines. A boolean is 0 or 1.
  add,
  subtract,
  multiply,
  divide,
  minimum,
  maximum,
  negate,
  absolute,
  square_root,
  floor,
  truncate,
  snap,  // the second operand if the two agree in 15 digits, and otherwise the first
  less,
  less_equal,
  equal,
  both,
  either,
  negation,
  is_finite,
  // Both executors also run these.
  select,
  kernel,
  stream_number,  // this step's element of stream `number`, or NaN if that has another type or format
  copy,           // from one branch to what follows both
  guard,
  begin_if,
  begin_else,
  end_if,
  // Only native code runs these.
  stream_value,
  box,          // with the tag `number`
  unbox,        // guards that the tag is `number`
  has_type,     // `number`
  load_number,  // from the address in a box, at an index plus `number`
  load_byte,
  store_number,  // the third operand, where load_number would read
  contents,      // these two do what the routines of their names do
  extent,
  routine,
  call,       // of function `number`
  tail_call,  // of the function itself, whose result is then its own
  begin_loop,
  end_loop,  // goes back while the first operand holds; the others are what the loop carries
  stop,      // ends the innermost REDUCE, whose further steps would change nothing
};

struct Instruction;
struct Machine;
using Operands = const Value* const*;
// False if the step has failed. A routine throws nothing, since native code cannot be unwound.
using Routine = bool (*)(Machine& machine, const Instruction& instruction, Value& result, Operands operands) noexcept;

struct Instruction {
  Op op = Op::routine;
  Ref result;
  std::vector<Ref> operands;
  uint64_t number = 0;
  Site* site = nullptr;  // to blame if it fails
  Routine routine = nullptr;
  const void* data = nullptr;  // what the routine works on: a built-in, a node or a lambda's code
  Builtin::Kernel kernel = nullptr;
  std::vector<Ref> results;  // of a call, which are all numbers
  int depth = 0;             // how many inlined calls surround it
  bool array_mode = false;
  bool is_pure = false;  // a routine that may be dropped if nothing reads its result
  bool is_once = false;  // a routine that is skipped if its slot is already filled
};

struct Function {
  std::vector<Ref> parameters;
  std::vector<Instruction> body;
  std::vector<Ref> results;  // numbers
  int depth = 0;             // of its deepest inlined call
};

// Elements that the driver fetches for a block of steps at a time.
struct Stream {
  enum class Source : uint8_t { input, cell, row_number };

  bool operator==(const Stream&) const = default;

  Source source = Source::input;
  int input = 0;
  int row = 0;  // which element, where a step gets a line or a range
  int column = 0;
  SheetReference reference;
  int width = 1;     // that the reference must have
  uint64_t tag = 0;  // that numbers must have; 0 fetches Values
};

// A number that one step hands to the next.
struct Carried {
  Ref current;
  Ref next;
  Ref home;  // holds it between blocks
  uint64_t tag = 0;
  // In a fill it starts as `cell`, or else as what `total` gives in the row above, where `cell` is the last that it
  // adds.
  Stream cell;
  int first_row = 0;  // of that cell
  const Node* total = nullptr;
};

// A part of the formula that the tree evaluates, in a frame that holds just the operands.
struct Subtree {
  const Node* node;
  const Code* code;
  std::vector<Variable> variables;
};

class NativeCode;

struct TypedProgram {
  TypedProgram();
  ~TypedProgram();

  const Function& step() const { return functions.front(); }
  bool is_box(Ref ref) const { return boxes[ref.index]; }  // of a local

  std::deque<Value> constants;
  std::deque<Subtree> subtrees;
  std::deque<std::vector<double>> tables;  // what functions give for each ASCII character
  int slot_count = 0;
  std::vector<bool> boxes;  // for each local

  std::vector<Instruction> setup;  // routines, run once before the steps
  std::vector<Stream> streams;
  std::deque<Function> functions;  // the step, then those that recurse

  // An accumulator is a box in `boxed_state`, or else the carried numbers: an array of `state_size`, if that is set.
  std::vector<Carried> carried;
  Ref boxed_state;
  Size state_size;
  Site* state_site = nullptr;
  std::optional<int> only_column;  // of a fill, if the program serves no other
  uint64_t output_tag = 0;         // of the step's one result; 0 if a routine stores a box instead

  bool has_routines = false;
  bool runs_in_blocks = false;
  // In blocks, the one instruction that reads the carried number. It is the last, and is run a step at a time.
  const Instruction* accumulation = nullptr;
  std::unique_ptr<NativeCode> native;
};

}  // namespace sheaf::typed
