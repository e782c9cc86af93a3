// The lowering of operators and of functions of single values.
#include <cfloat>

#include "engine/builtin/operators.h"
#include "engine/compile/specialize/primitives.h"
#include "engine/run/call.h"
#include "engine/run/evaluator.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

double power_kernel(double base, double exponent, double /*unused*/) {
  return arithmetic<Operator::power>(base, exponent);
}

std::optional<Operator> operator_of(const Builtin& builtin) {
  for (int op = 0; op <= int(Operator::percent); ++op) {
    if (Operator(op) != Operator::span && operator_builtin(Operator(op)).thunk == builtin.thunk) return Operator(op);
  }
  return std::nullopt;
}

}  // namespace

Lowered Primitives::broadcast(Symbols arguments, const std::function<Lowered(Symbols)>& lower) {
  std::vector<Symbol> operands;
  for (const Symbol& argument : arguments)
    operands.push_back(values_.unbox(argument, values_.array_mode ? kMaxUnrolled : 1));
  Size size{1, 1};
  for (const Symbol& operand : operands) {
    if (!operand.is_unboxed() && !operand.ref.is_constant()) return std::nullopt;
    const Size own = operand.shape();
    const auto agree = [](int a, int b) { return a == b || a == 1 || b == 1; };
    if (!agree(own.rows, size.rows) || !agree(own.columns, size.columns)) return std::nullopt;
    size = {std::max(size.rows, own.rows), std::max(size.columns, own.columns)};
  }
  if (size.count() > (values_.array_mode ? kMaxUnrolled : 1)) return std::nullopt;
  std::vector<Symbol> results;
  for (int i = 0; i < size.count(); ++i) {
    std::vector<Symbol> elements;
    for (const Symbol& operand : operands) {
      elements.push_back(
          operand.at(i / size.columns % operand.shape().rows, i % size.columns % operand.shape().columns));
      elements.back().is_range = false;
    }
    Lowered result = lower(elements);
    if (!result || size.count() == 1) return result;
    if (!result->is_numeric()) return std::nullopt;
    results.push_back(std::move(*result));
  }
  return Symbol::array(size, std::move(results));
}

Ref Primitives::truth(const Symbol& numeric) {
  if (numeric.is(Kind::boolean)) return numeric.ref;
  return builder_.compute(Op::negation,
                          builder_.compute(Op::equal, builder_.finite(numeric.ref), builder_.constant(0.0)));
}

Ref Primitives::text_key(const Symbol& text, bool ignores_case, Site& site) {
  if (text.is(Kind::character)) {
    if (!ignores_case) return text.ref;
    const Ref is_capital =
        builder_.compute(Op::both, builder_.compute(Op::less_equal, builder_.constant(double{'A'}), text.ref),
                         builder_.compute(Op::less_equal, text.ref, builder_.constant(double{'Z'})));
    return builder_.select(is_capital, builder_.compute(Op::add, text.ref, builder_.constant(double{'a' - 'A'})),
                           text.ref);
  }
  if (text.ref.is_constant()) return builder_.constant(short_text_key(builder_.sample(text.ref).text(), ignores_case));
  Instruction key{
      .operands = {values_.box_value(text)}, .number = ignores_case, .site = &site, .routine = routines::text_key};
  return values_.number_in(values_.inspect(std::move(key)));
}

// Where one side is known to be a short text, the two are equal exactly when their keys are.
Lowered Primitives::same_text(const Symbol& a, const Symbol& b, bool ignores_case, Site& site) {
  const auto is_constant_text = [&](const Symbol& side) {
    return side.is(Kind::boxed) && side.ref.is_constant() && builder_.sample(side.ref).is_text();
  };
  const auto is_short = [&](const Symbol& side) {
    return side.is(Kind::character) ||
           (is_constant_text(side) && short_text_key(builder_.sample(side.ref).text(), ignores_case) != kNoShortText);
  };
  const auto may_be_text = [&](const Symbol& side) {
    if (side.is(Kind::character) || is_constant_text(side)) return true;
    return (side.is(Kind::input) || side.is(Kind::boxed)) && !side.ref.is_constant() && !values_.is_array(side);
  };
  if (site.strikes() > 0 || !(is_short(a) || is_short(b)) || !may_be_text(a) || !may_be_text(b)) return std::nullopt;
  return Symbol::boolean(builder_.compute(Op::equal, text_key(a, ignores_case, site), text_key(b, ignores_case, site)));
}

