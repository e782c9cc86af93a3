// Lowers operators, and built-ins whose arguments are all evaluated, by what their declarations say that they mean.
// Where the symbols do not allow that, the result is a call of the built-in's one body.
#pragma once

#include "engine/builtin/primitive.h"
#include "engine/compile/specialize/values.h"

namespace sheaf::typed {

using Symbols = std::span<const Symbol>;
using Lowered = std::optional<Symbol>;

class Primitives {
 public:
  Primitives(Builder& builder, Values& values) : builder_(builder), values_(values) {}

  // The key names the expression.
  Symbol operation(Operator op, Symbols operands, uint64_t key);
  Symbol call(const Builtin& builtin, Symbols arguments, uint64_t key);
  Instruction call_of(const Builtin& builtin, Symbols arguments);  // of its body
  Symbol literal(const std::vector<std::vector<Symbol>>& rows, uint64_t key);

  // Applies `lower` to single values, and in array mode to each element of small arrays.
  Lowered broadcast(Symbols arguments, const std::function<Lowered(Symbols)>& lower);
  Ref truth(const Symbol& numeric);
  // Guards that a position, cut to a whole number, is from 1 to `count`, and gives it.
  Ref position(const Symbol& number, Ref count, Site& site);
  // One step of SUM, PRODUCT, MIN or MAX.
  Ref combine(Primitive fold, Ref total, Ref number);

  // Loops over arrays that are not taken apart, in loops.cpp.
  struct Collection {
    Elements shape;  // only its size, and whether it may be single
    Site& site;
    uint64_t key;
    Primitive fold = Primitive::none;  // all that will be done with the result, which may then be done on the way
  };
  // The array of what `element` gives at each place. Down a column, it may also give small rows.
  Symbol collect(const Collection& collection, const std::function<Symbol(const Cursor&)>& element);
  // Nothing unless it is expected to be a short array or range.
  std::optional<Elements> elements_of(const Symbol& table, Site& site);
  // As `broadcast`, for any arrays of that kind. With `needs_many`, it guards that none has just one element.
  Lowered broadcast_loop(Symbols arguments, Collection collection, bool needs_many,
                         const std::function<Symbol(Symbols)>& lower);
  Ref same_length(Ref a, Ref b, Site& site);  // guards that they are equal

 private:
  // Single values, in scalars.cpp.
  Lowered scalar_operation(Operator op, Symbols operands);
  Lowered comparison(Operator op, const Symbol& a, const Symbol& b);
  Lowered same_text(const Symbol& a, const Symbol& b, bool ignores_case, Site& site);
  Ref text_key(const Symbol& text, bool ignores_case, Site& site);
  Lowered scalar_call(const Builtin& builtin, Symbols arguments, Site& site);
  Lowered type_test(Primitive test, const Symbol& value);
  Ref numeric_primitive(Primitive primitive, Ref a, Ref b, Site& site);
  Lowered text_call(Primitive primitive, Symbols arguments, uint64_t key, Site& site);
  Lowered by_character(const Builtin& builtin, Symbols arguments, uint64_t key);

  // Arrays, in arrays.cpp.
  Lowered array_call(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  std::optional<std::vector<Symbol>> unbox_all(Symbols arguments);
  Lowered small_call(Primitive primitive, Symbols tables);
  Lowered fold(Primitive primitive, Symbols tables);
  Lowered sum_of_products(Primitive primitive, Symbols tables);
  Ref product_of(Primitive primitive, Symbols factors);
  Lowered matrix_product(const Symbol& left, const Symbol& right);
  Lowered stack(Symbols blocks, bool side_by_side);
  Lowered choose_lines(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  Lowered index(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  Lowered index_small(const Symbol& table, Symbols positions, Site& site);
  Lowered measure(const Symbol& table, routines::Extent which, Site& site);

  // The same for arrays that are not taken apart, in loops.cpp.
  struct Storage;
  Storage begin_array(Ref rows, Ref columns, const Symbol& type);
  void store(const Storage& storage, Ref index, const Symbol& element, Site& site);
  Symbol end_array(const Storage& storage, bool may_be_single, uint64_t key);
  Lowered fold_on_the_way(Primitive fold, const Symbol& element);
  // The built-in's result, as elements that are to be had without calling it.
  Symbol view(const Builtin& builtin, Symbols arguments, Elements elements, uint64_t key);
  Lowered loop_call(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  Lowered sequence(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  Lowered fold_loop(Primitive primitive, Symbols tables, uint64_t key, Site& site);
  Lowered product_loop(Primitive primitive, Symbols tables, uint64_t key, Site& site);
  Lowered stack_loop(Symbols blocks, bool side_by_side, uint64_t key, Site& site);
  Lowered index_elements(const Builtin& builtin, Symbols arguments, Symbols positions, uint64_t key, Site& site);
  Lowered choose_elements(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  Ref offset(const Symbol& position, Ref count, Site& site);  // the position, counted from 0

  Builder& builder_;
  Values& values_;
};

}  // namespace sheaf::typed
