// The walk over the tree: what goes to the setup, what is lowered, and what is left to the tree.
#include "engine/compile/compiler.h"
#include "engine/compile/invariants.h"
#include "engine/compile/specialize/lowering.h"
#include "engine/run/elementwise.h"
#include "engine/run/memo.h"
#include "engine/run/typed/routines.h"

namespace sheaf::typed {
namespace {

using Kind = Expression::Kind;

constexpr size_t kMostInstructions = 2000;
constexpr uint64_t kHoistRole = 9;

bool is_leaf(const Expression& e) {
  return e.kind == Kind::constant || e.kind == Kind::variable || e.kind == Kind::reference || e.kind == Kind::lambda ||
         e.kind == Kind::function;
}

}  // namespace

Instruction Lowering::subtree(const Expression& e, Routine routine) {
  is_hopeless_ |= e.analysis.has_many_inputs;
  Instruction instruction{.routine = routine};
  for (const Variable input : e.analysis.inputs) instruction.operands.push_back(values_.box(variable(input)));
  instruction.data = &builder_.program().subtrees.emplace_back(Subtree{e.node, &frame_->code, e.analysis.inputs});
  return values_.placed(std::move(instruction));
}

Symbol Lowering::by_tree(const Expression& e) {
  ++calls_out_;
  return Symbol::boxed(builder_.add(subtree(e, routines::evaluate), true), key_of(e));
}

// Its parts have been lowered already, and the tree must not evaluate those a second time.
Symbol Lowering::give_up_on(const Expression& e) {
  site_of(e).strike();
  must_repeat_ = true;
  return {};
}

Lowered Lowering::hoist(const Expression& e) {
  const auto is_invariant = [&](Variable input) { return variable(input).is_invariant(); };
  const bool moves = loop_.kind == Loop::Kind::fill && e.analysis.reads_row;
  if (is_leaf(e) || e.analysis.has_many_inputs || e.analysis.is_volatile || moves ||
      !std::ranges::all_of(e.analysis.inputs, is_invariant))
    return std::nullopt;
  Site& site = values_.site(mix_keys(key_of(e), kHoistRole));
  const auto is_constant = [&](Variable input) { return variable(input).ref.is_constant(); };
  const bool folds = e.analysis.is_light && !e.analysis.reads_cells && !e.analysis.has_calls &&
                     std::ranges::all_of(e.analysis.inputs, is_constant);
  if (site.strikes() > 0 || folds) return std::nullopt;

  // What a step may never reach must not be evaluated early, unless that costs nothing and reads no cell.
  const bool may_be_skipped = builder_.is_in_branch() || values_.is_in_function;
  const auto is_number = [&](Variable input) { return values_.unbox_unless_range(variable(input)).is_numeric(); };
  const auto is_small = [&](Variable input) { return values_.is_small(variable(input)); };
  const bool is_light =
      e.analysis.is_light && (!may_be_skipped || !values_.array_mode ||
                              (!e.analysis.reads_ranges && std::ranges::all_of(e.analysis.inputs, is_small)));
  if (may_be_skipped && is_light && (e.analysis.reads_cells || !std::ranges::all_of(e.analysis.inputs, is_number)))
    return std::nullopt;
  Instruction evaluation = subtree(e, routines::evaluate_invariant);
  evaluation.site = &site;
  site.is_fickle = true;
  if (may_be_skipped && !is_light) {
    const Ref slot = evaluation.result = builder_.new_state();
    evaluation.is_once = true;
    builder_.append(std::move(evaluation));
    return Symbol::boxed(slot, key_of(e));
  }
  if (const Ref slot = builder_.set_up(std::move(evaluation))) return Symbol::boxed(slot, key_of(e));
  site.strike();
  return std::nullopt;
}

Symbol Lowering::lower(const Expression& e, Use use) {
  if (must_repeat_ || is_hopeless_) return {};
  if (Lowered invariant = hoist(e)) return *invariant;
  const bool is_spent = --fuel_ < 0 || nesting_ >= kMostNesting || builder_.size() > kMostInstructions;
  if (!is_leaf(e) && (is_spent || site_of(e).strikes() > 0)) return by_tree(e);
  const Scoped nested(nesting_, nesting_ + 1);
  return lower_kind(e, use);
}

std::vector<Symbol> Lowering::lower_all(std::span<const Expression> all, Use use) {
  std::vector<Symbol> symbols;
  for (const Expression& e : all) symbols.push_back(lower(e, use));
  return symbols;
}

Symbol Lowering::lower_kind(const Expression& e, Use use) {
  constexpr Use kRead{true, false};
  switch (e.kind) {
    case Kind::constant:
      return values_.constant(e.constant);
    case Kind::variable:
      return variable(e.variable);
    case Kind::reference:
      return reference(e);
    case Kind::operation: {
      if (e.op == Operator::span) return by_tree(e);
      Symbol result = primitives_.operation(e.op, lower_all(e.children, kRead), key_of(e));
      calls_out_ += result.is(Symbol::Kind::boxed);
      return result;
    }
    case Kind::array: {
      std::vector<std::vector<Symbol>> rows;
      rows.reserve(e.children.size());
      for (const Expression& row : e.children) rows.push_back(lower_all(row.children, kRead));
      Symbol result = primitives_.literal(rows, key_of(e));
      calls_out_ += result.is(Symbol::Kind::boxed);
      return result;
    }
    case Kind::builtin:
      return builtin(e, use);
    case Kind::call:
      return apply({.kind = Symbol::Kind::closure, .code = &e.callee->code}, lower_all(e.children), key_of(e), use);
    case Kind::function:
      return {.kind = Symbol::Kind::closure, .code = &e.callee->code};
    case Kind::apply: {
      const Symbol callee = lower(e.children[0]);
      const Lowered closure = values_.as_closure(callee);
      // The tree evaluates no arguments for a callee that cannot take them.
      if (!closure || closure->code->parameters.size() + 1 != e.children.size()) {
        const auto has_effects = [](const Expression& argument) {
          return !argument.analysis.is_light || argument.analysis.reads_cells;
        };
        if (std::any_of(e.children.begin() + 1, e.children.end(), has_effects)) {
          return e.children[0].kind == Kind::variable ? by_tree(e) : give_up_on(e);
        }
      }
      return apply(closure.value_or(callee), lower_all(std::span(e.children).subspan(1)), key_of(e), use);
    }
    case Kind::let:
      for (size_t i = 0; i + 1 < e.children.size(); ++i) frame_->slots[e.index + i] = lower(e.children[i]);
      return lower(e.children.back(), use);
    case Kind::lambda: {
      Symbol closure{.kind = Symbol::Kind::closure,
                     .reads_row = e.analysis.reads_row && loop_.kind == Loop::Kind::fill,
                     .code = e.code};
      for (const Variable capture : e.captures) closure.parts.push_back(variable(capture));
      return closure;
    }
    case Kind::memo:
      return memo(e, use);
    case Kind::elementwise:
      return elementwise(e, use);
    default:
      return by_tree(e);
  }
}

Symbol Lowering::reference(const Expression& e) {
  Instruction range{.routine = routines::reference, .data = &e.reference, .is_pure = true};
  if (loop_.kind != Loop::Kind::fill || !e.analysis.reads_row)
    return Symbol::boxed(builder_.set_up(std::move(range)), key_of(e));
  const Reference& written = e.reference.reference;
  const Position here{loop_.first_cell.row + int(request_.step), loop_.first_cell.column};
  const bool slides = !written.is_open() && written.row1.is_relative() && written.row2.is_relative();
  const std::optional<Range> cells = slides ? written.resolve(e.reference.sheet, here, {}) : std::nullopt;
  if (!cells || cells->size().count() > kMaxUnrolled)
    return Symbol::boxed(builder_.reuse(std::move(range), true), key_of(e));
  return {.kind = Symbol::Kind::input,
          .size = cells->size(),
          .key = key_of(e),
          .is_range = true,
          .reference = &e.reference,
          .stream = {.source = Stream::Source::cell, .reference = e.reference, .width = cells->columns()}};
}

// A memo that often hits stays, unless all that it holds can be lowered.
Symbol Lowering::memo(const Expression& e, Use use) {
  const int before = calls_out_;
  const int observed = values_.observations();
  Symbol result = lower(e.children[0], use);
  const bool is_useful = static_cast<const MemoNode*>(e.node)->is_useful.load(std::memory_order_relaxed);
  return is_useful && calls_out_ != before && values_.observations() == observed ? give_up_on(e) : result;
}

Symbol Lowering::elementwise(const Expression& e, Use use) {
  const Elementwise& fused = *e.elementwise;
  std::vector<Symbol> operands = lower_all(std::span(e.children).subspan(1));
  bool are_small = true;
  for (const Symbol& operand : operands) are_small &= !values_.array_mode || values_.is_small(operand);
  if (!are_small) {
    ++calls_out_;
    Instruction apply{.routine = routines::elementwise, .data = &fused};
    for (const Symbol& operand : operands) apply.operands.push_back(values_.box(operand));
    return Symbol::boxed(values_.evaluate(std::move(apply)), key_of(e));
  }
  const Symbol result = enter({.kind = Symbol::Kind::closure, .code = &fused.code}, std::move(operands), key_of(e),
                              fused.sum ? Use{} : use, 0);
  return fused.sum ? primitives_.call(*fused.sum, {&result, 1}, key_of(e)) : result;
}

Symbol Lowering::builtin(const Expression& e, Use use) {
  const Builtin& builtin = *e.builtin;
  const Primitive primitive = builtin.primitive;
  const Scoped mode(values_.array_mode, values_.array_mode || builtin.has(Trait::array_arguments));
  if (primitive == Primitive::array_mode) return lower(e.children[0], use);
  if (primitive >= Primitive::branch && primitive <= Primitive::catch_na) return choice(e, use);
  if (primitive == Primitive::row && e.children.empty() && loop_.kind == Loop::Kind::fill) {
    const Ref row = builder_.stream({.source = Stream::Source::row_number, .tag = Value(0.0).tag()});
    builder_.assume_finite(row);
    return Symbol::number(row);
  }
  const auto is_lazy = [](const Parameter& parameter) { return parameter.passing == Passing::lazy; };
  if (std::ranges::any_of(builtin.parameters, is_lazy) ||
      (has_effects(builtin, e.children.size()) && primitive != Primitive::random)) {
    return by_tree(e);
  }
  if (Lowered total = running_total(e)) return *total;
  if (Lowered result = inner_loop(e)) return *result;

  std::vector<Symbol> arguments;
  for (size_t i = 0; i < e.children.size(); ++i) {
    const Passing passing = builtin.passing_of(i);
    arguments.push_back(lower(e.children[i], {passing == Passing::scalar || passing == Passing::single, false}));
  }
  for (size_t i = 0; i < arguments.size() && guesses_.postponed.contains(key_of(e)); ++i) {
    Symbol::for_each_leaf(arguments[i], [&](const Symbol& leaf) { values_.observe(leaf); });
  }
  if (Lowered result = unrolled_loop(builtin, arguments, key_of(e))) return *result;
  Symbol result = primitives_.call(builtin, arguments, key_of(e));
  calls_out_ += result.is(Symbol::Kind::boxed);
  return result;
}

}  // namespace sheaf::typed
