#include "engine/grid/column.h"

#include <algorithm>

#include "engine/value/simd.h"

namespace sheaf {
namespace {

// A small sheet stays small, and a chunk that is being filled is not copied again and again.
template <class T>
void make_room(std::vector<T>& cells, size_t size) {
  constexpr size_t kSmall = 64;
  if (size > cells.capacity())
    cells.reserve(size <= kSmall ? std::bit_ceil(size) : size <= 8 * kSmall ? 8 * kSmall : kChunkRows);
}

int rows_left_in_chunk(int row) { return kChunkRows - row % kChunkRows; }

int64_t count_numbers(std::span<const double> numbers) {
  if (numbers.size() > 1 && all_finite(numbers)) return std::ssize(numbers);
  return std::count_if(numbers.begin(), numbers.end(), [](double number) { return !std::isnan(number); });
}

}  // namespace

CellBlock Column::block(int row, int most) const {
  if (const Chunk* chunk = find_chunk(row)) {
    const int offset = row - chunk->first_row;
    if (offset < 0) return {.count = std::min(most, -offset)};
    if (offset < int(chunk->numbers.size())) {
      return {&chunk->numbers[offset], nullptr, std::min(most, int(chunk->numbers.size()) - offset), chunk->format};
    }
    if (offset < int(chunk->values.size())) {
      return {nullptr, &chunk->values[offset], std::min(most, int(chunk->values.size()) - offset)};
    }
  }
  return {.count = row >= end_ ? most : std::min(most, rows_left_in_chunk(row))};
}

std::optional<Rows> Column::stored_rows(int row) const {
  const Chunk* chunk = find_chunk(row);
  if (!chunk) return std::nullopt;
  return Rows{chunk->first_row, chunk->first_row + int(chunk->numbers.size() + chunk->values.size()) - 1};
}

Column::Chunk& Column::chunk_for(int row) {
  const size_t index = row / kChunkRows;
  if (index >= chunks_.size()) chunks_.resize(index + 1);
  if (!chunks_[index]) chunks_[index] = std::make_unique<Chunk>(Chunk{.first_row = row});
  Chunk& chunk = *chunks_[index];
  if (row < chunk.first_row) {
    // All the way, so that filling a column upward moves each cell once.
    const int added = chunk.first_row % kChunkRows;
    if (!chunk.numbers.empty()) chunk.numbers.insert(chunk.numbers.begin(), added, NAN);
    if (!chunk.values.empty()) chunk.values.insert(chunk.values.begin(), added, Value());
    chunk.first_row -= added;
  }
  return chunk;
}

Value Column::exchange(int row, Value value) {
  // Fills write one row after another.
  if (row == end_ && row % kChunkRows != 0 && !value.is_blank()) {
    Chunk& last = *chunks_.back();
    const bool takes_number = value.is_number() && value.format() == last.format && last.values.empty();
    if (takes_number ? last.numbers.size() < last.numbers.capacity()
                     : !last.values.empty() && last.values.size() < last.values.capacity()) {
      takes_number ? last.numbers.push_back(value.number()) : last.values.emplace_back(std::move(value)).own();
      ++count_;
      ++end_;
      return {};
    }
  }
  const bool is_blank = value.is_blank();
  if (is_blank && peek(row).is_blank()) return {};
  Chunk& chunk = chunk_for(row);
  const size_t offset = chunk.offset_of(row);
  if (chunk.numbers.empty()) chunk.format = value.format();

  Value old;
  if (chunk.values.empty() && (is_blank || (value.is_number() && value.format() == chunk.format))) {
    const double number = is_blank ? NAN : value.number();
    if (offset < chunk.numbers.size()) {
      old = peek(row);
      chunk.numbers[offset] = number;
    } else {
      make_room(chunk.numbers, offset + 1);
      if (offset > chunk.numbers.size()) chunk.numbers.resize(offset, NAN);
      chunk.numbers.push_back(number);
    }
  } else {
    make_room(chunk.values, std::max(offset + 1, chunk.numbers.size()));
    for (const double number : std::exchange(chunk.numbers, {})) {
      chunk.values.push_back(std::isnan(number) ? Value() : Value(number, chunk.format));
    }
    while (offset >= chunk.values.size()) chunk.values.emplace_back();
    value.own();
    old = std::exchange(chunk.values[offset], std::move(value));
  }
  count_ += int(!is_blank) - int(!old.is_blank());
  end_ = std::max(end_, row + 1);
  if (is_blank) trim(row);
  return old;
}

void Column::append(int row, std::span<Value> values) {
  for (size_t i = 0; i < values.size();) {
    exchange(row + int(i), std::move(values[i]));
    ++i;
    // Once a chunk holds Values, those that follow need no more care.
    if (end_ != row + int(i) || chunks_.back()->values.empty()) continue;
    std::vector<Value>& chunk = chunks_.back()->values;
    const size_t first = i;
    const size_t room = std::min<size_t>(chunk.capacity() - chunk.size(), rows_left_in_chunk(end_ - 1) - 1);
    for (const size_t last = std::min(values.size(), first + room); i < last && !values[i].is_blank(); ++i)
      values[i].own();
    chunk.insert(chunk.end(), std::move_iterator(values.data() + first), std::move_iterator(values.data() + i));
    count_ += int64_t(i - first);
    end_ = row + int(i);
  }
}

void Column::set_numbers(int row, std::span<const double> numbers, Format format) {
  while (!numbers.empty()) {
    const std::span<const double> part = numbers.first(std::min<size_t>(numbers.size(), rows_left_in_chunk(row)));
    Chunk& chunk = chunk_for(row);
    const size_t offset = chunk.offset_of(row);
    if (chunk.values.empty() && (chunk.numbers.empty() || chunk.format == format)) {
      chunk.format = format;
      make_room(chunk.numbers, offset + part.size());
      if (offset > chunk.numbers.size()) chunk.numbers.resize(offset, NAN);
      const size_t replaced = std::min(part.size(), chunk.numbers.size() - offset);
      count_ += count_numbers(part) - count_numbers(std::span(chunk.numbers).subspan(offset, replaced));
      std::copy_n(part.begin(), replaced, chunk.numbers.begin() + ptrdiff_t(offset));
      chunk.numbers.insert(chunk.numbers.end(), part.begin() + ptrdiff_t(replaced), part.end());
      end_ = std::max(end_, row + int(part.size()));
      if (std::isnan(part.back())) trim(row);
    } else {
      for (size_t i = 0; i < part.size(); ++i)
        exchange(row + int(i), std::isnan(part[i]) ? Value() : Value(part[i], format));
    }
    row += int(part.size());
    numbers = numbers.subspan(part.size());
  }
}

// After a blank was written in the row's chunk.
void Column::trim(int row) {
  std::unique_ptr<Chunk>& chunk = chunks_[row / kChunkRows];
  while (!chunk->numbers.empty() && std::isnan(chunk->numbers.back())) chunk->numbers.pop_back();
  while (!chunk->values.empty() && chunk->values.back().is_blank()) chunk->values.pop_back();
  if (chunk->numbers.empty() && chunk->values.empty()) chunk.reset();
  while (!chunks_.empty() && !chunks_.back()) chunks_.pop_back();
  end_ = chunks_.empty() ? 0 : stored_rows(chunks_.back()->first_row)->last + 1;
}

}  // namespace sheaf
