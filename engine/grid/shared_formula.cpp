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

size_t fill_hash(const Formula& formula) {
  size_t hash = 0;
  const auto add = [&](int part) { hash = hash * 1'000'003 + size_t(part); };
  for (const Reference& reference : formula.references) {
    add(reference.row1.value);
    add(reference.column1.value);
  }
  for (const SyntaxNode& node : formula.nodes) {
    const Span written = node.kind == SyntaxKind::literal ? node.span : node.name;
    for (uint32_t at = written.begin; at < written.end; ++at) add(formula.source[at]);
  }
  return hash;
}

SharedFormula::SharedFormula(const FormulaPtr& formula, size_t hash, std::shared_ptr<const std::string> file,
                             bool keeps_tree)
    : formula_(keeps_tree ? formula : nullptr),
      hash_(hash),
      shelf_(new Shelf{formula->source, std::move(file), formula->origin, formula->place.line, formula->place.column,
                       formula->decimal_comma, keeps_tree}) {}

const FormulaPtr& SharedFormula::formula() const {
  if (has_only_text()) std::call_once(shelf_->parsed, [this] { formula_ = passing_formula(); });
  return formula_;
}

FormulaPtr SharedFormula::passing_formula() const {
  if (!has_only_text()) return formula_;
  return parse_or_spoil(shelf_->source,
                        {shelf_->origin, shelf_->decimal_comma, {*shelf_->file, shelf_->line, shelf_->column}});
}

bool SharedFormula::is_same_when_filled(const FormulaPtr& other, size_t its_hash) const {
  if (hash_ != its_hash || (has_only_text() && source_at(*other, shelf_->origin) != shelf_->source)) return false;
  return formula() == other || same_when_filled(*formula(), *other);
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
