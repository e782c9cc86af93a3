// The second step from Excel's formulas to Sheets': the functions and operators that Sheets lacks, or means otherwise.
//
// A call of one of Excel's functions that has no spelling here keeps its _xlfn. prefix. It is then unknown, as a
// script's function is: its cell holds the stored result until an edit, and after that an error with the name.
#include <fmt/format.h>

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/compile/binder.h"
#include "engine/formats/scan.h"
#include "engine/formats/xlsx/excel/excel.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
using Texts = std::vector<std::string>;

std::string joined(std::span<const std::string> texts) {
  std::string list;
  for (const std::string& text : texts) list += (&text == texts.data() ? "" : ",") + text;
  return list;
}

// Puts the arguments for $1, $2 and so on. One that is used twice is bound by LET, unless it is short and plain.
std::string expand(string_view pattern, Texts arguments) {
  std::string bindings;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string mark = fmt::format("${}", i + 1);
    const auto is_plain = [](char c) { return scan::is_word(c) || c == '$' || c == ':' || c == '!' || c == '-'; };
    if (pattern.find(mark) == pattern.rfind(mark) || std::ranges::all_of(arguments[i], is_plain)) continue;
    const std::string name = fmt::format("argument_{}", i + 1);
    bindings += fmt::format("{}, {}, ", name, std::exchange(arguments[i], name));
  }
  std::string text;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    text += scan::skip(pattern, "$") ? string_view(arguments.at(pattern[0] - '1')) : pattern.substr(0, 1);
  }
  return bindings.empty() ? text : fmt::format("LET({}{})", bindings, text);
}

// A call being translated.
struct Call {
  bool has(size_t i) const { return i < texts.size() && formula.child(node, i).kind != SyntaxKind::omitted; }
  std::string at(size_t i, string_view if_omitted) const { return has(i) ? texts[i] : std::string(if_omitted); }
  // Of an argument that is written as a number or a boolean.
  std::optional<int> integer(size_t i) const {
    if (!has(i) || formula.child(node, i).kind != SyntaxKind::literal) return {};
    const Value& value = formula.literals[formula.child(node, i).payload];
    if (!value.is_boolean() && !(value.is_number() && value.number() < 1e6)) return {};
    return int(value.number());
  }
  // The elements of an argument that is an array constant, or else just the argument.
  Texts list(size_t i, string_view if_omitted) const {
    if (!has(i) || formula.child(node, i).kind != SyntaxKind::array) return {at(i, if_omitted)};
    Texts elements;
    const SyntaxNode& array = formula.child(node, i);
    for (size_t row = 0; row < array.child_count; ++row)
      for (size_t column = 0; column < formula.child(array, row).child_count; ++column)
        elements.emplace_back(formula.text(formula.child(formula.child(array, row), column).span));
    return elements;
  }

  const Formula& formula;
  const SyntaxNode& node;
  const Texts& texts;
};

using Translation = std::optional<std::string>;

// Excel's order is 1 or -1, and Sheets would take both for TRUE.
std::string is_ascending(const std::string& order) {
  return order == "1" ? "TRUE" : order == "-1" ? "FALSE" : fmt::format("({}) > 0", order);
}

Translation sort(const Call& call) {
  const Texts columns = call.list(1, "1"), orders = call.list(2, "1");
  if (orders.size() != 1 && orders.size() != columns.size()) return {};
  std::string keys;
  for (size_t i = 0; i < columns.size(); ++i)
    keys += fmt::format(", {}, {}", columns[i], is_ascending(orders[i % orders.size()]));
  const Texts arguments{call.texts[0], keys, call.at(3, "")};
  const std::string by_rows = "SORT($1$2)", by_columns = "TRANSPOSE(SORT(TRANSPOSE($1)$2))";
  if (!call.has(3) || call.integer(3))
    return expand(call.integer(3).value_or(0) != 0 ? by_columns : by_rows, arguments);
  return fmt::format("IF({}, {}, {})", arguments[2], expand(by_columns, arguments), expand(by_rows, arguments));
}

