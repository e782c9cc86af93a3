// All that formulas can ask of the grid.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/value.h"

namespace sheaf {

class Context;

// Consecutive cells of one column, as they are stored. With neither pointer set, all are blank.
struct CellBlock {
  Value borrow(int64_t index) const {
    if (values) return values[index].borrow();
    return numbers && !std::isnan(numbers[index]) ? Value(numbers[index], format) : Value();
  }

  const double* numbers = nullptr;  // NaN is a blank cell
  const Value* values = nullptr;
  int count = 0;
  Format format;  // of `numbers`
};

// Neighbouring rows that a sheet does not show.
struct HiddenRows {
  int first = 0;
  int last = 0;
  bool is_filtered = false;  // by a filter, and not by hand

  bool operator==(const HiddenRows&) const = default;
};

class CellSource {
 public:
  virtual ~CellSource() = default;

  // A cell's value, calculated now if need be. Borrowed until the calculation ends.
  virtual Value read(Cell cell, Context& context) = 0;
  // Calculates what is pending in a range, so that the next four may be used on it. Gives blank, or the error of a
  // circular dependency.
  virtual Value prepare(const Range& range, Context& context) = 0;
  virtual Value peek(Cell cell) const = 0;  // borrowed
  virtual CellBlock block(Cell first, int most) const = 0;
  // Borrows the cells of one column that lie so many rows below `top`. What the values held is not released.
  virtual void gather(Cell top, std::span<const int> rows, Value* values) const = 0;
  // Counted from the range's corner; all beyond is blank.
  virtual Size filled_size(const Range& range) const = 0;
  // Whether the range has nothing pending, and so needs no preparing.
  virtual bool is_finished(const Range& range) const = 0;
  // Changes when a calculated cell in the range's columns may have.
  virtual uint64_t stamp(const Range& range) const = 0;
  // Adds the rows, counted from `top`, in which its column may have changed since it had that stamp. False if they are
  // many, or no longer known.
  virtual bool add_changed_rows(Cell top, uint64_t stamp, std::vector<int>& rows) const = 0;

  // For a range that the formula's text does not show: what INDIRECT and OFFSET return.
  virtual void depend_on(const Range& range, Context& context) = 0;
  // The range that an address or the name of a range stands for, seen from the current cell, or else #REF!.
  // Adds the dependency.
  virtual Value find_range(std::string_view text, Context& context) = 0;

  virtual std::optional<std::string> formula_text(Cell cell) const = 0;  // with its `=`
  // Whether a prepared cell's formula calls SUBTOTAL, itself or through named functions.
  virtual bool is_subtotal(Cell cell) const = 0;
  virtual int sheet_count() const = 0;
  virtual std::string_view sheet_name(int sheet) const = 0;
  virtual std::optional<int> find_sheet(std::string_view name) const = 0;
  virtual Size sheet_size(int sheet) const = 0;
  virtual std::span<const HiddenRows> hidden_rows(int sheet) const = 0;  // in order, and they do not overlap
  // The spill that covers a cell. Its corner holds the formula.
  virtual std::optional<Range> spill_at(Cell cell) const = 0;
};

}  // namespace sheaf
