// The pivot tables of an xlsx file become PIVOTTABLE formulas.
//
// Google's export stores none of a table's cells, and drops some of its definition without a mark. But it keeps the
// table's size, and the results of the formulas that read it. These choose among the few readings of a definition. A
// table that no reading reproduces becomes errors that say so.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/original.h"

namespace sheaf::xlsx {

class Pivots {
 public:
  // Enters the formulas, once the sheets have their cells. `sheet_parts` are by sheet.
  Pivots(Book& book, const std::map<int, std::string>& sheet_parts);
  ~Pivots();

  // Once the workbook can be calculated.
  void choose_readings();
  // Checks them, once all else about the workbook is known.
  std::vector<PivotPlace> finish();

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace sheaf::xlsx
