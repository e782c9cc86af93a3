#include "engine/builtin/builtin.h"
#include "engine/compile/optimize.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

class Hoister {
 public:
  explicit Hoister(Code& code) : code_(code), slot_varies_(code.slot_count) {
    std::fill_n(slot_varies_.begin(), code.parameters.size(), true);
  }

  void hoist_from(Expression& body) {
    if (!varies(body)) remember(body);
  }

 private:
  bool varies(Variable variable) const { return !variable.is_capture && slot_varies_[variable.index]; }

  // If it does vary, remembers its children that do not.
  bool varies(Expression& expression) {
    if (expression.kind == Kind::variable) return varies(expression.variable);
    if (expression.kind == Kind::lambda) {
      return std::any_of(expression.captures.begin(), expression.captures.end(), [&](Variable v) { return varies(v); });
    }
    std::vector<Expression*> steady;
    for (size_t i = 0; i < expression.children.size(); ++i) {
      const bool child_varies = varies(expression.children[i]);
      if (expression.kind == Kind::let && i + 1 < expression.children.size()) {
        slot_varies_[expression.index + i] = child_varies;
      }
      if (!child_varies) steady.push_back(&expression.children[i]);
    }
    if (steady.size() == expression.children.size()) return false;
    for (Expression* child : steady) remember(*child);
    return true;
  }

  void remember(Expression& expression) {
    if (expression.kind == Kind::row) {
      for (Expression& element : expression.children) remember(element);
      return;
    }
    const bool is_cheap = expression.kind == Kind::constant || expression.kind == Kind::variable ||
                          expression.kind == Kind::reference || expression.kind == Kind::lambda;
    if (is_cheap) return;
    Expression memo{.kind = Kind::memo, .index = code_.memo_count++};
    memo.children.push_back(std::move(expression));
    expression = std::move(memo);
  }

  Code& code_;
  std::vector<bool> slot_varies_;
};

}  // namespace

void hoist(Expression& expression) {
  for (Expression& child : expression.children) hoist(child);
  if (expression.kind != Kind::builtin || !expression.builtin->has(Trait::loop)) return;
  Expression& lambda = expression.children.back();
  if (lambda.kind == Kind::lambda) Hoister(*lambda.code).hoist_from(lambda.children[0]);
}

}  // namespace sheaf
