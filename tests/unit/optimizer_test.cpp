// Memos, typed programs, caches and threads give the same bits as the plain tree on one thread.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <thread>

#include "tests/unit/calculated.h"
#include "tests/unit/seeds.h"

namespace sheaf {
namespace {

constexpr int kRows = 600;  // more than two blocks

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  // Column A is clean, B has a format, and C has every kind of value that a guard must hand back to the tree.
  std::string sheet() {
    std::string text = "function TWICE(v) = v * 2\nformat B:B $0.00\ntable A1\n";
    for (int row = 0; row < kRows; ++row) {
      const std::string odd = pick({"", "x", "TRUE", "#N/A", "1e308", "'3", "5%", "2026-01-01", "0.30000000000000004"});
      text += fmt::format("  | {} | {} | {} |\n", number(), number(), below(12) == 0 ? odd : number());
    }
    const auto fill = [&](const char* column, std::vector<std::string> leaves) {
      return fmt::format("{0}2:{0}{1} = {2}\n", column, kRows, expression(std::move(leaves)));
    };
    text += fill("E", {"A2", "B2", "C2", "$A$1", "A1"}) + "F1: 1\n" + fill("F", {"F1", "A2", "C2"});
    text += fill("G", {"E2", "F3", "SUM($C$1:C2)", "MAX(A$1:A2)", "COUNT(A2:C$300)", "STDEV(A:A)",
                       "MEDIAN(A$1:A$300 * 2)", "SUMPRODUCT((A:A > 1) * B:B)", "SUMIF(A$1:A$9, 1, B$1)",
                       "LET(r, B:B, MEDIAN(r) + VARA(r))", "LET(r, C:C, STDEV(r))"});
    text +=
        "H1 = ARRAYFORMULA(" + expression({"A1:A300", "B1:B300", "C1:C300", "SEQUENCE(300)", "A1", "A1:A299"}) + ")\n";
    text += "I1 = ARRAYFORMULA(SUM(" + expression({"A1:A300", "B1:B300", "SEQUENCE(300, 1, 0.5, 3)", "C1"}) + "))\n";
    text += "J1 = LET(k, C1, MAP(A1:A300, C1:C300, LAMBDA(x, y, " + expression({"x", "y", "k", "$B$2", "SUM(A1:A9)"}) +
            ")))\n";
    text += "K1 = SCAN(" + pick({"0", "B1", "", "\"1\""}) + ", " + pick({"A1:A300", "C1:C300", "SEQUENCE(300)"}) +
            ", LAMBDA(a, x, " + expression({"a", "x"}) + "))\n";
    text += "L1 = REDUCE(1, A1:B300, LAMBDA(a, x, a + " + expression({"x", "A7"}) + "))\n";
    text += "M1 = BYROW(A1:B20, LAMBDA(r, LET(s, " + expression({"A1", "RAND()", "2"}) + ", t, SUM(r), " +
            expression({"s", "t", "s + 1", R"(SUM(SPLIT("1,2,3", ",")))"}) + ")))\n";
    const std::string summed = pick({"$A$1:A", "B$1:B", "C$1:C", "$A$1:B", "A$280:A", "E$1:$E", "N$1:N", "C$257:C"});
    text += fmt::format("N2:N600 = SUM({}{})\n", summed, pick({"1", "1", "2", "9"}));
    return text;
  }

 private:
  int below(int bound) { return int(random_() % bound); }
  std::string pick(std::initializer_list<std::string> choices) { return choices.begin()[below(int(choices.size()))]; }
  std::string number() { return pick({"0", "1", "2", "0.3", "-1.005", std::to_string((below(2000) - 500) / 8.0)}); }

  std::string expression(std::vector<std::string> leaves) {
    leaves_ = std::move(leaves);
    return expression(1 + below(3));
  }

