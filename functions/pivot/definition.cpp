#include "functions/pivot/definition.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "engine/value/coerce.h"
#include "engine/value/dates.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf::pivot {
namespace {

using std::string_view;
using Method = Summary::Method;
constexpr size_t kMostOfOneKind = 100;  // row fields, column fields, values or filters

int64_t quarter_of(int64_t day) { return (civil_date(day).month + 2) / 3; }

constexpr DatePart kDateParts[] = {
    {"Year", "", [](int64_t day, int64_t) -> int64_t { return civil_date(day).year; }},
    {"Quarter", "", [](int64_t day, int64_t) { return quarter_of(day); },
     [](int64_t quarter) { return fmt::format("Q{}", quarter); }},
    {"Month", "mmm", [](int64_t day, int64_t) -> int64_t { return civil_date(day).month; }},
    {"Year-Quarter", "", [](int64_t day, int64_t) { return civil_date(day).year * 10 + quarter_of(day); },
     [](int64_t both) { return fmt::format("{}-Q{}", both / 10, both % 10); }},
    {"Year-Month", "yyyy-mmm", [](int64_t day, int64_t) { return day - civil_date(day).day; }},
    {"Year-Month-Day", "yyyy-mm-dd", [](int64_t day, int64_t) { return day; }},
    {"Day-Month", "d-mmm",
     [](int64_t day, int64_t) -> int64_t { return civil_date(day).month * 32 + civil_date(day).day; }},
    {"Day of the week", "dddd", [](int64_t day, int64_t) -> int64_t { return weekday_of(day); }},
    {"Day of the month", "", [](int64_t day, int64_t) -> int64_t { return civil_date(day).day; }},
    {"Day of the year", "", [](int64_t day, int64_t) { return day - serial_of(civil_date(day).year, 1, 0); }},
    {"Hour", "", [](int64_t, int64_t second) { return second / 3600; }},
    {"Hour-Minute", "h:mm", [](int64_t, int64_t second) { return second / 60; }},
    {"Minute", "", [](int64_t, int64_t second) { return second / 60 % 60; }},
    {"Second", "", [](int64_t, int64_t second) { return second % 60; }}};

constexpr struct {
  string_view name;
  Statistic statistic;
  Method method = Method::statistic;
} kSummaries[] = {{"SUM", Statistic::sum},         {"COUNTA", Statistic::counta},
                  {"COUNT", Statistic::count},     {"COUNTUNIQUE", Statistic::counta, Method::count_unique},
                  {"AVERAGE", Statistic::average}, {"MAX", Statistic::max},
                  {"MIN", Statistic::min},         {"MEDIAN", Statistic::sum, Method::median},
                  {"PRODUCT", Statistic::product}, {"STDEV", Statistic::stdev},
                  {"STDEVP", Statistic::stdevp},   {"VAR", Statistic::var},
                  {"VARP", Statistic::varp}};

template <class Number>
std::optional<Number> whole_as(string_view text) {
  Number number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_valid = fault == std::errc() && end == text.data() + text.size() && std::isfinite(double(number));
  return is_valid ? std::optional(number) : std::nullopt;
}

// A clause is words and commas. A name or a text with spaces stands in single quotes, and a quote in it is doubled.
class Clause {
 public:
  explicit Clause(string_view text) : text_(text), rest_(text) {}

  Value* add_to(Definition& definition) {
    Value* lambda = read(definition);
    if (!peek().empty()) expected("the end of the clause, or a name with spaces in single quotes");
    return lambda;
  }

 private:
  [[noreturn]] void expected(string_view what) const {
    const string_view next = peek();
    throw Refusal{value_error(fmt::format("in the clause {}, expected {}{}", describe(Value(text_)), what,
                                          next.empty() ? "" : ", but found " + describe(Value(next))))};
  }

  string_view peek() const {
    constexpr string_view kSpace = " \t\r\n";
    const string_view text = rest_.substr(std::min(rest_.find_first_not_of(kSpace), rest_.size()));
    if (!text.starts_with('\'')) return text.substr(0, text.starts_with(',') ? 1 : text.find_first_of(" \t\r\n,"));
    size_t end = text.find('\'', 1);
    while (end != string_view::npos && text.substr(end).starts_with("''")) end = text.find('\'', end + 2);
    return end == string_view::npos ? text : text.substr(0, end + 1);
  }

  string_view take() {
    const string_view word = peek();
    rest_.remove_prefix(size_t(word.data() - rest_.data()) + word.size());
    return word;
  }

  // Takes all these words, in any case, or none.
  bool accept(string_view words) {
    const string_view start = rest_;
    for (Clause wanted(words); !wanted.peek().empty();) {
      if (equal_ignoring_case(take(), wanted.take())) continue;
      rest_ = start;
      return false;
    }
    return true;
  }

  std::string text(string_view what) {
    const string_view word = peek();
    if (word.empty() || word == ",") expected(what);
    if (word[0] != '\'') return std::string(take());
    if (std::ranges::count(word, '\'') % 2 != 0) expected("a closing quote");
    take();
    std::string plain;
    for (size_t i = 1; i + 1 < word.size(); i += word[i] == '\'' ? 2 : 1) plain += word[i];
    return plain;
  }

  double number(string_view what, double above = -INFINITY) {
    const auto number = whole_as<double>(peek());
    if (!number || *number <= above) expected(what);
    take();
    return *number;
  }

