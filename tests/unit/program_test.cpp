// Whole programs give the same bits on every executor as on the plain tree.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "engine/builtin/counters.h"
#include "engine/run/typed/native.h"
#include "tests/unit/calculated.h"
#include "tests/unit/seeds.h"

namespace sheaf {
namespace {

constexpr int kRows = 300;  // enough for code to be hot, and more than one block

class ProgramGenerator {
 public:
  explicit ProgramGenerator(unsigned seed) : random_(seed), oddness_(seed % 3 == 0 ? 8 : 200) {}

  // Column A is clean, B has a format, C changes its type now and then, and D is text.
  std::string sheet() {
    std::string text = "format B:B $0.00\ntable A1\n";
    for (int row = 0; row < kRows; ++row) {
      const std::string third = below(40) == 0 ? pick({"", "x", "TRUE", "#N/A", "1e308", "'3", "5%"}) : number();
      text += fmt::format("  | {} | {} | {} | {} |\n", number(), number(), third,
                          below(60) == 0 ? "çé" : pick({"abC", "Zz top", "k", "a,b"}));
    }
    text += "function HALF(v) = v / 2\nfunction THROUGH(f, v) = f(f(v))\nfunction ADDER(k) = LAMBDA(v, v + k)\n";
    text += "function MIX(p, q) = " + body({"p", "q"}) + "\n";
    has_mix_ = true;
    text += fmt::format("function DOWN(n, p) = IF(n < 1, {}, {} {} DOWN(n - 1, {}))\n", body({"p"}),
                        body({"n", "p"}, 1), pick({"+", "*", "-"}), body({"n", "p"}));
    text += fmt::format(
        "function UNTIL(n, p, t) = IF(n < 1, p + LEN(t), IF({}, UNTIL(n - 2, p, {}), UNTIL(n - 1, {}, t)))\n",
        condition({"n", "p"}), pick({"t", "RIGHT(t & n, 3)"}), body({"n", "p"}));
    text += "V5 = UNTIL(700, 1, \"t\")\n";
    text += fmt::format("function TREE(n, w) = IF(n < 2, w, ARRAYFORMULA(TREE(n - 1, w) + TREE(n - 2, {})))\n",
                        pair({"n"}, {"w"}));

    const auto fill = [&](const char* column, std::vector<std::string> leaves) {
      return fmt::format("{0}3:{0}{1} = {2}\n", column, kRows, body(std::move(leaves), 3, {"A3:B3"}, {"D3"}));
    };
    text += fill("F", {"A3", "B3", "C3", "$A$1", "ROW()"});
    text += "G1:G2: 1\n" + fill("G", {"G2", "G1", "A3", "SUM(A$1:A3)", "MAX(B$2:B2)", "SUM(G$1:G2)"});
    text += fill("H", {"DOWN(MOD(ROW(), 5), A3)", "C3", "MIX(SUM(A:A), A3)", "RAND()", "INDEX(C:C, ROW() - 1)"});
    const std::string over = pick({"A1:A300", "C1:C300", "SEQUENCE(300)", "SEQUENCE(600, 1, -3, 0.1)"});
    text += fmt::format("J1 = LET(k, {}, m, SEQUENCE(40, 2), MAP({}, LAMBDA(x, {})))\n",
                        pick({"A1", "B1", "2", "\"t\""}), over,
                        body({"x", "k", "INDEX(m, MOD(x, 41), 2)", "INDEX(B1:B50, MOD(x, 50) + 1)"}, 3,
                             {"CHOOSEROWS(m, MOD(x, 40) + 1)", "INDEX(A1:B40, MOD(x, 40) + 1)"}, {"D1"}));
    text += fmt::format("K1 = SCAN({}, {}, LAMBDA(a, x, {}))\n", pick({"0", "B1", "\"1\"", "TRUE"}), over,
                        body({"a", "x", "RAND()"}));
    text += fmt::format("L1 = REDUCE({}, {}, LAMBDA(s, x, IF({}, s, {})))\n", pick({"{0, 1}", "{B1, 2}", "0"}), over,
                        condition({"INDEX(s, 1)"}), pair({"x"}, {"s"}));
    text += fmt::format("N1 = BYROW({}, LAMBDA(r, {}))\n", pick({"A1:B300", "B1:C300", "SEQUENCE(300, 2)"}),
                        below(2) ? body({"1"}, 3, {"r"}) : pair({"2"}, {"r"}));
    text += fmt::format("Q1 = MAKEARRAY(100, 3, LAMBDA(i, j, {}))\n",
                        body({"i", "j", "DOWN(j, i)", "SUM(TREE(j + 2, {i, j}))"}, 2));
    text += fmt::format("U1 = ARRAYFORMULA({}({}))\n", pick({"", "SUM"}),
                        body({"A1:A300", "B1:B300", "C1:C300", "SEQUENCE(300)", "A1"}, 3, {}, {}, true));
    text += fmt::format("V1 = DOWN({}, {})\nV2 = SUM(TREE(13, {{1, {}}}))\n", pick({"250", "400"}), number(), number());
    text += fmt::format("V3 = LET(k, A2, f, LAMBDA(f, n, IF(n < 2, {}, f(f, n - 1) + f(f, n - 2))), f(f, 13))\n",
                        body({"n", "k"}));
    text += fmt::format("V4 = LEN(REDUCE(\"\", D1:D300, LAMBDA(a, t, IF({}, a, RIGHT(a & t, 9)))))\n",
                        condition({"1"}, {"t", "a"}));
    return text;
  }

