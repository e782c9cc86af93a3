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

bool is_leaf(const Expression& e) {
  return e.kind == Kind::constant || e.kind == Kind::variable || e.kind == Kind::reference || e.kind == Kind::lambda ||
         e.kind == Kind::function;
}

// Whether evaluating it twice surely gives the same. The fuel bounds the search through called functions.
bool is_repeatable(const Expression& e, int& fuel) {
  if (--fuel < 0 || e.analysis.is_volatile || e.kind == Kind::apply || e.kind == Kind::unknown) return false;
  if (e.kind == Kind::builtin && e.builtin->has(Trait::loop) && e.children.back().kind != Kind::lambda &&
      e.children.back().kind != Kind::function)
    return false;
  if (e.callee && (!e.callee->code.source || !is_repeatable(*e.callee->code.source, fuel))) return false;
  return std::ranges::all_of(e.children, [&](const Expression& child) { return is_repeatable(child, fuel); });
}

// Whether a fold gives its own result back as it is, so that an argument may be folded ahead of it.
bool is_idempotent(Primitive fold) {
  return fold == Primitive::all || fold == Primitive::any || fold == Primitive::sum_of_products ||
         (fold >= Primitive::sum && fold <= Primitive::maximum);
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
  Site& site = values_.site(mix_keys(key_of(e), Role::hoist));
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

// The innermost loop in which it may change.
int Lowering::depth_of_inputs(const Expression& e) const {
  int depth = e.analysis.has_many_inputs ? builder_.loop_depth() : 1;
  for (const Variable input : e.analysis.inputs)
    Symbol::for_each_leaf(variable(input),
                          [&](const Symbol& leaf) { depth = std::max(depth, builder_.depth_of(leaf.ref)); });
  return depth;
}

Symbol Lowering::lower(const Expression& e, Use use) {
  if (must_repeat_ || is_hopeless_) return {};
  if (Lowered invariant = hoist(e)) return *invariant;
  if (e.kind == Kind::memo && builder_.loop_depth() > 1) {
    int depth = depth_of_inputs(e);
    while (depth < builder_.loop_depth() && !builder_.is_always_reached(depth)) ++depth;
    if (int fuel = kMostInstructions; depth < builder_.loop_depth() && is_repeatable(e, fuel))
      return builder_.at_depth(depth,
                               [&] { return lower(e, {.is_read = use.is_read, .fold = use.fold, .is_moved = true}); });
  }
  const bool is_spent = --fuel_ < 0 || nesting_ >= kMostNesting || builder_.size() > kMostInstructions;
  if (!is_leaf(e) && (is_spent || site_of(e).strikes() > 0)) return by_tree(e);
  const Scoped nested(nesting_, nesting_ + 1);
  return use.is_read ? values_.only_element(lower_kind(e, use)) : lower_kind(e, use);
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
      return counted(std::move(result));
    }
    case Kind::array: {
      std::vector<std::vector<Symbol>> rows;
      rows.reserve(e.children.size());
      for (const Expression& row : e.children) rows.push_back(lower_all(row.children, kRead));
      return counted(primitives_.literal(rows, key_of(e)));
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

Symbol Lowering::counted(Symbol result) {
  calls_out_ += result.is(Symbol::Kind::boxed) && !values_.known_elements(result);
  return result;
}

// A memo that often hits stays, unless all that it holds can be lowered to a few operations.
Symbol Lowering::memo(const Expression& e, Use use) {
  const int calls = calls_out_;
  const int loops = builder_.loops_made();
  const int observed = values_.observations();
  const bool is_moved = std::exchange(use.is_moved, false);
  const bool is_useful = static_cast<const MemoNode*>(e.node)->is_useful.load(std::memory_order_relaxed) ||
                         depth_of_inputs(e) < builder_.loop_depth();
  Symbol result = lower(e.children[0], use);
  const bool is_costly = calls_out_ != calls || (builder_.loops_made() != loops && !is_moved);
  return is_useful && is_costly && values_.observations() == observed && !must_repeat_ ? give_up_on(e) : result;
}

Symbol Lowering::elementwise(const Expression& e, Use use) {
  const Elementwise& fused = *e.elementwise;
  const uint64_t key = key_of(e);
  const Symbol code{.kind = Symbol::Kind::closure, .code = &fused.code};
  const auto summed = [&](const Symbol& terms) {
    return fused.sum ? counted(primitives_.call(*fused.sum, {&terms, 1}, mix_keys(key, 0))) : terms;
  };
  std::vector<Symbol> operands = lower_all(std::span(e.children).subspan(1));
  bool are_small = true;
  for (const Symbol& operand : operands) are_small &= !values_.array_mode || values_.is_small(operand);
  if (are_small) return summed(enter(code, std::move(operands), key, fused.sum ? Use{} : use, 0));

  uint32_t arrays = 0;
  for (size_t i = 0; i < operands.size(); ++i) arrays |= uint32_t{values_.has_many(operands[i])} << i;
  const auto has_index = [&](const Elementwise::Comparison& one) {
    return one.other && values_.may_be_indexed(operands[one.operand]) != values_.may_be_indexed(operands[*one.other]);
  };
  if (std::ranges::none_of(fused.comparisons, has_index) &&
      std::ranges::all_of(fused.conditions, [&](uint32_t read) { return (read & arrays) != 0; })) {
    const Primitives::Collection each{{},
                                      values_.site(mix_keys(key, Role::elementwise)),
                                      fused.sum ? mix_keys(key, 1) : key,
                                      fused.sum ? Primitive::sum : use.fold};
    const Lowered result = primitives_.broadcast_loop(operands, each, !fused.conditions.empty(), [&](Symbols single) {
      return enter(code, {single.begin(), single.end()}, mix_keys(key, Role::elementwise), {true, false}, 0);
    });
    if (result) return summed(*result);
  }
  ++calls_out_;
  Instruction apply{.routine = routines::elementwise, .data = &fused};
  for (const Symbol& operand : operands) apply.operands.push_back(values_.box(operand));
  return Symbol::boxed(values_.evaluate(std::move(apply)), fused.sum ? mix_keys(key, 0) : key);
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

  const bool is_helper = primitive >= Primitive::map && primitive <= Primitive::reduce;
  const Primitive fold = e.children.size() == 1 && is_idempotent(primitive) ? primitive : Primitive::none;
  std::vector<Symbol> arguments;
  for (size_t i = 0; i < e.children.size(); ++i) {
    const Passing passing = builtin.passing_of(i);
    const bool is_read = passing == Passing::scalar || passing == Passing::single;
    arguments.push_back(is_helper && passing == Passing::table
                            ? helper_argument(e.children[i])
                            : lower(e.children[i], {.is_read = is_read, .fold = fold}));
  }
  if (must_repeat_) return {};
  if (Lowered result = is_helper ? helper(builtin, arguments, key_of(e), use) : std::nullopt) return *result;
  return counted(primitives_.call(builtin, arguments, key_of(e)));
}

}  // namespace sheaf::typed
