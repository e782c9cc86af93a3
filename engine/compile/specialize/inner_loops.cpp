// The lowering of short helpers within a step, for which starting a loop of their own would cost more than their work.
#include <cfloat>

#include "engine/compile/specialize/lowering.h"
#include "engine/run/typed/routines.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

// A longer loop does better by itself, where it can use blocks and threads.
constexpr double kMostSteps = 128;
constexpr uint64_t kLoopRole = 11;
constexpr uint64_t kPeelRole = 12;

const Expression& without_memo(const Expression& e) {
  return e.kind == Expression::Kind::memo ? without_memo(e.children[0]) : e;
}

bool is_call_of(const Expression& e, Primitive primitive) {
  return e.kind == Expression::Kind::builtin && e.builtin->primitive == primitive;
}

}  // namespace

struct Lowering::Elements {
  Ref count;
  std::function<Symbol(Ref index)> at;  // counted from 0
};

std::optional<Lowering::Elements> Lowering::elements_of(const Expression& e, Site& site) {
  std::optional<Elements> elements;
  if (const Expression& sequence = without_memo(e); is_call_of(sequence, Primitive::sequence)) {
    std::vector<Symbol> given = lower_all(sequence.children, {true, false});
    for (Symbol& number : given) number = values_.unbox(number);
    given.resize(4, values_.constant(1.0));
    const auto is_number = [](const Symbol& number) { return number.is(Kind::number); };
    if (!std::ranges::all_of(given, is_number)) return std::nullopt;
    Ref count = builder_.constant(1.0);
    for (const Symbol& side : std::span(given).first(2)) {
      builder_.guard(builder_.compute(Op::less_equal, builder_.constant(1.0), side.ref), &site);
      count = builder_.compute(Op::multiply, count, builder_.compute(Op::truncate, side.ref));
    }
    elements = {count, [this, start = given[2], step = builder_.finite(given[3].ref)](Ref index) {
                  return Symbol::number(
                      builder_.compute(Op::add, start.ref, builder_.compute(Op::multiply, index, step)), start.format);
                }};
  } else if (const std::optional<Matrix> matrix = values_.as_matrix(lower(e)); matrix && !matrix->may_hold_others) {
    const auto extent = [&](routines::Extent which) { return values_.extent(matrix->box, uint8_t(which), site); };
    const Ref count = builder_.compute(Op::multiply, extent(routines::Extent::rows), extent(routines::Extent::columns));
    elements = {count, [this, matrix](Ref index) { return primitives_.load(*matrix, index, 0); }};
  }
  if (elements && builder_.known(elements->count) > kMostSteps) return std::nullopt;
  if (elements) builder_.guard(builder_.compute(Op::less_equal, elements->count, builder_.constant(kMostSteps)), &site);
  return elements;
}

// Gives nothing unless each step gives a state of the type that it was given.
Lowered Lowering::repeat(const Elements& elements, int first, Symbol state,
                         const std::function<Symbol(const Symbol& state, const Symbol& element)>& step) {
  if (!state.is_numeric() && !state.is(Kind::array)) return std::nullopt;
  std::vector<Ref> starts;
  Symbol::for_each_leaf(state, [&](const Symbol& leaf) { starts.push_back(builder_.finite(leaf.ref)); });
  starts.push_back(builder_.constant(double(first)));

  std::vector<Ref> carried;
  builder_.open_loop();
  state = fresh(state, [&](const Symbol&) { return carried.emplace_back(builder_.new_accumulator()); });
  const Ref index = carried.emplace_back(builder_.new_local(false, true));
  const Scoped innermost(state_, state);
  Symbol result = values_.unbox_unless_range(step(state, elements.at(index)));
  if (result.is(Kind::never)) result = state;
  const bool keeps_type = result.has_type_of(state);
  std::vector<Ref> next;
  Symbol::for_each_leaf(keeps_type ? result : state, [&](const Symbol& leaf) {
    const bool is_overwritten =
        std::ranges::find(carried, builder_.finite(leaf.ref)) < carried.begin() + std::ssize(next);
    next.push_back(is_overwritten ? builder_.add({.op = Op::copy, .operands = {leaf.ref}}, false) : leaf.ref);
  });
  next.push_back(builder_.compute(Op::add, index, builder_.constant(1.0)));
  for (size_t i = 0; i < carried.size(); ++i)
    builder_.append({.op = Op::copy, .result = carried[i], .operands = {next[i]}});
  const Ref goes_on = builder_.add({.op = Op::less, .operands = {next.back(), elements.count}}, false);

  Builder::Suspended body = builder_.suspend_innermost();
  for (size_t i = 0; i < carried.size(); ++i)
    builder_.append({.op = Op::copy, .result = carried[i], .operands = {starts[i]}});
  builder_.resume(std::move(body));
  builder_.close_loop(goes_on, carried);
  return keeps_type ? Lowered(state) : std::nullopt;
}

