#include "engine/formats/xlsx/results.h"

#include "engine/builtin/builtin.h"
#include "engine/compile/binder.h"

namespace sheaf::xlsx {
namespace {

constexpr int kMaxCallDepth = 200;
constexpr int kWidestGap = 64;  // of blank cells in a row of a spill

bool reaches_network(Book& book, const BoundFormula& bound, int depth) {
  const std::vector<SyntaxNode>& nodes = bound.formula().nodes;
  return std::any_of(nodes.begin(), nodes.end(), [&](const SyntaxNode& node) {
    const Meaning& meaning = bound.meaning(node);
    const auto through = [&](const auto& definition) {
      const auto [known, is_new] = book.needs_network.try_emplace(&definition, false);
      if (is_new)
        known->second =
            depth > kMaxCallDepth || reaches_network(book, {book.workbook().scope(), definition}, depth + 1);
      return known->second;
    };
    if (meaning.function) return through(*meaning.function);
    if (meaning.range) return through(*meaning.range);
    return meaning.builtin ? meaning.builtin->has(Trait::needs_network)
                           : node.kind == SyntaxKind::call && !meaning.is_known();
  });
}

// Google writes a formula's error just like the text of its code.
Value as_error_if_code(const Value& value) {
  const auto kind = value.is_text() && value.text().starts_with('#') ? parse_error_code(value.text()) : std::nullopt;
  return kind ? saved_error(*kind) : value;
}

}  // namespace

bool needs_network(Book& book, const Formula& formula, int sheet) {
  return reaches_network(book, {book.workbook().scope(), formula, sheet}, 0);
}

Value saved_error(ErrorKind kind) { return attributed(make_error(kind, "this error was saved in the file")); }

Results::Above& Results::column_at(int index) {
  if (size_t(index) >= columns_.size()) columns_.resize(index + 1);
  return columns_[index];
}

void Results::add_formula(Cell cell, const std::optional<Value>& result, bool is_offline, bool is_wrapped,
                          const std::optional<Range>& area) {
  // If the program that saved it did not know the function either, there is nothing to fall back on.
  const Value fallback = is_offline && result ? as_error_if_code(*result) : Value();
  const bool is_unknown = fallback.is_error() && fallback.error().kind == ErrorKind::name;
  const Anchor anchor{cell.row, cell.column, !fallback.is_blank() && !is_unknown};
  keep(cell, result, anchor);
  if (is_wrapped) {
    column_at(cell.column).anchor = anchor;
    column_at(cell.column).spill_end = cell.row + 1;
  }
  if (!area || area->corner() != cell) return;
  book_.count_cells(area->columns() - 1);
  for (int covered = cell.column; covered <= area->right; ++covered) {
    column_at(covered).anchor = anchor;
    column_at(covered).array_end = area->bottom + 1;
  }
}

void Results::add_to_array(Cell cell, const std::optional<Value>& result) {
  keep(cell, result, column_at(cell.column).anchor);
}

// Nothing links such a cell to its formula. A spill is a rectangle, so its neighbours tell which one that is.
void Results::add_to_wrapped(Cell cell, const std::optional<Value>& result) {
  Above& column = column_at(cell.column);
  const bool continues_above = column.spill_end == cell.row;
  const bool may_start_here = !continues_above || column.anchor.row == cell.row - 1;
  for (int left = cell.column - 1; may_start_here && left >= std::max(0, cell.column - kWidestGap); --left) {
    const Above& other = columns_[left];
    if (other.spill_end == cell.row + 1 && other.anchor.row >= column.spill_end) column.anchor = other.anchor;
    if (other.spill_end == cell.row + 1 || continues_above) break;
  }
  column.spill_end = cell.row + 1;
  keep(cell, result, column.anchor);
}

void Results::keep(Cell cell, const std::optional<Value>& result, const Anchor& anchor) {
  if (!result) return;
  if (anchor.is_stored) store(cell, *result, anchor);
  book_.loading.document.saved_results.push_back({cell, *result});
}

// A stored spill is measured along its first row and column, so the blanks that the file leaves out there are stored
// too.
void Results::store(Cell cell, const Value& result, const Anchor& anchor) {
  const Cell corner{cell.sheet, anchor.row, anchor.column};
  Range& area = stored_areas_.try_emplace(corner, Range::of(corner)).first->second;
  book_.count_cells(std::max(cell.row - area.bottom - 1, 0) + std::max(cell.column - area.right - 1, 0));
  while (area.right < cell.column) book_.stored.push_back({{cell.sheet, area.top, ++area.right}, {}});
  while (area.bottom < cell.row) book_.stored.push_back({{cell.sheet, ++area.bottom, area.left}, {}});
  const bool is_blank = cell != corner && result.is_text() && result.text().empty();
  book_.stored.push_back({cell, is_blank ? Value() : as_error_if_code(result)});
}

}  // namespace sheaf::xlsx
