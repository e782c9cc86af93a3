// Google's export closes an open range such as Data!$A$2:$B at the last row of the formula's own sheet, and does not
// store how many rows that sheet has. The only signs are that the added row has no $, and is the same all over the
// sheet. A typed range can look just like that, so the stored results have the last word.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "engine/formats/xlsx/witness/witness.h"

namespace sheaf::xlsx {

class OpenRanges {
 public:
  // Opens the ranges that show the signs, and sets the sheets' sizes.
  explicit OpenRanges(Book& book);
  void recover(Search& search);

 private:
  // A range that ends on a relative row at or past the last that its sheet lists, or likewise on a column.
  struct Suspect {
    Span end;          // the row's digits or the column's letters, in the source
    int last_row = 0;  // from 1; 0 for a column or a single row, which only a stored result can show to be open
    int sign = 0;      // how strongly it suggests that the sheet ends there
  };
  // Cells as the file has them.
  struct Written {
    FormulaRun run;
    std::vector<Suspect> suspects;
  };
  using Key = std::tuple<int, int, int>;  // sheet, column and last row

  void find_suspects(const FormulaRun& run, const Extent& extent);
  const Written* written_at(Cell cell) const;
  // The formulas that change if the sheet was closed at that row, which is 0 for none.
  std::vector<FormulaRun> closed_at(int sheet, int row) const;
  Size size_for(int sheet, int row) const;
  void recover_closing_row(Search& search, int sheet, int row);

  Book& book_;
  std::map<Key, Written> written_;
  std::map<int, int> closing_rows_;  // by sheet
};

}  // namespace sheaf::xlsx
