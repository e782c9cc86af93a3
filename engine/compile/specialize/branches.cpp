// The lowering of IF and the other choices.
#include "engine/compile/specialize/lowering.h"
#include "engine/run/typed/arithmetic.h"
#include "engine/run/typed/routines.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

// Doing a few quick instructions that were not needed costs less than a jump that was guessed wrongly.
bool is_cheap(const Region& region) {
  constexpr size_t kFew = 3;
  return region.size() <= kFew && std::ranges::all_of(region, [](const Instruction& step) {
           return step.op == Op::select || (is_arithmetic(step.op) && step.op != Op::divide &&
                                            step.op != Op::square_root && step.op != Op::snap);
         });
}

std::vector<Ref> leaves_of(const Symbol& symbol) {
  std::vector<Ref> leaves;
  Symbol::for_each_leaf(symbol, [&](const Symbol& leaf) { leaves.push_back(leaf.ref); });
  return leaves;
}

}  // namespace

Symbol Lowering::fail(const Expression& e) {
  builder_.guard(builder_.constant(0.0), &site_of(e));
  return {};
}

// A character and a constant text of one character stay a character.
void Lowering::unify_characters(std::span<Symbol, 2> sides) {
  const auto as_character = [&](const Symbol& side) {
    if (!side.is(Kind::boxed) || !side.ref.is_constant()) return side;
    const Value& text = builder_.sample(side.ref);
    return text.is_text() && text.text().size() == 1 ? Symbol::character(builder_.constant(double(text.text()[0])))
                                                     : side;
  };
  const Symbol both[] = {as_character(sides[0]), as_character(sides[1])};
  if (both[0].is(Kind::character) && both[1].is(Kind::character)) std::ranges::copy(both, sides.begin());
}

Symbol Lowering::branch(Ref condition, Use use, uint64_t key, const Branch& if_true, const Branch& if_false) {
  if (const std::optional<double> truth = builder_.known(condition)) return *truth != 0 ? if_true(use) : if_false(use);
  use.is_next_state &= !builder_.follows_step(condition);
  Symbol sides[2];
  Region regions[2];
  const auto in_each = [&](const auto& work) {
    for (const int side : {0, 1}) {
      builder_.open(std::move(regions[side]));
      work(sides[side], side);
      regions[side] = builder_.close();
    }
  };
  in_each([&](Symbol& value, int side) {
    const Scoped branch_key(values_.branch_key, mix_keys(key, side));
    value = side == 0 ? if_true(use) : if_false(use);
    if (use.is_next_state && value.is_same_as(state_) && !builder_.has_effects()) {
      builder_.append({.op = Op::stop});
      value = {};
    }
  });

  unify_characters(sides);
  const bool has_exit = sides[0].is(Kind::never) || sides[1].is(Kind::never);
  if (!sides[0].is_same_as(sides[1]) && (has_exit || !sides[0].has_type_of(sides[1]))) {
    in_each([&](Symbol& value, int /*side*/) {
      if (use.is_read) value = values_.unbox(value);
      if (use.is_read && value.shape().count() == 1) value = Symbol(value.at(0, 0));
      value = value.is(Kind::input) && use.is_read ? Symbol::boxed(values_.box_value(value), key)
              : value.is_unboxed()                 ? value
                                                   : passable(value);
      value.is_range = false;
    });
    if (!has_exit && !sides[0].has_type_of(sides[1])) {
      in_each([&](Symbol& value, int /*side*/) { value = Symbol::boxed(values_.box(value), key); });
    }
  }

  Symbol result = sides[sides[0].is(Kind::never) ? 1 : 0];
  const std::vector<Ref> leaves[] = {leaves_of(sides[0]), leaves_of(sides[1])};
  bool has_box = false;
  Symbol::for_each_leaf(result, [&](const Symbol& leaf) { has_box |= leaf.is(Kind::boxed); });
  size_t next = 0;
  if (!has_exit && !has_box && leaves[0].size() <= 2 && is_cheap(regions[0]) && is_cheap(regions[1])) {
    for (Region& region : regions) {
      for (Instruction& step : region) builder_.append(std::move(step));
    }
    Symbol::for_each_leaf(result, [&](Symbol& leaf) {
      leaf.ref = builder_.select(condition, leaves[0][next], leaves[1][next]);
      ++next;
    });
    return result;
  }

  Symbol::for_each_leaf(result, [&](Symbol& leaf) {
    const size_t index = next++;
    if (!has_exit && leaves[0][index] == leaves[1][index]) return;
    const bool is_box = leaf.is(Kind::boxed);
    bool is_finite = !is_box;
    leaf.ref = builder_.new_local(is_box);
    leaf.key = mix_keys(key, index);
    in_each([&](const Symbol& value, int side) {
      if (value.is(Kind::never)) return;
      is_finite = is_finite && builder_.is_finite(leaves[side][index]);
      builder_.append({.op = Op::copy, .result = leaf.ref, .operands = {leaves[side][index]}});
    });
    if (is_finite) builder_.assume_finite(leaf.ref);
  });
  builder_.append({.op = Op::begin_if, .operands = {condition}});
  for (const int side : {0, 1}) {
    builder_.splice(std::move(regions[side]));
    builder_.append({.op = side == 0 ? Op::begin_else : Op::end_if});
  }
  return result;
}

