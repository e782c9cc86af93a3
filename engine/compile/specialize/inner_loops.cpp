// The lowering of short helpers within a step, for which starting a loop of their own would cost more than their work.
#include "engine/compile/specialize/lowering.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;
using Form = Guesses::Form;

}  // namespace

// A sequence costs less to count out than to read, even where it is an invariant.
Symbol Lowering::helper_argument(const Expression& e) {
  const Expression& inner = e.kind == Expression::Kind::memo ? e.children[0] : e;
  const bool is_sequence = inner.kind == Expression::Kind::builtin && inner.builtin->primitive == Primitive::sequence;
  return is_sequence && !must_repeat_ ? builtin(inner, {}) : lower(e);
}

// What a helper passes to its lambda: a row, a column, an element, or the cell of a range.
Symbol Lowering::argument_at(const Symbol& table, const Elements& elements, Ref row, Ref column, uint64_t key) {
  const auto line = [&](Ref number) { return values_.box(number ? Symbol::number(number) : values_.constant(-1.0)); };
  const Ref box = builder_.add(
      {.operands = {values_.box(table), line(row), line(column)}, .routine = routines::line, .is_pure = true}, true);
  Elements part = elements.part(builder_, row, column);
  part.is_range = elements.is_range;
  return values_.with_elements(box, std::move(part), mix_keys(key, Role::argument));
}

Lowered Lowering::map_loop(Primitive helper, Symbols tables, const Symbol& lambda, Primitives::Collection collection) {
  const uint64_t key = collection.key;
  Site& site = collection.site;
  const Ref one = builder_.constant(1.0);
  Elements& shape = collection.shape;
  if (helper == Primitive::make_array) {
    const Symbol sides[] = {values_.unbox(tables[0]), values_.unbox(tables[1])};
    const auto now = [&](const Symbol& side) {
      return side.ref.is_invariant() ? builder_.sample(side.ref).number() : 1;
    };
    if (!sides[0].is(Kind::number) || !sides[1].is(Kind::number) || !(now(sides[0]) * now(sides[1]) <= kMaxShortArray))
      return std::nullopt;
    const Ref limit = builder_.constant(kMaxShortArray);
    shape = {primitives_.position(sides[0], limit, site), primitives_.position(sides[1], limit, site)};
    builder_.guard(builder_.compute(Op::less_equal, shape.count(builder_), limit), &site);
    return primitives_.collect(collection, [&](const Cursor& cursor) {
      const auto number = [&](Ref offset) { return Symbol::number(builder_.compute(Op::add, offset, one)); };
      return apply(lambda, {number(cursor.row), number(cursor.column)}, key, {true, false});
    });
  }

  std::vector<Elements> arrays;
  for (const Symbol& table : tables) {
    if (std::optional<Elements> array = primitives_.elements_of(table, site)) arrays.push_back(std::move(*array));
  }
  if (arrays.size() != tables.size()) return std::nullopt;
  shape = {helper == Primitive::by_column ? one : arrays[0].rows,
           helper == Primitive::by_row ? one : arrays[0].columns};
  for (const Elements& array : std::span(arrays).subspan(1)) {
    shape.rows = primitives_.same_length(shape.rows, array.rows, site);
    shape.columns = primitives_.same_length(shape.columns, array.columns, site);
  }
  // The line of a single value is that value, and no array.
  if (helper != Primitive::map) {
    const Ref fewest = builder_.constant(arrays[0].may_be_single ? 2 : 1);
    builder_.guard(builder_.compute(Op::less_equal, fewest, arrays[0].count(builder_)), &site);
  }
  return primitives_.collect(collection, [&](const Cursor& cursor) {
    std::vector<Symbol> arguments;
    for (size_t i = 0; i < arrays.size(); ++i) {
      arguments.push_back(helper == Primitive::map && !arrays[i].is_range
                              ? arrays[i].read(builder_, cursor)
                              : argument_at(tables[i], arrays[i], helper == Primitive::by_column ? Ref{} : cursor.row,
                                            helper == Primitive::by_row ? Ref{} : cursor.column, mix_keys(key, i)));
    }
    return apply(lambda, std::move(arguments), key, {true, false});
  });
}

