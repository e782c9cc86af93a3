// The values of one column, in chunks that are plain doubles with one format where they can be.
// Memory follows the cells that exist: a chunk ends at its last value and at first starts at its first, and an empty
// one is not there.
#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "engine/builtin/cell_source.h"
#include "engine/grid/row_set.h"

namespace sheaf {

inline constexpr int kChunkRows = 4096;

class Column {
 public:
  Value peek(int row) const {  // borrowed
    const Chunk* chunk = find_chunk(row);
    if (!chunk) return {};
    const size_t offset = chunk->offset_of(row);
    if (offset < chunk->numbers.size()) {
      return std::isnan(chunk->numbers[offset]) ? Value() : Value(chunk->numbers[offset], chunk->format);
    }
    return offset < chunk->values.size() ? chunk->values[offset].borrow() : Value();
  }
  // The same for a reader that is likely to go on down the column.
  Value peek_onward(int row) const {
    constexpr size_t kValuesAhead = 24;
    const Chunk* chunk = find_chunk(row);
    if (chunk && chunk->offset_of(row) + kValuesAhead < chunk->values.size())
      __builtin_prefetch(&chunk->values[chunk->offset_of(row) + kValuesAhead]);
    return peek(row);
  }
  CellBlock block(int row, int most) const;
  std::optional<Rows> stored_rows(int row) const;  // of the row's chunk

  int end() const { return end_; }  // one past the last row that is not blank
  int64_t count() const { return count_; }

  // Gives what the cell held.
  Value exchange(int row, Value value);
  // The quick way for a number that replaces one of its format. False, with nothing done, for any other.
  bool replace_number(int row, double number, Format format) {
    auto* chunk = const_cast<Chunk*>(find_chunk(row));
    if (!chunk || chunk->format != format) return false;
    const size_t offset = chunk->offset_of(row);
    if (offset >= chunk->numbers.size() || std::isnan(chunk->numbers[offset])) return false;
    chunk->numbers[offset] = number;
    return true;
  }
  // Moves the values in, to rows from end() on.
  void append(int row, std::span<Value> values);
  // Drops what the cells held. NaN is blank.
  void set_numbers(int row, std::span<const double> numbers, Format format);

 private:
  // At most one of the two vectors is in use.
  struct Chunk {
    size_t offset_of(int row) const { return unsigned(row - first_row); }  // huge for a row above the first

    std::vector<double> numbers;  // NaN is blank
    std::vector<Value> values;
    Format format;
    int first_row = 0;
  };

  const Chunk* find_chunk(int row) const {
    const size_t index = unsigned(row) / kChunkRows;
    return index < chunks_.size() ? chunks_[index].get() : nullptr;
  }
  Chunk& chunk_for(int row);  // which starts no later than the row
  void trim(int row);

  std::vector<std::unique_ptr<Chunk>> chunks_;
  int end_ = 0;
  int64_t count_ = 0;
};

}  // namespace sheaf
