#include "engine/formats/xlsx/results.h"

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/compile/binder.h"
#include "engine/formats/comparison.h"
#include "engine/value/array.h"

namespace sheaf::xlsx {
namespace {

constexpr int kMaxCallDepth = 200;
constexpr int kMostRivals = 64;  // formulas to the left of a cell that may own it

bool reaches_network(Book& book, const BoundFormula& bound, int depth) {
  const std::vector<SyntaxNode>& nodes = bound.formula().nodes;
  return std::any_of(nodes.begin(), nodes.end(), [&](const SyntaxNode& node) {
    const Meaning& meaning = bound.meaning(node);
    const auto through = [&](const auto& definition) {
      const auto [known, is_new] = book.needs_network.try_emplace(&definition, false);
      if (is_new)
        known->second =
            depth > kMaxCallDepth || reaches_network(book, {book.workbook().scope(), definition}, depth + 1);
      return known->second;
    };
    if (meaning.function) return through(*meaning.function);
    if (meaning.range) return through(*meaning.range);
    return meaning.builtin ? meaning.builtin->has(Trait::needs_network)
                           : node.kind == SyntaxKind::call && !meaning.is_known();
  });
}

// Google writes a formula's error just like the text of its code.
Value as_error_if_code(const Value& value) {
  const auto kind = value.is_text() && value.text().starts_with('#') ? parse_error_code(value.text()) : std::nullopt;
  return kind ? saved_error(*kind) : value;
}

// Nothing links a cell of a wrapped spill to its formula. But spills are rectangles that hold nothing else and do not
// overlap, so each cell goes to the formula whose rectangle can grow to it across the fewest blanks.
class WrappedSpills {
 public:
  WrappedSpills(Book& book, bool after_spilling)
      : book_(book), workbook_(book.workbook()), after_spilling_(after_spilling) {
    for (const Anchor& anchor : book.anchors) areas_.push_back(Range::of(anchor.cell));
  }

  // One for each of the book's anchors.
  std::vector<Range> areas() {
    size_t next = 0;
    for (const Cell cell : book_.wrapped_spill_cells) {
      poll_loading(workbook_);
      for (; next < areas_.size() && book_.anchors[next].cell < cell; ++next) {
        const Anchor& anchor = book_.anchors[next];
        const bool may_own = anchor.is_wrapped && (anchor.is_offline || !after_spilling_);
        if (anchor.is_wrapped && !may_own) live_.add(area_of_live(anchor.cell));
        if (may_own) latest_[{anchor.cell.sheet, anchor.cell.column}] = next;
      }
      const Range* above = owner_in(cell.sheet, cell.column);
      if (!(above && above->contains(cell)) && !live_.contains(cell)) assign(cell);
    }
    return std::move(areas_);
  }

 private:
  Range* owner_in(int sheet, int column) {
    const auto found = owners_.find({sheet, column});
    return found == owners_.end() ? nullptr : &areas_[found->second];
  }

  // A stored spill that was given too much may be in its way, so it is the formula's array that counts.
  Range area_of_live(Cell anchor) {
    const Value value = workbook_.value(anchor);
    const FormulaPtr formula = workbook_.formula(anchor);
    if (!formula || !value.is_error() || value.error().kind != ErrorKind::ref)
      return workbook_.spill_at(anchor).value_or(Range::of(anchor));
    const Value result =
        workbook_.evaluate(formula, {.sheet = anchor.sheet, .cell = Position{anchor.row, anchor.column}});
    return Range::of(anchor, result.is_array() ? result.array().size() : Size{1, 1});
  }

  bool can_grow(const Range& area, const Range& grown) const {
    bool is_free = true;
    for (const Range& part : {Range{area.sheet, area.bottom + 1, area.left, grown.bottom, grown.right},
                              Range{area.sheet, area.top, area.right + 1, area.bottom, grown.right}}) {
      if (part.size().count() == 0) continue;
      is_free = is_free && workbook_.formula_runs(part).empty();
      if (is_free) workbook_.for_each_input(part, [&](Cell, const Value&) { is_free = false; });
    }
    return is_free;
  }

