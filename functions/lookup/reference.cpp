// Functions that make references, or tell where one is.
#include <fmt/format.h>

#include <charconv>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/syntax/address.h"
#include "engine/value/coerce.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

Size size_of(const Value& value) {
  if (value.is_array()) return value.array().size();
  return value.is_range() ? value.range().size() : Size{1, 1};
}

Value position_error(std::string_view name, double position, int length, const Value& source) {
  const std::string message = fmt::format("{} is {}, but must be from 0 to {}", name, position, length);
  return position < 0 ? value_error(message) : source.is_range() ? num_error(message) : ref_error(message);
}

Value index(Context& context, const Value& source, Opt<Single<double>> first, Opt<Single<double>> second) {
  if (source.is_error()) return source;
  const Size size = size_of(source);
  double row = first ? std::trunc(**first) : 0;
  double column = second ? std::trunc(**second) : 0;
  if (!second && size.rows == 1) std::swap(row, column);
  if (row < 0 || row > size.rows) return position_error("row", row, size.rows, source);
  if (column < 0 || column > size.columns) return position_error("column", column, size.columns, source);

  const int top = std::max(int(row) - 1, 0);
  const int left = std::max(int(column) - 1, 0);
  const Size part{row == 0 ? size.rows : 1, column == 0 ? size.columns : 1};
  if (source.is_range()) return Range::of(source.range().at(top, left), part);
  if (!source.is_array()) return source;
  if (part.count() == 1) return source.array().at(top, left);
  return Table(source, context.cells()).part(top, left, part).to_array();
}

using Extent = Defaulted<Single<Integer>>;

Value offset(Context& context, const Value& base, int64_t down, int64_t right, Extent height, Extent width) {
  if (!base.is_range()) return not_a_reference(base);
  const Range from = base.range();
  const int64_t rows = height ? int64_t(**height) : from.rows();
  const int64_t columns = width ? int64_t(**width) : from.columns();
  if (rows < 1 || columns < 1) return value_error("height and width must be at least 1");
  const int64_t top = from.top + down;
  const int64_t left = from.left + right;
  if (top < 0 || left < 0 || top + rows > kMaxRows || left + columns > kMaxColumns) {
    return ref_error("the result lies outside the grid");
  }
  const Range range = Range::of({from.sheet, int(top), int(left)}, {int(rows), int(columns)});
  context.cells().depend_on(range, context);
  return range;
}

// Takes R5, R[-1] or a bare R off the front, and gives the index that it means: -1 if that is not below `limit`.
std::optional<int> take_coordinate(std::string_view& text, std::string_view letters, int own, int limit) {
  if (text.empty() || letters.find(text[0]) == std::string_view::npos) return std::nullopt;
  text.remove_prefix(1);
  const bool relative = text.starts_with('[');
  if (relative) text.remove_prefix(text.starts_with("[+") ? 2 : 1);
  int number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc()) return relative ? -1 : own;
  text.remove_prefix(end - text.data());
  if (relative && !text.starts_with(']')) return -1;
  if (relative) text.remove_prefix(1);
  const int64_t index = int64_t{number} + (relative ? own : -1);
  return index >= 0 && index < limit ? int(index) : -1;
}

// One side of an R1C1 reference in A1 form: "B7", "B" or "7".
std::optional<std::string> corner_in_a1(std::string_view text, Cell here) {
  const std::optional<int> row = take_coordinate(text, "Rr", here.row, kMaxRows);
  const std::optional<int> column = take_coordinate(text, "Cc", here.column, kMaxColumns);
  if (!text.empty() || row == -1 || column == -1 || (!row && !column)) return std::nullopt;
  return (column ? column_name(*column) : "") + (row ? std::to_string(*row + 1) : "");
}

// Unlike a formula, INDIRECT needs no quotes around a sheet's name.
Value find_range(Context& context, std::string_view text) {
  const size_t mark = text.rfind('!');
  if (mark == std::string_view::npos || mark == 0 || parse_address(text))
    return context.cells().find_range(text, context);
  return context.cells().find_range(quote_sheet(text.substr(0, mark)).append(text.substr(mark)), context);
}

Value indirect_r1c1(Context& context, std::string_view text) {
  const size_t start = text.rfind('!') + 1;
  const std::string_view corners = text.substr(start);
  const auto first = corner_in_a1(corners.substr(0, corners.find(':')), context.here());
  const auto last = corner_in_a1(corners.substr(corners.find(':') + 1), context.here());
  if (first && last) {
    return find_range(context, fmt::format("{}{}:{}", text.substr(0, start), *first, *last));
  }
  if (parse_address(text)) return ref_error(fmt::format("{} is not an R1C1 reference", describe(text)));
  return context.cells().find_range(text, context);
}

constexpr NumberRule kRowNumber{.low = 1, .high = std::numeric_limits<int>::max(), .error = ErrorKind::value};
constexpr NumberRule kColumnNumber{.low = 1, .high = kMaxColumns, .error = ErrorKind::value};
constexpr NumberRule kAddressMode{.low = 1, .high = 4};

