#include "engine/compile/fusion.h"

#include "engine/builtin/operators.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/invariants.h"
#include "engine/run/elementwise.h"
#include "engine/run/typed/program.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

constexpr int kMostSteps = 64;

bool is_call_of(const Expression& e, Primitive primitive) {
  return e.kind == Kind::builtin && e.builtin->primitive == primitive;
}

bool may_be_array(const Expression& e) {
  return !e.analysis.is_light || e.analysis.reads_ranges || !e.analysis.inputs.empty() || e.analysis.has_many_inputs;
}

// Its operands are evaluated before it is known which branch is taken, so those in the branches must cost nothing.
bool is_free(const Expression& e, int depth = 0) {
  if (e.kind == Kind::constant || e.kind == Kind::variable || e.kind == Kind::reference) return true;
  if (depth == kMostSteps || e.kind == Kind::memo || e.kind == Kind::let || !e.analysis.is_light) return false;
  return std::ranges::all_of(e.children, [&](const Expression& child) { return is_free(child, depth + 1); });
}

bool is_arithmetic(const Expression& e) {
  if (is_call_of(e, Primitive::branch))
    return std::all_of(e.children.begin() + 1, e.children.end(), [](const Expression& side) { return is_free(side); });
  if (e.kind == Kind::operation) return is_numeric_operator(e.op);
  return e.kind == Kind::builtin &&
         (e.builtin->kernel || e.builtin->primitive == Primitive::is_even ||
          e.builtin->primitive == Primitive::is_odd) &&
         !has_effects(*e.builtin, e.children.size());
}

class Fuser {
 public:
  static bool fits(const Expression& e) {
    Fuser counted;
    counted.count(e, false);
    return counted.steps_ <= kMostSteps && counted.operand_count_ <= typed::kMaxArguments;
  }

  // Moves the operands of the arithmetic to the expression that it gives, and leaves variables in their places.
  static Expression fused(Expression e, Elementwise& loop) {
    Expression whole{.kind = Kind::elementwise, .analysis = e.analysis, .elementwise = &loop, .children = {{}}};
    Fuser fuser{&whole};
    fuser.take_apart(e, false);
    analyze(e);
    whole.children[0] = std::move(e);
    loop.code.slot_count = int(whole.children.size()) - 1;
    return whole;
  }

  Expression* whole_ = nullptr;
  int steps_ = 0;
  int operand_count_ = 0;

 private:
  // A part that gives a single value is best evaluated once, as an operand, unless a branch may skip it.
  static bool is_step(const Expression& e, bool is_in_branch) {
    return is_in_branch ? e.kind == Kind::operation || e.kind == Kind::builtin : is_arithmetic(e) && may_be_array(e);
  }

  void count(const Expression& e, bool is_in_branch) {
    if (++steps_ > kMostSteps || e.kind == Kind::constant) return;
    if (!is_step(e, is_in_branch)) return void(++operand_count_);
    for (size_t i = 0; i < e.children.size(); ++i)
      count(e.children[i], is_in_branch || (i > 0 && is_call_of(e, Primitive::branch)));
  }

  int operand_for(Expression e) {
    std::vector<Expression>& all = whole_->children;
    for (size_t i = 1; i < all.size() && e.kind == Kind::variable; ++i) {
      if (all[i].kind == Kind::variable && all[i].variable == e.variable) return int(i) - 1;
    }
    all.push_back(std::move(e));
    return int(all.size()) - 2;
  }

  // Gives the operands that it reads, as bits.
  uint32_t take_apart(Expression& e, bool is_in_branch) {
    if (e.kind == Kind::constant) return 0;
    if (!is_step(e, is_in_branch)) {
      const int index = operand_for(std::move(e));
      e = {.kind = Kind::variable, .variable = {false, index}};
      return 1U << index;
    }
    Elementwise& loop = *whole_->elementwise;
    const bool is_branch = is_call_of(e, Primitive::branch);
    uint32_t operands = 0;
    for (size_t i = 0; i < e.children.size(); ++i) {
      operands |= take_apart(e.children[i], is_in_branch || (is_branch && i > 0));
      if (is_branch && i == 0) loop.conditions.push_back(operands);
    }
    if (e.kind == Kind::operation && is_comparison(e.op)) {
      const size_t first = e.children[0].kind == Kind::variable ? 0 : 1;
      const Expression& one = e.children[first];
      const Expression& other = e.children[1 - first];
      if (one.kind == Kind::variable && other.kind == Kind::constant) loop.comparisons.push_back({one.variable.index});
      if (one.kind == Kind::variable && other.kind == Kind::variable)
        loop.comparisons.push_back({one.variable.index, other.variable.index});
    }
    e.analysis = {};
    return operands;
  }
};

// SUM of such arithmetic adds its elements as they come.
void take_in_sum(Expression& e) {
  if (!is_call_of(e, Primitive::sum) || e.children.size() != 1) return;
  Expression& terms = is_call_of(e.children[0], Primitive::array_mode) ? e.children[0].children[0] : e.children[0];
  if (terms.kind != Kind::elementwise || terms.elementwise->sum) return;
  terms.elementwise->sum = e.builtin;
  terms.analysis = e.children[0].analysis = e.analysis;
  e = Expression(std::move(e.children[0]));
}

}  // namespace

void fuse(Expression& e, Program& program, bool in_any_mode) {
  in_any_mode |= e.kind == Kind::lambda || (e.kind == Kind::builtin && e.builtin->has(Trait::array_arguments));
  const bool is_fused = in_any_mode && is_arithmetic(e) && may_be_array(e) && Fuser::fits(e);
  if (is_fused) e = Fuser::fused(std::move(e), *program.elementwise.emplace_back(std::make_unique<Elementwise>()));
  for (Expression& child : std::span(e.children).subspan(is_fused ? 1 : 0)) fuse(child, program, in_any_mode);
  take_in_sum(e);
}

}  // namespace sheaf
