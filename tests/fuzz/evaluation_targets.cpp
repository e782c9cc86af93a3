// Formulas and queries over a small sheet with every kind of value, calculated by every executor and by the plain tree.
#include <fmt/format.h>

#include <cstdlib>

#include "engine/builtin/builtin.h"
#include "engine/formats/input.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/conventions.h"
#include "functions/catalog.h"
#include "tests/fuzz/targets.h"

namespace sheaf::fuzz {
namespace {

constexpr const char* kData[][6] = {
    {"n", "item", "day", "mixed", "extreme", "time"},     {"1", "tea", "2026-03-01", "TRUE", "1e308", "18:30"},
    {"2", "Tea", "2024-02-29", "#N/A", "-1e308", "0:00"}, {"2", "é😀ß", "1899-12-30", "", "5e-324", "2026-03-01 6:00"},
    {"-3.5", "", "9999-12-31", "'7", "0", "100:00:00"},   {"40", "a,b*", "", "5%", "9007199254740992", "23:59:59.999"},
};

Workbook sample_workbook(bool optimize) {
  static const std::vector<Value> values = [] {
    std::vector<Value> all;
    for (const auto& row : kData)
      for (const char* typed : row) all.push_back(read_input(typed, sample_conventions()[0]));
    return all;
  }();
  Workbook workbook(standard_functions());
  CalculationOptions options = bounded_options();
  options.optimize = optimize;
  workbook.set_options(options);
  workbook.declare_size(workbook.add_sheet("Sheet1"), {20, 10});
  constexpr int kColumns = std::size(kData[0]);
  for (int i = 0; i < int(values.size()); ++i) workbook.set_value({0, i / kColumns, i % kColumns}, values[i]);
  return workbook;
}

void require_same(const Value& fast, const Value& plain) {
  require_sound(fast);
  if (identical(fast, plain)) return;
  if (fast.is_array() && plain.is_array() && fast.array().size() == plain.array().size())
    for (size_t i = 0; i < fast.array().count(); ++i) require_same(fast.array().at(i), plain.array().at(i));
  require(false, "the optimiser changes no result", fmt::format("{} and {}", describe(fast), describe(plain)));
}

// Arguments at the edges of what built-ins take.
constexpr const char* kNumbers[] = {
    "0",    "1",       "-1",     "2",     "3",     "0.5",        "-0.5",        "12",         "171",
    "1e-9", "1e-300",  "5e-324", "1e9",   "-1e9",  "2147483647", "-2147483648", "4294967296", "2^53",
    "2^63", "-(2^63)", "1e15",   "1e100", "1e308", "-1e308",     "2958465",     "-693593",    "0.999999999999999"};
constexpr const char* kOthers[] = {"",
                                   "TRUE",
                                   "#N/A",
                                   "D4",
                                   "C2",
                                   "B4",
                                   "x",
                                   "y",
                                   "A2",
                                   "H1",
                                   "A$2:A2",
                                   "RAND()",
                                   "A2:A6",
                                   "A1:F6",
                                   "B2:B6",
                                   "C2:C6",
                                   "D2:D6",
                                   "E2:E6",
                                   "A2:F2",
                                   "A:A",
                                   "2:2",
                                   "I9:J9",
                                   "{}",
                                   "{1,2;3,4}",
                                   "{0,0,0}",
                                   "{3;1;2}",
                                   "\"\"",
                                   "\"é😀\"",
                                   "\"*\"",
                                   "\">1\"",
                                   "\"1e308i\"",
                                   "{1e308,-1e308;1e308,1e308}",
                                   "SEQUENCE(300)",
                                   "LAMBDA(x,x)",
                                   "LAMBDA(x,y,x+y)"};
// @ stands for what was there, and ? for a new argument.
constexpr const char* kWrappers[] = {"ARRAYFORMULA(@)",
                                     "SUM(@)",
                                     "(@+?)",
                                     "(?*@)",
                                     "(@/?)",
                                     "(@^?)",
                                     "(@&?)",
                                     "(@<?)",
                                     "(@=?)",
                                     "-@%",
                                     "{@,?}",
                                     "{?;@}",
                                     "(@):A2",
                                     "IF(?,@,?)",
                                     "IF(@,?,?)",
                                     "LET(x,?,y,?,@)",
                                     "LET(x,@,x+x)",
                                     "LAMBDA(x,@)(?)",
                                     "MAP(?,LAMBDA(x,@))",
                                     "SCAN(?,A2:A6,LAMBDA(x,y,@))",
                                     "REDUCE(?,E2:E6,LAMBDA(x,y,@))",
                                     "MAKEARRAY(3,9,LAMBDA(x,y,@))",
                                     "MAP(SEQUENCE(40),LAMBDA(x,@))",
                                     "BYROW(SEQUENCE(24,2),LAMBDA(x,@))",
                                     "REDUCE(?,SEQUENCE(40),LAMBDA(x,y,@))",
                                     "SCAN({1,2},SEQUENCE(24),LAMBDA(x,y,@))",
                                     "SUM(MAP(SEQUENCE(4),LAMBDA(y,@)))",
                                     "INDEX(@,?)",
                                     "IFERROR(@,?)",
                                     "MAX(@,?)",
                                     "SWITCH(@,?,?,?)",
                                     "LET(f,LAMBDA(f,x,y,IF(x<1,y,f(f,x-1,@))),f(f,9,?))"};

template <class List>
auto pick(const List& list, Random& random) {
  return list[random() % std::size(list)];
}

std::string some_argument(Random& random) { return random() % 2 == 0 ? pick(kNumbers, random) : pick(kOthers, random); }

std::string some_shape(Random& random) {
  if (random() % 2 == 0) return pick(kWrappers, random);
  const auto entry = pick(standard_functions().entries(), random);
  const size_t count =
      entry.builtin->required + random() % (entry.builtin->parameters.size() - entry.builtin->required + 1);
  const size_t kept = random() % (count + 1);
  std::string call = std::string(entry.name) + "(";
  for (size_t i = 0; i < count; ++i) call += std::string(i > 0 ? "," : "") + (i == kept ? "@" : "?");
  return call + ")";
}

}  // namespace

// The formula is filled down a few cells, and also evaluated as an array formula.
void evaluation(std::string_view text) {
  constexpr Range kFilled{0, 1, 7, 9, 7};
  const FormulaPtr formula = parse_or_spoil(text, {{kFilled.top, kFilled.left}});
  if (!formula->fault.empty()) return;
  const auto results = [&](bool optimize) {
    Workbook workbook = sample_workbook(optimize);
    const Value whole = workbook.evaluate(formula, {.array_mode = true});
    workbook.set_formula(kFilled, formula);
    return std::pair(whole, workbook.values(kFilled));
  };
  const auto plain = results(false);
  for (const char* native : {"1", "0"}) {
    setenv("SHEAF_NATIVE", native, 1);
    const auto fast = results(true);
    require_same(fast.first, plain.first);
    require_same(fast.second, plain.second);
  }
}

void query(std::string_view text) {
  static const FormulaPtr kCalls[] = {parse_or_spoil("QUERY(A1:F6, J1, 1)"), parse_or_spoil("QUERY(A:F, J1)"),
                                      parse_or_spoil("QUERY({A2:F6}, J1, 0)")};
  Workbook workbook = sample_workbook(true);
  workbook.set_value({0, 0, 9}, text);
  for (const FormulaPtr& call : kCalls) require_sound(workbook.evaluate(call));
}

// Starts afresh from a built-in's example, or replaces one node of the tree.
std::string mutate_formula(std::string_view text, Random& random) {
  if (random() % 8 == 0) return "";
  if (random() % 4 == 0) text = pick(standard_functions().entries(), random).builtin->example.formula;
  const FormulaPtr formula = parse_or_spoil(text);
  if (!formula->fault.empty()) return "";
  const Span span = pick(formula->nodes, random).span;
  const std::string_view old = formula->text(span);
  std::string fresh;
  if (old.starts_with('"') && random() % 2 == 0) {
    fresh = '"' + mutate_bytes(old.substr(1, old.size() - 2), old.size() + 10) + '"';
  } else {
    for (const char c : random() % 4 == 0 ? some_shape(random) : "?")
      fresh += c == '@' ? std::string(old) : c == '?' ? some_argument(random) : std::string(1, c);
  }
  return std::string(text).replace(span.begin, old.size(), fresh);
}

}  // namespace sheaf::fuzz