// The keys are columns, or else rows by which the columns are sorted.
Translation sort_by(const Call& call) {
  std::string down, across;
  for (size_t i = 1; i < call.texts.size(); i += 2) {
    const std::string order = is_ascending(call.at(i + 1, "1")), key = i == 1 ? "key_" : call.texts[i];
    down += fmt::format(", {}, {}", key, order);
    across += fmt::format(", TRANSPOSE({}), {}", key, order);
  }
  // Sheets takes a key of one cell for a column's number.
  return fmt::format(
      "ARRAYFORMULA(LET(array_, {}, key_, {}, IF(ROWS(key_) > 1, SORT(array_{}), IF(COLUMNS(key_) > 1, "
      "TRANSPOSE(SORT(TRANSPOSE(array_){})), array_))))",
      call.texts[0], call.texts[1], down, across);
}

// As in Excel, an error among the conditions is the result, and no match is not #N/A.
Translation filter(const Call& call) {
  return fmt::format("ARRAYFORMULA({})", expand("IF(OR($2, FALSE), FILTER($1, $2), $3)",
                                                {call.texts[0], call.texts[1], call.at(2, "#VALUE!")}));
}

// TAKE and DROP count from the end if the count is negative.
template <bool kTakes>
Translation slice(const Call& call) {
  std::string array = call.texts[0];
  for (const size_t axis : {1, 2}) {
    const string_view length = axis == 1 ? "ROWS($1)" : "COLUMNS($1)";
    const std::string lines =
        kTakes ? fmt::format("SEQUENCE(MIN(ABS($2), {0}), 1, IF($2 < 0, MAX({0} + $2, 0) + 1, 1))", length)
               : fmt::format("SEQUENCE({} - ABS($2), 1, MAX($2, 0) + 1)", length);
    if (call.has(axis))
      array =
          expand(fmt::format("{}($1, {})", axis == 1 ? "CHOOSEROWS" : "CHOOSECOLS", lines), {array, call.texts[axis]});
  }
  return array;
}

Translation pad(const Call& call) {
  return fmt::format(
      "LET(array_, {}, MAKEARRAY({}, {}, LAMBDA(row_, column_, IF(OR(row_ > ROWS(array_), column_ > COLUMNS(array_)), "
      "{}, INDEX(array_, row_, column_)))))",
      call.texts[0], call.at(1, "ROWS(array_)"), call.at(2, "COLUMNS(array_)"), call.at(3, "NA()"));
}

// Several delimiters are alternatives, which FIND lacks.
template <bool kBefore>
Translation cut_text(const Call& call) {
  if (call.list(1, "").size() != 1) return {};
  return expand(fmt::format(R"(IF(ISERROR(FIND($2, $1 & "")), $1 & $2 & NA(), {}))",
                            kBefore ? R"(LEFT($1 & "", FIND($2, $1 & "") - 1))"
                                    : R"(MID($1 & "", FIND($2, $1 & "") + LEN($2), 32767))"),
                {'(' + call.texts[0] + ')', '(' + call.texts[1] + ')'});
}

// Sheets would join numbers as their cells show them.
Translation join_texts(const Call& call) {
  Texts arguments = call.texts;
  for (size_t i = 2; i < arguments.size(); ++i) {
    const SyntaxKind kind = call.formula.child(call.node, i).kind;
    if (kind == SyntaxKind::literal || kind == SyntaxKind::omitted) continue;
    arguments[i] = fmt::format(
        fmt::runtime(kind == SyntaxKind::binary ? R"(ARRAYFORMULA(({})&""))" : R"(ARRAYFORMULA({}&""))"), arguments[i]);
  }
  return "TEXTJOIN(" + joined(arguments) + ')';
}

// The options say whether hidden rows, errors and other subtotals are left out. Sheets has some of those sets.
Translation aggregate(const Call& call) {
  static constexpr string_view kNumbered[] = {
      "AVERAGE", "COUNT",  "COUNTA", "MAX",   "MIN",   "PRODUCT",    "STDEV",    "STDEVP",         "SUM",         "VAR",
      "VARP",    "MEDIAN", "MODE",   "LARGE", "SMALL", "PERCENTILE", "QUARTILE", "PERCENTILE.EXC", "QUARTILE.EXC"};
  constexpr int kLastOfSubtotal = 11, kFirstWithRank = 14;
  const int code = call.integer(0).value_or(0), options = call.integer(1).value_or(0);
  if (code < 1 || code > std::ssize(kNumbered)) return {};
  Texts arguments(call.texts.begin() + 2, call.texts.end());
  if ((options == 1 || options == 5) && code <= kLastOfSubtotal)
    return fmt::format("SUBTOTAL({},{})", code + 100, joined(arguments));
  if (options != 4 && options != 6) return {};
  for (size_t i = 0; options == 6 && i < (code >= kFirstWithRank ? 1 : arguments.size()); ++i)
    arguments[i] = fmt::format("TOCOL({}, 3)", arguments[i]);
  return fmt::format("ARRAYFORMULA({}({}))", kNumbered[code - 1], joined(arguments));
}

