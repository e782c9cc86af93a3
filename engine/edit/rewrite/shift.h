// Inserts or deletes whole rows or columns, by rewriting a source: cells never move inside the grid.
//
// References follow as in Sheets. A range grows by what is inserted inside it and shrinks by what is deleted from it,
// and a reference to nothing but deleted cells becomes #REF!. A fill is split only where its cells no longer hold one
// relative formula. With a row inserted at 5, `B2:B9 = B1 + A2` becomes
//
//   B2:B4 = B1 + A2
//   B6 = B4 + A6
//   B7:B10 = B6 + A7
//
// and deleting that row joins the three again.
#pragma once

#include <set>
#include <string>

#include "engine/formats/sheet/statement.h"

namespace sheaf {

struct Shift {
  int sheet = 0;
  bool of_rows = true;  // or else of columns
  int first = 0;
  int count = 1;
  bool inserts = true;  // or else deletes

  Range cells() const;  // that are inserted or deleted
};

// Of "Data!5:6", "C:C", "5" or "C", as seen from `sheet`. Throws FileError.
Shift shift_from(std::string_view rows_or_columns, bool inserts, const Workbook& workbook, int sheet);

// The document is what the source loads as, and its tables have bars. The `stored` lines of the cells in `outdated` are
// dropped. Throws FileError if a table from a file would have to change, or a cell would leave the sheet.
std::string shifted(const Source& source, const Document& document, const Shift& shift,
                    const std::set<Cell>& outdated = {});

// Whether the shift would change a reference in the function.
bool shift_changes(const NamedFunction& function, const Workbook& workbook, const Shift& shift);

}  // namespace sheaf
