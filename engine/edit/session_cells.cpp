// Edits to cells that come as values and not as statements. A loop may make millions, so they go straight into the
// workbook, and only the last for each range is ever written into the source.
#include <fmt/format.h>

#include "engine/edit/cell_text.h"
#include "engine/edit/edit.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/value/assert.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

// Rows are turned into columns a tile at a time. One stays in the processor's cache, and fills whole chunks of the
// grid.
constexpr Size kTile{4096, 8};

void require_room(const Workbook& workbook, const Range& cells) {
  if (cells.bottom >= kMaxRows || cells.right >= kMaxColumns) throw LimitError("the table runs off the sheet");
  if (const int64_t most = workbook.options().max_cells; cells.size().count() > most) {
    throw LimitError(fmt::format("the workbook would be over its limit of {} cells", most));
  }
}

// Calls put(top, elements) for pieces of the columns.
template <class Element, class Put>
void by_columns(const Range& cells, std::span<Element> rows, const Put& put) {
  SHEAF_ASSERT(std::ssize(rows) == cells.size().count());
  const auto width = size_t(cells.columns());
  if (width == 1) return put(cells.corner(), rows);
  std::vector<std::remove_const_t<Element>> tile;
  for (int top = 0; top < cells.rows(); top += kTile.rows) {
    const auto height = size_t(std::min(kTile.rows, cells.rows() - top));
    for (int left = 0; left < cells.columns(); left += kTile.columns) {
      const int columns = std::min(kTile.columns, cells.columns() - left);
      tile.resize(height * columns);
      for (size_t row = 0; row < height; ++row) {
        for (int i = 0; i < columns; ++i) tile[i * height + row] = std::move(rows[(top + row) * width + left + i]);
      }
      for (int i = 0; i < columns; ++i) put(cells.at(top, left + i), std::span(tile).subspan(i * height, height));
    }
  }
}

}  // namespace

template <class Change>
void Session::change_cells(std::span<const Range> ranges, const Change& change) {
  if (options_.history == 0) return change(workbook());
  make_edit([&](Edit& edit) {
    if (!why_read_only_.empty()) throw FileError("", why_read_only_);
    for (const Range& cells : ranges) edit.snapshots.push_back(snapshot_formats(workbook(), cells));
    for (const Range& cells : ranges) edit.snapshots.push_back(snapshot_cells(workbook(), cells));
    try {
      change(workbook());
      write_unwritten();
    } catch (...) {
      unwritten_.clear();
      throw;
    }
  });
}

void Session::leave_unwritten(const Range& cells, Unwritten::Contents contents) {
  unwritten_[cells] = {++cells_changed_, std::move(contents)};
}

void Session::set(const Range& cells, const Value& value) {
  change_cells({&cells, 1}, [&](Workbook& workbook) {
    workbook.fill(cells, value);
    leave_unwritten(cells, value);
  });
}

void Session::set(std::span<const std::pair<Cell, Value>> inputs) {
  std::vector<Range> ranges;
  for (const auto& [cell, value] : inputs) ranges.push_back(Range::of(cell));
  change_cells(ranges, [&](Workbook& workbook) {
    for (const auto& [cell, value] : inputs) {
      workbook.set_value(cell, value);
      leave_unwritten(Range::of(cell), value);
    }
  });
}

void Session::set(const Range& cells, std::span<Value> rows) {
  if (cells.is_cell()) return set(cells, rows[0]);
  require_room(workbook(), cells);
  change_cells({&cells, 1}, [&](Workbook& workbook) {
    leave_unwritten(cells, {});  // first, so that the source follows even if only some of the values get there
    by_columns(cells, rows, [&](Cell top, std::span<Value> values) { workbook.set_values(top, values); });
  });
}

