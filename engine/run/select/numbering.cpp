#include "engine/run/select/numbering.h"

#include <boost/container/small_vector.hpp>

namespace sheaf {
namespace {

constexpr int kRowsAtOnce = 64;

// Borrows some rows of the columns, one row after another.
void read_rows(std::span<const KeyColumn> columns, int first, int count, Value* rows) {
  for (const KeyColumn& column : columns) {
    Value* next = rows++;
    for (int done = 0; done < count;) {
      const CellBlock block = column.cells.block(first + done);
      const int more = std::min(block.count, count - done);
      for (int i = 0; block.values && i < more; ++i, next += columns.size()) new (next) Value(block.values[i].borrow());
      for (int i = 0; !block.values && i < more; ++i, next += columns.size()) new (next) Value(block.borrow(i));
      done += more;
    }
  }
}

// A width that is known here unrolls the loops over a key, and 0 stands for any other.
template <size_t kWidth>
void number_by_width(const Context& context, std::span<const KeyColumn> columns, int first, std::span<int> numbers,
                     KeySet& keys) {
  const size_t width = kWidth != 0 ? kWidth : columns.size();
  const int rows_at_once =
      kWidth != 0 ? kRowsAtOnce : std::clamp(int(1024 / std::max<size_t>(width, 1)), 1, kRowsAtOnce);
  boost::container::small_vector<Value, 8> key(width);
  std::vector<Value> cells(std::min<size_t>(rows_at_once, numbers.size()) * width);
  const bool is_exact = std::ranges::all_of(columns, [](const KeyColumn& one) { return one.rule == KeyRule::exact; });
  const auto add = [&](const Value* row) {
    if (is_exact) return keys.add({row, width});
    for (size_t i = 0; i < width; ++i) key[i] = key_of(row[i], columns[i].rule, context.conventions());
    return keys.add({key.data(), width});
  };
  KeyNumbers<kWidth> known(numbers.size());
  for (size_t done = 0; done < numbers.size(); done += rows_at_once) {
    context.poll();
    const int count = int(std::min<size_t>(rows_at_once, numbers.size() - done));
    read_rows(columns, first + int(done), count, cells.data());
    for (int i = 0; !known.repeats() && kWidth == 1 && is_exact && keys.is_large() && i < count; ++i)
      keys.prefetch(cells[i]);
    for (int i = 0; i < count; ++i) {
      const Value* row = cells.data() + i * width;
      numbers[done + i] = known.find(row, [&] { return add(row); });
    }
  }
}

}  // namespace

void number_rows(const Context& context, std::span<const KeyColumn> columns, int first, std::span<int> numbers,
                 KeySet& keys) {
  constexpr std::array kByWidth{number_by_width<0>, number_by_width<1>, number_by_width<2>, number_by_width<3>};
  kByWidth[columns.size() < kByWidth.size() ? columns.size() : 0](context, columns, first, numbers, keys);
}

}  // namespace sheaf
