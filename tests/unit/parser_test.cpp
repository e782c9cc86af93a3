#include "engine/syntax/parser.h"

#include <doctest/doctest.h>

#include "engine/value/error.h"

namespace sheaf {
namespace {

FormulaPtr parsed(std::string_view text, const ParseOptions& options = {}) {
  auto result = parse_formula(text, options);
  if (const auto* error = std::get_if<SyntaxError>(&result)) FAIL(std::string(text), ": ", error->message);
  return std::get<FormulaPtr>(result);
}

// The tree with every node in brackets: names as n:x, references as r:A1 and an omitted argument as _.
std::string outline(const Formula& formula, const SyntaxNode& node) {
  static constexpr const char* kOperators[] = {"+", "-",  "*", "/",  "^", "&",   "=",    "<>",
                                               "<", "<=", ">", ">=", ":", "neg", "plus", "%"};
  std::string source(formula.text(node.span));
  std::string text;
  switch (node.kind) {
    case SyntaxKind::literal:
      return source;
    case SyntaxKind::omitted:
      return "_";
    case SyntaxKind::reference:
      return "r:" + source;
    case SyntaxKind::name:
      return "n:" + source;
    case SyntaxKind::column:
      return "t:" + source;
    case SyntaxKind::call:
      text = formula.text(node.name);
      break;
    case SyntaxKind::apply:
      text = "apply";
      break;
    case SyntaxKind::group:
      text = "group";
      break;
    case SyntaxKind::array:
      text = "array";
      break;
    case SyntaxKind::array_row:
      text = "row";
      break;
    default:
      text = kOperators[int(node.op)];
  }
  for (size_t i = 0; i < node.child_count; ++i) text += " " + outline(formula, formula.child(node, i));
  return "(" + text + ")";
}

std::string outline(std::string_view text, const ParseOptions& options = {}) {
  const FormulaPtr formula = parsed(text, options);
  return outline(*formula, formula->root());
}

std::string fault(std::string_view text, const ParseOptions& options = {}) {
  const auto result = parse_formula(text, options);
  const auto* error = std::get_if<SyntaxError>(&result);
  return error ? std::to_string(error->offset) + ": " + error->message : "parses";
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

std::string covered(std::string_view address) {
  const auto result = parse_address(address);
  return result ? range_name(*result->reference.resolve(0, {}, {1000, 26})) : "none";
}

TEST_CASE("operators bind as in Sheets") {
  CHECK(outline("1+2*3-4") == "(- (+ 1 (* 2 3)) 4)");
  CHECK(outline("2^2^3") == "(^ 2 (^ 2 3))");
  CHECK(outline("-2^-2%") == "(^ (neg 2) (% (neg 2)))");
  CHECK(outline("1&2+3<=4<>5") == "(<> (<= (& 1 (+ 2 3)) 4) 5)");
  CHECK(outline("-A1:INDEX(x,1)") == "(neg (: r:A1 (INDEX n:x 1)))");
  CHECK(outline("1- -+2") == "(- 1 (neg (plus 2)))");
}

TEST_CASE("calls, arrays and omitted arguments") {
  CHECK(outline("F( )") == "(F)");
  CHECK(outline("F(,)") == "(F _ _)");
  CHECK(outline("F (1; 2, )") == "(F 1 2 _)");
  CHECK(outline("TRUE()=true") == "(= (TRUE) true)");
  CHECK(outline("LOG10(LOG10)") == "(LOG10 r:LOG10)");
  CHECK(outline("-LAMBDA(x,x)(1)(2)") == "(neg (apply (apply (LAMBDA n:x n:x) 1) 2))");
  CHECK(outline("# first\n5.") == "5.");
  CHECK(outline("(f)(1)") == "(apply (group n:f) 1)");
  CHECK(outline("{1,2;{ },4}") == "(array (row 1 2) (row (array) 4))");
  CHECK(outline("F(1,5;{1\\,5;3\\4})", {.decimal_comma = true}) == "(F 1,5 (array (row 1 ,5) (row 3 4)))");
  CHECK(outline("F(\n  # one, )\n #\n  1,\u00a0#N/A\r\n# last\r\n)") == "(F 1 #N/A)");
}

TEST_CASE("references and names") {
  for (const std::string text : {"a1", "$A$1:B$2", "A2:A", "A:A", "2:2", "$2:$3", "A2:2", "A:B5", "A1 : B2",
                                 "Données!A1", "'It''s'!A:B", "Q1!A1:q1!B2", "ZZZ10000000", "2026!A1"}) {
    CHECK(outline(text) == "r:" + text);
  }
  for (const std::string text : {"a", "row", "x.y", "beta_1", "A0", "AAAA1", "A10000001", "größe", "Q1!total", "A1x"}) {
    CHECK(outline(text) == "n:" + text);
  }
  CHECK(outline("Q1!A1:Q2!B2") == "(: r:Q1!A1 r:Q2!B2)");
  CHECK(outline("A1:IF(x,B1)") == "(: r:A1 (IF n:x r:B1))");
  CHECK(outline("Data!#REF!+#REF!A1:B2") == "(+ Data!#REF! #REF!A1:B2)");
  const FormulaPtr quoted = parsed("'It''s'!A1");
  CHECK(quoted->sheet_name(quoted->root()) == "It's");
}

TEST_CASE("literals") {
  const auto value = [](std::string_view text) { return parsed(text)->literals.at(0); };
  CHECK(value(".5e1").number() == 5);
  CHECK(value("0.30000000000000004").number() == 0.1 + 0.2);
  CHECK(value("1e-999").number() == 0);
  CHECK(value("1e999").error().kind == ErrorKind::num);
  CHECK(value(repeated("9", 400) + "e-5").error().kind == ErrorKind::num);
  CHECK(value("\"a\"\"\n# b\"").text() == "a\"\n# b");
  CHECK(value("#div/0!").error().kind == ErrorKind::div0);
  CHECK(!value("False").boolean());
  CHECK(parsed("1,25", {.decimal_comma = true})->literals.at(0).number() == 1.25);
}

TEST_CASE("structured references") {
  const auto selected = [](std::string_view text) {
    const TableSelector selector = parsed(text)->selectors.at(0);
    static constexpr const char* kRows[] = {
        "data", "all", "headers", "this row", "totals", "headers and data", "data and totals"};
    return kRows[int(selector.rows)] + ("|" + selector.first_column) + "|" + selector.last_column;
  };
  CHECK(selected("T1[Unit cost]") == "data|Unit cost|Unit cost");
  CHECK(selected("T[]") == "data||");
  CHECK(selected("T[#ALL]") == "all||");
  CHECK(selected("T[[#Headers],[#Data],[a]]") == "headers and data|a|a");
  CHECK(selected("T[[#Data],[#Totals]]") == "data and totals||");
  CHECK(selected("T[[#TOTALS],[a]]") == "totals|a|a");
  CHECK(selected("T[[#HEADERS], [a]:[b]]") == "headers|a|b");
  CHECK(selected("T[@a]") == "this row|a|a");
  CHECK(selected("T[@[a b]]") == "this row|a b|a b");
  CHECK(selected("T[[#This Row],['#'[x']]]") == "this row|#[x]|#[x]");
}

TEST_CASE("faults name their place and cause") {
  CHECK(fault(" ") == "0: the formula is empty");
  CHECK(fault("1+") == "2: expected a value, but the formula ends");
  CHECK(fault("F(1, G(2)") == "1: this ( is never closed");
  CHECK(fault("{1,") == "0: this { is never closed");
  CHECK(fault("1&\"a\"\"") == "2: this quote is never closed");
  CHECK(fault("T[a") == "1: this [ is never closed");
  CHECK(fault("(1))") == "3: this ) closes nothing");
  CHECK(fault("{1,,2}") == "3: expected a value, but found \",\"");
  CHECK(fault("(A1,B1)") == "3: expected an operator or ), but found \",\"");
  CHECK(fault("A1 B1") == "3: expected an operator, but found \"B1\"");
  CHECK(fault("A2:\n# one\nA") == "2: a comment cannot stand inside a range");
  CHECK(fault("1 # one").starts_with("2: a comment needs a line of its own"));
  CHECK(fault("1 /* one */").starts_with("2: a comment needs a line of its own"));
  CHECK(fault("LEN(“a”)").ends_with("text goes in straight double quotes"));
  CHECK(fault("1.5", {.decimal_comma = true}).find("this locale writes 1,5") != std::string::npos);
  CHECK(fault("F(5,-1)", {.decimal_comma = true}).starts_with("3: "));
  const FormulaPtr spoilt = parse_or_spoil("@A1");
  CHECK(spoilt->source == "@A1");
  CHECK(spoilt->literals.at(spoilt->root().payload).error().message() == spoilt->fault);
}

TEST_CASE("limits") {
  CHECK(fault(repeated("F({", 200) + "1" + repeated("})", 200)) == "parses");
  CHECK(fault(repeated("(", 1'000'000)) == "400: brackets are nested more than 400 deep");
  CHECK(fault(repeated("1+", 4'000) + "1") == "parses");
  for (const char* link : {"1+", "2^", "-"}) CHECK(fault(repeated(link, 500'000) + "1").ends_with("one another"));
  CHECK(fault("F()" + repeated("()", 5'000)).ends_with("one another"));
  CHECK(fault("F(" + repeated("1,", 100'000) + ")") == "parses");
  CHECK(fault(repeated(" ", 2'000'001)) == "0: the formula is longer than 2000000 bytes");
}

TEST_CASE("filling shifts only relative references") {
  const FormulaPtr formula = parsed("z9+$A1+A$1&\"A1\"&SUM(B:B, 2:$2, Q1!A2 : Q1!A)", {.origin = {1, 1}});
  const std::string moved = "aa11+$A3+B$1&\"A1\"&SUM(C:C, 4:$2, Q1!B4 : Q1!B)";
  CHECK(source_at(*formula, {3, 2}) == moved);
  CHECK(source_at(*formula, {0, 1}) == "z8+#REF!+A$1&\"A1\"&SUM(B:B, 1:$2, Q1!A1 : Q1!A)");
  CHECK(same_when_filled(*formula, *parsed(moved, {.origin = {3, 2}})));
  CHECK(!same_when_filled(*formula, *parsed(moved, {.origin = {3, 3}})));
  CHECK(!same_when_filled(*parsed("A1+1"), *parsed("A2+2", {.origin = {1, 0}})));
}

TEST_CASE("places count lines and characters") {
  const FormulaPtr formula = parsed("\"é\"&\n  x", {.place = {"a.sheet", 3, 6}});
  CHECK(formula->place_of(4).column == 9);
  CHECK(formula->place_of(8).line == 4);
  CHECK(formula->place_of(8).column == 3);
}

TEST_CASE("addresses") {
  CHECK(covered("C3:a1") == "A1:C3");
  CHECK(covered("Data!A2:B") == "A2:B1000");
  CHECK(covered("A:B5") == "A5:B1000");
  CHECK(covered("B2:3") == "B2:Z3");
  CHECK(covered("A2000:A") == "A2000");
  for (const char* text : {"", "A", "1", "A:2", "A1 ", "!A1", "''!A1", "'a!A1", "A1:"}) CHECK(covered(text) == "none");
  CHECK(column_name(kMaxColumns - 1) == "ZZZ");
  CHECK(parse_column("aa") == 26);
  CHECK(quote_sheet("Sheet1") == "Sheet1");
  CHECK(quote_sheet("Q1") == "'Q1'");
  CHECK(quote_sheet("It's") == "'It''s'");
}

}  // namespace
}  // namespace sheaf
