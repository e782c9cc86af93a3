// The export does not say how large a sheet is, which every open range depends on.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/formats/xlsx/witness/witness.h"
#include "engine/grid/reach.h"

namespace sheaf::xlsx {
namespace {

constexpr size_t kMostCauses = 20;
constexpr int kMostCellsInSheets = 10'000'000;

// One edge of one sheet, with the causes whose ranges run up to it and the lengths that they suggest.
struct Edge {
  std::vector<Difference> causes;
  std::vector<int> lengths;
};
using Edges = std::map<std::pair<int, bool>, Edge>;  // by sheet, and whether it is the last row or the last column

int Size::*axis_of(bool is_rows) { return is_rows ? &Size::rows : &Size::columns; }

void add_edges(const Search& search, const Difference& cause, Edges& edges) {
  Workbook& workbook = search.workbook;
  const FormulaPtr formula = workbook.formula(cause.anchor);
  if (!formula) return;
  std::vector<Range> ranges = ranges_read(workbook, *formula, cause.anchor.sheet, Range::of(cause.anchor));
  for (const Range& range : workbook.precedents(cause.anchor)) ranges.push_back(range);
  for (Range& range : ranges) {
    const Size size = workbook.sheet_size(range.sheet);
    if (range.bottom == kMaxRows - 1) range.bottom = size.rows - 1;
    if (range.right == kMaxColumns - 1) range.right = size.columns - 1;
  }
  for (const Range& range : ranges) {
    const Size size = workbook.sheet_size(range.sheet);
    for (const bool is_rows : {true, false}) {
      const auto axis = axis_of(is_rows);
      if (range.is_cell() || (is_rows ? range.bottom : range.right) != size.*axis - 1) continue;
      Edge& edge = edges[{range.sheet, is_rows}];
      edge.causes.push_back(cause);
      // Ranges of unequal length are an error in many functions, and a spill is as long as its range.
      const int start = size.*axis - range.size().*axis;
      for (const Range& other : ranges)
        if (cause.calculated.is_error() && other.size().*axis > 1) edge.lengths.push_back(start + other.size().*axis);
      if (const int length = search.area_of(cause.anchor).size().*axis; length > 1)
        edge.lengths.push_back(start + length);
    }
  }
}

// A count of rows or blanks, or a sum over them, moves evenly with the size. So one step tells the whole way.
std::vector<int> solve(Search& search, int sheet, int Size::*axis, const std::vector<Difference>& causes) {
  Workbook& workbook = search.workbook;
  const auto is_numeric = [](const Difference& cause) {
    return cause.saved.is_number() && cause.calculated.is_number();
  };
  std::vector<int> lengths;
  const Size declared = workbook.declared_size(sheet);
  Size larger = workbook.sheet_size(sheet);
  if (std::ranges::none_of(causes, is_numeric) || larger.rows == kMaxRows || larger.columns == kMaxColumns)
    return lengths;
  const int present = (larger.*axis)++;
  workbook.declare_size(sheet, larger);
  for (const Difference& cause : causes) {
    const Value moved = workbook.value(cause.cell);
    if (!is_numeric(cause) || !moved.is_number()) continue;
    const double steps =
        (cause.saved.number() - cause.calculated.number()) / (moved.number() - cause.calculated.number());
    if (std::abs(steps) < kMaxRows) lengths.push_back(present + int(std::round(steps)));
  }
  workbook.declare_size(sheet, declared);
  return lengths;
}

}  // namespace

void recover_sizes(Search& search) {
  if (!search.book.is_from_google) return;
  Workbook& workbook = search.workbook;
  Edges edges;
  for (const Difference& cause : search.causes(kMostCauses)) add_edges(search, cause, edges);
  for (const auto& [key, edge] : edges) {
    const int sheet = key.first;
    const bool is_rows = key.second;
    const auto found = search.book.extents.find(sheet);
    if (found == search.book.extents.end() || found->second.is_declared || !search.may_go_on()) continue;
    const Extent& extent = found->second;
    const auto axis = axis_of(is_rows);
    const int least = is_rows ? extent.last_row : workbook.entered_size(sheet).columns;
    const std::string reading = fmt::format("size {} {}", sheet, is_rows);
    std::vector<int> lengths;
    if (search.is_new(reading + workbook.address(Range::of(edge.causes[0].cell))))
      lengths = solve(search, sheet, axis, edge.causes);
    lengths.insert(lengths.end(), edge.lengths.begin(), edge.lengths.end());
    lengths.push_back(is_rows ? extent.last_row : extent.last_column);
    if (is_rows) lengths.push_back(kDefaultSheetSize.rows);
    for (const int length : lengths) {
      const Size old = workbook.declared_size(sheet);
      Size size = old;
      size.*axis = length;
      if (length < std::max(least, 1) || length == workbook.sheet_size(sheet).*axis || size.columns > kMaxColumns ||
          length > kMostCellsInSheets || !search.is_new(fmt::format("{} {}", reading, length)))
        continue;
      if (!search.attempt([&] { workbook.declare_size(sheet, size); }, [&] { workbook.declare_size(sheet, old); }))
        continue;
      search.note(fmt::format("{} {} in {}", length, is_rows ? "rows" : "columns", workbook.sheet_name(sheet)));
      break;
    }
  }
}

}  // namespace sheaf::xlsx