Ref Lowering::condition(const Symbol& value, const Expression& e) {
  const Symbol single = values_.unbox(value);
  if (single.shape().count() == 1 && single.at(0, 0).is_numeric()) return primitives_.truth(single.at(0, 0));
  const Ref truth =
      values_.evaluate({.operands = {values_.box_value(single)}, .site = &site_of(e), .routine = routines::truth});
  return builder_.add({.op = Op::unbox, .operands = {truth}, .number = Value(false).tag()}, false);
}

// IF over an array of conditions, which must have several elements, evaluates both its branches.
Symbol Lowering::branch_on_each(const Expression& e, const Symbol& conditions, Use use) {
  std::vector<Symbol> arguments = lower_all(std::span(e.children).subspan(1));
  arguments.insert(arguments.begin(), conditions);
  if (arguments.size() < 3) arguments.push_back(values_.constant(false));
  if (must_repeat_) return {};
  const Lowered small = primitives_.broadcast(arguments, [&](Symbols single) -> Lowered {
    if (!single[0].is_numeric() || !single[1].is_numeric() || !single[1].has_type_of(single[2])) return std::nullopt;
    Symbol chosen = single[1];
    chosen.ref = builder_.select(primitives_.truth(single[0]), single[1].ref, single[2].ref);
    return chosen;
  });
  if (small) return *small;
  const uint64_t key = mix_keys(key_of(e), Role::each_choice);
  const Primitives::Collection each{{}, values_.site(key), key_of(e), use.fold};
  const Lowered chosen = primitives_.broadcast_loop(arguments, each, false, [&](Symbols single) {
    return branch(
        condition(single[0], e), {true, false}, mix_keys(key, 0), [&](Use) { return single[1]; },
        [&](Use) { return single[2]; });
  });
  return chosen ? *chosen
                : counted(Symbol::boxed(values_.evaluate(primitives_.call_of(*e.builtin, arguments)), key_of(e)));
}

// The cases of IFS, or with a subject those of SWITCH and CHOOSE, from argument `next` on.
Symbol Lowering::first_true(const Expression& e, size_t next, const Symbol* subject, Use use) {
  const std::vector<Expression>& all = e.children;
  const bool is_numbered = e.builtin->primitive == Primitive::choose;
  if (next == all.size()) return fail(e);
  if (next + 1 == all.size() && !is_numbered) return lower(all[next], use);
  if (nesting_ >= kMostNesting) return give_up_on(e);
  const Scoped nested(nesting_, nesting_ + 1);
  const uint64_t key = mix_keys(key_of(e), 16 + next);
  Ref is_chosen;
  if (is_numbered) {
    is_chosen = builder_.compute(Op::equal, subject->ref, builder_.constant(double(next)));
  } else {
    Symbol test = lower(all[next], {true, false});
    if (subject) test = primitives_.operation(Operator::equal, {{*subject, test}}, mix_keys(key, 0));
    is_chosen = condition(test, e);
  }
  const size_t value = is_numbered ? next : next + 1;
  return branch(
      is_chosen, use, mix_keys(key, 1), [&](Use inner) { return lower(all[value], inner); },
      [&](Use inner) { return first_true(e, value + 1, subject, inner); });
}

