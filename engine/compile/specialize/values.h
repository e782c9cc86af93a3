// Moves symbols between their boxed and unboxed forms. Unboxing is where a program speculates: an invariant is taken to
// stay as it is now, and any other box to be what its site has seen. A site that has seen nothing is observed first.
#pragma once

#include <map>

#include "engine/compile/specialize/elements.h"
#include "engine/run/typed/routines.h"

namespace sheaf::typed {

constexpr uint64_t mix_keys(uint64_t key, uint64_t more) {
  return (std::rotl(key, 23) ^ more) * 0x9e37'79b9'7f4a'7c15 + 1;
}

// One expression or value may have several sites, and a role tells them apart.
enum class Role : uint8_t {
  tree,         // a strike leaves the expression to the tree
  speculation,  // a strike leaves the call to the built-in's body
  hoist,
  loop,
  peel,
  state,
  argument,
  elementwise,
  each,
  each_loop,
  each_choice,
  character,
  table,
  dense,
  width,
  element,
  capture,
};

constexpr uint64_t mix_keys(uint64_t key, Role role) { return mix_keys(key, ~uint64_t(role)); }

struct AsciiText {
  Ref box;
  Ref address;
  Ref length;
};

class Values {
 public:
  Values(const Request& request, Builder& builder) : request_(request), builder_(builder) {}

  Site& site(uint64_t key) { return request_.feedback.site(key); }
  Evaluator& evaluator() const { return request_.evaluator; }
  Symbol constant(const Value& value);
  // For a use that takes an array of 1 by 1 as its element.
  Symbol only_element(Symbol symbol);

  // A routine that only looks at its operands: in the setup if those are invariant.
  Ref inspect(Instruction instruction);
  // A routine that may evaluate anything, where the formula now stands.
  Ref evaluate(Instruction instruction);
  Instruction placed(Instruction instruction) const;
  Ref number_in(Ref box);  // which is known to hold a plain number
  Ref contents(Ref box, Shape shape, Site* site);
  // Of an array or a text whose contents have been checked.
  Ref extent(Ref box, Ref contents, routines::Extent which);
  // An invariant as a constant, after a check in the setup. Not set if that check has failed before.
  Ref fixed(Ref invariant, Site& site);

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
  bool has_many(const Symbol& symbol);  // the same, but not if it is known to have one element
  bool may_be_indexed(const Symbol& symbol) const;  // whether an index would compare with it sooner than a loop
  bool is_left_out(const Symbol& argument) const;
  void observe(const Symbol& symbol) { shape_of(symbol); }  // unless its site has seen enough
  int observations() const { return observations_; }        // how many places have been left boxed to be observed
  std::optional<Symbol> as_closure(const Symbol& symbol);
  // With `only_short`, an array that is expected to be long gives nothing.
  std::optional<Elements> as_elements(const Symbol& symbol, bool only_short);
  std::optional<AsciiText> as_text(const Symbol& symbol);
  std::optional<AsciiText> as_digits(const Symbol& number, Site& site);
  // Checks that it is a single value or a cell, if it can be expected to be one.
  bool require_single(const Symbol& symbol);

  // A box whose elements are to be had without it. If nothing else reads the box, a pure routine never makes it.
  Symbol with_elements(Ref box, Elements elements, uint64_t key);
  const Elements* known_elements(const Symbol& symbol) const;

  // Makes a fill's references to the rows above it carry the results that it gives. False if they have another type.
  bool carry_results(const Symbol& result);

  // Where the formula being lowered stands.
  bool array_mode = false;
  int depth = 0;
  bool is_in_function = false;
  bool expects_errors = false;  // it stands in the first argument of IFERROR
  uint64_t branch_key = 0;      // names the innermost branch, if there is one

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
  Symbol unbox_elements(const Symbol& symbol, const Elements& elements, int most);
  Symbol unbox_in_branch(const Symbol& symbol, int most, bool may_read);
  std::optional<Elements> as_dense_copy(const Symbol& symbol);

  const Request& request_;
  Builder& builder_;
  int observations_ = 0;
  std::map<Ref, Elements> elements_;
  std::vector<size_t> results_above_;  // in the program's carried numbers, the nearest row first
};

}  // namespace sheaf::typed
