#include "engine/edit/changes.h"

#include <cstring>

#include "engine/value/error.h"

namespace sheaf {
namespace {

bool is_same(const Value& a, const Value& b) {
  return identical(a, b) && (!a.is_error() || a.error().message() == b.error().message());
}

bool is_plainly_same(const CellBlock& a, const CellBlock& b, int count) {
  if (a.values || b.values) return false;
  if (!a.numbers || !b.numbers) return a.numbers == b.numbers;
  return a.format == b.format && std::memcmp(a.numbers, b.numbers, size_t(count) * sizeof(double)) == 0;
}

// Brings `seen` up to date with the column that starts at `top`.
void compare(const CellSource& cells, Cell top, Column& seen, std::vector<Range>& changed) {
  const int end = std::max(seen.end(), cells.filled_size(Range::of(top, {kMaxRows, 1})).rows);
  for (int row = 0; row < end;) {
    const CellBlock now = cells.block({top.sheet, row, top.column}, end - row);
    const CellBlock before = seen.block(row, now.count);
    const bool may_differ = !is_plainly_same(now, before, before.count);
    for (int i = 0; may_differ && i < before.count; ++i) {
      if (is_same(now.borrow(i), seen.peek(row + i))) continue;
      seen.exchange(row + i, now.borrow(i));
      const Cell cell{top.sheet, row + i, top.column};
      if (changed.empty() || changed.back().at(changed.back().rows(), 0) != cell) changed.push_back(Range::of(cell));
      changed.back().bottom = cell.row;
    }
    row += before.count;
  }
}

}  // namespace

std::vector<Range> ChangeTracker::update(Workbook& workbook) {
  const CellSource& cells = workbook.cells();
  std::erase_if(sheets_, [&](const auto& sheet) { return !workbook.find_sheet(sheet.first); });
  std::vector<Range> changed;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    std::vector<SeenColumn>& columns = sheets_[workbook.sheet_name(sheet)];
    columns.resize(std::max(columns.size(), size_t(workbook.used_size(sheet).columns)));
    for (int column = 0; column < std::ssize(columns); ++column) {
      const Cell top{sheet, 0, column};
      const uint64_t stamp = cells.stamp(Range::of(top));
      if (std::exchange(columns[column].stamp, stamp) == stamp && trusts_stamps_) continue;
      compare(cells, top, columns[column].values, changed);
    }
  }
  trusts_stamps_ = true;
  return changed;
}

}  // namespace sheaf
