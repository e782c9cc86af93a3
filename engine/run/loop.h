// Code that runs many times over: the lambda of a helper, a filled formula, arithmetic on arrays or a recursive
// function. One description serves them all, so that one compiler and one driver do too.
#pragma once

#include <optional>
#include <span>

#include "engine/builtin/sequence.h"
#include "engine/builtin/table.h"
#include "engine/run/code.h"

namespace sheaf {

// Where one parameter gets its arguments.
struct Input {
  enum class Kind : uint8_t {
    uniform,   // the same value in every step
    elements,  // a range gives its cells as references, and an axis of length 1 stretches
    rows,
    columns,
  };

  // The source is borrowed, and a range must have been prepared.
  Input(Kind kind, const Value& source);
  explicit Input(const Sequence& sequence) : kind(Kind::elements), size(sequence.size), sequence(sequence) {}

  // The place in the input of a place in the loop.
  int row_for(int row) const { return size.rows == 1 ? 0 : row; }
  int column_for(int column) const { return size.columns == 1 ? 0 : column; }

  Kind kind;
  Value source;
  Size size;
  std::optional<Sequence> sequence;  // if the elements need not be stored
};

struct Loop {
  enum class Kind : uint8_t {
    map,
    elementwise,  // as map, but a step is no call
    scan,
    reduce,
    fill,
    call,  // one step, which recurses
  };

  bool is_fold() const { return kind == Kind::scan || kind == Kind::reduce; }
  // What an input gives in one step. Borrowed.
  Value argument(size_t input, int64_t step, const CellSource& cells) const;

  Kind kind;
  const Code& code;
  const Closure* closure = nullptr;
  Size size;  // steps go row by row
  std::span<const Input> inputs;
  Value* accumulator = nullptr;  // of a fold, whose first parameter it is
  Cell first_cell;               // of a fill
  std::optional<Format> format;  // that the cells of a fill give to numbers
};

}  // namespace sheaf
