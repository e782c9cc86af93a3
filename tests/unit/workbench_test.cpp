// Properties of fmt and inline over generated formulas, whose names are chosen to collide.
#include <doctest/doctest.h>

#include <random>

#include "engine/syntax/parser.h"
#include "engine/syntax/printer.h"
#include "engine/tools/source/fmt.h"
#include "engine/tools/source/inline.h"
#include "functions/catalog.h"

namespace sheaf {
namespace {

class Generator {
 public:
  Generator(unsigned seed, bool with_comments) : random_(seed), with_comments_(with_comments) {}

  size_t below(size_t count) { return random_() % count; }
  size_t comments() const { return comments_; }

  // It may call the first `functions` of those that `definitions` makes.
  std::string formula(int depth, size_t functions, std::vector<std::string> variables = {}) {
    functions_ = functions;
    variables_ = std::move(variables);
    return expression(depth);
  }

  std::string definitions() {
    std::string text = "function ABS(x) = " + formula(2, 0, {"x"}) + "\n";
    text += "function TWICE(x) = " + formula(3, 1, {"x"}) + "\n[Other]\nA1: 40\nname Other!rate = A1\n";
    text += "function DOWN(lambda) = IF(N(lambda) > 0, UP(MIN(lambda, 3) - 1) + 1, A1 + rate)\n";
    text += "function UP(x) = IF(N(x) > 0, SUM(MAP(MIN(x, 3) - 1, DOWN)), " + formula(2, 2, {"x"}) + ")\n";
    text += "[Sheet1]\nfunction LAST(sum) = " + formula(3, 4, {"sum"}) + "\n";
    return text + "name half = TWICE(1) / 2\n";
  }

 private:
  std::string pick(std::vector<std::string> choices) { return choices[below(choices.size())]; }

  std::string gap() {
    if (!with_comments_ || below(25) > 0) return pick({"", "", " ", "\n   "});
    ++comments_;
    return "\n # note ), \"" + std::to_string(comments_) + " \n ";
  }

  std::string joined(const std::vector<std::string>& tokens) {
    std::string text;
    for (const std::string& token : tokens) text += (text.empty() ? "" : gap()) + token;
    return text;
  }

  std::string within(const std::string& variable, int depth) {
    variables_.push_back(variable);
    std::string body = expression(depth);
    variables_.pop_back();
    return body;
  }

  std::string expression(int depth) {
    if (depth <= 0 || below(8) == 0) {
      if (!variables_.empty() && below(2) == 0) return pick(variables_);
      if (functions_ == 5 && below(10) == 0) return "half";
      return pick({"1", "2", "0.5", "7", "A1", "$A$2", "Other!A1", "rate", "TRUE", "LEN(\"TWICE(x) # \"\"\")"});
    }
    const auto next = [&] { return expression(depth - 1); };
    const std::string name = pick({"x", "y", "rate", "sum", "twice_fn", "down_fn", "a_rather_long_name"});
    const std::string function =
        std::vector{"ABS", "TWICE", "DOWN", "UP", "LAST"}[below(std::max<size_t>(functions_, 1))];
    switch (below(functions_ > 0 ? 13 : 9)) {
      case 0:
      case 1:
        return joined({next(), pick({"+", "-", "*", "+", "-", "^", "&", "<="}), next()});
      case 2:
        return below(2) == 0 ? joined({"-", next()}) : joined({"(", next(), ")", "%"});
      case 3:
        return joined({"IF", "(", next(), ",", next(), ";", below(3) == 0 ? "" : next(), ")"});
      case 4:
        return joined({"LET(", name, ",", next(), ",", within(name, depth - 1), ")"});
      case 5:
        return joined({"LAMBDA(", name, ",", within(name, depth - 1), ")", "(", next(), ")"});
      case 6:
        return joined({"MAX(", "MAP(", "A1:A2", ",", "LAMBDA(", name, ",", within(name, depth - 1), ")", ")", ")"});
      case 7:
        return joined({"MIN(", "{", next(), ",", next(), ";", "3", ",", "4", "}", ")"});
      case 8:
        return joined({"SUM(", "ARRAYFORMULA(", next(), "*", "{1, 2}", ")", ")"});
      case 9:
        return joined({"MAX(MAP(", next(), ",", function, "))"});
      case 10:
        return joined({"LET(", function, ",", "3", ",", function, "(", function, ")", ")"});
      default:
        return joined({function, "(", next(), ")"});
    }
  }

  std::mt19937 random_;
  bool with_comments_;
  size_t comments_ = 0;
  size_t functions_ = 0;
  std::vector<std::string> variables_;
};

constexpr const char* kData = "A1: 3\nA2: 5\nB1: 0.25\nname rate = B1\n";

Document opened(const std::string& text) { return load_bytes(text, "test.sheet", standard_functions(), {}); }

std::string formatted(const std::string& text, size_t width) {
  return format_sheet(text, "test.sheet", width, standard_functions(), {});
}

size_t count_of(std::string_view part, std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

TEST_CASE("fmt keeps tokens, comments and results, and is idempotent") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Generator generator(seed, seed % 2 == 0);
    std::string text = kData + generator.definitions();
    text += "C1 =" + generator.formula(5, 5) + "\n";
    text += "expect " + generator.formula(3, 5) + " is ";
    text += generator.formula(2, 5) + " within 1\n";
    const size_t width = 20 + generator.below(100);
    CAPTURE(text);
    const std::string once = formatted(text, width);
    REQUIRE(formatted(once, width) == once);
    REQUIRE(formatted(formatted(once, 20), width) == once);
    REQUIRE(count_of("# note", once) == generator.comments());

    Document before = opened(text);
    Document after = opened(once);
    const auto tokens = [](const FormulaPtr& formula) { return print_flat(*formula, formula->root()); };
    const Cell cell{0, 0, 2};
    REQUIRE(tokens(before.workbook.formula(cell)) == tokens(after.workbook.formula(cell)));
    REQUIRE(tokens(before.expectations.at(0).expected) == tokens(after.expectations.at(0).expected));
    REQUIRE(identical(before.workbook.value(cell), after.workbook.value(cell)));
  }
}

TEST_CASE("inline keeps the result in a workbook with no named functions") {
  Document plain = opened(std::string(kData) + "[Other]\nA1: 40\nname Other!rate = A1\n");
  int numbers = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Generator generator(seed, true);
    const std::string text = kData + generator.definitions();
    Document document = opened(text);
    const FormulaPtr formula = parse_or_spoil(generator.formula(4, 5));
    const std::string inlined = inline_functions(document.workbook, {formula, formula}, 0);
    CAPTURE(text);
    CAPTURE(formula->source);
    CAPTURE(inlined);
    const FormulaPtr result = parse_or_spoil(inlined);
    REQUIRE(formula->fault + result->fault == "");
    REQUIRE(inlined.find('\n') == std::string::npos);
    const Value expected = document.workbook.evaluate(formula);
    REQUIRE(identical(expected, plain.workbook.evaluate(result)));
    numbers += expected.is_number();
  }
  CHECK(numbers > 500);  // or the property would hold of errors alone
}

}  // namespace
}  // namespace sheaf