 private:
  using Names = std::vector<std::string>;

  int below(int bound) { return int(random_() % bound); }
  std::string pick(const Names& choices) { return choices[below(int(choices.size()))]; }
  std::string number() {
    return pick({"0", "1", "2", "3", "0.3", "0.1", "-1.005", std::to_string((below(400) - 100) / 8.0)});
  }

  std::string body(Names numbers, int depth = 2, Names pairs = {}, Names texts = {}, bool is_elementwise = false) {
    numbers_ = std::move(numbers);
    pairs_ = std::move(pairs);
    texts_ = std::move(texts);
    is_elementwise_ = is_elementwise;
    return scalar(depth);
  }
  std::string pair(Names numbers, Names pairs) {
    body(std::move(numbers), 0, std::move(pairs));
    return "ARRAYFORMULA(" + pair(2) + ")";
  }
  std::string condition(Names numbers, Names texts = {}) {
    body(std::move(numbers), 0, {}, std::move(texts));
    return condition(1);
  }

  std::string character(int depth) {
    if (texts_.empty() || below(3) == 0)
      return pick({"\"a\"", "\"Z\"", "\" \"", "\"ABC\"", "\"\"", "\"K\"", scalar(0)});
    if (below(3) == 0) return pick(texts_);
    return below(2) ? fmt::format("MID({}, 1 + MOD({}, 3), 1)", pick(texts_), scalar(depth))
                    : pick({"LEFT(", "RIGHT("}) + pick(texts_) + ")";
  }

  std::string condition(int depth) {
    const int inner = std::max(depth - 1, 0);
    switch (depth == 0 ? 9 : below(10)) {
      case 0:
        if (is_elementwise_) break;
        return pick({"AND(", "OR("}) + condition(inner) + ", " + (below(4) ? condition(inner) : scalar(inner)) + ")";
      case 1:
        return pick({"ISEVEN(", "ISODD(", "NOT(", "ISNUMBER(", "ISERROR(", "ISTEXT(", "ISBLANK("}) + scalar(inner) +
               ")";
      case 2:
        return fmt::format(fmt::runtime(pick({"({} = {})", "({} <> {})", "EXACT({}, {})"})), character(inner),
                           character(inner));
      case 3: {
        const std::string near = scalar(inner);  // ties in 15 digits, but not in all bits
        return fmt::format("({0} * 0.1 * 3 {1} {2})", near, pick({"=", "<", ">=", "<>"}),
                           below(2) ? near + " * 0.3" : "0.3");
      }
      default:
        break;
    }
    return "(" + scalar(inner) + pick({" = ", " <> ", " < ", " <= ", " > ", " >= "}) + scalar(0) + ")";
  }

  std::string pair(int depth) {
    if (depth == 0)
      return !pairs_.empty() && below(4) > 0 ? pick(pairs_) : fmt::format("{{{}, {}}}", scalar(0), scalar(0));
    const std::string a = pair(depth - 1);
    switch (below(9)) {
      case 0:
        return fmt::format(fmt::runtime(pick({"{{{}, {}}}", "HSTACK({}, {})", "TRANSPOSE(VSTACK({}, {}))"})),
                           scalar(depth - 1), scalar(depth - 1));
      case 1:
        return fmt::format("IF({}, {}, {})", condition(depth - 1), a,
                           below(oddness_) == 0 ? "{1, 2, 3}" : pair(depth - 1));
      case 2:
        return fmt::format("ARRAYFORMULA(IF({} > {}, {}, 1))", a, scalar(0), pair(0));
      case 3:
        return fmt::format("MMULT({}, {{0, 1; 0.5, {}}})", a, scalar(0));
      case 4:
        return fmt::format("MAP({}, LAMBDA(e, e * {}))", a, scalar(0));
      case 5:
        return fmt::format(
            fmt::runtime(pick({"CHOOSEROWS({{{}; {}}}, -1)", "INDEX({{{}; {}}}, 1)", "TOROW(TOCOL({} + 0 * {}))"})), a,
            pair(0));
      default:
        return "ARRAYFORMULA(" + a + pick({" + ", " - ", " * ", " / "}) + (below(2) ? pair(0) : scalar(0)) + ")";
    }
  }

