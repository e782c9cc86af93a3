// What a patch must change: the cells that were edited since the file was opened, and the results that no longer hold.
#pragma once

#include <optional>
#include <vector>

#include "engine/formats/document.h"
#include "engine/formats/xlsx/original.h"

namespace sheaf::xlsx {

struct CellChange {
  // Each includes those before it.
  enum class Kind : uint8_t {
    format,
    result,      // of a formula or a spill, which may have left the cell
    new_result,  // where the file stores none
    entry,       // the cell has another input or formula
  };

  Position at;
  Kind kind = Kind::format;
  std::optional<Format> format;  // one that a statement has given the cell
};

struct SheetChanges {
  std::vector<CellChange> cells;  // row by row
  std::vector<Range> pivots;      // what the file's own pivot tables cover now; it stores none of those cells
  bool has_new_formats = false;
};

// By sheet. `redefines` says that a name or a setting has changed, which may reach any cell. Calculates the workbook.
std::vector<SheetChanges> find_changes(Document& document, const Original& original, bool redefines);

}  // namespace sheaf::xlsx