void Session::set(const Range& cells, std::span<const double> rows, Format format) {
  if (cells.is_cell()) return set(cells, std::isnan(rows[0]) ? Value() : Value(rows[0], format));
  require_room(workbook(), cells);
  change_cells({&cells, 1}, [&](Workbook& workbook) {
    leave_unwritten(cells, {});
    by_columns(cells, rows,
               [&](Cell top, std::span<const double> numbers) { workbook.set_numbers(top, numbers, format); });
  });
}

void Session::type(const Range& cells, std::string_view input) {
  input = scan::trim(input);
  const bool is_formula = is_formula_input(input);
  const bool has_lines = input.find_first_of("\r\n") != std::string_view::npos;
  if (has_lines && !is_formula) return set(cells, value_from(input, workbook()));
  if (has_lines) {
    formula_from(input, workbook());
    if (parse_statements({"", fill_statement("A1", input)}).size() != 1) {
      throw FileError("", "a formula cannot go on after an empty line, unless a bracket is open");
    }
  }
  change_cells({&cells, 1}, [&](Workbook& workbook) {
    type_into(workbook, cells, input);
    leave_unwritten(cells, std::string(input));
  });
}

// Without a history no edit may be under way, as taking that back would take this back too.
void Session::write_unwritten() {
  if (unwritten_.empty()) return;
  open_draft();
  if (!why_read_only_.empty()) throw FileError("", why_read_only_);
  std::vector<const std::pair<const Range, Unwritten>*> entries;
  entries.reserve(unwritten_.size());
  for (const auto& entry : unwritten_) entries.push_back(&entry);
  std::ranges::sort(entries, {}, [](const auto* entry) { return entry->second.order; });
  for (const auto* entry : entries) {
    const auto& [cells, unwritten] = *entry;
    if (const auto* input = std::get_if<std::string>(&unwritten.contents)) {
      draft().write_cells(fill_statement(range_name(cells), *input), workbook().sheet_name(cells.sheet));
    } else {
      write_values(cells, std::get_if<Value>(&unwritten.contents));
    }
    if (options_.history == 0) draft_->take_log();
  }
  unwritten_.clear();
}

// Writes one value for all of the cells, or else what the workbook has in each.
void Session::write_values(const Range& cells, const Value* value) {
  Workbook& book = workbook();
  const std::string& sheet = book.sheet_name(cells.sheet);
  // A date or a time that falls between whole seconds is spelt as a plain number, and so needs a format line.
  std::map<int, FormattedRange> unspelt;  // by column
  std::vector<FormattedRange> formats;
  const auto spell = [&](const Value& input, const Range& where) {
    std::string text = write_input(input, book.conventions());
    const Format format = input.format();
    if (!format.is_temporal() || read_input(text, book.conventions()).format().kind() == format.kind()) return text;
    if (!book.formats(where).empty()) return text;
    const auto [latest, is_new] = unspelt.try_emplace(where.left, FormattedRange{where, format});
    FormattedRange& above = latest->second;
    if (above.format == format && above.cells.bottom + 1 == where.top) {
      above.cells.bottom = where.bottom;
    } else if (!is_new) {
      formats.push_back(std::exchange(above, {where, format}));
    }
    return text;
  };

  std::string lines;
  if (value) {
    lines = fill_statement(range_name(cells), spell(*value, cells));
  } else {
    lines = fmt::format("table {}\n", cell_name(cells.top, cells.left));
    for (int row = 0; row < cells.rows(); ++row) {
      lines += "  |";
      for (int column = 0; column < cells.columns(); ++column) {
        const Cell cell = cells.at(row, column);
        lines.append(" ").append(spell(book.input(cell), Range::of(cell))).append(" |");
      }
      lines += '\n';
    }
  }
  draft().write_cells(lines, sheet);
  for (const auto& [column, last] : unspelt) formats.push_back(last);
  for (const auto& [where, format] : formats) {
    book.set_format(where, format);
    lines = fmt::format("format {} {}", range_name(where), book.conventions().pattern_text(format));
    draft_->put(parse_statements({"", lines})[0], sheet);
  }
}

}  // namespace sheaf