  void assign(Cell cell) {
    // Taking cells from another spill is the last resort.
    std::optional<std::pair<bool, int>> least;
    size_t owner = 0;
    auto rival = latest_.upper_bound({cell.sheet, cell.column});
    for (int seen = 0; seen < kMostRivals && rival != latest_.begin() && (--rival)->first.first == cell.sheet; ++seen) {
      const Range& area = areas_[rival->second];
      const Range grown = area.joined(Range::of(cell));
      bool overlaps = false;
      for (auto other = owners_.lower_bound({cell.sheet, area.left});
           other != owners_.end() && other->first <= std::pair(cell.sheet, grown.right); ++other)
        overlaps = overlaps || (other->second != rival->second && areas_[other->second].overlaps(grown));
      const std::pair cost(overlaps, grown.rows() - area.rows() + grown.columns() - area.columns());
      if ((least && cost >= *least) || !can_grow(area, grown)) continue;
      least = cost;
      owner = rival->second;
      if (cost == std::pair(false, 1)) break;
    }
    if (!least) return;
    Range& area = areas_[owner] = areas_[owner].joined(Range::of(cell));
    for (int column = area.left; column <= area.right; ++column) {
      Range* other = owner_in(cell.sheet, column);
      if (other && other != &area && other->overlaps(area)) other->bottom = std::max(other->top, area.top - 1);
      owners_[{cell.sheet, column}] = owner;
    }
  }

  Book& book_;
  Workbook& workbook_;
  bool after_spilling_;
  std::vector<Range> areas_;
  CellSet live_;  // the spills of the formulas that can be calculated, once they are known
  // These two are by sheet and column, and give an index of an anchor.
  std::map<std::pair<int, int>, size_t> latest_;  // the last formula so far that may spill
  std::map<std::pair<int, int>, size_t> owners_;  // the last spill that covers the column
};

}  // namespace

bool needs_network(Book& book, const Formula& formula, int sheet) {
  return reaches_network(book, {book.workbook().scope(), formula, sheet}, 0);
}

Value saved_error(ErrorKind kind) { return attributed(make_error(kind, "this error was saved in the file")); }

std::vector<SavedResult> offline_results(Book& book, bool after_spilling) {
  const std::deque<SavedResult>& saved = book.loading.document.saved_results;
  const auto saved_at = [&](Cell cell) {
    const auto found = std::ranges::lower_bound(saved, cell, {}, &SavedResult::cell);
    return found != saved.end() && found->cell == cell ? as_error_if_code(found->value) : Value();
  };
  std::vector<SavedResult> results;
  if (std::ranges::none_of(book.anchors, &Anchor::is_offline)) return results;
  const std::vector<Range> areas = WrappedSpills(book, after_spilling).areas();
  for (size_t i = 0; i < areas.size(); ++i) {
    const Cell anchor = book.anchors[i].cell;
    const Value first = book.anchors[i].is_offline ? saved_at(anchor) : Value();
    // If the program that saved it did not know the function either, there is nothing to fall back on.
    if (first.is_blank() || (first.is_error() && first.error().kind == ErrorKind::name)) continue;
    const Range area = book.array_holding(anchor).value_or(areas[i]);
    const auto element = [&](int row, int column) {
      const Value value = saved_at(area.at(row, column));
      return row + column > 0 && is_blank_or_empty(value) ? Value() : value;
    };
    if (!area.is_cell() && !after_spilling) book.count_cells(std::min<int64_t>(area.size().count(), kMaxArraySize));
    results.push_back({anchor, area.is_cell() ? first : make_array(area.rows(), area.columns(), element)});
  }
  return results;
}

}  // namespace sheaf::xlsx