struct Rule {
  string_view name;  // in Excel
  size_t fewest, most;
  string_view pattern;  // for expand()
  Translation (*translate)(const Call&) = nullptr;
};

constexpr size_t kAny = 255;
constexpr Rule kRules[] = {
    {"AGGREGATE", 3, kAny, "", aggregate},
    {"ARRAYTOTEXT", 1, 1, R"(ARRAYFORMULA(TEXTJOIN(", ", FALSE, ($1) & "")))"},
    {"CONCAT", 1, kAny, "", [](const Call& call) -> Translation { return "CONCATENATE(" + joined(call.texts) + ')'; }},
    {"DROP", 2, 3, "", slice<false>},
    {"EXPAND", 2, 4, "", pad},
    {"FILTER", 2, 3, "", filter},
    {"NUMBERVALUE", 1, 1, R"(VALUE(SUBSTITUTE(($1) & "", " ", "")))"},
    {"PERCENTOF", 2, 2, "(SUM($1) / SUM($2))"},
    {"REGEXEXTRACT", 2, 2, R"x(MAP($1, LAMBDA(text_, INDEX(REGEXEXTRACT(text_ & "", "(" & ($2) & ")"), 1, 1))))x"},
    {"REGEXREPLACE", 3, 3, R"(REGEXREPLACE(($1) & "", $2, $3))"},
    {"REGEXTEST", 2, 2, R"(REGEXMATCH(($1) & "", $2))"},
    {"SORT", 1, 4, "", sort},
    {"SORTBY", 2, kAny, "", sort_by},
    {"TAKE", 2, 3, "", slice<true>},
    {"TEXTAFTER", 2, 2, "", cut_text<false>},
    {"TEXTBEFORE", 2, 2, "", cut_text<true>},
    {"TEXTJOIN", 3, kAny, "", join_texts},
    {"VALUETOTEXT", 1, 1, R"((($1) & ""))"},
};
constexpr string_view kSpill = "ANCHORARRAY";  // how a file spells B1#

const Rule* find_rule(string_view name) {
  const Rule* rule = std::ranges::find(kRules, name, &Rule::name);
  return rule == std::end(kRules) ? nullptr : rule;
}

constexpr string_view kIntersect =
    "LET(top_, MAX(MIN(ROW($1)), MIN(ROW($2))), left_, MAX(MIN(COLUMN($1)), MIN(COLUMN($2))), "
    "rows_, MIN(MIN(ROW($1)) + ROWS($1), MIN(ROW($2)) + ROWS($2)) - top_, "
    "columns_, MIN(MIN(COLUMN($1)) + COLUMNS($1), MIN(COLUMN($2)) + COLUMNS($2)) - left_, "
    "IF(MIN(rows_, columns_) < 1, #NULL!, OFFSET($1, top_ - MIN(ROW($1)), left_ - MIN(COLUMN($1)), rows_, columns_)))";

class FunctionTranslator {
 public:
  FunctionTranslator(const Formula& formula, const Workbook& workbook, const SpillNamer& name_of_spill)
      : formula_(formula), builtins_(workbook.builtins()), name_of_spill_(name_of_spill) {}

  std::string run() {
    if (is_call(without_parentheses(formula_, formula_.root()), kUnion)) refuse_union();
    return rewrite_nodes(formula_, [this](const SyntaxNode& node, Texts& children) { return rewrite(node, children); });
  }

 private:
  [[noreturn]] static void refuse_union() {
    throw Untranslatable{"a union of ranges or a 3-D reference in this place"};
  }
  bool is_call(const SyntaxNode& node, string_view name) const {
    return node.kind == SyntaxKind::call && formula_.text(node.name) == name;
  }
  static bool is_power(const SyntaxNode& node) { return node.kind == SyntaxKind::binary && node.op == Operator::power; }

