#include "engine/compile/binder.h"

#include <boost/container/small_vector.hpp>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/compile/compiler.h"
#include "engine/value/name_map.h"

namespace sheaf {
namespace {

bool is_bare_name(const SyntaxNode& node) { return node.kind == SyntaxKind::name && !has_sheet(node); }

}  // namespace

// The one walk over the tree that fills in a BoundFormula.
class BoundFormula::Binder {
 public:
  explicit Binder(BoundFormula& bound) : bound_(bound), formula_(bound.formula()), scope_(*bound.scope_) {}

  int bind(const Binding& binding) {
    const int index = int(bound_.bindings_.size());
    bound_.bindings_.push_back(binding);
    int& innermost = in_view_.try_emplace(binding.name, -1).first->second;
    hidden_.emplace_back(binding.name, std::exchange(innermost, index));
    return index;
  }

  void visit(const SyntaxNode& node) {
    if (node.kind == SyntaxKind::name || node.kind == SyntaxKind::call || node.kind == SyntaxKind::column) {
      const Meaning found = meaning_of(node) = look_up(node);
      if (found.is_variable()) bound_.bindings_[found.binding].is_used = true;
      if (found.builtin && found.builtin->has(Trait::special_form)) return visit_special_form(node);
    }
    for (size_t i = 0; i < node.child_count; ++i) visit(formula_.child(node, i));
  }

 private:
  Meaning& meaning_of(const SyntaxNode& node) { return bound_.meanings_[&node - formula_.nodes.data()]; }

  int find_variable(std::string_view name) const {
    if (in_view_.empty()) return -1;
    const auto found = in_view_.find(name);
    return found == in_view_.end() ? -1 : found->second;
  }

  Meaning look_up(const SyntaxNode& node) {
    const std::string_view name = formula_.text(node.name);
    const int sheet = has_sheet(node) ? bound_.sheet_of(node).value_or(kNoSheet) : bound_.sheet();
    if (has_sheet(node) && sheet == kNoSheet) return {};
    if (node.kind == SyntaxKind::column) return {.range = scope_.find_name(name, sheet)};
    const int variable = has_sheet(node) ? -1 : find_variable(name);
    if (node.kind == SyntaxKind::name) {
      if (variable >= 0) return {variable};
      const NamedRange* range = scope_.find_name(name, sheet);
      return range ? Meaning{.range = range} : Meaning{.function = scope_.find_function(name)};
    }
    if (variable >= 0 && bound_.bindings_[variable].may_be_lambda) return {variable};
    Meaning called{.function = scope_.find_function(name)};
    if (!called.function) called.builtin = scope_.builtins().find(name);
    if (!called.is_known()) return variable >= 0 ? Meaning{variable} : Meaning{.range = scope_.find_name(name, sheet)};
    if (variable >= 0) bound_.bindings_[variable].is_passed_over = true;
    return called;
  }

  // False for what is written as a plain value, and for what can only give an error.
  bool may_be_lambda(const SyntaxNode& written) const {
    const SyntaxNode& value = without_parentheses(formula_, written);
    const Meaning& meaning = bound_.meaning(value);
    if (value.kind == SyntaxKind::name) {
      if (!meaning.range) return meaning.is_known();
      return !meaning.range->is_table && meaning.range->target->root().kind != SyntaxKind::reference;
    }
    if (value.kind != SyntaxKind::call) return value.kind == SyntaxKind::apply;
    if (meaning.function) return meaning.function->parameters.size() == value.child_count;
    if (!meaning.builtin) return true;
    return meaning.builtin->accepts(value.child_count) && !bound_.invalid_name(value) &&
           !(bound_.is_let(value) && value.child_count % 2 == 0);
  }

  void visit_special_form(const SyntaxNode& node) {
    const bool is_let = bound_.is_let(node);
    const size_t outside = hidden_.size();
    for (size_t i = 0; i < node.child_count; ++i) {
      const SyntaxNode& name = formula_.child(node, i);
      if (!bound_.wants_name(node, i) || !is_bare_name(name)) {
        visit(name);
        continue;
      }
      Binding binding{formula_.text(name.name), &name, nullptr, {name.span.end, node.span.end}};
      if (is_let) {
        binding.value = &formula_.child(node, ++i);
        visit(*binding.value);
        binding.scope.begin = binding.value->span.end;
        binding.may_be_lambda = may_be_lambda(*binding.value);
      }
      meaning_of(name) = {bind(binding)};
    }
    for (; hidden_.size() > outside; hidden_.pop_back()) in_view_[hidden_.back().first] = hidden_.back().second;
  }

  BoundFormula& bound_;
  const Formula& formula_;
  const Scope& scope_;
  NameMap<int, std::string_view> in_view_;  // the innermost binding of each name, or -1
  // For each variable in view, its name and what that meant before.
  boost::container::small_vector<std::pair<std::string_view, int>, 16> hidden_;
};

BoundFormula::BoundFormula(const Scope& scope, const Formula& formula, int sheet,
                           std::span<const std::string> parameters)
    : scope_(&scope), formula_(&formula), sheet_(sheet), meanings_(formula.nodes.size()) {
  // The walk starts at the last node and jumps about, and a tree that a load has just passed by is in no cache.
  __builtin_prefetch(formula.source.data());
  __builtin_prefetch(formula.child_ids.data());
  for (const SyntaxNode& node : formula.nodes) __builtin_prefetch(&node);
  Binder binder(*this);
  bindings_.reserve(parameters.size());
  for (const std::string& parameter : parameters) binder.bind({.name = parameter, .scope = {0, UINT32_MAX}});
  binder.visit(formula.root());
}

std::optional<int> BoundFormula::sheet_of(const SyntaxNode& node) const {
  return has_sheet(node) ? scope_->find_sheet(formula_->sheet_name(node)) : sheet_;
}

std::vector<const Binding*> BoundFormula::in_view_at(uint32_t offset) const {
  std::vector<const Binding*> in_view;
  for (const Binding& binding : bindings_) {
    if (binding.scope.begin <= offset && offset < binding.scope.end) in_view.push_back(&binding);
  }
  return in_view;
}

bool BoundFormula::is_let(const SyntaxNode& node) const {
  const Builtin* builtin = meaning(node).builtin;
  return builtin && builtin->has(Trait::special_form) && builtin->has(Trait::paired_arguments);
}

bool BoundFormula::is_lambda(const SyntaxNode& node) const {
  const Builtin* builtin = meaning(node).builtin;
  return builtin && builtin->has(Trait::special_form) && !builtin->has(Trait::paired_arguments);
}

bool BoundFormula::wants_name(const SyntaxNode& call, size_t argument) const {
  return argument + 1 < call.child_count && (is_lambda(call) || (is_let(call) && argument % 2 == 0));
}

std::optional<size_t> BoundFormula::invalid_name(const SyntaxNode& call) const {
  for (size_t i = 0; i < call.child_count; ++i) {
    if (wants_name(call, i) && !is_bare_name(formula_->child(call, i))) return i;
  }
  return std::nullopt;
}

const SyntaxNode& without_parentheses(const Formula& formula, const SyntaxNode& node) {
  const SyntaxNode* inner = &node;
  while (inner->kind == SyntaxKind::group) inner = &formula.child(*inner, 0);
  return *inner;
}

}  // namespace sheaf