Lowered Primitives::comparison(Operator op, const Symbol& a, const Symbol& b) {
  if (a.is_numeric() && a.kind == b.kind) return Symbol::boolean(builder_.compare(op, a.ref, b.ref));
  if (a.is(Kind::character) || b.is(Kind::character)) return std::nullopt;
  // Values of different types are ordered by their types alone.
  const auto like = [&](const Symbol& side) {
    return side.is_numeric() ? tagged(side.tag(), 0) : builder_.sample(side.ref);
  };
  if ((!a.is_numeric() && !like(a).is_text()) || (!b.is_numeric() && !like(b).is_text())) return std::nullopt;
  for (const Symbol* side : {&a, &b}) {
    if (side->is_numeric()) builder_.finite(side->ref);
  }
  return values_.constant(holds_between(op, like(a), like(b)));
}

Lowered Primitives::scalar_operation(Operator op, Symbols operands) {
  const Symbol& a = operands.front();
  const Symbol& b = operands.back();
  if (is_comparison(op)) return comparison(op, a, b);
  if (!a.is_numeric() || !b.is_numeric()) return std::nullopt;
  const auto number = [&](Ref result) { return Symbol::number(result, result_format(op, a.format, b.format)); };
  switch (op) {
    case Operator::add:
      return number(builder_.compute(Op::add, a.ref, b.ref));
    case Operator::subtract:
      return number(builder_.compute(Op::subtract, a.ref, b.ref));
    case Operator::multiply:
      return number(builder_.compute(Op::multiply, a.ref, b.ref));
    case Operator::divide:
      // Dividing by an infinity gives 0, which would hide the error.
      return number(builder_.compute(Op::divide, a.ref, builder_.finite(b.ref)));
    case Operator::power:
      if (builder_.known(b.ref) == 2) return number(builder_.compute(Op::multiply, a.ref, a.ref));
      return number(builder_.reuse(
          {.op = Op::kernel, .operands = {builder_.finite(a.ref), builder_.finite(b.ref)}, .kernel = power_kernel},
          false));
    case Operator::negate:
      return number(builder_.compute(Op::negate, a.ref));
    case Operator::percent:
      return number(builder_.compute(Op::divide, a.ref, builder_.constant(100.0)));
    case Operator::plus:
      return a;
    default:
      return std::nullopt;
  }
}

Symbol Primitives::operation(Operator op, Symbols operands, uint64_t key) {
  if (op != Operator::concat) {
    if (Lowered result = broadcast(operands, [&](Symbols single) { return scalar_operation(op, single); }))
      return *result;
  }
  const Collection each{{}, values_.site(mix_keys(key, Role::each_loop)), key};
  if (!is_comparison(op) || values_.may_be_indexed(operands[0]) == values_.may_be_indexed(operands[1])) {
    const auto on_elements = [&](Symbols single) { return operation(op, single, mix_keys(key, Role::each)); };
    if (Lowered result = broadcast_loop(operands, each, false, on_elements)) return *result;
  }
  // Arithmetic reads a character as the number that it spells.
  for (size_t i = 0; i < operands.size() && op != Operator::concat && op != Operator::plus && !is_comparison(op); ++i) {
    const Lowered number =
        by_character(operator_builtin(Operator::multiply), {{operands[i], values_.constant(1.0)}}, key);
    if (!number) continue;
    std::vector<Symbol> numbers(operands.begin(), operands.end());
    numbers[i] = *number;
    return operation(op, numbers, key);
  }
  if (op == Operator::equal || op == Operator::not_equal) {
    if (Lowered same = same_text(operands[0], operands[1], true, values_.site(mix_keys(key, Role::speculation)))) {
      return op == Operator::equal ? *same : Symbol::boolean(builder_.compute(Op::negation, same->ref));
    }
  }
  if (Lowered result = is_comparison(op) ? by_character(operator_builtin(op), operands, key) : std::nullopt)
    return *result;
  Instruction operate{.number = uint64_t(op),
                      .routine = op == Operator::concat ? routines::concatenate : routines::operate};
  for (const Symbol& operand : operands) operate.operands.push_back(values_.box_value(operand));
  return Symbol::boxed(values_.evaluate(std::move(operate)), key);
}

