#include "functions/query/source.h"

#include <algorithm>
#include <array>
#include <functional>

#include "engine/run/select/numbering.h"
#include "engine/syntax/address.h"
#include "engine/value/coerce.h"

namespace sheaf::query {
namespace {

// Dates with and without a time count as one type. Blanks, empty text and errors have none.
std::optional<DataType> type_of(const Value& value) {
  if (value.is_number()) {
    if (value.format().has_date()) return DataType::date;
    return value.format().kind() == FormatKind::time ? DataType::time_of_day : DataType::number;
  }
  if (value.is_boolean()) return DataType::boolean;
  return value.is_text() && !value.text().empty() ? std::optional(DataType::text) : std::nullopt;
}

DataType majority_type(const Table& column) {
  std::array<size_t, size_t(DataType::text) + 1> counts{};
  const Table filled = column.part(0, 0, column.filled_size());
  for (int64_t row = 0; row < filled.count();) {
    const CellBlock block = filled.block(row);
    if (block.numbers) {
      counts[size_t(*type_of(Value(0, block.format)))] +=
          std::count_if(block.numbers, block.numbers + block.count, std::not_fn(is_null));
    }
    for (int i = 0; block.values && i < block.count; ++i) {
      if (const auto type = type_of(block.values[i])) ++counts[size_t(*type)];
    }
    row += block.count;
  }
  const auto* most = std::max_element(counts.begin(), counts.end());
  return *most == 0 ? DataType::text : DataType(most - counts.begin());
}

// Of the leading rows that hold only text, all down to the last that has text in a column of another type.
int guess_header_rows(const Table& table) {
  const Size filled = table.filled_size();
  const auto holds_only_text = [&](int row) {
    for (int column = 0; column < filled.columns; ++column) {
      if (type_of(table.borrow(row, column)).value_or(DataType::text) != DataType::text) return false;
    }
    return true;
  };
  int leading = 0;
  while (leading < filled.rows && holds_only_text(leading)) ++leading;

  int headers = 0;
  for (int column = 0; column < filled.columns && leading < filled.rows; ++column) {
    int end = leading;
    while (end > headers && !type_of(table.borrow(end - 1, column))) --end;
    if (end > headers && majority_type(table.column(column)) != DataType::text) headers = end;
  }
  return headers;
}

// Calls visit(row, value) on a column's cells, but not on most blanks.
template <class Visit>
void for_each_row(const Table& column, Visit visit) {
  const Table filled = column.part(0, 0, column.filled_size());
  for (int64_t row = 0; row < filled.count();) {
    const CellBlock block = filled.block(row);
    for (int i = 0; i < block.count; ++i) {
      if (block.values) visit(row + i, block.values[i]);
      if (block.numbers && !std::isnan(block.numbers[i])) visit(row + i, Value(block.numbers[i], block.format));
    }
    row += block.count;
  }
}

// A column of text takes in the other values as their cells show them. In any other column they are null.
DataColumn read_column(const Table& source, const Conventions& conventions) {
  const DataType type = majority_type(source);
  DataColumn column{type, kAutomatic, std::vector<double>(source.rows(), kNull)};
  if (type == DataType::text) {
    TextColumnBuilder builder;
    KeyNumbers<1> numbers(source.rows());
    for_each_row(source, [&](int64_t row, const Value& value) {
      if (value.is_blank()) return;
      const int number = numbers.find(&value, [&] {
        const double cell =
            builder.cell_for(value.is_text() ? value.borrow() : Value(display_text(value, conventions)));
        return is_null(cell) ? -1 : int(cell);
      });
      if (number >= 0) column.cells[row] = number;
    });
    return builder.finish(std::move(column.cells));
  }
  for_each_row(source, [&](int64_t row, const Value& value) {
    if (type_of(value) != type) return;
    column.cells[row] = value.number();
    if (column.format.is_automatic()) column.format = value.format();
    if (column.type == DataType::date && value.format().kind() == FormatKind::date_time) {
      column.type = DataType::date_time;
      column.format = value.format();
    }
  });
  if (column.type == DataType::date) {
    for (double& cell : column.cells) cell = std::floor(cell);
  }
  return column;
}

}  // namespace

Source::Source(const Table& table, int64_t header_rows, Context& context) : table_(table), context_(context) {
  header_rows_ = int(std::min<int64_t>(std::max<int64_t>(header_rows, 0), table.rows()));
  if (header_rows >= 0) return;
  struct Guess {
    std::optional<int> rows;
  };
  const auto guess = context.cached<Guess>(table);
  if (!guess->rows) guess->rows = guess_header_rows(table);
  header_rows_ = *guess->rows;
}

std::string Source::describe_names() const {
  const auto span = [&](const std::string& first, const std::string& last) {
    return columns() == 1 ? first : first + " to " + last;
  };
  const std::string numbered = span("Col1", "Col" + std::to_string(columns()));
  if (!table_.is_range()) return "an array has " + numbered;
  return "the range has " + span(column_name(table_.range().left), column_name(table_.range().right)) + ", or " +
         numbered;
}

Source::Kept& Source::kept(int index) const {
  std::shared_ptr<Kept>& kept = columns_[index];
  if (!kept) kept = rows() < kFewestCellsToIndex ? std::make_shared<Kept>() : context_.cached<Kept>(cells(index));
  return *kept;
}

const DataColumn& Source::column(int index) const {
  std::optional<DataColumn>& column = kept(index).column;
  if (!column) {
    context_.poll();
    column = read_column(cells(index), context_.conventions());
  }
  return *column;
}

std::string Source::label(int index) const {
  std::string label;
  for (int row = 0; row < header_rows_; ++row) {
    if (row > 0) label += ' ';
    label += display_text(table_.borrow(row, index), context_.conventions());
  }
  return label;
}

}  // namespace sheaf::query
