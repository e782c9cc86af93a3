// Totals that read ranges where they lie, and that extend the last total when a range has only grown
// downward, or one row of it to the right.
#include "functions/totals.h"

#include <map>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/coerce.h"
#include "engine/value/sparkline.h"
#include "functions/arguments.h"
#include "functions/prefix.h"

namespace sheaf {
namespace {

template <Total kTotal>
struct Totaller {
  void add_direct(const Value& value, Context& context) {
    if (!value.is_blank() && !is_sparkline(value)) add(coerce_to_spelt_number(value, context));
  }
  void add(const Value& value) {
    if (value.is_error()) error = value;
    if (value.is_number()) total.add({{value.number()}}, value.format());
  }
  void add(std::span<const double> numbers, Format format) {
    has_empty_array |= numbers.empty();
    total.add(numbers, format);
  }
  bool failed() const { return error.is_error(); }
  Value result() const {
    constexpr bool kPicks = kTotal == Total::min || kTotal == Total::max;
    if (kPicks && has_empty_array && total.count == 0 && !failed()) return ref_error("the array is empty");
    return failed() ? error : total.result();
  }

  RunningTotal<kTotal> total;
  Value error;
  bool has_empty_array = false;
};

template <bool kCountsAll>
struct ValueCount {
  void add_direct(const Value& value, Context& context) {
    const bool converts = value.is_boolean() || (value.is_text() && !value.text().empty());
    add(converts && !kCountsAll ? to_number(value, context.conventions()) : value);
  }
  void add(const Value& value) { count += kCountsAll ? !value.is_blank() : value.is_number(); }
  void add(std::span<const double> numbers, Format /*format*/) {
    count += std::count_if(numbers.begin(), numbers.end(), [](double number) { return !std::isnan(number); });
  }
  bool failed() const { return false; }
  Value result() const { return count; }

  int64_t count = 0;
};

template <class State>
void add_elements(State& state, const Table& table) {
  const Table filled = table.part(0, 0, table.filled_size());
  for (int64_t index = 0; index < filled.count() && !state.failed();) {
    const CellBlock cells = filled.block(index);
    if (cells.numbers) state.add({cells.numbers, size_t(cells.count)}, cells.format);
    for (int i = 0; cells.values && i < cells.count && !state.failed(); ++i) state.add(cells.values[i]);
    index += cells.count;
  }
}

template <class State>
State total_down(Context& context, const Table& range) {
  return context.cached<Prefix<State>>(range.row(0))->extend_to(range, &Size::rows, add_elements<State>);
}

// A block is calculated column by column, so all its rows grow at once. They share one entry of the cache.
template <class State>
State total_across(Context& context, const Table& row) {
  constexpr size_t kMostRows = 1 << 16;
  const Cell first = row.range().corner();
  const Table sheet(Range::of({first.sheet, 0, 0}, {kMaxRows, kMaxColumns}), context.cells());
  const auto prefixes = context.cached<std::map<Cell, Prefix<State>>>(sheet);
  if (prefixes->size() == kMostRows) prefixes->clear();
  return (*prefixes)[first].extend_to(row, &Size::columns, add_elements<State>);
}

using Terms = Passed<AnyTable::kParameter>;

template <class State>
constexpr auto kFold = [](Context& context, Rest<Terms> arguments) {
  constexpr int kLeastRowsKept = 128;
  constexpr int kLeastColumnsKept = 64;
  State state;
  for (size_t i = 0; i < arguments.size() && !state.failed(); ++i) {
    const Value& terms = *arguments[i];
    const Table table(terms, context.cells());
    if (terms.is_array() && terms.array().is_numeric()) {
      state.add(terms.array().numbers(), terms.array().format());
    } else if (table.is_single_value()) {
      state.add_direct(table.borrow(0, 0), context);
    } else if (i == 0 && table.is_range() && table.rows() >= kLeastRowsKept) {
      state = total_down<State>(context, table);
    } else if (i == 0 && table.is_range() && table.rows() == 1 && table.columns() >= kLeastColumnsKept) {
      state = total_across<State>(context, table);
    } else {
      add_elements(state, table);
    }
  }
  return state.result();
};

constexpr Builtin kMath[] = {
    {"SUM(values...)",
     "Adds numbers. Text and booleans in ranges are skipped.",
     {"SUM(1, {2, 3})", "6"},
     kFold<Totaller<Total::sum>>,
     {.primitive = Primitive::sum}},
    {"PRODUCT(factors...)",
     "Multiplies numbers.",
     {"PRODUCT(2, {3, 4})", "24"},
     kFold<Totaller<Total::product>>,
     {.primitive = Primitive::product}},
};

constexpr Builtin kStatistical[] = {
    {"MIN(values...)",
     "The least number, or 0 if there is none.",
     {"MIN(4, {2, 3})", "2"},
     kFold<Totaller<Total::min>>,
     {.primitive = Primitive::minimum}},
    {"MAX(values...)",
     "The greatest number, or 0 if there is none.",
     {"MAX(1, {5, 3})", "5"},
     kFold<Totaller<Total::max>>,
     {.primitive = Primitive::maximum}},
    {"AVERAGE(values...)",
     "The arithmetic mean.",
     {"AVERAGE(1, 2)", "1.5"},
     kFold<Totaller<Total::average>>,
     {.primitive = Primitive::average}},
    {"COUNT(values...)",
     "How many values are numbers.",
     {R"(COUNT({1, "a", 2}))", "2"},
     kFold<ValueCount<false>>,
     {.primitive = Primitive::count}},
    {"COUNTA(values...)",
     "How many values are not blank.",
     {R"(COUNTA({1, "a", 2}))", "3"},
     kFold<ValueCount<true>>,
     {.primitive = Primitive::count_all}},
};

}  // namespace

Family math_totals() { return {"math", kMath}; }
Family statistical_totals() { return {"statistical", kStatistical}; }

}  // namespace sheaf
