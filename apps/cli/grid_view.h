// Lays values out in aligned columns. On a terminal, what does not fit is elided; elsewhere everything is printed.
#pragma once

#include <functional>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf::cli {

// Cells are fetched as they are needed, so a large table takes no memory of its own.
struct GridView {
  std::vector<int> rows;  // the indexes to show, in order
  std::vector<int> columns;
  std::function<Value(int row, int column)> value_at;
  int sheet = kNoSheet;  // if it has one, rows and columns are labelled
};

// What a cell shows, with a sparkline drawn.
std::string drawn_text(const Workbook& workbook, const Value& value);

// Under it stand the messages of the errors in it.
void print_table(const Workbook& workbook, const GridView& grid);
// The first row is the header.
void print_markdown(const Workbook& workbook, const GridView& grid);
// Escaped so that it shows as it is, and never as markup.
std::string markdown_text(const Workbook& workbook, const Value& value);

}  // namespace sheaf::cli
