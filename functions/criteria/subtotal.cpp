// SUBTOTAL: a statistic of ranges that leaves out the subtotals within them.
#include "engine/builtin/builtin.h"
#include "functions/criteria/statistic.h"
#include "functions/prefix.h"

namespace sheaf {
namespace {

// A filter's rows are always left out, and those hidden by hand only by the codes from 101 on.
template <bool kLeavesOutHidden>
struct Subtotal {
  void add(Context& context, const Table& table) {
    const Range range = table.range();
    const Size filled = table.filled_size();
    const std::span<const HiddenRows> all = context.cells().hidden_rows(range.sheet);
    auto hidden = std::ranges::lower_bound(all, range.top, {}, &HiddenRows::last);
    for (int row = 0; row < filled.rows; ++row) {
      if (hidden != all.end() && hidden->last < range.top + row) ++hidden;
      if (hidden != all.end() && hidden->first <= range.top + row && (kLeavesOutHidden || hidden->is_filtered))
        continue;
      for (int column = 0; column < filled.columns; ++column) {
        if (!context.cells().is_subtotal(range.at(row, column))) cells.add(table.borrow(row, column));
      }
      context.poll();
    }
  }

  static Value of(Context& context, Statistic statistic, Rest<Table> tables) {
    return accumulate_down<Subtotal>(
        context, tables, [&](Subtotal& subtotal, const Table& range) { subtotal.add(context, range); },
        [&](const Subtotal& subtotal) { return subtotal.cells.result(statistic); });
  }

  StatisticOfCells cells;
};

Value subtotal(Context& context, int64_t code, Rest<Table> tables) {
  const bool leaves_out_hidden = code > 100;
  if (leaves_out_hidden) code -= 100;
  if (code < 1 || code > int(Statistic::varp)) {
    return value_error("function_code must be from 1 to 11 or from 101 to 111");
  }
  for (const Table& table : tables) {
    if (!table.is_range()) return value_error("the values must be ranges of cells, not arrays");
  }
  return (leaves_out_hidden ? Subtotal<true>::of : Subtotal<false>::of)(context, Statistic(code), tables);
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
