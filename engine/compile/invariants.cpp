#include "engine/compile/invariants.h"

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

constexpr size_t kMostInputs = 64;

bool asks_where_it_is(const Builtin& builtin, size_t argument_count) {
  return argument_count == 0 && !builtin.parameters.empty();
}

bool is_volatile(const Builtin& builtin) {
  return builtin.has(Trait::volatile_result) && !builtin.has(Trait::reads_clock);
}

bool is_light_itself(const Expression& e) {
  switch (e.kind) {
    case Kind::operation:
      return e.op != Operator::span && e.op != Operator::concat;
    case Kind::builtin:
      return !has_effects(*e.builtin, e.children.size()) &&
             (e.builtin->kernel || e.builtin->parameters.empty() || e.builtin->primitive == Primitive::branch);
    default:
      return e.kind == Kind::constant || e.kind == Kind::variable || e.kind == Kind::reference || e.kind == Kind::let;
  }
}

void add_input(Expression& e, Variable input) {
  if (std::ranges::find(e.analysis.inputs, input) == e.analysis.inputs.end()) e.analysis.inputs.push_back(input);
}

void wrap_in_memo(Expression& e) {
  Expression memo{.kind = Kind::memo, .analysis = e.analysis};
  memo.children.push_back(std::move(e));
  e = std::move(memo);
}

// What a value depends on in the end, as bits: the row and column of a fill, and the parameters and captures of the
// body. Bits are shared where there are many, which can only cost a memo.
using Roots = uint64_t;
constexpr Roots kRow = 1;
constexpr Roots kColumn = 2;
constexpr Roots kChance = 4;

class InvariantFinder {
 public:
  InvariantFinder(const Code& code, bool is_fill) : is_fill_(is_fill), slots_(code.slot_count) {
    for (size_t i = 0; i < code.parameters.size(); ++i) parameters_ |= slots_[i] = Roots{8} << i % 30;
  }

  void mark_body(Expression& body) { mark(body, roots_of(body) | parameters_ | (is_fill_ ? kRow | kColumn : 0)); }

 private:
  Roots roots_of(const Expression& e) const {
    if (e.analysis.has_many_inputs) return ~Roots{0};
    Roots roots = (is_fill_ && e.analysis.reads_row ? kRow : 0) | (is_fill_ && e.analysis.reads_column ? kColumn : 0) |
                  (e.analysis.is_volatile ? kChance : 0);
    for (const Variable input : e.analysis.inputs)
      roots |= input.is_capture ? Roots{1} << (33 + input.index % 31) : slots_[input.index];
    return roots;
  }

  static bool may_be_costly(const Expression& e) {
    if (e.kind == Kind::constant || e.kind == Kind::variable || e.kind == Kind::reference || e.kind == Kind::function ||
        e.kind == Kind::lambda)
      return false;
    return e.kind != Kind::row && (!e.analysis.is_light || e.analysis.reads_ranges || !e.analysis.inputs.empty());
  }

  void mark(Expression& e, Roots around) {
    if (e.kind == Kind::lambda) return InvariantFinder(*e.code, is_fill_).mark_body(e.children[0]);
    const Roots own = e.kind == Kind::row ? around : roots_of(e);
    for (size_t i = 0; i < e.children.size(); ++i) {
      if (e.kind == Kind::let && i + 1 < e.children.size()) slots_[e.index + i] = roots_of(e.children[i]);
      mark(e.children[i], own);
    }
    if (own == around || (own & kChance) != 0 || !may_be_costly(e)) return;
    wrap_in_memo(e);
  }

  bool is_fill_;
  std::vector<Roots> slots_;
  Roots parameters_ = 0;
};

}  // namespace

bool has_effects(const Builtin& builtin, size_t argument_count) {
  return is_volatile(builtin) || builtin.has(Trait::needs_network) || asks_where_it_is(builtin, argument_count);
}

void analyze(Expression& e) {
  e.analysis.is_light = is_light_itself(e);
  if (e.kind == Kind::variable) add_input(e, e.variable);
  if (e.kind == Kind::reference) {
    const Reference& written = e.reference.reference;
    e.analysis.reads_cells = true;
    e.analysis.reads_ranges = !written.is_cell;
    e.analysis.reads_row = written.row1.is_relative() || written.row2.is_relative();
    e.analysis.reads_column = written.column1.is_relative() || written.column2.is_relative();
  }
  if (e.kind == Kind::builtin) {
    e.analysis.has_calls = true;
    e.analysis.is_volatile = is_volatile(*e.builtin);
    e.analysis.reads_row = e.analysis.reads_column = asks_where_it_is(*e.builtin, e.children.size());
  }
  const int bound = e.kind == Kind::let ? int(e.children.size()) - 1 : 0;
  for (Expression& child : e.children) {
    analyze(child);
    e.analysis.is_light &= child.analysis.is_light;
    e.analysis.has_calls |= child.analysis.has_calls;
    e.analysis.is_volatile |= child.analysis.is_volatile;
    e.analysis.reads_cells |= child.analysis.reads_cells;
    e.analysis.reads_ranges |= child.analysis.reads_ranges;
    e.analysis.reads_row |= child.analysis.reads_row;
    e.analysis.reads_column |= child.analysis.reads_column;
    if (e.kind == Kind::lambda) continue;
    e.analysis.has_many_inputs |= child.analysis.has_many_inputs;
    for (const Variable input : child.analysis.inputs) {
      if (input.is_capture || input.index < e.index || input.index >= e.index + bound) add_input(e, input);
    }
    if (e.analysis.inputs.size() > kMostInputs) e.analysis.has_many_inputs = true;
    if (e.analysis.has_many_inputs) e.analysis.inputs.clear();
  }
  if (e.kind == Kind::lambda) {
    e.analysis.has_many_inputs = e.captures.size() > kMostInputs;
    if (!e.analysis.has_many_inputs) e.analysis.inputs = e.captures;
  }
}

bool calls_in_branch(const Expression& e, bool is_in_branch) {
  if (e.kind == Kind::lambda) return false;
  if (is_in_branch && (e.kind == Kind::call || e.kind == Kind::apply)) return true;
  for (size_t i = 0; i < e.children.size(); ++i) {
    const bool is_lazy = e.kind == Kind::builtin && e.builtin->passing_of(i) == Passing::lazy;
    if (calls_in_branch(e.children[i], is_in_branch || is_lazy)) return true;
  }
  return false;
}

void remember_result(Expression& body) {
  const Analysis& analysis = body.analysis;
  if (body.kind == Kind::memo || body.kind == Kind::lambda || analysis.is_light || analysis.is_volatile ||
      analysis.has_many_inputs || calls_in_branch(body))
    return;
  wrap_in_memo(body);
  body.index = body.analysis.inputs.empty() ? 0 : 1;
}

void mark_invariants(Expression& body, const Code& code, bool is_fill) {
  InvariantFinder(code, is_fill).mark_body(body);
}

}  // namespace sheaf
