// Other readings of single formulas: what the export dropped from them or filled in, and which cells are their spill.
#include <fmt/format.h>

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/binder.h"
#include "engine/formats/xlsx/witness/witness.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"
#include "engine/value/array.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

constexpr size_t kMostCauses = 100'000;
constexpr size_t kMostCausesTraced = 200;

// The source without the second argument of each IFERROR(x, "") and IFNA(x, ""), which the export adds.
std::string without_empty_fallbacks(const BoundFormula& bound) {
  const Formula& formula = bound.formula();
  Rewriter rewriter(formula.source);
  for (const SyntaxNode& node : formula.nodes) {
    const Builtin* builtin = bound.meaning(node).builtin;
    if (!builtin || builtin->shape != ResultShape::unless_error || node.child_count != 2) continue;
    const Span fallback = formula.child(node, 1).span;
    if (formula.text(fallback) == "\"\"") rewriter.replace(formula.child(node, 0).span.end, fallback.end, "");
  }
  return rewriter.result();
}

// The export writes a call without arguments, such as ROUND(), with the defaults after an empty one.
std::string without_lone_defaults(const Formula& formula) {
  Rewriter rewriter(formula.source);
  for (const SyntaxNode& node : formula.nodes) {
    if (node.kind != SyntaxKind::call || node.child_count < 2) continue;
    const SyntaxNode& last = formula.child(node, node.child_count - 1);
    bool is_lone = last.kind == SyntaxKind::literal;
    for (size_t i = 0; i + 1 < node.child_count; ++i)
      is_lone = is_lone && formula.child(node, i).kind == SyntaxKind::omitted;
    if (is_lone) rewriter.replace(formula.child(node, 0).span.begin, last.span.end, "");
  }
  return rewriter.result();
}

// The export drops the characters that Excel forbids from a sheet's name and cuts it short, but not in an address that
// is built as text.
std::string with_exported_addresses(const BoundFormula& bound) {
  const Formula& formula = bound.formula();
  Rewriter rewriter(formula.source);
  for (const SyntaxNode& node : formula.nodes) {
    const Builtin* builtin = bound.meaning(node).builtin;
    if (!builtin || builtin->name() != "INDIRECT" || node.child_count != 1) continue;
    rewriter.insert(formula.child(node, 0).span.begin, "REGEXREPLACE(REGEXREPLACE(");
    rewriter.insert(formula.child(node, 0).span.end, R"x(, "[\[\]*?/\\]", ""), "^('?[^'!]{31})[^'!]*", "$1"))x");
  }
  return rewriter.result();
}

// Whether two spellings differ only in what the export rewrites: numbers, the ends of ranges, defaults and wrappers.
bool are_spellings_of_one(const Workbook& workbook, int sheet, const Formula& a, const Formula& b) {
  const auto outline = [&](const Formula& formula) {
    const BoundFormula bound(workbook.scope(), formula, sheet);
    std::string text;
    for (const SyntaxNode& node : formula.nodes) {
      const Builtin* builtin = bound.meaning(node).builtin;
      if (builtin && (builtin->primitive == Primitive::array_mode || builtin->shape == ResultShape::cropped)) continue;
      if (node.kind == SyntaxKind::unary || node.kind == SyntaxKind::binary) text += char('a' + int(node.op));
      if (node.kind == SyntaxKind::reference) text += '$';
      text += fold_case(formula.text(node.name));
    }
    return text;
  };
  return outline(a) == outline(b);
}

// A cell that shows another's formula has kept it as it was typed.
void recover_shown_formulas(Search& search) {
  Workbook& workbook = search.workbook;
  std::vector<FormulaRun> typed;
  std::vector<Cell> cells;
  for (const Difference& cause : search.causes(kMostCauses)) {
    if (!cause.saved.is_text() || !cause.saved.text().starts_with('=') || !cause.calculated.is_text()) continue;
    for (const Range& read : workbook.precedents(cause.anchor)) {
      const FormulaPtr old = workbook.formula(read.corner());
      const Position at{read.top, read.left};
      if (!old || cause.calculated.text() != '=' + source_at(*old, at)) continue;
      const FormulaPtr formula = parse_or_spoil(cause.saved.text().substr(1), {at});
      if (!formula->fault.empty() || !are_spellings_of_one(workbook, read.sheet, *old, *formula)) continue;
      typed.push_back({Range::of(read.corner()), formula});
      cells.push_back(read.corner());
    }
  }
  if (search.attempt(typed)) search.note("the spelling of", cells);
}

}  // namespace

