// Compares what a workbook calculates with the results that its file was saved with.
//
// Those were calculated at another time, so the comparison runs on the file's own clock where a cell reveals it, as
// =TODAY() does. What follows from a random number, or from a clock that is not known, can only be seen not to fail.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/formats/cell_set.h"
#include "engine/formats/document.h"

namespace sheaf {

// Whether a result is the saved one, within the rounding of Google's export. `slack` is a further absolute tolerance.
bool agrees(const Value& actual, const Value& saved, double slack = 0);
bool is_blank_or_empty(const Value& value);
bool is_circular_error(const Value& value, Cell cell);  // of that very cell

struct Difference {
  Cell cell;
  Value saved;  // blank where a spill runs on past what the file holds
  Value calculated;
  Cell anchor;           // of the spill that covers the cell, or else the cell
  bool is_cause = true;  // it does not follow from another difference
};

// Cells whose saved results prove nothing.
struct Unchecked {
  std::vector<Range> causes;
  int64_t count = 0;
};

struct Comparison {
  std::vector<Difference> differences;  // row by row
  // These are filled in only if all cells were to be counted.
  int64_t matching = 0;
  Unchecked volatile_cells;
  Unchecked offline_cells;
};

// Keeps the workbook on the file's clock for as long as it lives.
class Comparer {
 public:
  // To count all cells costs more than to find those that differ, and looks harder for the clock.
  Comparer(Document& document, bool counts_all);
  Comparer(const Comparer&) = delete;
  ~Comparer();

  Comparison compare();
  const Value* saved_at(Cell cell) const;  // null if the file has none
  // Takes in results that were appended to the document's.
  void sort();
  // Must be called last. A date without a year may have been read in the file's, and is now read in this one again.
  void finish();

 private:
  // The earliest and latest serial numbers at which the file may have been calculated.
  struct Clock {
    double earliest = 0;
    double now = 0;
    double latest = 0;
  };
  struct Volatility {
    std::vector<Range> unknown;  // cells that draw random numbers, or read a clock that is not known
    std::vector<Range> timed;    // cells that read the time of day
    std::vector<Range> dated;    // cells that read only the date
  };

  void read_clock_from_bare_call();
  void solve_for_clock();
  void set_clock(double serial, bool has_time);
  bool take_files_year(const std::vector<Difference>& differences);
  Volatility volatility();
  std::vector<Difference> raw_differences();
  void forgive_timing(std::vector<Difference>& differences, const CellSet& timed, CellSet& unchecked);
  void mark_causes(std::vector<Difference>& differences);

  Workbook& workbook_;
  std::deque<SavedResult>& saved_;
  const bool counts_all_;
  const std::optional<double> own_now_;
  std::optional<Clock> clock_;
  bool has_files_year_ = false;
};

// "Sheet1!B3, spilled from B1 = SEQUENCE(3)"
std::string place_of(const Workbook& workbook, const Difference& difference);

}  // namespace sheaf