Ref Primitives::numeric_primitive(Primitive primitive, Ref a, Ref b, Site& site) {
  const auto guard_below = [&](Ref number, double bound) {
    builder_.guard(builder_.compute(Op::less, builder_.compute(Op::absolute, number), builder_.constant(bound)), &site);
  };
  const Ref zero = builder_.constant(0.0);
  switch (primitive) {
    case Primitive::absolute:
      return builder_.compute(Op::absolute, a);
    case Primitive::square_root:
      return builder_.compute(Op::square_root, a);
    case Primitive::floor: {
      // A number that has the 15 digits of the next whole one counts as that.
      guard_below(a, 1e14);
      const Ref next = builder_.compute(Op::add, builder_.compute(Op::floor, a), builder_.constant(1.0));
      const Ref result = builder_.compute(Op::floor, builder_.compute(Op::snap, a, next));
      if (result.is_local()) builder_.assume_finite(result);
      return result;
    }
    case Primitive::modulo: {
      const Ref quotient = builder_.compute(Op::divide, a, builder_.finite(b));
      guard_below(quotient, 1e12);
      const Ref whole = builder_.compute(Op::multiply, b, builder_.compute(Op::floor, quotient));
      const Ref rest = builder_.compute(Op::subtract, a, whole);
      // A multiple of a modest divisor cannot overflow.
      if (std::abs(builder_.known(b).value_or(DBL_MAX)) > 1e200) builder_.finite(rest, &site);
      const Ref above = builder_.compute(Op::maximum, rest, zero);
      const Ref chosen =
          builder_.select(builder_.compute(Op::less, zero, b), above, builder_.compute(Op::minimum, rest, zero));
      if (chosen.is_local()) builder_.assume_finite(chosen);
      return chosen;
    }
    case Primitive::is_even:
    case Primitive::is_odd: {
      const Ref half =
          builder_.compute(Op::multiply, builder_.compute(Op::truncate, builder_.finite(a)), builder_.constant(0.5));
      const Ref floor = builder_.compute(Op::floor, half);
      return builder_.compute(primitive == Primitive::is_even ? Op::equal : Op::less, floor, half);
    }
    default:
      return {};
  }
}

Lowered Primitives::type_test(Primitive test, const Symbol& value) {
  if (!value.is_unboxed()) return std::nullopt;
  const Ref is_valid = builder_.compute(Op::is_finite, value.ref);
  if (test == Primitive::is_error) return Symbol::boolean(builder_.compute(Op::negation, is_valid));
  if (test == Primitive::is_number && value.is(Kind::number)) return Symbol::boolean(is_valid);
  return values_.constant(test == Primitive::is_text && value.is(Kind::character));
}

Lowered Primitives::scalar_call(const Builtin& builtin, Symbols arguments, Site& site) {
  const Primitive primitive = builtin.primitive;
  const Symbol& first = arguments.front();
  if (primitive >= Primitive::is_number && primitive <= Primitive::is_error) return type_test(primitive, first);
  if (primitive == Primitive::character_code && first.is(Kind::character)) return Symbol::number(first.ref);
  if (!std::ranges::all_of(arguments, &Symbol::is_numeric)) return std::nullopt;
  if (primitive == Primitive::negation) return Symbol::boolean(builder_.compute(Op::negation, truth(first)));
  if (primitive == Primitive::character) {
    const Ref code = builder_.compute(Op::truncate, first.ref);
    builder_.guard(builder_.compute(Op::less_equal, builder_.constant(double{' '}), code), &site);
    builder_.guard(builder_.compute(Op::less_equal, code, builder_.constant(double{'~'})), &site);
    return Symbol::character(code);
  }
  if (primitive == Primitive::to_number) return Symbol::number(first.ref);

  const Format format = builtin.has(Trait::keeps_format) ? first.format : kAutomatic;
  if (const Ref result = numeric_primitive(primitive, first.ref, arguments.back().ref, site)) {
    return primitive == Primitive::is_even || primitive == Primitive::is_odd ? Symbol::boolean(result)
                                                                             : Symbol::number(result, format);
  }
  if (!builtin.kernel) return std::nullopt;
  Instruction kernel{.op = Op::kernel, .kernel = builtin.kernel};
  for (const Symbol& argument : arguments) kernel.operands.push_back(builder_.finite(argument.ref, &site));
  const Ref result = builder_.finite(builder_.reuse(std::move(kernel), false), &site);
  return builtin.kernel_gives_boolean ? Symbol::boolean(result) : Symbol::number(result, format);
}

