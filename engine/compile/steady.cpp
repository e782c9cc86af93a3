#include "engine/compile/steady.h"

#include "engine/builtin/builtin.h"
#include "engine/run/evaluator.h"
#include "engine/run/reference_nodes.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

bool looks_at_places(const Builtin& builtin) {
  const auto is_place = [](const Parameter& parameter) { return parameter.passing == Passing::place; };
  return builtin.required == 0 || std::any_of(builtin.parameters.begin(), builtin.parameters.end(), is_place);
}

// Whether it means the same in every row, given that its children do.
bool is_steady_itself(const Expression& e) {
  switch (e.kind) {
    case Kind::reference:
      return !e.reference.reference.row1.is_relative() && !e.reference.reference.row2.is_relative();
    case Kind::builtin:
      return !e.builtin->has(Trait::volatile_result | Trait::needs_network) && !looks_at_places(*e.builtin);
    default:
      return e.kind == Kind::constant || e.kind == Kind::operation || e.kind == Kind::array || e.kind == Kind::row;
  }
}

void add_references(const Expression& e, std::vector<SheetReference>& references) {
  if (e.kind == Kind::reference && std::find(references.begin(), references.end(), e.reference) == references.end()) {
    references.push_back(e.reference);
  }
  for (const Expression& child : e.children) add_references(child, references);
}

void wrap(Expression& e, int& next_id) {
  if (e.kind == Kind::row) {
    for (Expression& element : e.children) wrap(element, next_id);
    return;
  }
  std::vector<SheetReference> references;
  add_references(e, references);
  const auto is_cell = [](const SheetReference& target) { return target.reference.is_cell; };
  if (e.kind == Kind::reference || std::all_of(references.begin(), references.end(), is_cell)) return;
  Expression steady{.kind = Kind::steady, .index = next_id++};
  steady.children.push_back(std::move(e));
  e = std::move(steady);
}

// If it is not steady, wraps its children that are.
bool is_steady(Expression& e, int& next_id) {
  std::vector<Expression*> steady;
  for (Expression& child : e.children) {
    if (is_steady(child, next_id)) steady.push_back(&child);
  }
  if (steady.size() == e.children.size() && is_steady_itself(e)) return true;
  for (Expression* child : steady) wrap(*child, next_id);
  return false;
}

struct SteadyNode final : Node {
  SteadyNode(int id, const Node* inner) : id(id), inner(inner) {}

  Value eval(Frame& frame) const override {
    Evaluator& evaluator = frame.evaluator;
    std::vector<Table> tables;
    tables.reserve(references.size());
    for (const SheetReference& target : references) {
      const Value range = range_of(target, evaluator);
      if (!range.is_range() || !evaluator.cells().is_finished(range.range())) return inner->eval(frame);
      tables.emplace_back(range, evaluator.cells());
    }
    const auto kept = evaluator.cached<std::optional<Value>>(tables, uint64_t(id) << 1 | evaluator.in_array_mode());
    if (*kept) return **kept;
    const uint64_t before = evaluator.uses_of_own_cell();
    Value value = inner->eval(frame);
    if (evaluator.uses_of_own_cell() == before) *kept = value;
    return value;
  }

  int id;
  const Node* inner;
  std::vector<SheetReference> references;
};

}  // namespace

void mark_steady_parts(Expression& body, int& next_id) {
  if (is_steady(body, next_id)) wrap(body, next_id);
}

std::unique_ptr<Node> make_steady_node(const Expression& steady, const Node* inner) {
  auto node = std::make_unique<SteadyNode>(steady.index, inner);
  add_references(steady, node->references);
  return node;
}

}  // namespace sheaf
