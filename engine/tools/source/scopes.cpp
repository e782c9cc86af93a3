#include "engine/tools/source/scopes.h"

#include <set>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/value/unicode.h"

namespace sheaf {

Scopes::Scopes(const Workbook& workbook, const Formula& formula, int sheet, std::span<const std::string> parameters)
    : workbook_(workbook), formula_(formula), sheet_(sheet), meanings_(formula.nodes.size()) {
  for (const std::string& parameter : parameters) bind({parameter});
  visit(formula.root());
}

std::optional<int> Scopes::sheet_of(const SyntaxNode& node) const {
  return has_sheet(node) ? workbook_.find_sheet(formula_.sheet_name(node)) : sheet_;
}

std::optional<Range> Scopes::range_of(const SyntaxNode& node, std::optional<Range> cells) const {
  const std::optional<int> sheet = sheet_of(node);
  if (!sheet) return std::nullopt;
  const Reference& reference = formula_.references[node.payload];
  const Size size = workbook_.sheet_size(*sheet);
  if (!cells) return reference.resolve(*sheet, formula_.origin, size);
  const auto first = reference.resolve(*sheet, {cells->top, cells->left}, size);
  const auto last = reference.resolve(*sheet, {cells->bottom, cells->right}, size);
  return first && last ? first->joined(*last) : first ? first : last;
}

bool Scopes::calls(const SyntaxNode& node, std::string_view builtin) const {
  return node.kind == SyntaxKind::call && meaning(node).builtin && meaning(node).builtin->name() == builtin;
}

bool Scopes::wants_name(const SyntaxNode& call, size_t argument) const {
  return argument + 1 < call.child_count && (calls(call, "LAMBDA") || (calls(call, "LET") && argument % 2 == 0));
}

int Scopes::bind(Binding binding) {
  bindings_.push_back(binding);
  return visible_[fold_case(binding.name)].emplace_back(int(bindings_.size()) - 1);
}

Meaning Scopes::look_up(const SyntaxNode& node) const {
  const std::string_view name = formula_.text(node.name);
  const std::optional<int> sheet = sheet_of(node);
  if (!sheet) return {};
  const NamedRange* range = workbook_.find_name(name, *sheet);
  if (node.kind == SyntaxKind::column) return {.range = range};

  const auto found = visible_.find(fold_case(name));
  const int binding = has_sheet(node) || found == visible_.end() || found->second.empty() ? -1 : found->second.back();
  const NamedFunction* function = workbook_.find_function(name);
  if (node.kind == SyntaxKind::name) {
    return binding >= 0 ? Meaning{binding} : range ? Meaning{.range = range} : Meaning{.function = function};
  }

  const auto may_be_lambda = [&](const SyntaxNode* written) {
    if (!written) return true;
    const SyntaxNode& value = without_parentheses(formula_, *written);
    if (const NamedRange* named = value.kind == SyntaxKind::name ? meaning(value).range : nullptr) {
      return named->target->root().kind != SyntaxKind::reference;
    }
    return value.kind == SyntaxKind::name || value.kind == SyntaxKind::call || value.kind == SyntaxKind::apply;
  };
  if (binding >= 0 && may_be_lambda(bindings_[binding].value)) return {binding};
  if (function) return {.function = function};
  if (const Builtin* builtin = workbook_.builtins().find(name)) return {.builtin = builtin};
  return binding >= 0 ? Meaning{binding} : Meaning{.range = range};
}

void Scopes::visit(const SyntaxNode& node) {
  if (node.kind == SyntaxKind::name || node.kind == SyntaxKind::call || node.kind == SyntaxKind::column) {
    const Meaning found = meanings_[&node - formula_.nodes.data()] = look_up(node);
    if (found.is_variable()) bindings_[found.binding].is_used = true;
    if (found.builtin && found.builtin->has(Trait::special_form)) return visit_binder(node);
  }
  for (size_t i = 0; i < node.child_count; ++i) visit(formula_.child(node, i));
}

// A LET name comes into view after its value, and a LAMBDA's at once.
void Scopes::visit_binder(const SyntaxNode& node) {
  const bool is_let = calls(node, "LET");
  std::vector<std::string_view> bound;
  for (size_t i = 0; i < node.child_count; ++i) {
    const SyntaxNode& name = formula_.child(node, i);
    if (!wants_name(node, i)) {
      visit(name);
      continue;
    }
    const SyntaxNode* value = is_let ? &formula_.child(node, ++i) : nullptr;
    if (value) visit(*value);
    if (name.kind != SyntaxKind::name || has_sheet(name)) continue;
    meanings_[&name - formula_.nodes.data()] = {bind({bound.emplace_back(formula_.text(name.name)), &name, value})};
  }
  for (const std::string_view name : bound) visible_[fold_case(name)].pop_back();
}

std::vector<Range> ranges_read(const Workbook& workbook, const Formula& formula, int sheet,
                               std::optional<Range> cells) {
  std::vector<Range> ranges;
  std::set<Range> listed;
  std::set<const void*> definitions;
  std::vector<Scopes> waiting{Scopes(workbook, formula, sheet)};
  for (; !waiting.empty(); cells.reset()) {
    const Scopes scopes = std::move(waiting.back());
    waiting.pop_back();
    for (const SyntaxNode& node : scopes.formula().nodes) {
      const auto range = node.kind == SyntaxKind::reference ? scopes.range_of(node, cells) : std::nullopt;
      if (range && listed.insert(*range).second) ranges.push_back(*range);
      const NamedRange* name = scopes.meaning(node).range;
      if (name && definitions.insert(name).second) waiting.emplace_back(workbook, *name->target, name->sheet);
      const NamedFunction* function = scopes.meaning(node).function;
      if (function && definitions.insert(function).second) {
        waiting.emplace_back(workbook, *function->body, function->sheet, function->parameters);
      }
    }
  }
  return ranges;
}

const SyntaxNode& without_parentheses(const Formula& formula, const SyntaxNode& node) {
  const SyntaxNode* inner = &node;
  while (inner->kind == SyntaxKind::group) inner = &formula.child(*inner, 0);
  return *inner;
}

}  // namespace sheaf
