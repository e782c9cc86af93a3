// Moves symbols between their boxed and unboxed forms. Unboxing is where a program speculates: an invariant is taken to
// stay as it is now, and any other box to be what its site has seen. A site that has seen nothing is observed first.
#pragma once

#include <functional>

#include "engine/compile/specialize/builder.h"
#include "engine/compile/specialize/symbol.h"

namespace sheaf::typed {

constexpr uint64_t mix_keys(uint64_t key, uint64_t more) {
  return (std::rotl(key, 23) ^ more) * 0x9e37'79b9'7f4a'7c15 + 1;
}

// Numbers that lie in memory, row by row.
struct Matrix {
  Ref box;
  Ref address;
  Format format;
  Site* site;
  bool may_hold_others = false;  // which read as NaN
  bool is_range = false;
};

struct AsciiText {
  Ref address;
  Ref length;
};

class Values {
 public:
  Values(const Request& request, Builder& builder) : request_(request), builder_(builder) {}

  Site& site(uint64_t key) { return request_.feedback.site(key); }
  Symbol constant(const Value& value);

  // A routine that only looks at its operands: in the setup if those are invariant.
  Ref inspect(Instruction instruction);
  // A routine that may evaluate anything, where the formula now stands.
  Ref evaluate(Instruction instruction);
  Instruction placed(Instruction instruction) const;
  Ref number_in(Ref box);  // which is known to hold a plain number
  Ref extent(Ref box, uint8_t which, Site& site);

  Ref box(const Symbol& symbol);
  // For a use that would only read a reference to one cell.
  Ref box_value(const Symbol& symbol);

  // As a number, a boolean or an array of at most `most` elements, if it can be expected to be one. Otherwise
  // unchanged. Without `may_read`, no cell is calculated for it.
  Symbol unbox(const Symbol& symbol, int most = 1, bool may_read = true);
  // The same, but a reference stays one.
  Symbol unbox_unless_range(const Symbol& symbol);
  // Whether it is expected to be a single value, or an array that can be unboxed.
  bool is_small(const Symbol& symbol);
  bool is_array(const Symbol& symbol);  // whether it is expected to be an array, or a range of several cells
  void observe(const Symbol& symbol) { shape_of(symbol); }  // unless its site has seen enough
  int observations() const { return observations_; }        // how many places have been left boxed to be observed
  std::optional<Symbol> as_closure(const Symbol& symbol);
  std::optional<Matrix> as_matrix(const Symbol& symbol);
  std::optional<AsciiText> as_text(const Symbol& symbol);

  // Makes a fill's references to the rows above it carry the results that it gives. False if they have another type.
  bool carry_results(const Symbol& result);

  // Where the formula being lowered stands.
  bool array_mode = false;
  int depth = 0;
  bool is_in_function = false;

 private:
  struct Expected {
    Ref box;  // of the value itself, where the symbol is a reference
    Shape shape;
    Site* site;
  };

  std::optional<Shape> shape_of(const Symbol& symbol);
  std::optional<Shape> shape_of_stream(const Stream& stream, uint64_t key);
  std::optional<Expected> expect(const Symbol& symbol, bool may_read, const std::function<bool(Shape)>& is_wanted);
  Symbol unbox_input(const Symbol& input);
  std::optional<Symbol> unbox_element(const Symbol& input, int row, int column);
  std::optional<Symbol> result_above(int rows);
  std::optional<Matrix> as_dense_matrix(const Symbol& symbol);

  const Request& request_;
  Builder& builder_;
  int observations_ = 0;
  std::vector<size_t> results_above_;  // in the program's carried numbers, the nearest row first
};

}  // namespace sheaf::typed
