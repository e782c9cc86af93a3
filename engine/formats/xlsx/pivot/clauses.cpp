#include "engine/formats/xlsx/pivot/clauses.h"

#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/compile/binder.h"
#include "engine/formats/literal.h"
#include "engine/formats/scan.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"
#include "engine/syntax/scan.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/locales.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
using Words = std::pair<string_view, string_view>;
constexpr size_t kMostReadings = 40;
constexpr size_t kMostFields = 100;  // of one kind, as PIVOTTABLE takes

// The file's words, and those of a clause.
constexpr Words kDateParts[] = {{"years", "Year"}, {"quarters", "Quarter"}, {"months", "Month"},  {"days", "Day-Month"},
                                {"hours", "Hour"}, {"minutes", "Minute"},   {"seconds", "Second"}};
constexpr Words kSummaries[] = {{"", "SUM"},           {"sum", "SUM"},         {"average", "AVERAGE"},
                                {"count", "COUNTA"},   {"countNums", "COUNT"}, {"max", "MAX"},
                                {"min", "MIN"},        {"product", "PRODUCT"}, {"stdDev", "STDEV"},
                                {"stdDevp", "STDEVP"}, {"var", "VAR"},         {"varp", "VARP"}};
constexpr Words kShares[] = {{"", ""},
                             {"normal", ""},
                             {"percentOfTotal", " as percent of total"},
                             {"percentOfRow", " as percent of row"},
                             {"percentOfCol", " as percent of column"}};
constexpr Words kComparisons[] = {{"equal", "="},
                                  {"lessthan", "<"},
                                  {"lessthanorequal", "<="},
                                  {"greaterthan", ">"},
                                  {"greaterthanorequal", ">="},
                                  {"olderthan", "<"},
                                  {"olderthanorequal", "<="},
                                  {"newerthan", ">"},
                                  {"newerthanorequal", ">="}};
// The groups that the export cannot write, the most usual first.
constexpr string_view kLostDateParts[] = {"year-month",     "day of the week", "year-quarter",
                                          "year-month-day", "day-month",       "day of the month"};

// Labels in other languages. One is used only if the file holds that very text.
constexpr string_view kTotalLabels[] = {"Grand Total",
                                        "Total geral",
                                        "Suma total",
                                        "Total general",
                                        "Total général",
                                        "Gesamtsumme",
                                        "Totale generale",
                                        "Eindtotaal",
                                        "Suma całkowita",
                                        "Genel Toplam",
                                        "Total Keseluruhan",
                                        "Tổng cộng",
                                        "Итого",
                                        "Загальний підсумок",
                                        "総計",
                                        "总计",
                                        "總和",
                                        "총계"};
constexpr string_view kValuesLabels[] = {"Values", "Valores", "Valeurs",  "Werte",
                                         "Valori", "Waarden", "Значения", "値"};
constexpr Words kSubtotalLabels[] = {{"", " Total"},     {"Total de ", ""}, {"Total ", ""},  {"Total pour ", ""},
                                     {"Summe für ", ""}, {"Totale ", ""},   {"Totaal ", ""}, {"Всего (", ")"},
                                     {"", " の合計"},    {"", " 总计"}};
constexpr Words kDatePartLabels[] = {{"Year", "Ano"},        {"Year", "Año"},    {"Year", "Année"},
                                     {"Year", "Jahr"},       {"Year", "Anno"},   {"Quarter", "Trimestre"},
                                     {"Quarter", "Quartal"}, {"Month", "Mês"},   {"Month", "Mes"},
                                     {"Month", "Mois"},      {"Month", "Monat"}, {"Month", "Mese"}};