Lowered Lowering::fold_loop(bool is_scan, Symbols arguments, const Symbol& lambda, Primitives::Collection collection) {
  const uint64_t key = collection.key;
  const std::optional<Elements> elements = primitives_.elements_of(arguments[1], collection.site);
  if (!elements) return std::nullopt;
  const auto element_at = [&](const Cursor& cursor) {
    return elements->is_range ? argument_at(arguments[1], *elements, cursor.row, cursor.column, key)
                              : elements->read(builder_, cursor);
  };
  Form& form = guesses_.forms[key];
  Site& peeling = values_.site(mix_keys(key, Role::peel));
  if (form == Form::after_first_step && (is_scan || peeling.strikes() > 0)) form = Form::boxed;

  // A REDUCE often starts from 0 and goes on with an array, and then its first step stands before the loop.
  const int first = form == Form::after_first_step ? 1 : 0;
  Symbol start = arguments[0];
  if (first > 0) {
    builder_.guard(builder_.compute(Op::less, builder_.constant(1.0), elements->count(builder_)), &peeling);
    start =
        apply(lambda, {start, element_at(elements->cursor(builder_, builder_.constant(0.0)))}, mix_keys(key, 0), {});
  }
  if (form != Form::boxed) start = values_.unbox_unless_range(start);
  if (form == Form::boxed || !start.is_unboxed()) start = Symbol::boxed(values_.box(start), 0);

  const uint64_t state_key = mix_keys(mix_keys(key, Role::state), uint64_t(form));
  const auto step = [&](const Cursor& cursor) {
    const Symbol state =
        start.is(Kind::boxed)
            ? Symbol::boxed(builder_.carry_box(start.ref), state_key)
            : fresh(start, [&](const Symbol& leaf) { return builder_.carry(leaf.ref, !leaf.is(Kind::number)); });
    const Scoped innermost(state_, state);
    Symbol next = apply(lambda, {state, element_at(cursor)}, key, {false, !is_scan});
    if (state.is(Kind::boxed)) {
      values_.observe(next);  // so that a later program may find a better type
      builder_.append({.result = state.ref, .operands = {values_.box(next)}, .routine = routines::keep});
      // The copy has a name of its own, so that nothing read from the old accumulator is taken for part of the new.
      return is_scan
                 ? Symbol::boxed(builder_.add({.op = Op::copy, .operands = {state.ref}}, true), mix_keys(state_key, 0))
                 : Symbol::boxed(state.ref, key);
    }
    next = next.is(Kind::never) ? state : values_.unbox_unless_range(next);
    if (!next.has_type_of(state)) {
      if (!std::exchange(must_repeat_, true)) form = Form(int(form) + 1);
      next = state;
    }
    std::vector<Ref> numbers;
    Symbol::for_each_leaf(next, [&](const Symbol& leaf) { numbers.push_back(leaf.ref); });
    auto number = numbers.begin();
    Symbol::for_each_leaf(state, [&](const Symbol& leaf) { builder_.pass_on(leaf.ref, *number++); });
    return is_scan ? next : state;
  };
  collection.shape = {elements->rows, elements->columns};
  if (is_scan) return primitives_.collect(collection, step);
  const Symbol result =
      step(elements->cursor(builder_, builder_.open_loop(first, elements->count(builder_), collection.site)));
  builder_.close_loop();
  return result;
}

// MAP or REDUCE over a small array is one inlined call for each element.
Lowered Lowering::unrolled_loop(const Builtin& builtin, Symbols arguments, uint64_t key) {
  constexpr int kFewElements = 4;
  const bool is_fold = builtin.primitive == Primitive::reduce;
  if (!is_fold && (builtin.primitive != Primitive::map || arguments.size() != 2)) return std::nullopt;
  const Symbol& given = arguments[is_fold ? 1 : 0];
  const Elements* known = values_.known_elements(given);
  if (known && builder_.known(known->count(builder_)).value_or(INFINITY) > kFewElements) return std::nullopt;
  const Lowered lambda = values_.as_closure(arguments.back());
  if (!lambda || lambda->code->parameters.size() + 1 != arguments.size() || !lambda->code->source ||
      !lambda->code->source->analysis.is_light)
    return std::nullopt;
  const Symbol table = values_.unbox_unless_range(given);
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

Lowered Lowering::helper(const Builtin& builtin, Symbols arguments, uint64_t key, Use use) {
  const Primitive helper = builtin.primitive;
  if (Lowered result = unrolled_loop(builtin, arguments, key)) return result;
  Site& site = values_.site(mix_keys(key, Role::loop));
  const Lowered lambda = site.strikes() == 0 ? values_.as_closure(arguments.back()) : std::nullopt;
  const Symbols tables = arguments.first(arguments.size() - 1);
  if (!lambda || lambda->code->parameters.size() != tables.size()) return std::nullopt;
  const Primitives::Collection collection{{}, site, key, use.fold};
  return helper >= Primitive::scan ? fold_loop(helper == Primitive::scan, tables, *lambda, collection)
                                   : map_loop(helper, tables, *lambda, collection);
}

}  // namespace sheaf::typed
