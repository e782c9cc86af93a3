#include "engine/compile/sheet_edge.h"

#include <algorithm>

#include "engine/builtin/builtin.h"

namespace sheaf {
namespace {

constexpr int kLastRowOfNewSheet = 999;
constexpr size_t kMostReferences = 200;  // each is compared with all the others

// An open range ends with the grid.
std::optional<Range> place_of(const Formula& formula, const Reference& reference) {
  return reference.is_cell ? std::nullopt : reference.resolve(0, formula.origin, {kMaxRows, kMaxColumns});
}

constexpr Builtin kCut{"RANGE(range)", "", {}, [](Context& context, Place place) {
                         if (!place->is_range()) return *place;
                         Range range = place->range();
                         const int last = context.cells().sheet_size(range.sheet).rows - 1;
                         if (range.top <= last) range.bottom = std::min(range.bottom, last);
                         return Value(range);
                       }};

}  // namespace

bool ends_at_edge(const Formula& formula, const Reference& reference) {
  if (formula.references.size() < 2 || formula.references.size() > kMostReferences || reference.is_open()) return false;
  const std::optional<Range> own = place_of(formula, reference);
  if (!own || own->bottom < kLastRowOfNewSheet) return false;
  bool disagrees = false;
  for (const Reference& written : formula.references) {
    const std::optional<Range> other = place_of(formula, written);
    if (!other) continue;
    if (other->top != own->top && other->rows() == own->rows()) return false;
    disagrees |= other->top == own->top && other->bottom != own->bottom && other->bottom >= kLastRowOfNewSheet;
  }
  return disagrees;
}

Expression cut_at_edge(Expression reference) {
  Expression cut{.kind = Expression::Kind::builtin, .builtin = &kCut};
  cut.children.push_back(std::move(reference));
  return cut;
}

}  // namespace sheaf
