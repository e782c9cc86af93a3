// Functions that cut, stack and refold arrays. Where the elements keep their order, the result shares their buffer.
#include <fmt/format.h>

#include <boost/container/small_vector.hpp>
#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/builtin/sequence.h"
#include "engine/builtin/stacking.h"
#include "engine/value/coerce.h"
#include "functions/arguments.h"
#include "functions/array/lines.h"

namespace sheaf {
namespace {

Value transpose(const Table& table) {
  if (table.is_vector()) return table.to_array({table.columns(), table.rows()});
  return make_array(table.columns(), table.rows(), [&](int row, int column) { return table.borrow(column, row); });
}

// The language has no DROP, so a recursion on the rest of a list chooses a SEQUENCE of its rows. Blank unless those are
// most of an array, since a few would keep all of it alive.
Value most_rows(const Table& table, const Value& choice) {
  const Sequence* rows = sequence_of(choice);
  if (!rows || !table.source().is_array() || rows->step != 1 || rows->start != std::trunc(rows->start)) return {};
  const int64_t count = rows->size.count();
  if (rows->start < 1 || rows->start - 1 + double(count) > table.rows() || 2 * count < table.rows()) return {};
  return table.part(int(rows->start) - 1, 0, {int(count), table.columns()}).to_array();
}

Value choose(const Table& table, Rest<Table> choices, Axis axis, const Conventions& conventions) {
  if (axis == Axis::rows && choices.size() == 1) {
    if (Value rows = most_rows(table, choices[0].source()); !rows.is_blank()) return rows;
  }
  const int length = line_count(table, axis);
  boost::container::small_vector<int, 32> chosen;
  for (const Table& choice : choices) {
    if (Value refusal = check_array_size(int64_t(chosen.size()), 1); refusal.is_error()) return refusal;
    for (int64_t i = 0; i < choice.count(); ++i) {
      const Value given = choice.columns() == 1 ? choice.borrow(int(i), 0) : choice.at(i);
      if (given.is_text()) return value_error(describe(given) + " is text, not a position");
      Value number = given.is_number() ? given : to_number(given, conventions);
      if (number.is_error()) return number;
      const double position = std::trunc(number.number());
      if (position == 0 || std::abs(position) > length) {
        return value_error(fmt::format("position {} is not from 1 to {} or from -1 to -{}", position, length, length));
      }
      chosen.push_back(int(position > 0 ? position - 1 : length + position));
    }
  }
  return pick_lines(table, {chosen.data(), chosen.size()}, axis);
}

Value padded(const Table& table, Size size) {
  const Value padding = attributed(na_error("the stacked arrays differ in size"));
  return make_array(size.rows, size.columns, [&](int row, int column) {
    return row < table.rows() && column < table.columns() ? table.borrow(row, column) : padding.borrow();
  });
}

// As an array literal does, once the blocks are padded to one breadth.
Value stack(Context& context, Rest<AnyTable> tables, Axis axis) {
  const bool down = axis == Axis::rows;
  boost::container::small_vector<Table, 8> blocks;
  int64_t length = 0;
  int breadth = 0;
  for (const Table& table : tables) {
    if (table.count() == 0) continue;
    blocks.push_back(table);
    length += line_count(table, axis);
    breadth = std::max(breadth, down ? table.columns() : table.rows());
  }
  if (Value refusal = check_array_size(length, breadth); refusal.is_error()) return refusal;
  std::vector<Value> owners;
  for (Table& block : blocks) {
    const Size size = down ? Size{block.rows(), breadth} : Size{breadth, block.columns()};
    if (block.size() != size) block = Table(owners.emplace_back(padded(block, size)), context.cells());
  }
  const std::span all(blocks.data(), blocks.size());
  return down ? stack_blocks(all) : join_side_by_side(all);
}

Value flatten(Context& context, Rest<AnyTable> tables) {
  std::vector<Value> owners;
  std::vector<Table> columns;
  int64_t count = 0;
  for (const Table& table : tables) {
    if (Value refusal = check_array_size(count += table.count(), 1); refusal.is_error()) return refusal;
    columns.emplace_back(owners.emplace_back(table.to_array({int(table.count()), 1})), context.cells());
  }
  return owners.size() == 1 ? owners[0] : stack_blocks(columns);
}

constexpr NumberRule kIgnoreCode{.low = 0, .high = 3, .error = ErrorKind::value};
using Ignore = Single<Checked<int64_t, kIgnoreCode>>;

Value to_line(const Table& table, Opt<Ignore> ignore, Opt<Single<bool>> by_column, Axis axis) {
  const int64_t code = ignore ? int64_t(**ignore) : 0;
  const bool drops_blanks = (code & 1) != 0;
  const bool drops_errors = (code & 2) != 0;
  const Table kept = drops_blanks ? table.part(0, 0, table.filled_size()) : table;
  Value all = by_column && **by_column ? transpose(kept) : kept.to_array();
  if (all.is_error()) return all;

  const auto line = [&](size_t count) { return axis == Axis::rows ? Size{int(count), 1} : Size{1, int(count)}; };
  if (code == 0 || all.array().is_numeric()) return slice(all, 0, line(all.array().count()));
  const auto keeps = [&](const Value& value) {
    return !(drops_blanks && value.is_blank()) && !(drops_errors && value.is_error());
  };
  const std::span<const Value> values = all.array().values();
  ArrayBuilder builder(line(std::count_if(values.begin(), values.end(), keeps)));
  for (const Value& value : values) {
    if (keeps(value)) builder.push(value);
  }
  return builder.finish();
}

Value wrap(const Table& table, int64_t length, const Opt<Single<Any>>& pad_with, Axis axis) {
  if (!table.is_vector()) return value_error("range must be a single row or column");
  const int64_t lines = (table.count() + length - 1) / length;
  const Value padding = pad_with ? ***pad_with : na_error("no value is left for this place");
  const auto element = [&](int64_t index) { return index < table.count() ? table.at(index) : padding; };
  if (axis == Axis::rows) {
    return make_array(lines, length, [&](int row, int column) { return element(row * length + column); });
  }
  return make_array(length, lines, [&](int row, int column) { return element(column * length + row); });
}

using Extent = Single<Checked<int64_t, kNotNegative>>;

constexpr Builtin kFunctions[] = {
    {"ARRAY_CONSTRAIN(range, rows, columns)",
     "The top left part of an array, of at most the given size.",
     {"ARRAY_CONSTRAIN({1, 2; 3, 4}, 1, 2)", "{1, 2}"},
     [](const Table& table, Extent rows, Extent columns) {
       const Size size{int(std::min<int64_t>(*rows, table.rows())), int(std::min<int64_t>(*columns, table.columns()))};
       return table.part(0, 0, size).to_array();
     },
     {.traits = Trait::spills | Trait::only_in_sheets, .shape = ResultShape::cropped}},

    {"CHOOSECOLS(array, columns...)",
     "The given columns of an array. Negative numbers count from the right.",
     {"CHOOSECOLS({1, 2, 3}, -1, 1)", "{3, 1}"},
     [](Context& context, const Table& table, Rest<Table> columns) {
       return choose(table, columns, Axis::columns, context.conventions());
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed,
      .primitive = Primitive::choose_columns,
      .shape = ResultShape::chosen_columns}},

    {"CHOOSEROWS(array, rows...)",
     "The given rows of an array. Negative numbers count from the bottom.",
     {"CHOOSEROWS({1; 2; 3}, -1, 1)", "{3; 1}"},
     [](Context& context, const Table& table, Rest<Table> rows) {
       return choose(table, rows, Axis::rows, context.conventions());
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed,
      .primitive = Primitive::choose_rows,
      .shape = ResultShape::chosen_rows}},

    {"FLATTEN(ranges...)",
     "All the values in one column, row by row.",
     {"FLATTEN({1, 2}, 3)", "{1; 2; 3}"},
     [](Context& context, Rest<AnyTable> tables) { return flatten(context, tables); },
     {.traits = Trait::spills | Trait::only_in_sheets, .shape = ResultShape::stacked}},

    {"HSTACK(ranges...)",
     "Arrays side by side. Short ones are padded with #N/A.",
     {"HSTACK({1; 2}, {3; 4})", "{1, 3; 2, 4}"},
     [](Context& context, Rest<AnyTable> tables) { return stack(context, tables, Axis::columns); },
     {.traits = Trait::spills | Trait::xlsx_prefixed | Trait::passes_text,
      .primitive = Primitive::stack_across,
      .shape = ResultShape::stacked}},

    {"VSTACK(ranges...)",
     "Arrays one below another. Narrow ones are padded with #N/A.",
     {"VSTACK({1, 2}, {3, 4})", "{1, 2; 3, 4}"},
     [](Context& context, Rest<AnyTable> tables) { return stack(context, tables, Axis::rows); },
     {.traits = Trait::spills | Trait::xlsx_prefixed | Trait::passes_text,
      .primitive = Primitive::stack_down,
      .shape = ResultShape::stacked}},

    {"TOCOL(range, [ignore], [scan_by_column])",
     "The values in one column. Ignore 1 leaves out blanks, 2 errors and 3 both.",
     {"TOCOL({1, 2; 3, 4})", "{1; 2; 3; 4}"},
     [](const AnyTable& table, Opt<Ignore> ignore, Opt<Single<bool>> by_column) {
       return to_line(table, ignore, by_column, Axis::rows);
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed | Trait::passes_text,
      .primitive = Primitive::to_column,
      .shape = ResultShape::rearranged}},

    {"TOROW(range, [ignore], [scan_by_column])",
     "The values in one row. Ignore 1 leaves out blanks, 2 errors and 3 both.",
     {"TOROW({1, 2; 3, 4}, 0, TRUE)", "{1, 3, 2, 4}"},
     [](const AnyTable& table, Opt<Ignore> ignore, Opt<Single<bool>> by_column) {
       return to_line(table, ignore, by_column, Axis::columns);
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed | Trait::passes_text,
      .primitive = Primitive::to_row,
      .shape = ResultShape::rearranged}},

    {"TRANSPOSE(range)",
     "Swaps rows and columns.",
     {"TRANSPOSE({1, 2; 3, 4})", "{1, 3; 2, 4}"},
     [](const Table& table) { return transpose(table); },
     {.traits = Trait::spills | Trait::passes_text,
      .primitive = Primitive::transpose,
      .shape = ResultShape::rearranged}},

    {"WRAPCOLS(range, wrap_count, [pad_with])",
     "Folds a row or column into columns of the given height.",
     {"WRAPCOLS({1, 2, 3}, 2, 0)", "{1, 3; 2, 0}"},
     [](const Table& table, Single<Natural> height, const Opt<Single<Any>>& pad_with) {
       return wrap(table, *height, pad_with, Axis::columns);
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed, .shape = ResultShape::array}},

    {"WRAPROWS(range, wrap_count, [pad_with])",
     "Folds a row or column into rows of the given width.",
     {"WRAPROWS({1, 2, 3}, 2, 0)", "{1, 2; 3, 0}"},
     [](const Table& table, Single<Natural> width, const Opt<Single<Any>>& pad_with) {
       return wrap(table, *width, pad_with, Axis::rows);
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed, .shape = ResultShape::array}},
};

}  // namespace

Family reshape_functions() { return {"array", kFunctions}; }

}  // namespace sheaf