std::optional<string_view> translate(std::span<const Words> words, string_view word) {
  const auto found = std::ranges::find(words, word, &Words::first);
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

std::string in_quotes(string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

std::string argument(const std::string& clause) { return as_literal(Value(clause)); }

std::string with_test(const std::string& field, string_view test) {
  return fmt::format("{}, LAMBDA(x, {})", argument("filter " + field), test);
}

std::string key_word(const CacheItem& item) {
  if (item.type == 'm') return "blank";
  if (item.type == 'b') return item.text == "1" || item.text == "true" ? "true" : "false";
  if (item.type == 'e' && parse_error_code(item.text)) return item.text;
  if (const auto number = item.type == 'n' ? to_number(item.text) : std::nullopt) return exact_number(*number);
  if (item.type != 'd' || item.text.find_first_not_of("0123456789-:.TZ") != std::string::npos || item.text.empty())
    return in_quotes(item.text);
  const std::string moment = item.text.substr(0, item.text.find('Z'));
  return moment.substr(0, moment.find("T00:00:00"));
}

// Google writes the year 2031 as 131, and the first quarter as Qtr1. The first and last group hold no date.
std::string date_group_word(const CacheField& field, int index, const Locale& locale) {
  const std::string& text = field.groups[index].text;
  const auto number = to_number(text);
  if (field.group_by == "years" && number) return exact_number(*number < 1000 ? *number + 1900 : *number);
  if (field.group_by == "quarters" && text.starts_with("Qtr")) return in_quotes('Q' + text.substr(3));
  if (field.group_by == "months" && index >= 1 && index <= 12)
    return in_quotes(calendar_names(locale).short_months[index - 1]);
  return text == "(blank)" ? "blank" : in_quotes(text);
}

// A variable that reads like the header, where the language allows that.
std::string variable_for(const std::string& header, int column) {
  std::string name = to_lower(header);
  std::ranges::replace(name, ' ', '_');
  const bool is_plain = std::ranges::all_of(name, [](char c) { return is_ascii_letter(c) || c == '_'; });
  return is_plain && parse_or_spoil(name)->root().kind == SyntaxKind::name ? name
                                                                           : fmt::format("column_{}", column + 1);
}

// A column stands for its rows inside an argument that takes many values, and elsewhere for their sum.
void sum_bare_columns(const BoundFormula& bound, const SyntaxNode& node, size_t column_count, Rewriter& rewriter) {
  const Meaning& meaning = bound.meaning(node);
  if (node.kind == SyntaxKind::name && meaning.is_variable() && size_t(meaning.binding) < column_count)
    rewriter.replace(node.span, fmt::format("SUM({})", bound.formula().text(node.span)));
  const Builtin* builtin =
      node.kind == SyntaxKind::call && meaning.builtin && meaning.builtin->accepts(node.child_count) ? meaning.builtin
                                                                                                     : nullptr;
  for (size_t i = 0; i < node.child_count; ++i) {
    const Passing passing = builtin ? builtin->passing_of(i) : Passing::scalar;
    if (passing == Passing::scalar || passing == Passing::single || passing == Passing::lazy)
      sum_bare_columns(bound, bound.formula().child(node, i), column_count, rewriter);
  }
}

template <class Visit>
void for_each_starting(const Texts& texts, string_view start, Visit visit) {
  for (auto text = texts.lower_bound(start); text != texts.end() && text->starts_with(start); ++text) visit(*text);
}

}  // namespace

Clauses::Clauses(Book& book, const PivotDefinition& table, const PivotCache& cache, const Texts& texts,
                 std::string source, std::optional<Range> cells)
    : book_(book), table_(table), cache_(cache), texts_(texts), source_(std::move(source)), cells_(cells) {}

const CacheField& Clauses::cached(int field) const {
  if (size_t(field) >= cache_.fields.size()) throw Unsupported{"it has a field that its source lacks"};
  return cache_.fields[field];
}

const PivotField& Clauses::shown(int field) const {
  if (size_t(field) >= table_.fields.size()) throw Unsupported{"it has a field that is not defined"};
  return table_.fields[field];
}

int Clauses::column_of(int field) const { return cached(field).base >= 0 ? cached(field).base : field; }

std::string Clauses::header(int field) const { return cached(column_of(field)).name; }

// By its header, unless that is calculated or may mean another column.
std::string Clauses::name(int field) const {
  const int column = column_of(field);
  if (!cached(column).formula.empty() || column_of(column) != column)
    throw Unsupported{"it groups what is no column of its source"};
  const auto header_of = [&](int index) {
    return cells_ && index < cells_->columns() ? book_.workbook().input(cells_->at(0, index)) : Value();
  };
  const Value own = header_of(column);
  bool is_distinct = own.is_text() && !own.text().empty();
  for (int other = 0; other < column && is_distinct; ++other) is_distinct = !identical(header_of(other), own);
  if (!is_distinct) return fmt::format("Col{}", column + 1);
  return std::ranges::all_of(own.text(), is_ascii_letter) ? std::string(own.text()) : in_quotes(own.text());
}

std::string Clauses::grouping(int field) const {
  const CacheField& own = cached(field);
  if (own.group_by == "range") {
    return fmt::format(" by {}{}{}", exact_number(own.interval), own.start ? " from " + exact_number(*own.start) : "",
                       own.end ? " to " + exact_number(*own.end) : "");
  }
  if (!own.group_by.empty()) {
    const auto part = translate(kDateParts, own.group_by);
    if (!part || own.interval != 1)
      throw Unsupported{fmt::format("it groups dates by {} {}", own.interval, own.group_by)};
    return " by " + to_lower(*part);
  }
  std::map<int, std::string> members;  // by group
  const std::vector<CacheItem>& items = cached(column_of(field)).items;
  for (size_t i = 0; i < std::min(own.group_of_item.size(), items.size()); ++i) {
    const int group = own.group_of_item[i];
    if (size_t(group) >= own.groups.size() || own.groups[group].text == items[i].text) continue;
    std::string& list = members[group];
    list += (list.empty() ? "" : ", ") + key_word(items[i]);
  }
  std::string text;
  for (const auto& [group, list] : members)
    text += fmt::format(" group {} of {}", in_quotes(own.groups[group].text), list);
  return text;
}

// Those that have the flag.
std::string Clauses::keys(int field, bool PivotField::Item::*flag) const {
  const CacheField& own = cached(field);
  const std::vector<CacheItem>& items = own.groups.empty() ? own.items : own.groups;
  std::string list;
  for (const PivotField::Item& item : shown(field).items) {
    if (!(item.*flag) || size_t(item.index) >= items.size()) continue;
    if (own.group_by == "range") throw Unsupported{"it hides or collapses a group of numbers"};
    const bool is_date_group = !own.group_by.empty() && !own.groups.empty();
    list += list.empty() ? "" : ", ";
    list += is_date_group ? date_group_word(own, item.index, book_.workbook().conventions().locale())
                          : key_word(items[item.index]);
  }
  return list;
}

// Empty where PIVOTTABLE gives that title by itself.
std::string Clauses::title(int field) const {
  if (const auto part = translate(kDateParts, cached(field).group_by)) {
    if (texts_.contains(fmt::format("{} - {}", header(field), *part))) return "";
    for (const auto& [english, other] : kDatePartLabels)
      if (std::string text = fmt::format("{} - {}", header(field), other); english == *part && texts_.contains(text))
        return text;
    return "";
  }
  const std::string own = shown(field).name.value_or(cached(field).name);
  if (cached(field).group_by == "range") return own == header(field) ? "" : own;
  return own == header(field) && column_of(field) == field ? "" : own;
}

std::string Clauses::axis_clause(string_view keyword, int field, bool is_last, const PivotReading& reading) const {
  const PivotField& own = shown(field);
  std::string clause = fmt::format("{} {}{}", keyword, name(field), grouping(field));
  std::string label = title(field);
  if (const auto lost = reading.date_groups.find(field); lost != reading.date_groups.end()) {
    clause += " by " + lost->second.part;
    label =
        equal_ignoring_case(lost->second.title, header(field) + " - " + lost->second.part) ? "" : lost->second.title;
  }
  if (own.order_value >= 0) clause += fmt::format(" order by value {}", own.order_value + 1);
  if (own.is_descending != (reading.reversed == field)) clause += " descending";
  if (!is_last && !own.has_subtotals) clause += " no subtotals";
  if (const std::string list = is_last ? "" : keys(field, &PivotField::Item::is_collapsed); !list.empty())
    clause += " collapse " + list;
  const auto subtotal = std::ranges::find_if(kSubtotalLabels, [&](const Words& around) {
    return !is_last && std::ranges::any_of(cached(field).items, [&](const CacheItem& item) {
      return item.type == 's' && texts_.contains(fmt::format("{}{}{}", around.first, item.text, around.second));
    });
  });
  if (subtotal != std::begin(kSubtotalLabels) && subtotal != std::end(kSubtotalLabels) &&
      !texts_.contains(kTotalLabels[0]))
    clause += " subtotal label " + in_quotes(fmt::format("{}{{}}{}", subtotal->first, subtotal->second));
  return label.empty() ? clause : clause + " label " + in_quotes(label);
}

// A LAMBDA of the columns that the formula names, bare or in single quotes. Lists those in `columns`.
std::string Clauses::calculation(const CacheField& field, std::string& columns) const {
  std::vector<std::string> variables;
  std::map<int, std::string> variable_of;
  std::string body;
  string_view rest = scan::trim(field.formula);
  scan::skip(rest, "=");
  while (!rest.empty()) {
    const char first = rest[0];
    const bool is_quoted = first == '"' || first == '\'';
    const string_view piece = is_quoted ? scan::take(rest, 1 + scan_to_closing_quote(rest.substr(1), first))
                              : scan::is_word(first) ? scan::take_while(rest, scan::is_word)
                                                     : scan::take(rest, 1);
    const std::string word = first == '\'' && piece.size() > 1 ? unquote(piece, '\'') : std::string(piece);
    const auto found = std::ranges::find_if(
        cache_.fields, [&](const CacheField& other) { return equal_ignoring_case(other.name, word); });
    const bool may_be_column = first == '\'' || (scan::is_word(first) && !to_number(piece));
    if (!may_be_column || found == cache_.fields.end() || scan::trim(rest).starts_with('(') || rest.starts_with('!')) {
      body += piece;
      continue;
    }
    const int column = int(found - cache_.fields.begin());
    if (!found->formula.empty()) throw Unsupported{fmt::format("its calculated field {} reads another", field.name)};
    if (!variable_of.contains(column)) {
      std::string variable = variable_for(found->name, column);
      if (std::ranges::count(variables, variable) > 0) variable = variable_for("", column);
      variables.push_back(variable_of[column] = variable);
      columns += (columns.empty() ? " from " : ", ") + name(column);
    }
    body += variable_of[column];
  }
  const FormulaPtr formula = parse_or_spoil(body);
  if (!formula->fault.empty())
    throw Unsupported{fmt::format("its calculated field {} does not parse: {}", field.name, formula->fault)};
  Rewriter rewriter(formula->source);
  sum_bare_columns(BoundFormula(book_.workbook().scope(), *formula, 0, variables), formula->root(), variables.size(),
                   rewriter);
  std::string lambda = "LAMBDA(";
  for (const std::string& variable : variables) lambda += variable + ", ";
  return lambda + rewriter.result() + ')';
}

std::string Clauses::value_argument(const DataField& value) const {
  const auto summary = translate(kSummaries, value.subtotal);
  const auto share = translate(kShares, value.show_as);
  if (!summary) throw Unsupported{"it summarises by " + value.subtotal};
  if (!share) throw Unsupported{"it shows a value as " + value.show_as};
  const CacheField& field = cached(value.field);
  std::string options(*share);
  const Format format = format_with_id(book_, value.format_id);
  const std::string pattern = book_.workbook().conventions().pattern_text(format);
  if (!pattern.empty() && (share->empty() || pattern != "0.00%")) options += " format " + in_quotes(pattern);

  const std::string usual = fmt::format("{} of {}", *summary, field.name);
  const bool is_usual = value.name == usual || value.name.empty();
  if (!field.formula.empty()) {
    std::string columns;
    const std::string lambda = calculation(field, columns);
    return argument(fmt::format("calculate {}{}{}", in_quotes(is_usual ? field.name : value.name), columns, options)) +
           ", " + lambda;
  }
  // The file names a value in English, whatever the table showed.
  std::string label = is_usual ? "" : value.name;
  if (is_usual && !texts_.contains(usual) && !texts_.contains(kTotalLabels[0])) {
    const auto consider = [&](string_view text) { label = label.empty() || text.size() < label.size() ? text : label; };
    for_each_starting(texts_, fmt::format("{} ", *summary), [&](string_view text) {
      if (text.ends_with(' ' + field.name) && !text.starts_with(fmt::format("{} of ", *summary))) consider(text);
    });
    for_each_starting(texts_, field.name, [&](string_view text) {
      if (text.ends_with(fmt::format(" {}", *summary))) consider(text);
    });
  }
  if (!label.empty()) options += " label " + in_quotes(label);
  return argument(fmt::format("{} {}{}", to_lower(*summary), name(value.field), options));
}

// What a key `x` must satisfy. An operand that reads as a number is compared with numbers alone.
std::string Clauses::test(const Condition& condition) const {
  const std::string lower = to_lower(condition.type);
  string_view type = lower;
  const bool is_date = scan::skip(type, "date");
  scan::skip(type, "caption");
  const bool is_negated = scan::skip(type, "not");
  const auto operand = [&](size_t index) { return index < condition.operands.size() ? condition.operands[index] : ""; };
  const auto number = [&](size_t index) -> std::optional<Value> {
    if (const auto plain = to_number(operand(index))) return *plain;
    const auto english = parse_number(operand(index), Conventions());
    return english ? english : parse_number(operand(index), book_.workbook().conventions());
  };
  const auto compared = [&](string_view symbol, size_t index) {
    const std::optional<Value> bound = number(index);
    if (!bound)
      return fmt::format("x {} {}", symbol, as_literal(scan::trim(operand(index)).empty() ? "" : operand(index)));
    return fmt::format("IF(ISNUMBER(x), {} {} {}, FALSE)", is_date ? "INT(x)" : "x", symbol,
                       exact_number(bound->number()));
  };
  const std::string text = as_literal(operand(0));
  std::string test;
  if (const auto symbol = translate(kComparisons, type))
    test = compared(*symbol, 0);
  else if (type == "between")
    test = fmt::format("AND({}, {})", compared(">=", 0), compared("<=", 1));
  else if (type == "contains")
    test = fmt::format("ISNUMBER(FIND(LOWER({}), LOWER(x)))", text);
  else if (type == "beginswith" || type == "endswith")
    test = fmt::format("{}(x, {}) = {}", type == "beginswith" ? "LEFT" : "RIGHT", text_length(operand(0)), text);
  else
    throw Unsupported{"it has a filter of the kind " + condition.type};
  return is_negated ? fmt::format("NOT({})", test) : test;
}

std::vector<std::string> Clauses::arguments(const PivotReading& reading) const {
  if (!table_.unsupported.empty()) throw Unsupported{table_.unsupported};
  if (std::max({table_.rows.size(), table_.columns.size(), table_.values.size(), table_.pages.size(),
                table_.conditions.size()}) > kMostFields)
    throw Unsupported{fmt::format("it has over {} fields of one kind", kMostFields)};
  std::vector<std::string> all;
  all.reserve(table_.rows.size() + table_.columns.size());
  for (const int& field : table_.rows)
    all.push_back(argument(axis_clause("rows", field, &field == &table_.rows.back(), reading)));
  for (const int& field : table_.columns)
    all.push_back(argument(axis_clause("columns", field, &field == &table_.columns.back(), reading)));
  for (const DataField& value : table_.values) all.push_back(value_argument(value));
  for (int field = 0; field < int(std::min(table_.fields.size(), cache_.fields.size())); ++field)
    if (const std::string list = keys(field, &PivotField::Item::is_hidden); !list.empty())
      all.push_back(argument(fmt::format("filter {}{} hide {}", name(field), grouping(field), list)));
  for (const Condition& condition : table_.conditions) all.push_back(with_test(name(condition.field), test(condition)));
  all.insert(all.end(), reading.filters.begin(), reading.filters.end());

  if (!table_.has_total_row && !table_.rows.empty()) all.push_back(argument("no total row"));
  if (!table_.has_total_column && !table_.columns.empty()) all.push_back(argument("no total column"));
  const auto add_label = [&](string_view keyword, std::span<const string_view> labels) {
    const auto found = std::ranges::find_if(labels, [&](string_view label) { return texts_.contains(label); });
    if (found != labels.begin() && found != labels.end())
      all.push_back(argument(fmt::format("{} label {}", keyword, in_quotes(*found))));
  };
  add_label("total", kTotalLabels);
  if (!table_.columns.empty() && table_.values.size() > 1) add_label("values", kValuesLabels);
  return all;
}

std::string Clauses::call(const std::vector<std::string>& arguments) const {
  std::string text = "PIVOTTABLE(" + source_;
  for (const std::string& one : arguments) text += ",\n  " + one;
  return text + "\n)";
}

std::string Clauses::refusal() const {
  try {
    arguments({});
    return "";
  } catch (const Unsupported& unsupported) {
    return unsupported.cause;
  }
}

std::string Clauses::formula(const PivotReading& reading) const { return call(arguments(reading)); }

// The other clauses stay, for whoever wants to mend the table.
std::string Clauses::failure(Size size, string_view cause) const {
  std::vector<std::string> all = refusal().empty() ? arguments({}) : std::vector<std::string>();
  all.insert(all.begin(), argument(fmt::format("unknown {} by {} {}", size.rows, size.columns, in_quotes(cause))));
  return call(all);
}

std::vector<std::string> Clauses::slicer_arguments(const std::vector<TableFilter>& slicers) const {
  std::vector<std::string> all;
  for (const TableFilter& table : slicers) {
    const auto range = cells_ ? range_of(table.range, cells_->sheet) : std::nullopt;
    if (!range || !range->overlaps(*cells_)) continue;
    for (const ColumnFilter& filter : table.columns) {
      std::string tests;
      try {
        for (const std::string& text : filter.shown)
          tests += (tests.empty() ? "" : ", ") + ("TO_TEXT(x) = " + as_literal(text));
        for (const Condition& condition : filter.conditions) tests += (tests.empty() ? "" : ", ") + test(condition);
        if (tests.empty() || all.size() == kMostFields) continue;
        all.push_back(with_test(name(range->left + filter.column - cells_->left),
                                fmt::format("{}({})", filter.needs_all ? "AND" : "OR", tests)));
      } catch (const Unsupported&) {
        return {};  // it is only a guess that this filter belongs to the pivot table
      }
    }
  }
  return all;
}

std::vector<PivotReading> Clauses::readings(const std::vector<TableFilter>& slicers, bool prefers_slicers) const {
  std::vector<PivotReading> all(1);
  // Each guess is a way to change a reading, and every reading so far is tried with each of them.
  const auto branch = [&](size_t count, auto guess) {
    const std::vector<PivotReading> before = std::exchange(all, {});
    for (size_t i = 0; i < count; ++i)
      for (const PivotReading& reading : before)
        if (all.size() < kMostReadings) guess(i, all.emplace_back(reading));
  };
  std::vector<int> fields = table_.rows;
  fields.insert(fields.end(), table_.columns.begin(), table_.columns.end());

  // A title such as "Day - Year-Month" is all that is left of such a group.
  for (const int field : fields) {
    const auto has = [&](char type) { return std::ranges::count(cached(field).items, type, &CacheItem::type) > 0; };
    if (cached(field).base >= 0 || !cached(field).group_by.empty() || (has('n') && !has('d'))) continue;
    std::vector<std::optional<PivotReading::DateGroup>> guesses, doubtful;
    for_each_starting(texts_, header(field) + " - ", [&](string_view text) {
      if (std::ranges::count(cache_.fields, text, &CacheField::name) > 0 ||
          guesses.size() + doubtful.size() > kMostReadings)
        return;
      const std::string part = to_lower(text.substr(header(field).size() + 3));
      const bool is_written =
          std::ranges::any_of(kDateParts, [&](const Words& words) { return to_lower(words.second) == part; });
      if (is_written || std::ranges::count(kLostDateParts, part) > 0)
        (is_written && has('d') ? doubtful : guesses).push_back({{part, std::string(text)}});
      else if (has('d'))
        for (const string_view lost : kLostDateParts) doubtful.push_back({{std::string(lost), std::string(text)}});
    });
    guesses.emplace_back();
    guesses.insert(guesses.end(), doubtful.begin(), doubtful.end());
    branch(guesses.size(), [&](size_t i, PivotReading& reading) {
      if (guesses[i]) reading.date_groups[field] = *guesses[i];
    });
  }
  // A page field that hides nothing may have had a condition, and the usual one is that the cell is not empty.
  for (const int field : table_.pages) {
    if (size_t(field) >= std::min(table_.fields.size(), cache_.fields.size()) || cached(field).base >= 0 ||
        !cached(field).formula.empty() || std::ranges::count(table_.conditions, field, &Condition::field) > 0 ||
        !keys(field, &PivotField::Item::is_hidden).empty())
      continue;
    branch(2, [&](size_t i, PivotReading& reading) {
      if (i == 1) reading.filters.push_back(argument(fmt::format("filter {} hide blank", name(field))));
    });
  }
  if (const std::vector<std::string> sliced = slicer_arguments(slicers); !sliced.empty()) {
    branch(2, [&](size_t i, PivotReading& reading) {
      if ((i == 0) == prefers_slicers) reading.filters.insert(reading.filters.end(), sliced.begin(), sliced.end());
    });
  }
  for (const int field : fields) {
    if (shown(field).order_value < 0 || shown(field).is_descending) continue;
    branch(2, [&](size_t i, PivotReading& reading) { reading.reversed = i == 1 ? field : reading.reversed; });
  }
  return all;
}

}  // namespace sheaf::xlsx
