// Writes a workbook in any format. The engine writes no file by itself: it gives the bytes to the host.
#pragma once

#include <string>
#include <vector>

#include "engine/formats/document.h"

namespace sheaf {

struct Saved {
  std::string bytes;
  std::vector<std::string> notices;  // what the format could not hold
  bool is_respelt = false;           // whether a copy of a CSV file differs in a field that no edit has touched
};

// The file that a document was loaded from.
struct OpenedFile {
  std::string path;
  std::string_view bytes;
  std::optional<std::string> encoding;
};

// By the path's ending: .sheet, .xlsx, .csv, .tsv or .json. CSV and TSV hold one sheet. Throws FileError.
// A document that was loaded from an xlsx file is saved as xlsx by patching that file. One that was
// `opened` from a CSV file keeps the spelling of its fields in CSV.
Saved save(Document& document, const std::string& path, int sheet = 0, const OpenedFile& opened = {});

// As a .sheet file that names no other file: fills for runs, tables for data, and always in the same order.
// Calculates nothing.
Saved write_sheet(const Document& document);

}  // namespace sheaf
