// Tests that hold for every built-in, found through the declarations.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "engine/builtin/builtin.h"
#include "engine/formats/encoding.h"
#include "engine/formats/load.h"
#include "engine/syntax/parser.h"
#include "engine/value/coerce.h"
#include "functions/catalog.h"

namespace sheaf {
namespace {

using Words = std::vector<std::string>;

constexpr Position kHere{1, 19};  // T2: it meets the ranges below in a row, and is in none of them

constexpr std::string_view kCells = R"(
table A1
  | 1     | name | 2026-03-01 | =1/0 | 1e308  |
  | -2.5  | é😀  | 12:30      | TRUE | 1e308  |
  |       | ""   | 50%        | '7   | -1e308 |
  | 1e-300 | 3   | $4         |      | 1e308  |
)";

// clang-format off
constexpr const char* kNumbers[] = {
    "0", "1", "-1", "0.5", "-0.5", "2", "3", "37", "171", "1000", "-1000", "100000", "1e9", "2147483647", "2147483648",
    "-2147483649", "9007199254740993", "1e19", "-1e19", "1.7976931348623157e308", "-1.7976931348623157e308", "1e-300",
    "5e-324", "0.9999999999999999"};
constexpr const char* kOthers[] = {
    "", "TRUE", "FALSE", "#N/A", R"("")", R"(" ")", R"("abc")", R"("12")", R"("é😀ß")", R"("([*~\")", R"("1e308+1e308i")",
    R"("inf")", R"("nan")", R"(REPT("9", 400))", "DATE(2024, 2, 29)", "DATE(9999, 12, 31)", "A1", "A3", "B2", "A1:A4",
    "A1:E1", "A1:C4", "A1:E4", "E1:E4", "G1:H2", "A:A", "4:4", "{1, 2, 3}", "{3; 2; 1}", "{1, 2; 2, 4}", "{0, 0; 0, 0}",
    R"({"a", 1; TRUE, #N/A})", "{1e308; 1e308; -1e308}", "{1e-320; 5e-324; 0}", "{5}", "{}", "TOCOL(, 1)",
    "LAMBDA(x, x)", "LAMBDA(x, y, {x, y})"};
// clang-format on

std::vector<const Builtin*> all_builtins() {
  std::vector<const Builtin*> builtins;
  for (const auto& entry : standard_functions().entries()) {
    if (entry.name == entry.builtin->name()) builtins.push_back(entry.builtin);
  }
  return builtins;
}

Workbook workbook_of(std::string_view text) {
  LoadOptions options;
  options.calculation.seed = 1;
  options.calculation.now = 46'082.5;  // 2026-03-01 12:00
  return load_bytes(text, "test.sheet", standard_functions(), options).workbook;
}

std::string as_shown(const Value& value, const Conventions& conventions) {
  if (!value.is_array()) return display_text(value, conventions);
  const Array& array = value.array();
  if (array.count() == 1) return display_text(array.at(0), conventions);
  std::string text;
  for (size_t i = 0; i < array.count(); ++i) {
    text += (i == 0 ? "{" : i % array.columns() == 0 ? "; " : ", ") + display_text(array.at(i), conventions);
  }
  return text + "}";
}

const SyntaxNode* find_call(const Formula& formula, const Builtin& builtin) {
  for (const SyntaxNode& node : formula.nodes) {
    if (node.kind == SyntaxKind::call && standard_functions().find(formula.text(node.name)) == &builtin) return &node;
  }
  return nullptr;
}

// The example's arguments pass the function's checks, so changing one of them at a time reaches deep into its body.
Words usual_arguments(const Builtin& builtin) {
  const FormulaPtr example = parse_or_spoil(builtin.example.formula);
  const SyntaxNode* call = find_call(*example, builtin);
  Words arguments;
  for (size_t i = 0; call && i < call->child_count; ++i)
    arguments.emplace_back(example->text(example->child(*call, i).span));
  return arguments;
}

bool is_sound(const Value& value) {
  if (value.is_number()) return std::isfinite(value.number());
  if (value.is_text()) return is_utf8(value.text());
  if (value.is_error()) return is_utf8(value.error().message());
  if (!value.is_array()) return value.is_blank() || value.is_boolean();
  for (size_t i = 0; i < value.array().count(); ++i) {
    if (!is_sound(value.array().borrow(i))) return false;
  }
  return true;
}

// A call that hangs aborts, and doctest then names the formula as it does for a crash.
void try_call(Workbook& workbook, const Builtin& builtin, const Words& arguments, bool array_mode) {
  constexpr unsigned kPatience = 60;  // seconds
  std::string formula = fmt::format("{}(", builtin.name());
  for (size_t i = 0; i < arguments.size(); ++i) formula += (i > 0 ? ", " : "") + arguments[i];
  formula += ')';
  INFO(formula, (array_mode ? std::string(" under ARRAYFORMULA") : std::string()));
  alarm(kPatience);
  const Value result = workbook.evaluate(parse_or_spoil(formula), {0, array_mode, kHere});
  const bool sound = is_sound(result) && (result.is_array() || is_utf8(display_text(result, workbook.conventions())));
  alarm(0);
  CHECK(sound);
}

}  // namespace

TEST_CASE("each built-in's example calls it and gives the result that it claims") {
  Workbook workbook = workbook_of("");
  for (const Builtin* builtin : all_builtins()) {
    INFO(std::string(builtin->example.formula));
    const FormulaPtr formula = parse_or_spoil(builtin->example.formula);
    CHECK(find_call(*formula, *builtin) != nullptr);
    CHECK(builtin->help.ends_with('.'));
    CHECK(as_shown(workbook.evaluate(formula), workbook.conventions()) == std::string(builtin->example.result));
  }
}

TEST_CASE("no argument makes a built-in crash, hang, or give a number that is not finite") {
  constexpr int kMixtures = 150;
  std::signal(SIGALRM, [](int) { std::abort(); });
  Workbook workbook = workbook_of(kCells);
  Words anything(std::begin(kNumbers), std::end(kNumbers));
  anything.insert(anything.end(), std::begin(kOthers), std::end(kOthers));

  for (const Builtin* builtin : all_builtins()) {
    const Words usual = usual_arguments(*builtin);
    const size_t most = std::max(usual.size(), builtin->parameters.size());
    const auto usual_of = [&](size_t count) {
      Words arguments = usual;
      arguments.resize(count, "1");
      return arguments;
    };
    for (size_t count = 0; count <= most + builtin->group + 1; ++count)
      try_call(workbook, *builtin, usual_of(count), false);

    for (size_t position = 0; position < most; ++position) {
      Words arguments = usual_of(position < usual.size() ? usual.size() : most);
      for (const std::string& argument : anything) {
        arguments[position] = argument;
        for (const bool array_mode : {false, true}) try_call(workbook, *builtin, arguments, array_mode);
      }
    }

    // Each function has its own sequence, so adding a function changes no other's calls.
    std::seed_seq seed(builtin->usage.begin(), builtin->usage.end());
    std::mt19937 random(seed);
    for (int i = 0; i < kMixtures && most > 1; ++i) {
      Words arguments = usual_of(i % 2 == 0 ? most : usual.size());
      const size_t choices = i % 3 == 0 ? anything.size() : std::size(kNumbers);
      for (std::string& argument : arguments) {
        if (random() % 3 > 0) argument = anything[random() % choices];
      }
      try_call(workbook, *builtin, arguments, random() % 2 == 0);
    }
  }
}

}  // namespace sheaf
