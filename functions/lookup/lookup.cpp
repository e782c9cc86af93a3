// The functions that search for a key.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/coerce.h"
#include "functions/arguments.h"
#include "functions/lookup/search.h"

namespace sheaf {
namespace {

Value not_found(const Value& key) {
  return make_error(
      ErrorKind::na,
      [](const Value& sought) { return "did not find " + describe(sought.is_blank() ? Value("") : sought); }, key);
}

// In Sheets a lookup in a range gives a reference, so that SUM skips the text that it finds. To a number that makes no
// difference.
Value result_at(const Table& table, int row, int column) {
  const Value value = table.borrow(row, column);
  if (value.is_number() || !table.is_range()) return Value(value);
  return Range::of(table.range().at(row, column));
}

// The search of the older functions, which never find a blank. `order` is 1 for ascending data, -1 for descending
// and 0 for unsorted.
std::optional<int> classic_search(Context& context, const Table& line, const Value& key, double order) {
  if (key.is_blank()) return std::nullopt;
  if (order > 0) return search(context, line, key, Match::or_smaller, Direction::ascending);
  if (order < 0) return search(context, line, key, Match::or_larger, Direction::descending);
  return search(context, line, key, Match::wildcard, Direction::forward);
}

Value table_lookup(Context& context, const Value& key, const Table& table, double index, bool sorted, bool vertical) {
  const int length = vertical ? table.columns() : table.rows();
  if (index < 1) return value_error("index must be at least 1");
  if (index >= length + 1) {
    return ref_error(fmt::format("index must be at most {}, the range's {}", length, vertical ? "width" : "height"));
  }
  const auto found = classic_search(context, vertical ? table.column(0) : table.row(0), key, sorted ? 1 : 0);
  if (!found) return not_found(key);
  return vertical ? result_at(table, *found, int(index) - 1) : result_at(table, int(index) - 1, *found);
}

Value lookup(Context& context, const Value& key, const Table& table, const Opt<Table>& results) {
  if (is_empty_literal(table)) return no_elements();
  if (table.count() == 0) return not_found(key);
  if (results && !results->is_vector()) return na_error("result_range must be a single row or column");
  const bool wide = table.columns() > table.rows();
  const auto found = classic_search(context, wide ? table.row(0) : table.column(0), key, 1);
  if (!found) return not_found(key);
  if (!results)
    return wide ? result_at(table, table.rows() - 1, *found) : result_at(table, *found, table.columns() - 1);
  if (*found >= results->count()) return ref_error("the match lies past the end of result_range");
  return result_at(*results, *found / results->columns(), *found % results->columns());
}

constexpr NumberRule kMatchMode{.low = -1, .high = 2, .error = ErrorKind::value};
constexpr NumberRule kSearchMode{.low = -2, .high = 2, .error = ErrorKind::value};
using MatchMode = Defaulted<Checked<int64_t, kMatchMode>>;
using SearchMode = Defaulted<Checked<int64_t, kSearchMode>>;

// The position from 1, blank if the key is not there, or an error for bad arguments.
Value modern_search(Context& context, const Table& line, const Value& key, MatchMode match_mode,
                    SearchMode search_mode) {
  constexpr Match kMatches[] = {Match::or_smaller, Match::exact, Match::or_larger, Match::wildcard};
  const Match match = kMatches[match_mode.value_or(0) + 1];
  const int64_t mode = search_mode.value_or(1);
  if (is_empty_literal(line)) return no_elements();
  if (!line.is_vector()) return na_error("lookup_range must be a single row or column");
  if (mode == 0) return value_error("search_mode must be 1, -1, 2 or -2");
  const bool halves = std::abs(mode) == 2;
  if (halves && match == Match::wildcard) return value_error("a binary search cannot match wildcards");
  const Direction direction = halves ? (mode > 0 ? Direction::ascending : Direction::descending)
                                     : (mode > 0 ? Direction::forward : Direction::backward);
  const auto found = search(context, line, key, match, direction);
  return found ? Value(*found + 1) : Value();
}

Value xlookup(Context& context, const Value& key, const Table& line, const Table& results, const Opt<Lazy>& missing,
              MatchMode match_mode, SearchMode search_mode) {
  const bool vertical = line.columns() == 1 && line.rows() == results.rows();
  if (line.is_vector() && !vertical && (line.rows() != 1 || line.columns() != results.columns())) {
    return na_error("lookup_range and result_range differ in length");
  }
  Value found = modern_search(context, line, key, match_mode, search_mode);
  if (found.is_error()) return found;
  if (found.is_blank()) return missing ? missing->whole() : not_found(key);
  const int position = int(found.number()) - 1;
  const Table result = vertical ? results.row(position) : results.column(position);
  return result.count() == 1 && !result.is_range() ? result.at(0, 0) : result.to_value();
}

constexpr Builtin kFunctions[] = {
    {"VLOOKUP(search_key, range, index, [is_sorted])",
     "Finds a key in a range's first column, and gives a cell of that row. Unless is_sorted is FALSE, it takes the "
     "last key that is not larger.",
     {R"(VLOOKUP("b", {"a", 1; "b", 2}, 2, FALSE))", "2"},
     [](Context& context, const Value& key, const Table& table, double index, Opt<bool> sorted) {
       return table_lookup(context, key, table, index, sorted.value_or(true), true);
     },
     {.primitive = Primitive::lookup_in_table}},

    {"HLOOKUP(search_key, range, index, [is_sorted])",
     "Finds a key in a range's first row, and gives a cell of that column. Unless is_sorted is FALSE, it takes the "
     "last key that is not larger.",
     {R"(HLOOKUP(15, {10, 20; "low", "high"}, 2))", "low"},
     [](Context& context, const Value& key, const Table& table, double index, Opt<bool> sorted) {
       return table_lookup(context, key, table, index, sorted.value_or(true), false);
     }},

    {"LOOKUP(search_key, search_range, [result_range])",
     "Finds the last key that is not larger in a sorted row or column, and gives the result in the same position.",
     {R"(LOOKUP(25, {10, 20, 30}, {"a", "b", "c"}))", "b"},
     [](Context& context, const Value& key, const Table& table, const Opt<Table>& results) {
       return lookup(context, key, table, results);
     },
     {Trait::array_arguments}},

    {"MATCH(search_key, range, [search_type])",
     "A key's position in a row or column that is ascending (type 1, the default), unsorted (0) or descending (-1).",
     {R"(MATCH("c", {"b", "c", "a"}, 0))", "2"},
     [](Context& context, const Value& key, const Table& line, Opt<double> type) -> Value {
       if (is_empty_literal(line)) return no_elements();
       if (!line.is_vector()) return na_error("range must be a single row or column");
       const auto found = classic_search(context, line, key, std::trunc(type.value_or(1)));
       return found ? Value(*found + 1) : not_found(key);
     }},

    {"XLOOKUP(search_key, lookup_range, result_range, [missing_value], [match_mode], [search_mode])",
     "Finds a key as XMATCH does, and gives the row or column of results in that position.",
     {R"(XLOOKUP("b", {"a"; "b"}, {1, 2; 3, 4}))", "{3, 4}"},
     [](Context& context, const Value& key, const Table& line, const Table& results, Opt<Lazy> missing,
        MatchMode match_mode,
        SearchMode search_mode) { return xlookup(context, key, line, results, missing, match_mode, search_mode); },
     {.traits = Trait::xlsx_prefixed, .primitive = Primitive::lookup_in_column}},

    {"XMATCH(search_key, lookup_range, [match_mode], [search_mode])",
     "A key's position. Match mode 0 is exact, 1 or else the next larger, -1 or else the next smaller, 2 with "
     "wildcards. Search mode 1 goes forward and -1 backward; 2 and -2 halve ascending and descending data.",
     {"XMATCH(25, {30, 10, 20}, -1)", "3"},
     [](Context& context, const Value& key, const Table& line, MatchMode match_mode, SearchMode search_mode) {
       const Value found = modern_search(context, line, key, match_mode, search_mode);
       return found.is_blank() ? not_found(key) : found;
     },
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family lookup_functions() { return {"lookup", kFunctions}; }

}  // namespace sheaf
