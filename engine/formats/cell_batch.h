// Gathers values that arrive row by row, and hands them to the workbook in blocks of a column, as it stores them.
#pragma once

#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

class CellBatch {
 public:
  CellBatch(Workbook& workbook, int sheet) : workbook_(workbook), sheet_(sheet) {}

  // The cell is on the grid. These throw LimitError.
  void put(int row, int column, Value value) {
    if (size_t(column) < columns_.size()) {
      Block& block = columns_[column];
      const bool has_values = !block.values.empty();
      if (row == block.next_row && (row & (block_rows_ - 1)) != 0 &&
          (has_values || (value.is_number() && value.format() == block.format))) {
        has_values ? block.values.push_back(std::move(value)) : block.numbers.push_back(value.number());
        ++block.next_row;
        return;
      }
    }
    put_other(row, column, std::move(value));
  }
  // Moves from the values, which go down a column from the row.
  void put(int row, int column, std::span<Value> values);
  void flush();

 private:
  // Holds numbers of one format, with NaN for a blank, until something else comes.
  struct Block {
    int next_row = -1;
    Format format;
    std::vector<double> numbers;
    std::vector<Value> values;
  };

  void put_other(int row, int column, Value value);
  void flush(int column);

  Workbook& workbook_;
  int sheet_;
  int block_rows_ = 4096;  // a power of two
  std::vector<Block> columns_;
};

}  // namespace sheaf
