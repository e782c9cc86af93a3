#include "engine/grid/shared_formula.h"

#include <algorithm>

#include "engine/syntax/parser.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// The names are left to the text.
Uses for_shelf(Uses uses) {
  uses.names = std::vector<std::string>();
  constexpr size_t kMostCompared = 32;
  std::vector<SheetReference>& all = uses.references;
  for (size_t i = 0; all.size() <= kMostCompared && i < all.size(); ++i)
    all.erase(std::remove(all.begin() + ptrdiff_t(i) + 1, all.end(), all[i]), all.end());
  all.shrink_to_fit();
  return uses;
}

}  // namespace

SharedFormula::SharedFormula(const Formula& formula, std::shared_ptr<const std::string> file)
    : shelf_(new Shelf{formula.source, std::move(file), formula.origin, formula.place.line, formula.place.column,
                       formula.decimal_comma}) {}

const FormulaPtr& SharedFormula::formula() const {
  if (shelf_) std::call_once(shelf_->parsed, [this] { formula_ = passing_formula(); });
  return formula_;
}

FormulaPtr SharedFormula::passing_formula() const {
  if (!shelf_) return formula_;
  return parse_or_spoil(shelf_->source,
                        {shelf_->origin, shelf_->decimal_comma, {*shelf_->file, shelf_->line, shelf_->column}});
}

bool SharedFormula::is_same_when_filled(const FormulaPtr& other) const {
  if (!shelf_) return formula_ == other || same_when_filled(*formula_, *other);
  return source_at(*other, shelf_->origin) == shelf_->source && same_when_filled(*formula(), *other);
}

bool SharedFormula::may_use(const std::set<std::string>& names) const {
  if (!shelf_) return std::ranges::any_of(uses().names, [&](const std::string& one) { return names.contains(one); });
  const std::string text = fold_case(shelf_->source);
  // A quote in a sheet's name is doubled in the text.
  return std::ranges::any_of(
      names, [&](std::string_view name) { return text.find(name.substr(0, name.find('\''))) != std::string::npos; });
}

void SharedFormula::compile(Compiler& compiler, int sheet, Compiler::Use use, uint64_t generation) {
  std::unique_ptr<Program> program = compiler.compile(passing_formula(), sheet, use);
  if (shelf_) shelf_->uses = for_shelf(program->uses);
  // A costly program may go to another thread, and what is cached may refer to its lambdas.
  const bool keeps = !shelf_ || use == Compiler::Use::fill || program->may_be_costly();
  program_ = keeps ? std::move(program) : nullptr;
  generation_ = generation;
}

const Program& SharedFormula::unshelved_program(Compiler& compiler, int sheet, std::unique_ptr<Program>& passing) {
  std::unique_ptr<Program>& holder = shelf_->was_run ? program_ : passing;
  holder = compiler.compile(passing_formula(), sheet, Compiler::Use::cell);
  return *holder;
}

}  // namespace sheaf
