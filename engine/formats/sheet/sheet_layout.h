// Arranges a sheet's cells as a person would write them: fills for runs, tables for data, and lines for the rest.
#pragma once

#include <string>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

// Joins the items of neighbouring columns that span the same rows and are `alike`. An Item has a Range `cells`.
template <class Item, class Alike>
std::vector<Item> join_across(std::vector<Item> items, Alike alike) {
  std::sort(items.begin(), items.end(), [](const Item& a, const Item& b) { return a.cells < b.cells; });
  std::vector<Item> joined;
  for (Item& item : items) {
    Range* last = joined.empty() ? nullptr : &joined.back().cells;
    if (last && last->top == item.cells.top && last->bottom == item.cells.bottom &&
        last->right + 1 == item.cells.left && alike(joined.back(), item))
      last->right = item.cells.right;
    else
      joined.push_back(std::move(item));
  }
  return joined;
}

// One statement, with its line end.
struct Paragraph {
  Position corner;
  std::string text;
};

// The statements for the sheet's inputs, in no order. No table overlaps one of `formulas` that has several cells.
std::vector<Paragraph> lay_out_inputs(const Workbook& workbook, int sheet, const std::vector<FormulaRun>& formulas);

}  // namespace sheaf