  Translation rewrite(const SyntaxNode& node, Texts& children) {
    const Builtin* builtin = node.kind == SyntaxKind::call ? builtins_.find(formula_.text(node.name)) : nullptr;
    for (size_t i = 0; i < children.size(); ++i) {
      const SyntaxNode& child = formula_.child(node, i);
      if (is_call(without_parentheses(formula_, child), kUnion) && node.kind != SyntaxKind::group &&
          !is_call(node, kUnion))
        children[i] = areas_for(builtin, node, i, children[i]);
      if (string_view name = formula_.text(child.name); child.kind == SyntaxKind::name && scan::skip(name, "_xleta."))
        children[i] = lambda_for(builtin, node, name);
    }
    // The areas stand as a bare list until it is known what takes them.
    if (is_call(node, kUnion) || is_call(node, kIntersection)) return joined(children);
    if (node.kind == SyntaxKind::group && is_call(without_parentheses(formula_, node), kUnion)) return children[0];
    if (node.kind == SyntaxKind::binary && is_call(formula_.child(node, 1), kIntersection))
      return expand(kIntersect, children);
    if (is_power(node)) return power(node, children);

    string_view name = formula_.text(node.name);
    if (node.kind != SyntaxKind::call || !scan::skip(name, "_xlfn.")) return {};
    if (name == kSpill && children.size() == 1) return name_of_spill_(formula_.child(node, 0));
    const Rule* rule = find_rule(name);
    if (!rule || children.size() < rule->fewest || children.size() > rule->most) return {};
    return rule->translate ? rule->translate({formula_, node, children}) : expand(rule->pattern, children);
  }

  // Excel groups 2^3^2 from the left and Sheets from the right, which is how the chain was parsed.
  Translation power(const SyntaxNode& node, const Texts& children) {
    const SyntaxNode& right = formula_.child(node, 1);
    Texts& chain = chains_[&node] = is_power(right) ? std::move(chains_[&right]) : Texts{children[1]};
    chain.insert(chain.begin(), children[0]);
    if (chain.size() == 2) return {};
    std::string text = std::string(chain.size() - 2, '(') + chain[0];
    for (size_t i = 1; i < chain.size(); ++i) text += (i > 1 ? ")^" : "^") + chain[i];
    return text;
  }

  // A function of any number of ranges takes the areas one by one, and one of a single list of numbers takes them as
  // one.
  static std::string areas_for(const Builtin* builtin, const SyntaxNode& call, size_t argument,
                               const std::string& areas) {
    if (!builtin || !builtin->accepts(call.child_count)) refuse_union();
    const Passing passing = builtin->passing_of(argument);
    const bool takes_numbers = passing == Passing::numbers || passing == Passing::numbers_a;
    const bool repeats = builtin->group == 1 && argument + 1 >= builtin->parameters.size();
    if (repeats && (takes_numbers || passing == Passing::table) && !builtin->has(Trait::array_arguments)) return areas;
    const bool is_only_table = passing == Passing::table && !builtin->has(Trait::spills) &&
                               std::ranges::count(builtin->parameters, Passing::table, &Parameter::passing) == 1;
    if (!takes_numbers && !is_only_table) refuse_union();
    return "FLATTEN(" + areas + ')';
  }

  // BYROW(A1:C3, SUM) passes a function where Sheets needs a LAMBDA.
  static std::string lambda_for(const Builtin* helper, const SyntaxNode& call, string_view function) {
    if (!helper || !helper->has(Trait::loop) || (has_translation(function) && function != "CONCAT"))
      throw Untranslatable{fmt::format("the function {} as an argument in this place", function)};
    if (function == "CONCAT") function = "CONCATENATE";
    Texts parameters(helper->lambda_parameters == kOneForEachArray ? call.child_count - 1 : helper->lambda_parameters);
    for (size_t i = 0; i < parameters.size(); ++i) parameters[i] = fmt::format("value_{}", i + 1);
    return fmt::format("LAMBDA({0},{1}({0}))", joined(parameters), function);
  }

  const Formula& formula_;
  const BuiltinRegistry& builtins_;
  const SpillNamer& name_of_spill_;
  std::map<const SyntaxNode*, Texts> chains_;  // the operands of each chain of powers
};

}  // namespace

bool has_translation(string_view function) { return function == kSpill || find_rule(function); }

std::string translate_functions(const Formula& formula, const Workbook& workbook, const SpillNamer& name_of_spill) {
  const bool may_change =
      formula.source.find("_xl") != std::string::npos || std::ranges::count(formula.source, '^') > 1;
  return may_change ? FunctionTranslator(formula, workbook, name_of_spill).run() : formula.source;
}

}  // namespace sheaf::xlsx
