// What a built-in means to the compiler, which knows no function by name. A declaration that names a primitive promises
// that its body gives what is said here for the plain cases: finite numbers, booleans, ASCII text and arrays of
// numbers. In any other case the compiler calls the body.
#pragma once

#include <cstdint>

namespace sheaf {

enum class Primitive : uint8_t {
  none,
  // Choices, whose arguments are evaluated only when chosen.
  branch,       // IF
  first_true,   // IFS
  first_equal,  // SWITCH
  choose,       // CHOOSE
  catch_any,    // IFERROR
  catch_na,     // IFNA
  array_mode,   // ARRAYFORMULA
  // Logic and tests of type.
  all,
  any,
  negation,
  is_number,
  is_text,
  is_blank,
  is_error,
  to_number,  // N
  // Arithmetic on one or two numbers.
  absolute,
  square_root,
  floor,
  modulo,
  is_even,
  is_odd,
  random,  // from 0 up to but not including 1
  // Folds over the numbers of all arguments, in order.
  sum,
  product,
  minimum,
  maximum,
  average,
  count,
  count_all,
  sum_of_squares,
  sum_of_products,
  sum_of_squared_differences,
  // Arrays.
  sequence,
  index,
  rows,
  columns,
  row,
  transpose,
  to_row,
  to_column,
  stack_across,
  stack_down,
  choose_rows,
  choose_columns,
  matrix_product,
  filter,
  // Helpers.
  map,
  by_row,
  by_column,
  make_array,
  scan,
  reduce,
  // Searches by a key, which read their values only in the rows that have it.
  lookup_in_table,   // VLOOKUP
  lookup_in_column,  // XLOOKUP
  fold_if,           // SUMIF
  fold_ifs,          // SUMIFS
  // Text.
  length,
  middle,
  left,
  right,
  exact,
  character_code,
  character,
  split,
};

}  // namespace sheaf
