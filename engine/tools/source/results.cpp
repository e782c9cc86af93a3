#include "engine/tools/source/results.h"

#include "engine/formats/scan.h"
#include "engine/grid/reach.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/source/lines.h"
#include "engine/tools/test/test.h"
#include "engine/value/error.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// The lines of a test's report, without their indentation.
std::string unindented(std::string_view detail) {
  std::string text;
  while (!detail.empty()) text.append(text.empty() ? "" : "\n").append(scan::trim(scan::take_line(detail)));
  return text;
}

}  // namespace

SourceResults::SourceResults(Document& document, const Source& source) : workbook_(document.workbook), source_(source) {
  workbook_.calculate();
  for (const NamedRange* range : workbook_.names()) {
    const BoundFormula bound(workbook_.scope(), *range);
    const SyntaxNode& root = range->target->root();
    const auto cells = root.kind == SyntaxKind::reference ? range_of(workbook_, bound, root) : std::nullopt;
    names_[{range->name, range->scope}] =
        shown(cells ? Value(*cells) : workbook_.evaluate(range->target, {range->sheet}));
  }
  const Lines lines(source.text);
  for (const Expectation& expectation : document.expectations) {
    const TestResult result = run_expectation(workbook_, expectation);
    if (result.outcome != Outcome::failed || expectation.place.file != source.path) continue;
    const std::string_view line = lines.line(expectation.place.line);
    failed_.push_back({{expectation.place, unindented(result.detail), std::string(line)},
                       expectation.place.line,
                       1 + int(text_length(line)),
                       rules::kFailedExpectation.severity,
                       rules::kFailedExpectation.code});
  }
}

std::string SourceResults::shown(const Value& value) const { return ValuePreview(value).text(workbook_); }

// One cell stands for its whole spill.
std::string SourceResults::shown_in(const Range& cells) const {
  const std::optional<Range> spill = cells.is_cell() ? workbook_.spill_at(cells.corner()) : std::nullopt;
  return shown(spill && spill->corner() == cells.corner() ? *spill : cells);
}

std::string SourceResults::value_of(const NamedRange& range) const {
  const auto found = names_.find({range.name, range.scope});
  return found == names_.end() ? "" : found->second;
}

std::string SourceResults::value_of(const Occurrence& symbol) const {
  if (symbol.meaning.range) return value_of(*symbol.meaning.range);
  if (symbol.kind != SymbolKind::cells) return "";
  const Cell first = symbol.cells.corner();
  if (const Value value = workbook_.value(first); value.is_error() && symbol.cells.is_cell())
    return explain_error(workbook_, value, first);
  return symbol.is_definition ? shown_in(symbol.cells) : shown(symbol.cells);
}

std::vector<ValueHint> SourceResults::hints(std::string_view part) const {
  std::vector<ValueHint> hints;
  for_each_statement(workbook_, source_, [&](const PlacedStatement& statement) {
    const char* const end = statement.text.data() + statement.text.size();
    if (statement.is_broken || end < part.data() || statement.text.data() > part.data() + part.size()) return;
    if (statement.kind == StatementKind::name) {
      const NamedRange* range =
          workbook_.find_name(statement.name(), statement.sheet.empty() ? kNoSheet : statement.cells.sheet);
      if (range && touches(part, end)) hints.push_back({end, value_of(*range)});
    }
    for (const Passage& passage : statement.passages()) {
      const char* const after = passage.text.data() + passage.text.size();
      if (passage.is_formula && passage.cells && touches(part, after))
        hints.push_back({after, shown_in(*passage.cells)});
    }
  });
  return hints;
}

}  // namespace sheaf
