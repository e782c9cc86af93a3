// The results that stand in for formulas which need the network or a script's function.
//
// Such a result holds only for the formula that it came with, and for the values that this read. So until the first
// edit, each calculation takes a fingerprint of both. After that, a cell whose fingerprint differs gives an error, and
// gets its result back if the edit is undone.
//
// A fingerprint needs finished cells, so it is taken after the calculation, which meanwhile trusts the result. If it
// was wrong to, the cell and its readers are calculated again.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/grid/grid.h"

namespace sheaf {

struct WorkbookState;

class StoredResults {
 public:
  bool empty() const { return entries_.empty(); }
  void set(Cell cell, const Value& value);
  // For a copy of the workbook, which has calculated nothing yet.
  StoredResults fresh_copy() const;

  // Whether some result has seen no edit yet. Before the first, the workbook must calculate, and then call `seal`.
  bool awaits_edit() const { return awaits_edit_; }
  void seal();
  // Takes the workbook as it is now for the one that the results came with. Gives the cells that were outdated.
  std::vector<Cell> unseal();

  // Replaces what a cell's formula gave, if it was offline and the cell has a stored result.
  void stand_in(Cell cell, bool is_offline, Value& result, const Grid& grid);
  // After a calculation. Gives the cells that were wrongly trusted, which must be calculated again.
  std::vector<Cell> check(WorkbookState& state);

  // The value from which iteration starts in a cell of a cycle, if it is not to go on from its last one.
  const Value* take_start(Cell cell);
  // The same, for as long as there has been no edit.
  const Value* unedited_value(Cell cell) const;

  std::vector<Cell> cells_in_use(const Grid& grid) const { return cells_where(Use::trusted, grid); }
  std::vector<Cell> outdated_cells(const Grid& grid) const { return cells_where(Use::outdated, grid); }
  // An outdated result is given as its error, and one whose formula is gone is left out.
  std::vector<std::pair<Cell, Value>> values(const Grid& grid) const;

 private:
  enum class Use : uint8_t { none, trusted, outdated };
  struct Entry {
    Value value;
    std::vector<uint64_t> fingerprint;  // of the formula, and then of each range that it reads; empty if not taken
    Use use = Use::none;                // in the cell's latest evaluation
    bool is_sealed = false;
    bool has_started = false;
  };

  Value spill_of(Cell cell, const Grid& grid) const;
  std::vector<Cell> cells_where(Use use, const Grid& grid) const;

  std::map<Cell, Entry> entries_;
  std::vector<Cell> unchecked_;
  std::map<Cell, std::string> changes_;  // what has changed for each cell that this calculation found outdated
  bool awaits_edit_ = false;
};

}  // namespace sheaf
