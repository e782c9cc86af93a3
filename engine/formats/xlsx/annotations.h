// The notes and the data validation of an xlsx file. No calculation needs them, so they are read only on request.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf::xlsx {

struct Note {
  Cell cell;
  std::string text;
};

// What may be typed into some cells.
struct Validation {
  std::vector<Range> cells;
  std::string rule;                  // in words, such as "a whole number between 1 and 10"
  std::vector<std::string> choices;  // if the rule is a list
};

struct Annotations {
  // These give null if the cell has none.
  const Note* note_at(Cell cell) const;
  const Validation* validation_at(Cell cell) const;

  std::vector<Note> notes;  // in the order of their cells
  std::vector<Validation> validations;
  std::map<std::tuple<int, int, int>, std::pair<int, size_t>>
      validated;  // by sheet, column and last row: the first row and the rule
};

// `workbook` is what the bytes have been loaded as. Throws FileError.
Annotations read_annotations(std::string_view bytes, const std::string& path, Workbook& workbook);

}  // namespace sheaf::xlsx