Symbol Lowering::unless_error(const Expression& e, Use use) {
  const bool catches_all = e.builtin->primitive == Primitive::catch_any;
  Symbol tested = [&] {
    const Scoped expecting(values_.expects_errors, catches_all);
    return lower(e.children[0], {true, false});
  }();
  const Branch fallback = [&](Use inner) {
    return e.children.size() > 1 ? lower(e.children[1], inner) : values_.constant({});
  };
  if (tested.is_numeric() || tested.is(Kind::character)) {
    // The errors that a number can stand for do not include #N/A.
    if (!catches_all) return tested;
    return branch(
        builder_.compute(Op::is_finite, tested.ref), use, key_of(e), [&](Use) { return tested; }, fallback);
  }
  if (tested.is(Kind::array)) return give_up_on(e);
  if (Symbol number = tested.is(Kind::boxed) && !values_.known_elements(tested) ? tested : values_.unbox(tested);
      number.is_numeric()) {
    number.is_range = false;
    return number;
  }
  // An array without errors stays as it is, unless array mode stretches it to the size of the fallback.
  const bool passes_arrays =
      !values_.array_mode || e.children.size() == 1 || e.children[1].kind == Expression::Kind::constant;
  const Ref value = values_.evaluate({.operands = {values_.box_value(tested)},
                                      .number = passes_arrays,
                                      .site = &site_of(e),
                                      .routine = routines::single});
  const Ref is_error = builder_.add({.op = Op::has_type, .operands = {value}, .number = uint64_t(Type::error)}, false);
  const Branch caught = [&](Use inner) {
    if (!catches_all)
      builder_.add({.operands = {value}, .site = &site_of(e), .routine = routines::check_not_available}, true);
    return fallback(inner);
  };
  return branch(is_error, use, key_of(e), caught, [&](Use) { return Symbol::boxed(value, mix_keys(key_of(e), 16)); });
}

Symbol Lowering::choice(const Expression& e, Use use) {
  const Primitive primitive = e.builtin->primitive;
  if (primitive == Primitive::catch_any || primitive == Primitive::catch_na) return unless_error(e, use);
  if (primitive == Primitive::first_true) return first_true(e, 0, nullptr, use);
  Symbol first = lower(e.children[0], {true, false});
  if (primitive == Primitive::first_equal) return first_true(e, 1, &first, use);
  if (primitive == Primitive::choose) {
    first = values_.unbox(first);
    if (!first.is(Kind::number)) {
      Instruction plain{
          .op = Op::unbox, .operands = {values_.box_value(first)}, .number = Value(0.0).tag(), .site = &site_of(e)};
      first = Symbol::number(builder_.add(std::move(plain), false));
    }
    first.ref = builder_.compute(Op::truncate, builder_.finite(first.ref));
    return first_true(e, 1, &first, use);
  }
  if (values_.array_mode) {
    const Symbol small = values_.unbox(first, kMaxUnrolled);
    if (small.shape().count() > 1) return branch_on_each(e, small, use);
    if (const Elements* known = values_.known_elements(small); known && !known->is_range) {
      builder_.guard(builder_.compute(Op::less, builder_.constant(1.0), known->count(builder_)), &site_of(e));
      return branch_on_each(e, small, use);
    }
  }
  return branch(
      condition(first, e), use, key_of(e), [&](Use inner) { return lower(e.children[1], inner); },
      [&](Use inner) { return e.children.size() > 2 ? lower(e.children[2], inner) : values_.constant(false); });
}

}  // namespace sheaf::typed
