// The results that a worksheet holds for its formulas and their spills. All are kept to test against, and those of
// formulas that cannot be calculated offline are stored in the workbook too.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/formats/xlsx/book.h"
#include "engine/value/error.h"

namespace sheaf::xlsx {

// Whether the formula may call a function that needs the network, or one that nothing defines, such as a script's.
bool needs_network(Book& book, const Formula& formula, int sheet);

Value saved_error(ErrorKind kind);

// Takes a worksheet's cells row by row.
class Results {
 public:
  explicit Results(Book& book) : book_(book) {}

  // `area` is that of an array formula.
  void add_formula(Cell cell, const std::optional<Value>& result, bool is_offline, bool is_wrapped,
                   const std::optional<Range>& area);
  bool is_in_array(Cell cell) const {
    return size_t(cell.column) < columns_.size() && cell.row < columns_[cell.column].array_end;
  }
  // A further cell of an array formula's area, and of a wrapped formula's spill.
  void add_to_array(Cell cell, const std::optional<Value>& result);
  void add_to_wrapped(Cell cell, const std::optional<Value>& result);

 private:
  // A formula whose spill the file may hold.
  struct Anchor {
    int row = -1;
    int column = -1;
    bool is_stored = false;
  };
  // What lies above the cell being read.
  struct Above {
    Anchor anchor;      // of the latest spill here
    int array_end = 0;  // of the area of an array formula
    int spill_end = -1;
  };

  Above& column_at(int index);
  void keep(Cell cell, const std::optional<Value>& result, const Anchor& anchor);
  void store(Cell cell, const Value& result, const Anchor& anchor);

  Book& book_;
  std::vector<Above> columns_;
  std::map<Cell, Range> stored_areas_;  // by their formulas
};

}  // namespace sheaf::xlsx
