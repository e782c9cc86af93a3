#include "engine/grid/demand.h"

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/builtin/registry.h"

namespace sheaf {
namespace {

constexpr Size kWholeSheet{kMaxRows, kMaxColumns};

// Whether a part of a cell's formula surely gives one value, outside array mode.
bool is_single(const Formula& formula, const SyntaxNode& node, const Scope& scope) {
  switch (node.kind) {
    case SyntaxKind::literal:
    case SyntaxKind::omitted:
      return true;
    case SyntaxKind::reference:
      return formula.references[node.payload].is_cell;
    case SyntaxKind::unary:
    case SyntaxKind::binary:
      return node.op != Operator::span;
    case SyntaxKind::group:
      return is_single(formula, formula.child(node, 0), scope);
    case SyntaxKind::call:
      break;
    default:
      return false;
  }
  const std::string_view name = formula.text(node.name);
  const Builtin* builtin = scope.find_function(name) ? nullptr : scope.builtins().find(name);
  if (!builtin || builtin->has(Trait::array_arguments) != (builtin->primitive == Primitive::sum_of_products))
    return false;
  switch (builtin->primitive) {
    case Primitive::branch:
    case Primitive::first_true:
    case Primitive::first_equal:
    case Primitive::choose:
    case Primitive::catch_any:
    case Primitive::catch_na:
      for (size_t i = 0; i < node.child_count; ++i) {
        if (!is_single(formula, formula.child(node, i), scope)) return false;
      }
      return true;
    case Primitive::all:
    case Primitive::any:
    case Primitive::random:
    case Primitive::sum:
    case Primitive::product:
    case Primitive::minimum:
    case Primitive::maximum:
    case Primitive::average:
    case Primitive::count:
    case Primitive::count_all:
    case Primitive::sum_of_squares:
    case Primitive::sum_of_products:
      return true;
    default:
      return builtin->kernel != nullptr;
  }
}

}  // namespace

bool Demand::select(const Reading& reading) {
  constexpr int64_t kStepsPerRun = 16;
  credit_ += kStepsPerRun * (4 + std::ssize(grid_.pending.runs()));
  if (std::exchange(layout_, grid_.layout) != grid_.layout) start_again();
  unvisited_.insert(unvisited_.end(), reading.ranges.begin(), reading.ranges.end());
  for (const int sheet : reading.sized_sheets) expose(sheet, kWholeSheet);
  // What INDIRECT and its like have read is not known run by run.
  if (std::exchange(dynamic_version_, dependencies_.dynamic_version()) != dynamic_version_) {
    for (const auto& [sheet, bounds] : dependencies_.dynamic_bounds()) {
      unvisited_.push_back(bounds);
      expose(sheet, kWholeSheet);
    }
  }
  do {
    if (!walk()) {
      select_all();
      return false;
    }
    // Of two spills that compete, the earlier wins.
    for (const auto& [sheet, reach] : exposed_) {
      if (const int rows = grid_.sheets[sheet].anchor_rows; rows > 0 && reach.rows > 0)
        expose(sheet, {rows, kMaxColumns});
    }
    if (std::exchange(has_exposed_more_, false)) {
      credit_ -= std::ssize(grid_.set_aside.runs());
      select_all();
    }
    for (size_t i = grid_.pending.runs().size(); i-- > 0;) {
      Run& run = *grid_.pending.runs()[i];
      if (run.needed_in == walk_ || may_spill_into_needed(run)) {
        need(run);
      } else {
        grid_.set_aside.add(run);
        grid_.pending.remove(run);
      }
    }
  } while (!unvisited_.empty() || has_exposed_more_);
  return true;
}

void Demand::select_all() {
  while (!grid_.set_aside.runs().empty()) {
    Run& run = *grid_.set_aside.runs().back();
    grid_.pending.add(run);
    grid_.set_aside.remove(run);
  }
}

void Demand::start_again() {
  ++walk_;
  unvisited_.clear();
  exposed_.clear();
  dynamic_version_ = 0;
}

// False if its credit runs out. It goes on from there the next time.
bool Demand::walk() {
  while (!unvisited_.empty()) {
    if (--credit_ < 0) return false;
    const Range range = unvisited_.back();
    unvisited_.pop_back();
    expose(range.sheet, has_gap(range) ? Size{range.bottom + 1, range.right + 1} : Size{});
    grid_.for_each_run(range, [&](Run& run) {
      --credit_;
      need(run);
    });
  }
  return true;
}

void Demand::need(Run& run) {
  if (grid_.set_aside.contains(run)) grid_.pending.add(run);
  grid_.set_aside.remove(run);
  if (std::exchange(run.needed_in, walk_) == walk_) return;
  for (const SheetReference& target : run.uses().references) {
    if (const std::optional<Range> range = covered_by(target, run.cells)) unvisited_.push_back(*range);
  }
  for (const int sheet : run.uses().sized_sheets) expose(sheet, kWholeSheet);
}

// Whether some cell may be blank, or part of a spill.
bool Demand::has_gap(const Range& range) const {
  constexpr int kMostColumns = 64;
  constexpr int kMostRowsTested = 64;
  if (range.columns() > kMostColumns) return true;
  bool meets_spill = false;
  spills_.for_each_overlapping(range, [&](const Spill& /*spill*/) { meets_spill = true; });
  if (meets_spill) return true;
  for (int index = range.left; index <= range.right; ++index) {
    const SheetColumn* column = grid_.find_column(range.sheet, index);
    if (!column) return true;
    const Column& values = column->values;
    if (column->runs.empty() && values.count() == values.end() && range.bottom < values.end()) continue;
    for (int row = range.top, tested = 0; row <= range.bottom; ++row) {
      const Run* run = grid_.find_run({range.sheet, row, index});
      if (++tested > kMostRowsTested || (!run && values.peek(row).is_blank())) return true;
      if (run) row = run->cells.bottom;
    }
  }
  return false;
}

void Demand::expose(int sheet, Size reach) {
  Size& exposed = exposed_[sheet];
  has_exposed_more_ |= reach.rows > exposed.rows || reach.columns > exposed.columns;
  exposed = {std::max(exposed.rows, reach.rows), std::max(exposed.columns, reach.columns)};
}

bool Demand::may_spill_into_needed(const Run& run) const {
  const auto exposed = exposed_.find(run.cells.sheet);
  if (exposed == exposed_.end() || run.cells.top >= exposed->second.rows || run.cells.left >= exposed->second.columns)
    return false;
  const FormulaPtr formula = run.shared->passing_formula();
  return !is_single(*formula, formula->root(), scope_);
}

}  // namespace sheaf