// REDUCE, or SUM, PRODUCT, MIN or MAX of a MAP. Where that proves to be wrong, the attempt is made again without it.
Lowered Lowering::inner_loop(const Expression& e) {
  const Primitive fold = e.builtin->primitive;
  const bool is_reduce = fold == Primitive::reduce;
  const Expression& helper = is_reduce || e.children.size() != 1 ? e : without_memo(e.children[0]);
  const bool is_total = fold >= Primitive::sum && fold <= Primitive::maximum && is_call_of(helper, Primitive::map) &&
                        helper.children.size() == 2;
  Site& site = values_.site(mix_keys(key_of(e), kLoopRole));
  if ((!is_reduce && !is_total) || site.strikes() > 0 || guesses_.postponed.contains(key_of(e))) return std::nullopt;

  const int calls_before = calls_out_;
  const int observed_before = values_.observations();
  Symbol state = is_reduce ? values_.unbox_unless_range(lower(e.children[0])) : Symbol{};
  const std::optional<Elements> elements = elements_of(helper.children[is_reduce ? 1 : 0], site);
  const Lowered lambda = values_.as_closure(lower(helper.children.back()));
  const int calls_outside = calls_out_ - calls_before;
  Site& peeling = values_.site(mix_keys(key_of(e), kPeelRole));
  Lowered result;
  if (elements && lambda && lambda->code->parameters.size() == (is_reduce ? 2U : 1U)) {
    // A REDUCE often starts from 0 and goes on with an array, and then its first step stands before the loop.
    const int first = peeling.strikes();
    builder_.guard(builder_.compute(Op::less, builder_.constant(double(first)), elements->count), &site);
    if (first > 0)
      state = values_.unbox_unless_range(
          apply(*lambda, {state, elements->at(builder_.constant(0.0))}, mix_keys(key_of(e), 0), {}));
    if (is_reduce) {
      result = repeat(*elements, first, state, [&](const Symbol& so_far, const Symbol& element) {
        return apply(*lambda, {so_far, element}, key_of(e), {false, true});
      });
    } else {
      const double start = fold == Primitive::sum       ? 0
                           : fold == Primitive::product ? 1
                           : fold == Primitive::minimum ? DBL_MAX
                                                        : -DBL_MAX;
      Symbol term;
      result = repeat(*elements, 0, values_.constant(start), [&](const Symbol& total, const Symbol& element) {
        term = values_.unbox(apply(*lambda, {element}, key_of(e), {true, false}));
        return term.is(Kind::number) ? Symbol::number(primitives_.combine(fold, total.ref, term.ref)) : term;
      });
      if (!term.is(Kind::number)) result.reset();
      if (result && fold != Primitive::product) result->format = term.format;
    }
  }
  if (must_repeat_) return Symbol{};
  const bool is_observing = values_.observations() != observed_before;
  if (result && (is_observing || calls_out_ - calls_before == calls_outside)) return result;
  if (is_observing) {
    guesses_.postponed.insert(key_of(e));
  } else {
    (is_reduce && elements && !result && peeling.strikes() == 0 ? peeling : site).strike();
  }
  must_repeat_ = true;
  return Symbol{};
}

// MAP or REDUCE over a small array is one inlined call for each element.
Lowered Lowering::unrolled_loop(const Builtin& builtin, Symbols arguments, uint64_t key) {
  const bool is_fold = builtin.primitive == Primitive::reduce;
  if (!is_fold && (builtin.primitive != Primitive::map || arguments.size() != 2)) return std::nullopt;
  const Lowered lambda = values_.as_closure(arguments.back());
  if (!lambda || lambda->code->parameters.size() + 1 != arguments.size() || !lambda->code->source->analysis.is_light)
    return std::nullopt;
  const Symbol table = values_.unbox_unless_range(arguments[is_fold ? 1 : 0]);
  if (!table.is(Symbol::Kind::array)) return std::nullopt;
  Symbol result = is_fold ? arguments[0] : Symbol::array(table.size, {});
  for (const Symbol& element : table.parts) {
    if (is_fold) {
      result = apply(*lambda, {result, element}, key, {});
      continue;
    }
    result.parts.push_back(values_.unbox(apply(*lambda, {element}, key, {true, false})));
    result.parts.back().is_range = false;
    if (!result.parts.back().is_numeric()) return std::nullopt;  // and what was lowered is pure, as the body is light
  }
  return result;
}

}  // namespace sheaf::typed