// Sheets showed a value in the formula's cell, so what seems to block its spill must be that spill.
void recover_spills(Search& search) {
  if (!search.book.is_from_google) return;
  Workbook& workbook = search.workbook;
  std::vector<SavedResult> constants;
  std::vector<Cell> anchors;
  for (const Difference& difference : search.differences()) {
    const Cell anchor = difference.cell;
    const Value& blocked = difference.calculated;
    if (!blocked.is_error() || blocked.error().origin != anchor || blocked.error().kind != ErrorKind::ref ||
        is_circular_error(blocked, anchor) || !workbook.formula(anchor) || search.book.array_holding(anchor))
      continue;
    const Value result = workbook.evaluate(workbook.formula(anchor),
                                           {.sheet = anchor.sheet, .cell = Position{anchor.row, anchor.column}});
    if (!result.is_array()) continue;
    const Range area = Range::of(anchor, result.array().size());
    if (workbook.formula_runs(area).size() != 1 || workbook.formula_runs(area)[0].cells != Range::of(anchor)) continue;
    std::vector<SavedResult> found;
    bool are_its_own = true;
    workbook.for_each_input(area, [&](Cell cell, const Value& value) {
      const Value spilled =
          result.array().borrow(size_t(cell.row - area.top) * area.columns() + cell.column - area.left);
      are_its_own = are_its_own && agrees(spilled, value);
      found.push_back({cell, value});
    });
    // The values of a volatile formula cannot be compared, so they must have just its shape.
    const bool has_its_shape = std::ssize(found) + 1 == area.size().count() && workbook.is_volatile(anchor);
    if (found.empty() || !(are_its_own || has_its_shape)) continue;
    constants.insert(constants.end(), found.begin(), found.end());
    anchors.push_back(anchor);
  }
  if (anchors.empty()) return;
  for (SavedResult& constant : constants) {
    workbook.set_value(constant.cell, {});
    search.book.loading.document.saved_results.push_back(std::move(constant));
  }
  search.compare_again();
  search.note("the spills of", anchors);
}

void recover_formulas(Search& search) {
  Workbook& workbook = search.workbook;
  const auto offers = [&](const Difference& cause) {
    std::vector<FormulaRun> offered;
    const Cell cell = cause.anchor;
    if (search.book.as_typed.contains(cell)) return offered;
    const FormulaPtr formula = workbook.formula(cell);
    const BoundFormula bound(workbook.scope(), *formula, cell.sheet);
    const auto offer = [&](const std::string& source) {
      if (source != formula->source) offered.push_back({Range::of(cell), parse_or_spoil(source, {formula->origin})});
    };
    const SyntaxNode& root = formula->root();
    const Range area = search.area_of(cell);
    if (!search.book.is_from_google) {
      // Only a calculation shows that INDIRECT and its like give several cells, of which Excel takes one.
      if (!search.book.array_holding(cell)) offer(fmt::format("SINGLE({})", formula->source));
      return offered;
    }
    // The export marks some formulas as arrays that were typed without ARRAYFORMULA, and drops ARRAY_CONSTRAIN.
    const Builtin* outermost = bound.meaning(root).builtin;
    if (outermost && outermost->primitive == Primitive::array_mode && root.child_count == 1)
      offer(std::string(formula->text(formula->child(root, 0).span)));
    else
      offer(fmt::format("ARRAYFORMULA({})", formula->source));
    if (search.book.array_holding(cell))
      offer(fmt::format("ARRAY_CONSTRAIN({}, {}, {})", formula->source, area.rows(), area.columns()));
    offer(without_empty_fallbacks(bound));
    offer(without_lone_defaults(*formula));
    offer(with_exported_addresses(bound));
    return offered;
  };
  search.note("what the file leaves out of the formulas in", search.attempt_formulas(offers));
  if (search.book.is_from_google) recover_shown_formulas(search);
}

// A blank is stored as empty text by Google and as 0 by Excel, so the cell itself matches and only its readers differ.
void recover_blanks(Search& search) {
  Workbook& workbook = search.workbook;
  CellSet seen;
  std::vector<FormulaRun> changed;
  std::vector<Cell> cells;
  for (const Difference& cause : search.causes(kMostCausesTraced)) {
    for (const Range& read : workbook.precedents(cause.anchor)) {
      for (const Range& part : seen.add(read)) {
        for (const auto& [run, formula] : workbook.formula_runs(part)) {
          if (search.book.as_typed.contains(run.corner()) || !formula->fault.empty()) continue;
          std::string source = formula->source;
          if (search.book.is_from_google) source = without_empty_fallbacks({workbook.scope(), *formula, run.sheet});
          for (int row = 0; row < run.rows() && !search.book.is_from_google; ++row) {
            const Value* saved = search.saved_at(run.at(row, 0));
            if (!saved || !saved->is_number() || !workbook.value(run.at(row, 0)).is_blank()) continue;
            source = fmt::format("LET(result_, {}, IF(ISBLANK(result_), 0, result_))", source);
            break;
          }
          if (source == formula->source) continue;
          changed.push_back({run, parse_or_spoil(source, {formula->origin})});
          cells.push_back(run.corner());
        }
      }
    }
  }
  if (!cells.empty() && search.is_new(fmt::format("blanks {} {}", cells.size(), search.book.list(cells))) &&
      search.attempt(changed))
    search.note("what stands for a blank in", cells);
}

}  // namespace sheaf::xlsx
