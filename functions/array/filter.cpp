// Functions that select, order and deduplicate the rows of a table.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/run/select/numbering.h"
#include "engine/value/coerce.h"
#include "engine/value/key_set.h"
#include "functions/arguments.h"
#include "functions/array/filtering.h"
#include "functions/array/lines.h"
#include "functions/array/row_order.h"

namespace sheaf {
namespace {

using SortKeys = Rest<Table, Single<bool>>;

// Gives blank, or the error of a bad key. With no keys, every column is one.
Value sort_rows(RowOrder& order, const Table& table, SortKeys keys, Context& context) {
  for (int column = 0; keys.size() == 0 && column < table.filled_size().columns; ++column) {
    order.refine(context, table.column(column), true);
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    Table key = keys.get<0>(i);
    if (key.is_single_value() || (key.count() == 1 && table.rows() != 1)) {
      Value number = to_number(key.at(0, 0), context.conventions());
      if (number.is_error()) return number;
      if (number.number() < 1 || number.number() >= table.columns() + 1) {
        return make_error(number.number() < 1 ? ErrorKind::value : ErrorKind::ref,
                          fmt::format("sort_column must be from 1 to {}", table.columns()));
      }
      key = table.column(int(number.number()) - 1);
    } else if (key.size() != Size{table.rows(), 1}) {
      return na_error(fmt::format("a range to sort by must be one column of {} rows", table.rows()));
    }
    order.refine(context, key, *keys.get<1>(i));
  }
  return {};
}

enum class Ties : uint8_t { cut, kept_at_the_end, dropped, all_kept };

Value sort(Context& context, const Table& table, SortKeys keys, int64_t most, Ties ties) {
  RowOrder order(table.rows());
  if (Value refusal = sort_rows(order, table, keys, context); refusal.is_error()) return refusal;
  std::vector<int> rows;
  int64_t counted = 0;
  for (size_t place = 0; place < order.rows().size(); ++place) {
    const bool tied = ties != Ties::cut && order.is_tied(place);
    if (tied && ties == Ties::dropped) continue;
    if (!tied && counted >= most) break;
    if (!tied || ties == Ties::kept_at_the_end) ++counted;
    rows.push_back(order.rows()[place]);
  }
  return pick_lines(table, rows, Axis::rows);
}

Value unique(Context& context, const Table& table, Axis axis, bool exactly_once) {
  if (table.count() == 0) return is_empty_literal(table) ? no_elements() : Value();  // it keeps its place in a stack
  // Past what is filled all lines are blank, and two of them stand for the rest.
  const Size filled = table.filled_size();
  const int lines = std::min(line_count(table, axis), (axis == Axis::rows ? filled.rows : filled.columns) + 2);
  std::vector<KeyColumn> parts;
  const int width = axis == Axis::rows ? filled.columns : filled.rows;
  parts.reserve(width);
  for (int i = 0; i < width; ++i) parts.push_back({axis == Axis::rows ? table.column(i) : table.row(i)});
  KeySet seen(parts.size(), LetterCase::matters);
  std::vector<int> firsts;
  std::vector<bool> repeated(lines);
  // So many at a time that the distinct ones are soon seen to be too many.
  std::vector<int> numbers(std::min<size_t>(lines, kMaxArraySize / std::max<size_t>(parts.size(), 1) + 1));
  for (int line = 0; line < lines;) {
    numbers.resize(std::min<size_t>(numbers.size(), lines - line));
    number_rows(context, parts, line, numbers, seen);
    if (Value refusal = check_array_size(seen.size(), std::ssize(parts)); refusal.is_error()) return refusal;
    for (const size_t number : numbers) {
      number == firsts.size() ? firsts.push_back(line) : void(repeated[firsts[number]] = true);
      ++line;
    }
  }
  if (exactly_once) std::erase_if(firsts, [&](int line) { return repeated[line]; });
  return firsts.empty() ? na_error("no row or column is unique") : pick_lines(table, firsts, axis);
}

constexpr NumberRule kTiesMode{.low = 0, .high = 3, .error = ErrorKind::value};

constexpr Builtin kFunctions[] = {
    {"FILTER(range, conditions...)",
     "The rows, or the columns, that meet every condition.",
     {"FILTER({1; 2; 3}, {1; 2; 3} <> 2)", "{1; 3}"},
     [](Context& context, const Table& table, Rest<Table> conditions) { return filter(context, table, conditions); },
     {.traits = Trait::array_arguments | Trait::spills | Trait::only_in_sheets,
      .primitive = Primitive::filter,
      .shape = ResultShape::rearranged}},

    {"SORT(range, [sort_column], [is_ascending...])",
     "Sorts rows by columns, each given as a number or as a range. With none given, by all from the left.",
     {R"(SORT({"a", 1; "b", 2}, 2, FALSE))", "{b, 2; a, 1}"},
     [](Context& context, const Table& table, SortKeys keys) {
       return sort(context, table, keys, table.rows(), Ties::cut);
     },
     {.traits = Trait::array_arguments | Trait::spills | Trait::xlsx_prefixed, .shape = ResultShape::rearranged}},

    {"SORTN(range, [n], [display_ties_mode], [sort_column], [is_ascending...])",
     "The first n rows after sorting. Mode 1 adds the rows that tie with the last, 2 drops ties, and 3 counts tied "
     "rows as one.",
     {"SORTN({3; 1; 2}, 2)", "{1; 2}"},
     [](Context& context, const Table& table, Defaulted<Single<Ordinal>> most,
        Defaulted<Single<Checked<int64_t, kTiesMode>>> mode, SortKeys keys) {
       return sort(context, table, keys, most ? int64_t(**most) : 1, mode ? Ties(int64_t(**mode)) : Ties::cut);
     },
     {.traits = Trait::array_arguments | Trait::spills | Trait::only_in_sheets, .shape = ResultShape::top_rows}},

    {"UNIQUE(range, [by_column], [exactly_once])",
     "The distinct rows, or columns, in order of first appearance.",
     {"UNIQUE({2; 1; 2})", "{2; 1}"},
     [](Context& context, const Table& table, Opt<Single<bool>> by_column, Opt<Single<bool>> exactly_once) {
       return unique(context, table, by_column && **by_column ? Axis::columns : Axis::rows,
                     exactly_once && **exactly_once);
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed, .shape = ResultShape::rearranged}},
};

}  // namespace

Family filter_functions() { return {"filter", kFunctions}; }

}  // namespace sheaf