  int count(string_view what) {
    const auto number = whole_as<int>(peek());
    if (!number || *number < 1) expected(what);
    take();
    return *number;
  }

  // A word is a number, an ISO date, a boolean, an error or `blank` if it can be.
  Value key() {
    const bool is_quoted = peek().starts_with('\'');
    std::string word = text("a key");
    if (word.empty()) return {};
    if (is_quoted) return word;
    if (equal_ignoring_case(word, "blank")) return {};
    if (const auto number = whole_as<double>(word)) return *number + 0.0;
    constexpr size_t kDateLength = 10;
    const bool has_time = word.size() > kDateLength && word[kDateLength] == 'T' && word[4] == '-';
    const Value typed = parse_input(has_time ? std::string(word).replace(kDateLength, 1, " ") : word, Conventions());
    return typed.is_text() ? Value(word) : typed;
  }

  std::vector<Value> keys() {
    std::vector<Value> all{key()};
    while (accept(",")) all.push_back(key());
    return all;
  }

  Field column() {
    const string_view word = peek();
    Field field{text("a column's header")};
    if (word.starts_with("Col")) field.position = std::max(whole_as<int>(word.substr(3)).value_or(0), 0) - 1;
    return field;
  }

  Field grouped_column() {
    Field field = column();
    while (accept("group")) {
      field.groups.push_back({text("the group's name")});
      if (!accept("of")) expected("`of` and the group's keys");
      field.groups.back().members = keys();
    }
    if (!field.groups.empty() || !accept("by")) return field;
    for (const DatePart& part : kDateParts)
      if (!field.date_part && accept(part.name)) field.date_part = &part;
    if (field.date_part) return field;
    field.buckets = {number("a part of a date, such as month, or a width above 0", 0)};
    if (accept("from")) field.buckets->first = number("a number");
    if (accept("to")) field.buckets->last = number("a higher number", field.buckets->first.value_or(-INFINITY));
    return field;
  }

  AxisField axis_field() {
    AxisField field{grouped_column()};
    while (true) {
      if (accept("descending")) {
        field.is_descending = true;
      } else if (accept("order by value")) {
        field.order_value = count("a value's number, from 1") - 1;
      } else if (accept("no subtotals")) {
        field.has_subtotals = false;
      } else if (accept("subtotal label")) {
        const size_t mark = peek().find("{}");
        if (mark == string_view::npos) expected("a text with {} for the key");
        const std::string pattern = text("a text");
        field.before_subtotal = pattern.substr(0, pattern.find("{}"));
        field.after_subtotal = pattern.substr(field.before_subtotal.size() + 2);
      } else if (accept("collapse")) {
        field.collapsed = keys();
      } else if (accept("label")) {
        field.label = text("a text");
      } else if (!accept("ascending")) {
        return field;
      }
    }
  }

  Summary with_options(Summary summary) {
    using Share = Summary::Share;
    while (true) {
      if (accept("as percent of")) {
        summary.share = accept("total")    ? Share::of_total
                        : accept("row")    ? Share::of_row
                        : accept("column") ? Share::of_column
                                           : Share::none;
        if (summary.share == Share::none) expected("total, row or column");
      } else if (accept("label")) {
        summary.label = text("a text");
      } else if (accept("format")) {
        summary.pattern = text("a pattern");
      } else {
        return summary;
      }
    }
  }

  Summary calculated() {
    Summary summary{.method = Method::lambda, .label = text("the value's name")};
    for (bool goes_on = accept("from"); goes_on; goes_on = accept(",")) summary.fields.push_back(column());
    return with_options(std::move(summary));
  }

  template <class Item>
  static Item& append(std::vector<Item>& list, Item item) {
    if (list.size() == kMostOfOneKind)
      throw Refusal{value_error(fmt::format("there may be {} clauses of one kind at most", kMostOfOneKind))};
    return list.emplace_back(std::move(item));
  }

  Value* read(Definition& definition) {
    for (const auto& [name, statistic, method] : kSummaries) {
      if (!accept(name)) continue;
      append(definition.summaries, with_options({name, method, statistic, {column()}}));
      return nullptr;
    }
    if (accept("calculate")) return &append(definition.summaries, calculated()).lambda;
    if (accept("filter")) {
      Filter& filter = append(definition.filters, {grouped_column()});
      if (!accept("hide")) return &filter.lambda;
      filter.hidden = keys();
    } else if (accept("rows")) {
      append(definition.rows.fields, axis_field());
    } else if (accept("columns")) {
      append(definition.columns.fields, axis_field());
    } else if (accept("no total row")) {
      definition.rows.has_total = false;
    } else if (accept("no total column")) {
      definition.columns.has_total = false;
    } else if (accept("total label")) {
      definition.total_label = text("a text");
    } else if (accept("values label")) {
      definition.values_label = text("a text");
    } else if (accept("unknown")) {
      const int rows = count("a number of rows");
      if (!accept("by")) expected("`by` and a number of columns");
      definition.unknown_size = {rows, count("a number of columns")};
      definition.unknown_cause = text("the cause");
    } else {
      expected("rows, columns, filter, calculate, or a summary such as sum or counta");
    }
    return nullptr;
  }

  string_view text_;
  string_view rest_;
};

}  // namespace

Value* Definition::add(string_view clause) { return Clause(clause).add_to(*this); }

}  // namespace sheaf::pivot
