#include "engine/run/select/moving_range.h"

#include "engine/builtin/index_demand.h"
#include "engine/run/table_cache.h"

namespace sheaf {
namespace {

constexpr int kFewestRowsInWindow = 512;  // a shorter one is as soon scanned
constexpr int kScansPerColumn = 4;

// What is known of the ranges that start in one cell.
struct Start {
  bool is_new = true;
  IndexDemand<64> to_stay;  // more questions than one row of a fill would ask
};

// What is known of all the ranges in one column.
struct Starts {
  int64_t rows = 0;  // in the first range from each start
};

}  // namespace

bool is_moving(Context& context, const Table& table) {
  if (!table.is_range() || table.columns() != 1 || table.rows() < kFewestRowsInWindow) return false;
  const int top = table.range().top;
  if (top == 0) return false;
  const auto start = context.cached<Start>(table.row(0), kOutlastsEdits);
  if (start->to_stay.is_due()) return false;
  const Table above = with_rows_above(table, top, 0);
  const auto starts = context.cached<Starts>(above.row(0), kOutlastsEdits);
  if (std::exchange(start->is_new, false)) starts->rows += table.rows();
  return starts->rows > kScansPerColumn * (int64_t{top} + table.rows()) && context.cells().is_finished(above.range());
}

}  // namespace sheaf