  std::string expression(int depth) {
    if (depth == 0)
      return below(4) == 0 ? (below(4) == 0 ? pick({"\"X\"", "\"\"", "TRUE"}) : number())
                           : leaves_[below(int(leaves_.size()))];
    const std::string a = expression(below(depth));
    const std::string b = expression(depth - 1);
    const std::string comparison = pick({"=", "<>", "<", "<=", ">", ">="});
    switch (below(12)) {
      case 0:
        return pick({"SQRT(", "ABS(", "EXP(", "INT(", "ROUND(", "LN(", "-(", "+(", "TWICE("}) + b + ")";
      case 1:
        return pick({"MOD(", "ROUND(", "POWER(", "IFERROR("}) + b + ", " + a + ")";
      case 2:
        return "IF(" + a + comparison + b + ", " + expression(depth - 1) + ", " + pick({a, "\"\""}) + ")";
      case 3:
        return "(" + a + comparison + b + ")";
      case 4:
        return "LET(z, " + b + ", z * z + " + a + ")%";
      default:
        return "(" + a + pick({"+", "+", "-", "*", "*", "/", "^"}) + b + ")";
    }
  }

  std::mt19937 random_;
  std::vector<std::string> leaves_;
};

TEST_CASE("optimised evaluation gives the same bits as plain evaluation") {
  for (unsigned seed = 0; seed < seeds(300); ++seed) {
    const std::string sheet = Generator(seed).sheet();
    INFO("seed ", seed, "\n", sheet.substr(sheet.find("E2:")));
    check_same(calculated(sheet, {.seed = seed}), calculated(sheet, {.optimize = false, .seed = seed}));
  }
}

TEST_CASE("threads give the same bits as one thread") {
  const std::string sheet = R"(
function WORK(n) = REDUCE(n, SEQUENCE(300), LAMBDA(a, i, a + SIN(LEN(a & i))))
function DOWN(n) = IF(n = 0, 0, DOWN(n - 1) + 1)
A1:A200 = ROW() & ",1,2"
B1 = MAP(A1:A200, LAMBDA(text, WORK(SUM(SPLIT(text, ","), SPLIT(A1, ",")))))
C1:C200 = WORK(B1) + MATCH(A1, A$1:A$200, 0)
D1 = MAP(SEQUENCE(60), LAMBDA(i, WORK(i) + IF(i > 30, RAND(), 0)))
E2:E60 = WORK(E1 + INDIRECT("C" & ROW()))
F1 = BYROW(SEQUENCE(60), LAMBDA(i, {WORK(i), 1 / (i - 9), INDEX(K1:K60, i)}))
K1:K60 = WORK(ROW())
L1 = SUM(MAP(SEQUENCE(9), LAMBDA(i, WORK(i))))
L2 = SUM(MAP(SEQUENCE(9), LAMBDA(i, WORK(-i))))
L3 = SUM(MAP(SEQUENCE(9), LAMBDA(i, DOWN(i * 300))))
M1 = MAP(SEQUENCE(60), LAMBDA(i, WORK(i) + INDEX(K1:K60, i)))
)";
  Counters counters;
  check_same(calculated(sheet, {.threads = 4, .seed = 1}, &counters), calculated(sheet, {.threads = 1, .seed = 1}));
  if (std::thread::hardware_concurrency() > 1) CHECK(counters[Counter::shared_items] > 0);
}

// Apart from the test above, because ThreadSanitizer cannot follow calls this deep.
TEST_CASE("workers recurse as deep as the main thread") {
  const Value results = calculated(R"(
function DOWN(n) = IF(n = 0, 0, DOWN(n - 1) + 1)
A1 = SUM(MAP(SEQUENCE(9), LAMBDA(i, DOWN(i * 10000))))
A2 = COUNT(MAP(SEQUENCE(9), LAMBDA(i, DOWN(IF(i = 8, -1, 9000)))))
)",
                                   {.threads = 4});
  CHECK(results.array().at(0).number() == 450'000);
  CHECK(describe(results.array().at(1)) == "#ERROR!");
}

}  // namespace
}  // namespace sheaf