  std::string scalar(int depth) {
    if (depth == 0) {
      if (below(oddness_) == 0) return pick({"\"X\"", "\"\"", "TRUE", "1e308", "NA()", "\"2\"", "E1"});
      return below(4) == 0 ? number() : pick(numbers_);
    }
    const std::string a = scalar(below(depth));
    const std::string b = scalar(depth - 1);
    switch (below(is_elementwise_ ? 9 : 22)) {
      case 0:
        return pick({"SQRT(", "ABS(", "INT(", "ROUND(", "SIN(", "LN(", "-(", "+(", "N(", "FACT(", "HALF("}) + b + ")";
      case 1:
        return pick({"MOD(", "MOD(", "ROUND(", "POWER(", "QUOTIENT("}) + b + ", " + a + ")";
      case 2:
      case 3:
        return fmt::format("IF({}, {}{})", condition(depth - 1), b, below(oddness_) == 0 ? "" : ", " + a);
      case 4:
        return "(" + condition(depth - 1) + " * " + b + ")";
      case 9:
        return pick({"MIN(", "MAX(", "SUM(", "PRODUCT(", "AVERAGE(", "SUMSQ(", "COUNT(", "COUNTA("}) +
               (below(2) ? a + ", " + b : pair(depth - 1)) + ")";
      case 10:
        return fmt::format("{}({} / {}, {})", pick({"IFERROR", "IFERROR", "IFNA"}), b, a, scalar(0));
      case 11:
        return fmt::format("IFS({}, {}, {}, {})", condition(depth - 1), a, below(3) ? "TRUE" : condition(0), b);
      case 12:
        return fmt::format(
            fmt::runtime(pick({"SWITCH(MOD({}, 3), 0, {}, 1, {}, 7)", "CHOOSE(1 + MOD({}, 2), {}, {})"})), scalar(0), a,
            b);
      case 13:
        return fmt::format("INDEX({}, {})", pair(depth - 1), pick({"1", "2", "1, 2", "1 + MOD(" + a + ", 2)"}));
      case 14:
        return fmt::format("LET(z, {}, y, {}, z * y + z)", b, a);
      case 15:
        return fmt::format(fmt::runtime(pick({"THROUGH(ADDER({}), {})", "THROUGH(LAMBDA(u, u * {}), {})",
                                              "IF({} > 1, HALF, ADDER(1))({})"})),
                           a, b);
      case 16:
        return has_mix_ ? fmt::format("MIX({}, {})", a, b)
                        : fmt::format("REDUCE({}, {}, LAMBDA(c, e, c * 2 - e))", a, pair(0));
      case 19:
        return fmt::format(
            fmt::runtime(pick(
                {"REDUCE({}, SEQUENCE(1 + MOD({}, 9)), LAMBDA(c, e, IF(c > 9, c, c * e + {})))",
                 "INDEX(REDUCE({}, SEQUENCE(20, 1, {}, 0.5), LAMBDA(c, e, ARRAYFORMULA({{e, 1}} - c / 2 + {}))), 2)",
                 "SUM(REDUCE({{{}, {}}}, TOROW(SEQUENCE(18)), LAMBDA(c, e, {{INDEX(c, 2) + {}, INDEX(c, 1)}})))"})),
            a, scalar(0), b);
      case 20:
        return fmt::format("{}(MAP(SEQUENCE({}), LAMBDA(e, e * {})))", pick({"SUM", "MIN", "MAX", "PRODUCT"}),
                           pick({"3", "MOD(" + a + ", 5)"}), b);
      case 17:
        return pick({"CODE(", "LEN("}) + character(depth - 1) + ")";
      case 18:
        return fmt::format(fmt::runtime(pick({"SUMPRODUCT({}, {})", "(COLUMNS({}) + MEDIAN({}))"})), pair(depth - 1),
                           pair(0));
      default:
        return "(" + a + pick({" + ", " + ", " - ", " * ", " * ", " / ", " ^ "}) + b + ")";
    }
  }

