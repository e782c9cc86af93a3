#include "engine/run/reference_nodes.h"

#include <fmt/format.h>

#include "engine/run/evaluator.h"
#include "engine/value/coerce.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

Value off_the_grid() { return failure(ErrorKind::ref, "the reference has shifted off the sheet"); }

struct RangeNode final : Node {
  explicit RangeNode(const SheetReference& target) : target(target) {}
  Value eval(Frame& frame) const override { return range_of(target, frame.evaluator); }
  SheetReference target;
};

// Both columns are written. Its rows may run to the sheet's end, as in A:B and A2:B.
template <bool kRunsToEnd>
struct ColumnsNode final : Node {
  explicit ColumnsNode(const SheetReference& target) : target(target) {}
  Value eval(Frame& frame) const override {
    const Cell here = frame.evaluator.here();
    const auto& [row1, column1, row2, column2, is_cell] = target.reference;
    const int first = kRunsToEnd && row1.is_open() ? 0 : row1.from(here.row);
    const int last =
        kRunsToEnd ? std::max(first, frame.evaluator.cells().sheet_size(target.sheet).rows - 1) : row2.from(here.row);
    const auto [top, bottom] = std::minmax({first, last});
    const auto [left, right] = std::minmax({column1.from(here.column), column2.from(here.column)});
    if (top < 0 || left < 0 || bottom >= kMaxRows || right >= kMaxColumns) return off_the_grid();
    return Range{target.sheet, top, left, bottom, right};
  }
  SheetReference target;
};

struct CellNode final : Node {
  explicit CellNode(const SheetReference& target) : target(target) {}
  Value eval(Frame& frame) const override {
    const Cell here = frame.evaluator.here();
    const Cell cell{target.sheet, target.reference.row1.from(here.row), target.reference.column1.from(here.column)};
    if (unsigned(cell.row) >= kMaxRows || unsigned(cell.column) >= kMaxColumns) return off_the_grid();
    return frame.evaluator.cells().read(cell, frame.evaluator);
  }
  SheetReference target;
};

struct SpanNode final : Node {
  SpanNode(const Node* from, const Node* to) : from(from), to(to) {}
  Value eval(Frame& frame) const override {
    const Value ends[] = {from->eval(frame), to->eval(frame)};
    for (const Value& end : ends) {
      if (end.is_error()) return end;
      if (!end.is_range()) return failure(ErrorKind::na, "each side of `:` must be a reference");
    }
    if (ends[0].range().sheet != ends[1].range().sheet) return failure(ErrorKind::ref, "a range cannot span sheets");
    const Range range = ends[0].range().joined(ends[1].range());
    frame.evaluator.cells().depend_on(range, frame.evaluator);
    return range;
  }
  const Node* from;
  const Node* to;
};

struct SelectNode final : Node {
  SelectNode(const Node* table, const TableLayout& layout, const TableSelector& selector)
      : table(table), layout(layout), selector(selector) {}

  Value eval(Frame& frame) const override {
    Evaluator& evaluator = frame.evaluator;
    Value whole = table->eval(frame);
    if (!whole.is_range()) return whole.is_error() ? whole : failure(ErrorKind::ref, "the table is not a range");
    Range range = whole.range();
    if (!selector.first_column.empty()) {
      const std::string& last_name = selector.last_column.empty() ? selector.first_column : selector.last_column;
      const int first = find_column(range, selector.first_column, evaluator);
      const int last = find_column(range, last_name, evaluator);
      if (first < 0 || last < 0) {
        return failure(ErrorKind::ref,
                       fmt::format("the table has no column \"{}\"", first < 0 ? selector.first_column : last_name));
      }
      range.left = std::min(first, last);
      range.right = std::max(first, last);
    }
    using enum TableSelector::Rows;
    const TableSelector::Rows rows = selector.rows;
    if (rows == headers && !layout.has_headers) return failure(ErrorKind::ref, "the table has no header row");
    if (rows == totals && !layout.has_totals) return failure(ErrorKind::ref, "the table has no totals row");
    if (rows == headers) {
      range.bottom = range.top;
    } else if (rows == totals) {
      range.top = range.bottom;
    } else if (rows != all) {
      range.top += layout.has_headers && rows != headers_and_data;
      range.bottom -= layout.has_totals && rows != data_and_totals;
      if (range.top > range.bottom) return failure(ErrorKind::ref, "the table has no rows");
    }
    if (rows == this_row) {
      const int row = evaluator.here().row;
      if (!evaluator.in_cell() || row < range.top || row > range.bottom) {
        return failure(ErrorKind::value, "the formula is not in a row of the table");
      }
      range.top = range.bottom = row;
    }
    evaluator.cells().depend_on(range, evaluator);
    return range;
  }

  int find_column(const Range& whole, std::string_view name, Evaluator& evaluator) const {
    for (int column = 0; column < std::min(whole.columns(), int(layout.columns.size())); ++column) {
      if (equal_ignoring_case(layout.columns[column], name)) return whole.left + column;
    }
    if (!layout.has_headers) return -1;
    evaluator.cells().depend_on(Range::of(whole.corner(), {1, whole.columns()}), evaluator);
    for (int column = 0; column < whole.columns(); ++column) {
      const Value header = evaluator.cells().read(whole.at(0, column), evaluator);
      if (equal_ignoring_case(display_text(header, evaluator.conventions()), name)) return whole.left + column;
    }
    return -1;
  }

  const Node* table;
  const TableLayout& layout;
  const TableSelector& selector;
};

}  // namespace

Value range_of(const SheetReference& target, Evaluator& evaluator) {
  const Size size = target.reference.is_open() ? evaluator.cells().sheet_size(target.sheet) : Size{};
  const Cell here = evaluator.here();
  const std::optional<Range> range = target.reference.resolve(target.sheet, {here.row, here.column}, size);
  return range ? Value(*range) : off_the_grid();
}

std::unique_ptr<Node> make_reference_node(const SheetReference& target, bool as_value) {
  if (as_value && target.reference.is_cell) return std::make_unique<CellNode>(target);
  if (!target.reference.is_open()) return std::make_unique<ColumnsNode<false>>(target);
  const Reference& open = target.reference;
  if (open.row2.is_open() && !open.column1.is_open() && !open.column2.is_open())
    return std::make_unique<ColumnsNode<true>>(target);
  return std::make_unique<RangeNode>(target);
}

std::unique_ptr<Node> make_span_node(const Node* from, const Node* to) { return std::make_unique<SpanNode>(from, to); }

std::unique_ptr<Node> make_select_node(const Node* table, const TableLayout& layout, const TableSelector& selector) {
  return std::make_unique<SelectNode>(table, layout, selector);
}

}  // namespace sheaf
