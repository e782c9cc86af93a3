// SUBTOTAL: a statistic of ranges that leaves out the subtotals within them.
#include "engine/builtin/builtin.h"
#include "functions/criteria/statistic.h"
#include "functions/prefix.h"

namespace sheaf {
namespace {

void add_all_but_subtotals(Context& context, StatisticOfCells& statistic, const Table& range) {
  const Size filled = range.filled_size();
  for (int row = 0; row < filled.rows; ++row) {
    for (int column = 0; column < filled.columns; ++column) {
      if (!context.cells().is_subtotal(range.range().at(row, column))) statistic.add(range.borrow(row, column));
    }
    context.poll();
  }
}

// The codes from 101 on also leave out hidden rows, and sheaf hides none.
Value subtotal(Context& context, int64_t code, Rest<Table> tables) {
  if (code > 100) code -= 100;
  if (code < 1 || code > int(Statistic::varp)) {
    return value_error("function_code must be from 1 to 11 or from 101 to 111");
  }
  for (const Table& table : tables) {
    if (!table.is_range()) return value_error("the values must be ranges of cells, not arrays");
  }
  return accumulate_down<StatisticOfCells>(
      context, tables,
      [&](StatisticOfCells& statistic, const Table& range) { add_all_but_subtotals(context, statistic, range); },
      [&](const StatisticOfCells& statistic) { return statistic.result(Statistic(code)); });
}

constexpr Builtin kFunctions[] = {
    {"SUBTOTAL(function_code, [ranges...])",
     "A statistic of ranges, without the subtotals in them. Codes 1 to 11 are AVERAGE, COUNT, COUNTA, MAX, MIN, "
     "PRODUCT, STDEV, STDEVP, SUM, VAR and VARP.",
     {"SUBTOTAL(9, Z1:Z9)", "0"},
     [](Context& context, Integer code, Rest<Table> tables) { return subtotal(context, code, tables); },
     {Trait::subtotal}},
};

}  // namespace

Family subtotal_functions() { return {"math", kFunctions}; }

}  // namespace sheaf