Ref Primitives::position(const Symbol& number, Ref count, Site& site) {
  const Ref whole = builder_.compute(Op::truncate, number.ref);
  builder_.guard(builder_.compute(Op::less_equal, builder_.constant(1.0), whole), &site);
  builder_.guard(builder_.compute(Op::less_equal, whole, count), &site);
  return whole;
}

Lowered Primitives::text_call(Primitive primitive, Symbols arguments, uint64_t key, Site& site) {
  if (arguments[0].is(Kind::character))
    return primitive == Primitive::length ? Lowered(values_.constant(1.0)) : std::nullopt;
  const bool has_count = primitive == Primitive::middle || arguments.size() > 1;
  Symbol start = primitive == Primitive::middle ? values_.unbox(arguments[1]) : values_.constant(1.0);
  const Symbol count = has_count ? values_.unbox(arguments.back()) : values_.constant(1.0);
  std::optional<AsciiText> text = values_.as_text(arguments[0]);
  if (!text) text = values_.as_digits(values_.unbox(arguments[0]), site);
  if (!text || !start.is(Kind::number) || !count.is(Kind::number)) return std::nullopt;
  if (primitive == Primitive::length) return Symbol::number(text->length);

  if (Site& beyond_end = values_.site(mix_keys(key, Role::character));
      builder_.known(count.ref) == 1 && beyond_end.strikes() == 0) {
    if (primitive == Primitive::right) start.ref = text->length;
    const Ref place = position(start, text->length, beyond_end);
    return Symbol::character(
        builder_.reuse({.op = Op::load_byte, .operands = {text->address, place}, .number = uint64_t(-1)}, false));
  }
  const Ref zero = builder_.constant(0.0);
  const Ref length = builder_.compute(Op::truncate, builder_.finite(count.ref, &site));
  builder_.guard(builder_.compute(Op::less_equal, zero, length), &site);
  const Ref first = primitive == Primitive::right
                        ? builder_.compute(Op::maximum, builder_.compute(Op::subtract, text->length, length), zero)
                        : offset(start, builder_.constant(DBL_MAX), site);
  Instruction cut{.operands = {text->box, values_.box(Symbol::number(first)), values_.box(Symbol::number(length))},
                  .routine = routines::substring,
                  .is_pure = true};
  return Symbol::boxed(builder_.reuse(std::move(cut), true), key);
}

Symbol Primitives::call(const Builtin& builtin, Symbols arguments, uint64_t key) {
  if (const std::optional<Operator> op = operator_of(builtin)) return operation(*op, arguments, key);
  const Primitive primitive = builtin.primitive;
  if (primitive == Primitive::random)
    return Symbol::number(values_.number_in(builder_.add({.routine = routines::random}, true)));

  if (Site& site = values_.site(mix_keys(key, Role::speculation)); site.strikes() == 0) {
    Lowered result;
    if (primitive >= Primitive::length && primitive <= Primitive::right) {
      result = text_call(primitive, arguments, key, site);
    } else if (primitive == Primitive::exact) {
      result = same_text(arguments[0], arguments[1], false, site);
    } else if (!arguments.empty() && builtin.passing_of(0) == Passing::scalar) {
      const bool is_lowered = builtin.kernel || (primitive != Primitive::none && primitive != Primitive::split);
      if (is_lowered) result = broadcast(arguments, [&](Symbols single) { return scalar_call(builtin, single, site); });
    } else if (primitive != Primitive::none) {
      result = array_call(builtin, arguments, key, site);
    }
    const bool excludes_text =
        primitive == Primitive::is_number || primitive == Primitive::is_blank || primitive == Primitive::is_error;
    if (!result && excludes_text && values_.as_text(arguments[0])) result = values_.constant(false);
    if (result) return *result;
  }

  const auto is_scalar = [](const Parameter& parameter) { return parameter.passing == Passing::scalar; };
  if (std::ranges::all_of(builtin.parameters, is_scalar) && !builtin.state &&
      !builtin.has(Trait::spills | Trait::stacks_rows | Trait::volatile_result)) {
    const Collection each{{}, values_.site(mix_keys(key, Role::each_loop)), key};
    Lowered result = broadcast_loop(arguments, each, false,
                                    [&](Symbols single) { return call(builtin, single, mix_keys(key, Role::each)); });
    if (!result) result = by_character(builtin, arguments, key);
    if (result) return *result;
  }
  return Symbol::boxed(values_.evaluate(call_of(builtin, arguments)), key);
}

