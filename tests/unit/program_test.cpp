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

  using Names = std::vector<std::string>;

  // Column A is clean, B has a format, C changes its type now and then, and D is text.
  std::string table() {
    std::string text = "format B:B $0.00\ntable A1\n";
    for (int row = 0; row < kRows; ++row) {
      const std::string third = below(40) == 0 ? pick({"", "x", "TRUE", "#N/A", "1e308", "'3", "5%"}) : number();
      text += fmt::format("  | {} | {} | {} | {} |\n", number(), number(), third,
                          below(60) == 0 ? "çé" : pick({"abC", "Zz top", "k", "a,b"}));
    }
    return text + "function HALF(v) = v / 2\nfunction THROUGH(f, v) = f(f(v))\nfunction ADDER(k) = LAMBDA(v, v + k)\n";
  }

  std::string sheet() {
    std::string text = table();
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

  // Steps that work on arrays and texts whose lengths vary. `len` is the usual length, and `t` a text.
  std::string sheet_of_lists() {
    std::string text = table();
    numbers_ = {"len", "x"};
    texts_ = {"t"};
    lists_ = {"v"};
    text += fmt::format("function STEP(v, len, x, t) = {}\n", list(2));
    text += fmt::format("function PEEL(v, len, x, t) = IF(len < 2, {}, {} + PEEL({}, len - 1, x, t))\n", total(1),
                        total(0), list(1));
    lists_.clear();
    const auto length = [&] { return pick({"2 + MOD(i, 5)", "1 + MOD(i, 23)", "18 + MOD(i, 3)", "3", "20"}); };
    const auto names = [&](const char* row) {
      return fmt::format("len, {0}, x, {1}, t, {2}", length(),
                         pick({"i / 8", "MOD(i, 7)", fmt::format("A{}", row), fmt::format("C{}", row)}),
                         pick({fmt::format("D{}", row), "\"Go 4 it, 25\"", "i * 37", "\"r\" & i"}));
    };
    for (const char* column : {"F", "G"})
      text += fmt::format("{0}1:{0}{1} = LET(i, ROW(), {2}, {3})\n", column, kRows, names("1"), total(2));
    text += fmt::format("H1 = MAP(SEQUENCE(300), LAMBDA(i, LET({}, {})))\n", names("2"), total(3));
    text +=
        fmt::format("I1 = MAP(SEQUENCE(300), LAMBDA(i, LET({}, PEEL({}, MIN(len, 4), x, t))))\n", names("3"), list(1));
    text += fmt::format("J1 = MAP(SEQUENCE(300), LAMBDA(i, LET({}, {})))\n", names("4"), word(2));
    text += fmt::format(
        "K1 = REDUCE(SEQUENCE(5), SEQUENCE(300), LAMBDA(v, i, LET({}, ARRAY_CONSTRAIN(STEP(v, len, x, t), 30, 1))))\n",
        names("5"));
    text += fmt::format("L1 = MAP(SEQUENCE(300), LAMBDA(i, LET({}, TOROW({}))))\n", names("6"), list(2));
    return text;
  }

 private:
  template <class... Parts>
  std::string one_of(const Names& patterns, const Parts&... parts) {
    return fmt::format(fmt::runtime(pick(patterns)), parts...);
  }

  // An expression that may also read one more name.
  template <class Make>
  std::string with(Names& names, const char* name, const Make& make) {
    names.emplace_back(name);
    std::string made = make();
    names.pop_back();
    return made;
  }

  // Mostly a column of `len` numbers.
  std::string list(int depth) {
    if (depth == 0) {
      if (!lists_.empty() && below(3) > 0) return pick(lists_);
      if (below(6) > 0)
        return one_of({"SEQUENCE(len)", "SEQUENCE(len, 1, {}, 0.5)", "SEQUENCE(len, , len, -1)"}, scalar(0));
      return pick({"A$1:A$20", "B$1:B$3", "C$1:C$20", "{1; 2; x}", "SEQUENCE(len, 1, B$1)", "{1; \"b\"; TRUE}",
                   "SEQUENCE(600)"});
    }
    const std::string a = list(depth - 1);
    const auto of_element = [&] {
      return with(numbers_, "q", [&] { return below(4) ? scalar(depth) : total(depth - 1); });
    };
    switch (below(12)) {
      case 0:
      case 1:
        return one_of({"MAP({}, LAMBDA(q, {}))", "MAP({0}, {0}, LAMBDA(q, o, o - {1}))",
                       "SCAN(0, {}, LAMBDA(o, q, o / 2 + {}))", "SCAN(\"\", {}, LAMBDA(o, q, IF(q > 2, {}, o)))",
                       "SCAN(1, {}, LAMBDA(o, q, IF(ISNUMBER(o) * (q = 19), TRUE, o + {})))",
                       "BYROW({}, LAMBDA(q, {}))", "MAP({}, LAMBDA(q, IF(ISREF(q), ROW(q), RAND()) + {}))"},
                      a, of_element());
      case 2:
        return one_of({"ARRAYFORMULA({} * {})", "ARRAYFORMULA(MOD({}, 3) + {})", "ARRAYFORMULA({} > {})",
                       "ARRAYFORMULA(1 / {} - {})", "ARRAYFORMULA(IF({0} > 2, {1}, -1))",
                       "ARRAYFORMULA(IF({0} > 2, ROUND({1}) & \"\", SEQUENCE(len)))",
                       "ARRAYFORMULA(IF({0} < {1}, N({0}), SEQUENCE(len)))", "ARRAYFORMULA(N({} <= {}))",
                       "ARRAYFORMULA(IFERROR(SQRT({} - {}), 0))"},
                      a, below(2) ? list(0) : scalar(0));
      case 3:
        return one_of({"VSTACK({}, {})", "{{{1}; {0}}}", "TRANSPOSE(HSTACK(TOROW({}), TRANSPOSE({})))"}, a,
                      below(2) ? list(0) : scalar(0));
      case 4:
        return one_of({"FILTER({0}, {0} > {1})", "IFERROR(FILTER({0}, {0} <> {1}), 0)"}, a, scalar(0));
      case 5:
        return one_of({"CHOOSEROWS({}, SEQUENCE(len, 1, len, -1))", "CHOOSEROWS({}, -1)",
                       "CHOOSEROWS({}, 1 + MOD(SEQUENCE(len), 2))"},
                      a);
      case 6:
        return with(lists_, "w", [&] {
          return one_of({"LET(w, {}, {})", "REDUCE({}, SEQUENCE(1 + MOD(len, 3)), LAMBDA(w, o, {}))",
                         "REDUCE(0, {}, LAMBDA(w, o, IF(o > 3, w, {})))"},
                        a, list(1));
        });
      case 7:
        return one_of({"ARRAYFORMULA(CODE(MID(t, SEQUENCE(LEN(t)), 1)))", "ARRAYFORMULA(--MID(t, SEQUENCE(LEN(t)), 1))",
                       "IF({}, {}, {})"},
                      condition(1), a, list(0));
      default:
        return one_of(
            {"INDEX({}, , 2)", "TOCOL({})", "CHOOSECOLS({}, -1)", "BYROW({}, LAMBDA(r, SUM(r) + INDEX(r, 2)))",
             "TRANSPOSE(INDEX({}, 2))", "TOCOL(BYCOL({}, LAMBDA(r, MAX(r))))",
             "TOCOL(BYROW({}, LAMBDA(r, {{INDEX(r, 1, 1), MIN(r)}})))", "TOCOL(TRANSPOSE({}))",
             "TOCOL(CHOOSEROWS({}, {{2; 1}}))", "BYROW({}, LAMBDA(r, SUMXMY2(r, SEQUENCE(1, COLUMNS(r)))))"},
            matrix(a));
    }
  }

  std::string matrix(const std::string& column) {
    return one_of({"HSTACK({0}, {0})", "ARRAYFORMULA({0} * {{1, {1}, 3}})",
                   "MAKEARRAY(len, 2, LAMBDA(down, across, down * {1} - across))", "SEQUENCE(2, len + 1)", "A$1:B$9",
                   "ARRAYFORMULA({0} - TRANSPOSE(SEQUENCE(len + 1)))", "B$1:C$30"},
                  column, scalar(0));
  }

  std::string total(int depth) {
    const std::string a = list(depth);
    if (below(2))
      return pick({"SUM(", "SUM(", "MIN(", "MAX(", "PRODUCT(", "AVERAGE(", "SUMSQ(", "COUNT(", "ROWS(", "AND(", "OR(",
                   "SUMPRODUCT(", "TYPE("}) +
             a + ")";
    return one_of({"INDEX({}, 1 + MOD({}, 2))", "MAX({}, {})", "SUMPRODUCT({0}, SEQUENCE(len)) + {1}",
                   "SUMXMY2({0}, SEQUENCE(len, 1, {1}))", "REDUCE({1}, {0}, LAMBDA(o, z, o / 2 - z))",
                   "SUM(ARRAYFORMULA({} * {}))", "SUMPRODUCT({} > {})", "INDEX({}, len, 1) * {}",
                   "IFERROR(INDEX({}, {}), -1)", "IFERROR(2 * INDEX({}, {}, 1), x)"},
                  a, scalar(0));
  }

  std::string letter(int depth) {
    if (depth == 0) return "MID(t, j, 1)";
    return one_of(
        {"UPPER({0})", "LOWER({0})", "CHAR(CODE({0}) + {1})", "IF({0} < \"h\", \"-\", {0})",
         "IF(ISNUMBER(FIND({0}, \"aeiou\")), {0}, \"\")", "IFERROR({0} * 2, {0})", "SUBSTITUTE({0}, \" \", \"_\")",
         "IFERROR(SEARCH({0}, t), 0)", "REGEXMATCH({0}, \"[a-k]\")", "({0} & {1})", "IFNA(VALUE({0}), 1)",
         "(MID(t, j + 1, {1}) & {0})", "RIGHT({0} & LEFT(t, j), {1})", "IF(ISNUMBER({0}), 1, {0})"},
        letter(depth - 1), scalar(0));
  }

  std::string word(int depth) {
    return one_of(
        {"CONCATENATE(MAP(SEQUENCE(LEN(t)), LAMBDA(j, {})))", "REDUCE(\"\", SEQUENCE(LEN(t)), LAMBDA(o, j, {} & o))",
         "JOIN(\"|\", ARRAYFORMULA(LET(j, SEQUENCE(LEN(t)), {})))",
         "TEXTJOIN(\"\", TRUE, SCAN(\"a\", SEQUENCE(LEN(t)), LAMBDA(o, j, IF(o = \" \", \"^\", {}))))",
         "JOIN(\" \", MAP(SPLIT(t, \" ,\"), LAMBDA(t, LET(j, 1, {}))))"},
        letter(below(depth + 1)));
  }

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
  Names lists_;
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

TEST_CASE("loops within a step give the same bits as the tree") {
  const char* more = std::getenv("SHEAF_TEST_SEEDS");
  Counters counters;
  for (unsigned seed = 0; seed < (more ? unsigned(std::atoi(more)) : seeds(60)); ++seed) {
    const std::string sheet = ProgramGenerator(seed).sheet_of_lists();
    INFO("seed ", seed, "\n", sheet.substr(sheet.find("function STEP")));
    const Value plain = calculated(sheet, {.optimize = false, .seed = seed});
    check_same(calculated(sheet, {.threads = 1, .seed = seed}, &counters), plain);
    if (seed % 8 != 0) continue;
    const WithoutNativeCode scope;
    check_same(calculated(sheet, {.threads = 1, .seed = seed}), plain);
  }
  if (typed::NativeCode::is_available()) CHECK(counters[Counter::native_elements] > 30'000);
}

Counters counters_after(const std::string& sheet) {
  Counters counters;
  calculated(sheet, {.threads = 1}, &counters);
  return counters;
}

// An inner loop that ran by itself would add its own steps to the counters.
TEST_CASE("short helpers and arrays run within the step that holds them") {
  if (!typed::NativeCode::is_available()) return;
  constexpr int kSteps = 5000;
  for (const char* step : {"INDEX(SCAN(i, SEQUENCE(30), LAMBDA(a, j, MIN(a, j) + 1)), 30)",
                           "MAX(BYROW(SEQUENCE(20, 3), LAMBDA(r, SUMPRODUCT((r - i) ^ 2))))",
                           "SUM(REDUCE({1}, SEQUENCE(30), LAMBDA(r, j, ARRAYFORMULA({i, r} + {r, 0}))))",
                           "LEN(CONCATENATE(MAP(SEQUENCE(LEN(i) + 4), LAMBDA(j, UPPER(MID(\"page\" & i, j, 1))))))"}) {
    INFO(step);
    const Counters counters = counters_after(fmt::format("A1 = SUM(MAP(SEQUENCE({}), LAMBDA(i, {})))\n", kSteps, step));
    CHECK(counters[Counter::native_elements] > kSteps * 9 / 10);
    CHECK(counters[Counter::native_elements] + counters[Counter::block_elements] < 2 * kSteps);
  }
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
