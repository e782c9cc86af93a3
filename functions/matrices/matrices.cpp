// Products, determinants and inverses.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/locale/typed_input.h"
#include "functions/arguments.h"
#include "functions/matrices/linear_algebra.h"
#include "functions/matrices/sparse_products.h"
#include "functions/statistics/samples.h"

namespace sheaf {
namespace {

Value matrix_product(Context& context, const Table& left_table, const Table& right_table) {
  const size_t inner = left_table.columns();
  if (left_table.columns() != right_table.rows()) {
    return value_error(
        fmt::format("the first matrix needs as many columns as the second has rows, but they are {} and {}", inner,
                    right_table.rows()));
  }
  const Size size{left_table.rows(), right_table.columns()};
  if (size.count() > kMaxArraySize) return check_array_size(size.rows, size.columns);
  Value left = all_numbers(left_table);
  if (left.is_error()) return left;
  Value right = all_numbers(right_table);
  if (right.is_error()) return right;

  constexpr size_t kWorthPolling = 1000;
  const bool polls = right.array().count() >= kWorthPolling;
  NumericArray result = new_numeric_array(size);
  const std::span<double> products(result.numbers, size.count());
  for (size_t row = 0; row < size_t(size.rows); ++row) {
    if (polls) context.poll();
    multiply_row(left.array().numbers().subspan(row * inner, inner), right.array().numbers().data(),
                 products.subspan(row * size.columns, size.columns));
  }
  const bool finite = std::all_of(products.begin(), products.end(), [](double x) { return std::isfinite(x); });
  return finite ? std::move(result.value) : array_of(size, products);
}

Value square_matrix(const Table& table) {
  if (table.rows() == table.columns()) return all_numbers(table);
  return value_error(fmt::format("the matrix must be square, but it is {} by {}", table.rows(), table.columns()));
}

// Booleans and text that spells a number count as numbers, and all else as 0.
double factor_of(const Value& value, const Conventions& conventions) {
  if (value.is_text()) return text_to_number(value.text(), conventions).value_or(0).number();
  return value.is_number() || value.is_boolean() ? value.number() : 0;
}

// Multiplies each product by its element. Gives the first error.
Value multiply_into(std::span<double> products, const Array& factors, const Conventions& conventions) {
  if (factors.is_numeric()) {
    for (size_t i = 0; i < products.size(); ++i) products[i] *= factors.numbers()[i];
    return {};
  }
  for (size_t i = 0; const Value& factor : factors.values()) {
    if (factor.is_error()) return factor;
    products[i++] *= factor_of(factor, conventions);
  }
  return {};
}

Value sum_of_products(Context& context, const Rest<Table>& tables) {
  const Conventions& conventions = context.conventions();
  const Size size = tables[0].size();
  Size filled;
  for (const Table& table : tables) {
    if (table.size() != size) {
      return value_error(fmt::format("the arrays differ in size: {} by {}, and {} by {}", size.rows, size.columns,
                                     table.rows(), table.columns()));
    }
    const Size own = table.filled_size();
    filled = {std::max(filled.rows, own.rows), std::max(filled.columns, own.columns)};
  }
  if (filled.count() > kMaxArraySize) return check_array_size(filled.rows, filled.columns);
  if (filled.count() == 0) return 0;
  if (std::optional<Value> sum = sparse_sum_of_products(context, tables, factor_of)) return *sum;
  std::vector<double> products(filled.count(), 1);
  for (const Table& table : tables) {
    const Value factors = table.part(0, 0, filled).to_array();
    if (Value error = multiply_into(products, factors.array(), conventions); error.is_error()) return error;
  }
  return sum_of(products);
}

constexpr Builtin kFunctions[] = {
    {"MMULT(matrix1, matrix2)",
     "The product of two matrices.",
     {"MMULT({1, 2; 3, 4}, {10; 1})", "{12; 34}"},
     [](Context& context, const Table& left, const Table& right) { return matrix_product(context, left, right); },
     {.traits = Trait::spills, .primitive = Primitive::matrix_product, .shape = ResultShape::product}},
    {"MDETERM(square_matrix)",
     "The determinant of a matrix.",
     {"MDETERM({4, 1; 2, 3})", "10"},
     [](Context& context, const Table& table) -> Value {
       Value matrix = square_matrix(table);
       if (matrix.is_error()) return matrix;
       return determinant(context, matrix.array().numbers(), table.rows());
     }},
    {"MINVERSE(square_matrix)",
     "The inverse of a matrix.",
     {"MINVERSE({2, 1; 1, 1})", "{1, -1; -1, 2}"},
     [](Context& context, const Table& table) {
       Value matrix = square_matrix(table);
       if (matrix.is_error()) return matrix;
       const auto elements = inverse(context, matrix.array().numbers(), table.rows());
       return elements ? array_of(table.size(), *elements) : num_error("the matrix has no inverse");
     },
     {.traits = Trait::spills, .shape = ResultShape::rearranged}},
    {"SUMPRODUCT(arrays...)",
     "The sum of the products of corresponding elements.",
     {"SUMPRODUCT({2, 3}, {10, 100})", "320"},
     [](Context& context, Rest<Table> tables) { return sum_of_products(context, tables); },
     {.traits = Trait::array_arguments, .primitive = Primitive::sum_of_products}},
};

constexpr Builtin kMathFunctions[] = {
    {"MUNIT(dimension)",
     "The identity matrix.",
     {"MUNIT(2)", "{1, 0; 0, 1}"},
     [](Single<Natural> order) {
       return make_array(*order, *order, [](int row, int column) { return row == column ? 1.0 : 0.0; });
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed, .shape = ResultShape::sized}},
};

}  // namespace

Family matrix_functions() { return {"array", kFunctions}; }
Family identity_matrix_functions() { return {"math", kMathFunctions}; }

}  // namespace sheaf
