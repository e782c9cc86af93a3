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
  Symbol literal(const std::vector<std::vector<Symbol>>& rows, uint64_t key);

  // Applies `lower` to single values, and in array mode to each element of small arrays.
  Lowered broadcast(Symbols arguments, const std::function<Lowered(Symbols)>& lower);
  Ref truth(const Symbol& numeric);
  Symbol load(const Matrix& matrix, Ref index, int offset);
  // One step of SUM, PRODUCT, MIN or MAX.
  Ref combine(Primitive fold, Ref total, Ref number);

 private:
  // Single values, in scalars.cpp.
  Lowered scalar_operation(Operator op, Symbols operands);
  Lowered comparison(Operator op, const Symbol& a, const Symbol& b);
  Lowered same_text(const Symbol& a, const Symbol& b, bool ignores_case, Site& site);
  Ref text_key(const Symbol& text, bool ignores_case, Site& site);
  Lowered scalar_call(const Builtin& builtin, Symbols arguments, Site& site);
  Lowered type_test(Primitive test, const Symbol& value);
  Ref numeric_primitive(Primitive primitive, Ref a, Ref b, Site& site);
  Lowered text_call(Primitive primitive, Symbols arguments, Site& site);
  // Guards that a position, cut to a whole number, is from 1 to `count`, and gives it.
  Ref position(const Symbol& number, Ref count, Site& site);

  // Arrays, in arrays.cpp.
  Lowered array_call(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  std::optional<std::vector<Symbol>> unbox_all(Symbols arguments);
  Lowered fold(Primitive primitive, Symbols tables);
  Lowered sum_of_products(Symbols tables);
  Lowered matrix_product(const Symbol& left, const Symbol& right);
  Lowered stack(Symbols blocks, bool side_by_side);
  Lowered choose_lines(Symbols arguments, bool are_rows, Site& site);
  Lowered index(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site);
  Lowered index_small(const Symbol& table, Symbols positions, Site& site);
  Lowered index_matrix(const Matrix& matrix, Symbols positions, Site& site);
  Lowered row_of(const Matrix& matrix, const Symbol& row, Site& site);

  Builder& builder_;
  Values& values_;
};

}  // namespace sheaf::typed