std::string address(int64_t row, int64_t column, int64_t mode, bool a1) {
  const bool fixed_row = mode <= 2;
  const bool fixed_column = mode % 2 == 1;
  if (a1)
    return fmt::format("{}{}{}{}", fixed_column ? "$" : "", column_name(int(column - 1)), fixed_row ? "$" : "", row);
  const auto part = [](int64_t number, bool fixed) {
    return fixed ? std::to_string(number) : fmt::format("[{}]", number);
  };
  return fmt::format("R{}C{}", part(row, fixed_row), part(column, fixed_column));
}

// ROW and COLUMN. In array mode they number the whole range.
Value position(Context& context, const Opt<Place>& reference, bool of_row) {
  if (reference && !(*reference)->is_range()) return not_a_reference(**reference);
  if (!reference && !context.in_cell()) {
    return value_error("this formula is not in a cell, so it needs a reference as its argument");
  }
  const Range range = reference ? (*reference)->range() : Range::of(context.here());
  const int first = (of_row ? range.top : range.left) + 1;
  const int count = of_row ? range.rows() : range.columns();
  if (count == 1 || !context.in_array_mode()) return first;
  NumericArray numbers = new_numeric_array(of_row ? Size{count, 1} : Size{1, count});
  for (int i = 0; i < count; ++i) numbers.numbers[i] = first + i;
  return std::move(numbers.value);
}

Value sheet_number(Context& context, const Opt<Place>& place) {
  if (!place) return context.here().sheet + 1;
  const Value& value = **place;
  if (value.is_range()) return value.range().sheet + 1;
  if (!value.is_text()) return not_a_reference(value);
  const std::optional<int> sheet = context.cells().find_sheet(value.text());
  return sheet ? Value(*sheet + 1) : ref_error(fmt::format("there is no sheet named {}", describe(value)));
}

constexpr Builtin kFunctions[] = {
    {"ADDRESS(row, column, [absolute_relative_mode], [use_a1_notation], [sheet])",
     "A cell's address as text. Mode 1 is $A$1, 2 is A$1, 3 is $A1 and 4 is A1.",
     {"ADDRESS(3, 28, 4)", "AB3"},
     [](Checked<int64_t, kRowNumber> row, Checked<int64_t, kColumnNumber> column,
        Defaulted<Checked<int64_t, kAddressMode>> mode, Defaulted<bool> a1, Defaulted<std::string_view> sheet) {
       return checked_text((sheet ? quote_sheet(*sheet) + "!" : "") +
                           address(row, column, mode.value_or(1), a1.value_or(true)));
     }},

    {"COLUMN([cell_reference])",
     "The number of a cell's column, or of the formula's own.",
     {"COLUMN(C9)", "3"},
     [](Context& context, const Opt<Place>& reference) { return position(context, reference, false); }},

    {"ROW([cell_reference])",
     "The number of a cell's row, or of the formula's own.",
     {"ROW(C9)", "9"},
     [](Context& context, const Opt<Place>& reference) { return position(context, reference, true); },
     {.primitive = Primitive::row}},

    {"COLUMNS(range)",
     "How many columns a range or array has.",
     {"COLUMNS(B1:D9)", "3"},
     [](Place range) { return range->is_error() ? *range : Value(size_of(*range).columns); },
     {.primitive = Primitive::columns}},

    {"ROWS(range)",
     "How many rows a range or array has.",
     {"ROWS(B1:D9)", "9"},
     [](Place range) { return range->is_error() ? *range : Value(size_of(*range).rows); },
     {.primitive = Primitive::rows}},

    {"FORMULATEXT(cell)",
     "A cell's formula as text.",
     {"FORMULATEXT(Z99)", "#N/A"},
     [](Context& context, Raw cell) -> Value {
       if (!cell->is_range()) return not_a_reference(*cell);
       const std::optional<std::string> text = context.cells().formula_text(cell->range().corner());
       return text ? Value(*text) : na_error("the cell holds no formula");
     },
     {Trait::xlsx_prefixed}},

    {"INDEX(reference, [row], [column])",
     "The cell at a row and column. 0 selects all rows, or all columns.",
     {"INDEX({1, 2; 3, 4}, 2, 1)", "3"},
     [](Context& context, Raw source, Opt<Single<double>> row, Opt<Single<double>> column) {
       return index(context, *source, row, column);
     },
     {.traits = Trait::array_arguments | Trait::passes_text,
      .primitive = Primitive::index,
      .shape = ResultShape::indexed}},

    {"INDIRECT(address, [is_a1_notation])",
     "The range that a text names.",
     {R"(ROWS(INDIRECT("B2:B" & 5)))", "4"},
     [](Context& context, Single<std::string_view> text, Opt<Single<bool>> a1) {
       return !a1 || **a1 ? find_range(context, *text) : indirect_r1c1(context, *text);
     }},

    {"OFFSET(cell_reference, offset_rows, offset_columns, [height], [width])",
     "A range moved by some rows and columns, and perhaps resized.",
     {"ROW(OFFSET(B2, 3, 0))", "5"},
     [](Context& context, Place base, Single<Integer> down, Single<Integer> right, Extent height, Extent width) {
       return offset(context, *base, *down, *right, height, width);
     },
     {.shape = ResultShape::moved}},

    {"SHEET([value])",
     "The number of the sheet with that name or reference, or of the formula's own.",
     {"SHEET(B2)", "1"},
     [](Context& context, const Opt<Place>& place) { return sheet_number(context, place); },
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family reference_functions() { return {"lookup", kFunctions}; }

}  // namespace sheaf
