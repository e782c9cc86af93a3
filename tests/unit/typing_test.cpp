// What keeps an editor's findings quick: formulas that are kept from one load to the next, and the search for a name.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "engine/builtin/registry.h"
#include "engine/formats/load.h"
#include "engine/formats/sheet/formula_cache.h"
#include "engine/tools/source/check.h"
#include "functions/catalog.h"
#include "tests/unit/seeds.h"

using namespace sheaf;

namespace {

Document loaded(const std::string& text, std::shared_ptr<FormulaCache> cache, const std::string& path = "a.sheet") {
  return load_bytes(text, path, standard_functions(), {.recovers = true, .formula_cache = std::move(cache)});
}

// The findings, and each formula with its place and how it was read.
std::string summary(const Document& document, const Source& source) {
  std::string all;
  for (const Finding& finding : check(document, source))
    all += fmt::format("{}:{} {}\n", finding.place.line, finding.place.column, finding.message);
  const auto add = [&](const Formula& formula) {
    const auto& [file, line, column] = formula.place;
    all += fmt::format("{}:{}:{} {} at {},{} has {} nodes, {}\n", file, line, column, formula.source,
                       formula.origin.row, formula.origin.column, formula.nodes.size(), formula.decimal_comma);
  };
  const Workbook& workbook = document.workbook;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet)
    for (const FormulaRun& run : workbook.formula_runs(sheet)) add(*run.formula);
  for (const NamedFunction* function : workbook.functions()) add(*function->body);
  for (const NamedRange* range : workbook.names()) add(*range->target);
  for (const Expectation& expectation : document.expectations) add(*expectation.actual);
  return all;
}

// By the table of the textbooks, in which swapping two neighbours is one edit.
size_t distance(const std::string& a, const std::string& b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& least = table[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      least = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + size_t{a[i - 1] != b[j - 1]}});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        least = std::min(least, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

TEST_CASE("a load through the formula cache gives what a fresh one does, whatever is typed") {
  const std::string start =
      "function F(x) = MAX(1,5) * x\nfunction G(x) = MAX(1,5) * x\nname rate = B1\nA1 = B1 + F(A2:A9)\n"
      "A2 = B1 + F(A2:A9)\ntable C1\n| =A1 | =A1 |\n| =G(rate) | 2 |\n[Data]\nA1 = B1 + F(A2:A9)\nexpect G(1) is 5\n";
  const std::vector<std::string> keys{"\n", " ", "1", "(", "\"", "x", ",", "#", "\nset locale de-DE\n", "\nuse adam\n"};
  for (unsigned seed = 0; seed < seeds(60); ++seed) {
    std::mt19937 random(seed);
    const auto cache = std::make_shared<FormulaCache>();
    std::string text = start;
    for (int step = 0; step < 12; ++step) {
      text.replace(random() % text.size(), random() % 2, random() % 4 == 0 ? "" : keys[random() % keys.size()]);
      const Source source{random() % 8 == 0 ? "b.sheet" : "a.sheet", text};
      CAPTURE(text);
      REQUIRE(summary(loaded(text, cache, source.path), source) == summary(loaded(text, nullptr, source.path), source));
      if (random() % 2 == 0) cache->sweep();
    }
  }
}

TEST_CASE("the formula cache shares what has not changed, and forgets what has gone") {
  const auto cache = std::make_shared<FormulaCache>();
  const Document before = loaded("A1 = 1 + 2\nB1 = 3 + 4", cache);
  cache->sweep();
  const Document after = loaded("A1 = 1 + 2\nB1 = 3 + 5", cache);
  CHECK(after.workbook.formula({0, 0, 0}) == before.workbook.formula({0, 0, 0}));
  CHECK(cache->size() == 3);
  cache->sweep();
  CHECK(cache->size() == 2);
}

TEST_CASE("the closest name is the first of those that are the fewest edits away") {
  std::mt19937 random(1);
  const auto word = [&] {
    std::string letters(3 + random() % 6, ' ');
    for (char& letter : letters) letter = "ABC"[random() % 3];
    return letters;
  };
  for (unsigned round = 0; round < seeds(3000); ++round) {
    const std::string name = word();
    const std::vector<std::string> known{word(), word(), word(), word()};
    const auto distance_to = [&](const std::string& other) { return distance(name, other); };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance_to);
    const bool is_close = distance_to(nearest) <= std::min<size_t>(name.size() / 3, 2);
    CAPTURE(name);
    REQUIRE(closest_name(name, std::vector<std::string_view>(known.begin(), known.end())) == (is_close ? nearest : ""));
  }
}