  std::mt19937 random_;
  int oddness_;  // one leaf in this many is no number
  Names numbers_;
  Names pairs_;  // arrays or ranges of 1 by 2
  Names texts_;
  bool is_elementwise_ = false;
  bool has_mix_ = false;
};

struct WithoutNativeCode {
  WithoutNativeCode() { setenv("SHEAF_NATIVE", "0", 1); }  // after `was_set` has been read
  ~WithoutNativeCode() { was_set ? setenv("SHEAF_NATIVE", "0", 1) : unsetenv("SHEAF_NATIVE"); }
  bool was_set = !typed::NativeCode::is_available();
};

TEST_CASE("optimised programs give the same bits on every executor") {
  const char* more = std::getenv("SHEAF_TEST_SEEDS");
  Counters with_native;
  Counters without;
  for (unsigned seed = 0; seed < (more ? unsigned(std::atoi(more)) : seeds(150)); ++seed) {
    const std::string sheet = ProgramGenerator(seed).sheet();
    INFO("seed ", seed, "\n", sheet.substr(sheet.find("function MIX")));
    const Value plain = calculated(sheet, {.optimize = false, .seed = seed});
    check_same(calculated(sheet, {.threads = 1, .seed = seed}, &with_native), plain);
    if (seed % 4 != 0) continue;
    const WithoutNativeCode scope;
    check_same(calculated(sheet, {.threads = 1, .seed = seed}, &without), plain);
  }
  for (const Counter counter : {Counter::block_elements, Counter::guard_failures, Counter::memo_hits}) {
    CHECK(with_native[counter] > 500);
    CHECK(without[counter] > 100);
  }
  CHECK(without[Counter::native_elements] == 0);
  if (typed::NativeCode::is_available()) CHECK(with_native[Counter::native_elements] > 100'000);
}

Counters counters_after(const std::string& sheet) {
  Counters counters;
  calculated(sheet, {.threads = 1}, &counters);
  return counters;
}

TEST_CASE("optimised fills see through names, however their cells were typed") {
  std::string typed_upward = "function NORM(r) = SQRT(SUMPRODUCT(r, r))\nA1:A50 = ROW()\n";
  for (int row = 50; row > 0; --row) typed_upward += fmt::format("B{0} = A{0} / NORM(A$1:A$50) + 0 * TODAY()\n", row);
  CHECK(counters_after(typed_upward)[Counter::memo_hits] >= 49);
  CHECK(counters_after("function NET(x) = LET(y, x * 2, MAX(y, 5))\nA1:A1000 = ROW()\nB1:B1000 = NET(A1)\n")
            [Counter::block_elements] > 1900);
}

TEST_CASE("optimised loops evaluate an invariant array once, inside a branch too") {
  const std::string table = "A1:A2000 = MOD(ROW(), 200)\nB1:B2000 = MOD(ROW(), 3)\n";
  for (const char* open : {"B1:B2000", "states"}) {
    const Counters counters =
        counters_after(fmt::format("{}C1 = LET(states, B1:B2000, SUM(MAP(SEQUENCE(200), LAMBDA(key, IF(key < 0, 0, "
                                   "SUMPRODUCT((A1:A2000 = key) * ({} = 1)))))))\n",
                                   table, open));
    CHECK(counters[Counter::block_elements] < 200 * 2000 / 10);
    CHECK(counters[Counter::sparse_arrays] > 100);
  }
}

TEST_CASE("optimised recursion runs as native code, and keeps the limit on depth exactly") {
  const std::string down = "function DOWN(n) = IF(n = 0, 0, DOWN(n - 1) + 1)\n";
  if (typed::NativeCode::is_available())
    CHECK(counters_after(down + "A1 = DOWN(5000)\n")[Counter::native_elements] > 0);
  const Value results =
      calculated(down +
                     "A1 = DOWN(999)\nA2 = DOWN(1000)\nA3 = DOWN(999)\nA4 = SUM(MAP(SEQUENCE(998), DOWN))\n"
                     "A5 = SUM(MAP(SEQUENCE(999), LAMBDA(i, DOWN(i))))\n",
                 {.threads = 1, .max_depth = 1000});
  CHECK(results.array().at(0).number() == 999);
  CHECK(results.array().at(1).is_error());
  CHECK(results.array().at(2).number() == 999);
  CHECK(results.array().at(3).number() == 998 * 999 / 2);
  CHECK(results.array().at(4).is_error());

  const Value tail =
      calculated("function UP(n, s) = IF(n = 0, s, UP(n - 1, s + 1))\nA1 = UP(999, 0) + UP(999, 0)\nA2 = UP(1000, 0)\n",
                 {.threads = 1, .max_depth = 1000});
  CHECK(tail.array().at(0).number() == 1998);
  CHECK(tail.array().at(1).is_error());
}

TEST_CASE("a recursion whose guards keep failing does not repeat its work") {
  const Counters counters = counters_after(
      "function ODD(n) = IF(n < 2, IF(n = 0, \"1\", 1 / 0), IFERROR(ODD(n - 1), 0) + IFERROR(ODD(n - 2), 0))\nA1 = "
      "ODD(22)\n");
  CHECK(counters[Counter::guard_failures] < 57'313 / 10);  // of its calls
}

}  // namespace
}  // namespace sheaf
