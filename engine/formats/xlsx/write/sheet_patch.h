// Puts changed cells into the XML of a worksheet, and leaves every other byte as it is.
#pragma once

#include <string>
#include <vector>

#include "engine/formats/xlsx/write/changes.h"
#include "engine/formats/xlsx/write/export.h"
#include "engine/formats/xlsx/write/parts.h"

namespace sheaf::xlsx {

// What the patches of all sheets share.
struct Patching {
  Workbook& workbook;
  const Original& original;
  Styles styles;
  FileSpelling file;
  bool has_removed_formula = false;
};

// Throws Damage, also if the cells are not listed in order.
Packed patch_sheet(std::string_view xml, int sheet, const SheetChanges& changes, Patching& patching);

}  // namespace sheaf::xlsx