Instruction Primitives::call_of(const Builtin& builtin, Symbols arguments) {
  const bool may_be_kept = builtin.primitive == Primitive::split && arguments.size() == 2;
  Instruction call{.routine = may_be_kept ? routines::split : routines::call_builtin, .data = &builtin};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Passing passing = builtin.passing_of(i);
    const Elements* condition =
        builtin.primitive == Primitive::filter && i > 0 ? values_.known_elements(arguments[i]) : nullptr;
    if (condition && condition->doubles && condition->type.is(Kind::boolean)) {
      call.operands.push_back(condition->doubles);  // where 1 and 0 do as well as TRUE and FALSE
    } else {
      const bool is_read = passing == Passing::scalar || passing == Passing::single;
      call.operands.push_back(is_read ? values_.box_value(arguments[i]) : values_.box(arguments[i]));
    }
    if (i < sizeof call.number)
      call.number |= uint64_t{ready_types(builtin.parameters[builtin.parameter_index(i)])} << 8 * i;
  }
  return call;
}

// A function of one character, whose other arguments are fixed, is called for every character here and now.
Lowered Primitives::by_character(const Builtin& builtin, Symbols arguments, uint64_t key) {
  constexpr int kCodes = 128;
  constexpr int kMostMisfits = 40;
  const auto is_character = [](const Symbol& argument) { return argument.is(Kind::character); };
  const auto is_fixed = [&](const Symbol& argument) {
    if (is_character(argument)) return true;
    if (!argument.ref.is_invariant() || argument.is(Kind::closure)) return false;
    const Value& sample = builder_.sample(argument.ref);
    return sample.type() <= Type::text && !sample.is_range() && (!sample.is_number() || std::isfinite(sample.number()));
  };
  if (std::ranges::count_if(arguments, is_character) != 1 || !std::ranges::all_of(arguments, is_fixed))
    return std::nullopt;
  Site& site = values_.site(mix_keys(key, Role::table));
  site.is_fickle = true;
  if (site.strikes() > 0) return std::nullopt;

  Evaluator& evaluator = values_.evaluator();
  std::vector<double> table(kCodes, NAN);
  Lowered type;
  int misfits = 0;
  for (int code = kCodes - 1; code >= 0 && misfits <= kMostMisfits; --code) {
    const auto byte = char(code);
    std::vector<Value> given;
    for (const Symbol& argument : arguments) {
      given.push_back(is_character(argument)  ? Value(std::string_view(&byte, 1))
                      : argument.is_numeric() ? tagged(argument.tag(), builder_.sample(argument.ref).number())
                                              : builder_.sample(argument.ref));
    }
    Frame frame{evaluator, nullptr, nullptr};
    const Value result = call_now(builtin, given, frame);
    if (result.is_error() && result.error().kind != ErrorKind::na) continue;
    const bool gives_character = result.is_text() && result.text().size() == 1;
    const Symbol own = gives_character                             ? Symbol::character({})
                       : result.is_number() || result.is_boolean() ? Symbol::with_tag({}, result.tag())
                                                                   : Symbol::boxed({}, 0);
    if (!type && own.is_unboxed()) type = own;
    if (type && own.has_type_of(*type)) {
      table[code] = gives_character ? result.text()[0] : result.number();
    } else {
      ++misfits;
    }
  }
  if (!type || misfits > kMostMisfits) return std::nullopt;

  builder_.set_up({.number = evaluator.conventions().locale_key(), .site = &site, .routine = routines::check_locale});
  for (const Symbol& argument : arguments) {
    if (!is_character(argument)) values_.fixed(argument.ref, site);
  }
  const double* first = builder_.program().tables.emplace_back(std::move(table)).data();
  const Ref code = std::ranges::find_if(arguments, is_character)->ref;
  type->ref =
      builder_.add({.op = Op::load_number, .operands = {builder_.constant(std::bit_cast<double>(first)), code}}, false);
  // Only a number can stand for an error.
  if (misfits > 0 || !type->is(Kind::number)) builder_.finite(type->ref, &site);
  if (!type->is(Kind::number)) builder_.assume_whole(type->ref, INT8_MAX);
  return type;
}

}  // namespace sheaf::typed
