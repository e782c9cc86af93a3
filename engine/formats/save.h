// Writes a workbook in any format. The engine writes no file by itself: it gives the bytes to the host.
#pragma once

#include <string>
#include <vector>

#include "engine/formats/document.h"

namespace sheaf {

struct Saved {
  std::string bytes;
  std::vector<std::string> notices;  // what the format could not hold
};

// By the path's ending: .sheet, .xlsx, .csv, .tsv or .json. CSV and TSV hold one sheet. Throws FileError.
// A document that was loaded from an xlsx file is saved as xlsx by patching that file.
Saved save(Document& document, const std::string& path, int sheet = 0);

// As a .sheet file that names no other file: fills for runs, tables for data, and always in the same order.
// Calculates nothing.
Saved write_sheet(const Document& document);

}  // namespace sheaf
