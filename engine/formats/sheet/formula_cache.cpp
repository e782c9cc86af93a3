#include "engine/formats/sheet/formula_cache.h"

#include "engine/value/locale/conventions.h"

namespace sheaf {

std::variant<FormulaPtr, SyntaxError> FormulaCache::read(std::string_view text, const Conventions& conventions,
                                                         Position origin, const SourcePlace& place) {
  const size_t hash = std::hash<std::string_view>()(text) + size_t(origin.row) * kMaxColumns + size_t(origin.column);
  const char decimal_mark = conventions.locale().decimal_mark;
  Entry& entry = entries_[hash];
  const Formula* known = entry.formula.get();
  if (!known || known->source != text || known->origin != origin || entry.decimal_mark != decimal_mark) {
    auto parsed = read_formula(text, conventions, {.origin = origin, .place = place});
    if (const auto* formula = std::get_if<FormulaPtr>(&parsed)) entry = {*formula, decimal_mark, true};
    return parsed;
  }
  if (known->place.line != place.line || known->place.column != place.column || known->place.file != place.file) {
    auto moved = std::make_shared<Formula>(*known);
    moved->place = place;
    entry.formula = std::move(moved);
  }
  entry.was_read = true;
  return entry.formula;
}

void FormulaCache::sweep() {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const auto swept = entry++;
    if (!std::exchange(swept->second.was_read, false)) entries_.erase(swept);
  }
}

}  // namespace sheaf
