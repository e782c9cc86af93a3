// Conditions and choices.
#include <fmt/format.h>

#include "engine/builtin/primitive.h"
#include "engine/run/call.h"
#include "engine/value/coerce.h"
#include "engine/value/in_place.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

struct Tally {
  int64_t true_count = 0;
  int64_t count = 0;
};

// Text in a range or an array is skipped, but given directly it must be TRUE or FALSE.
template <bool (*kDecide)(Tally)>
constexpr auto kConnective = [](Rest<Table> tables) -> Value {
  Tally tally;
  Value error;
  for (const Table& table : tables) {
    table.for_each([&](const Value& value) {
      if (value.is_text() && !table.is_single_value()) return true;
      const Value truth = is_empty_text(value) ? value_error("empty text is not a boolean") : to_boolean(value);
      if (truth.is_error()) error = truth;
      tally = {tally.true_count + (truth.is_boolean() && truth.boolean()), tally.count + 1};
      return !truth.is_error();
    });
    if (error.is_error()) return error;
    tally.count += table.is_single_value() && table.borrow(0, 0).is_blank();
  }
  return tally.count > 0 ? Value(kDecide(tally)) : value_error("there are no booleans or numbers to test");
};

bool all_true(Tally tally) { return tally.true_count == tally.count; }
bool any_true(Tally tally) { return tally.true_count > 0; }
bool odd_true(Tally tally) { return tally.true_count % 2 == 1; }

Value first_true(Rest<Lazy, Lazy> cases) {
  for (size_t i = 0; i < cases.size(); ++i) {
    Value condition = to_boolean(cases.get<0>(i).scalar());
    if (condition.is_error()) return condition;
    if (condition.boolean()) return cases.get<1>(i).whole();
  }
  return na_error("no condition is true");
}

Value first_equal(const Value& subject, Lazy first_case, Rest<Lazy> rest) {
  for (size_t i = 0; i < rest.size(); i += 2) {
    const Value& candidate = (i == 0 ? first_case : rest[i - 1]).scalar();
    if (candidate.is_error()) return candidate;
    if (candidate.is_lambda()) return value_error("a lambda stands where a value is needed");
    if (equal(subject, candidate)) return rest[i].whole();
  }
  return rest.size() % 2 == 0 ? rest[rest.size() - 1].whole()
                              : na_error(fmt::format("no case matches {}", describe(subject)));
}

template <bool kOnlyNa>
bool is_caught(const Value& value) {
  return value.is_error() && (!kOnlyNa || value.error().kind == ErrorKind::na);
}

// Only array mode stretches the table to the fallback's size. One that needs no change stays what it is, a range too.
template <bool kOnlyNa>
Value replace_errors(Context& context, const Value& tested, const Opt<Lazy>& fallback) {
  constexpr auto catches = is_caught<kOnlyNa>;
  const Table table(tested, context.cells());
  const bool is_clean = (tested.is_array() && !tested.array().may_hold_error()) ||
                        table.for_each([&](const Value& element) { return !catches(element); });
  if (is_clean && !context.in_array_mode()) return table.to_value();

  Value other = fallback ? fallback->whole() : Value();
  if (other.is_range()) {
    if (Value cycle = context.cells().prepare(other.range(), context); cycle.is_error()) other = cycle;
  }
  const Table others(other, context.cells());
  Size size = table.size();
  if (context.in_array_mode()) size = {std::max(size.rows, others.rows()), std::max(size.columns, others.columns())};
  if (is_clean && size == table.size()) return table.to_value();

  const std::optional<ErrorKind> kind = kOnlyNa ? std::optional(ErrorKind::na) : std::nullopt;
  if (tested.is_array() && others.is_single_value() && !other.is_lambda() &&
      replace_errors_in_place(tested, kind, other))
    return tested;

  const Value missing = attributed(na_error("the value and the fallback differ in size"));
  return make_array(size.rows, size.columns, [&](int row, int column) {
    Value element = stretched(table, row, column, missing);
    return catches(element) ? stretched(others, row, column, missing) : std::move(element);
  });
}

// These work on each element in either mode, as in IFNA(VSTACK(...)), but do not switch array mode on.
template <bool kOnlyNa>
constexpr auto kUnlessError = [](Context& context, Passed<AnyTable::kParameter> given, Opt<Lazy> fallback) -> Value {
  const Table tested(*given, context.cells());
  if (tested.count() > 1) return replace_errors<kOnlyNa>(context, *given, fallback);
  Value value = tested.count() == 1 ? tested.at(0, 0) : ref_error("the array is empty");
  if (!is_caught<kOnlyNa>(value)) return value;
  return fallback ? fallback->whole() : Value();
};

bool is_within(const Value& low, const Value& high, Opt<bool> inclusive) {
  return compare(low, high) < (inclusive.value_or(true) ? 1 : 0);
}

constexpr Builtin kLogical[] = {
    {"IF(condition, if_true, [if_false])",
     "One of two values. The other is not evaluated.",
     {R"(IF(2 > 1, "yes", "no"))", "yes"},
     [](bool condition, Lazy if_true, Opt<Lazy> if_false) -> Value {
       if (condition) return if_true.whole();
       return if_false ? if_false->whole() : false;
     },
     {.traits = Trait::passes_text, .primitive = Primitive::branch}},
    {"IFS(condition, value...)",
     "The value after the first condition that is true.",
     {R"(IFS(1 > 2, "a", TRUE, "b"))", "b"},
     [](Rest<Lazy, Lazy> cases) { return first_true(cases); },
     {.traits = Trait::xlsx_prefixed | Trait::paired_arguments, .primitive = Primitive::first_true}},
    {"SWITCH(expression, case, values_cases_and_default...)",
     "The value after the first case that equals the expression, or else the default.",
     {R"(SWITCH(2, 1, "one", 2, "two", "many"))", "two"},
     [](const Value& subject, Lazy first_case, Rest<Lazy> rest) { return first_equal(subject, first_case, rest); },
     {.traits = Trait::xlsx_prefixed | Trait::paired_arguments, .primitive = Primitive::first_equal}},
    {"IFERROR(value, [if_error])",
     "The value, unless it is an error.",
     {"IFERROR(1/0, 0)", "0"},
     kUnlessError<false>,
     {.traits = Trait::passes_text, .primitive = Primitive::catch_any, .shape = ResultShape::unless_error}},
    {"IFNA(value, [if_na])",
     "The value, unless it is #N/A.",
     {"IFNA(NA(), 0)", "0"},
     kUnlessError<true>,
     {.traits = Trait::xlsx_prefixed, .primitive = Primitive::catch_na, .shape = ResultShape::unless_error}},
    {"AND(conditions...)",
     "Whether all conditions are true.",
     {"AND(TRUE, 1 > 2)", "FALSE"},
     kConnective<all_true>,
     {.primitive = Primitive::all}},
    {"OR(conditions...)",
     "Whether any condition is true.",
     {"OR(TRUE, 1 > 2)", "TRUE"},
     kConnective<any_true>,
     {.primitive = Primitive::any}},
    {"XOR(conditions...)",
     "Whether an odd number of conditions are true.",
     {"XOR(TRUE, TRUE)", "FALSE"},
     kConnective<odd_true>,
     {Trait::xlsx_prefixed}},
    {"NOT(condition)",
     "The opposite of a condition.",
     {"NOT(1 > 2)", "TRUE"},
     [](bool condition) { return !condition; },
     {.primitive = Primitive::negation}},
    {"TRUE()", "The boolean TRUE.", {"TRUE()", "TRUE"}, [] { return true; }},
    {"FALSE()", "The boolean FALSE.", {"FALSE()", "FALSE"}, [] { return false; }},
};

constexpr Builtin kLookup[] = {
    {"CHOOSE(index, choices...)",
     "The choice with that number.",
     {R"(CHOOSE(2, "a", "b"))", "b"},
     [](Integer index, Rest<Lazy> choices) -> Value {
       if (index >= 1 && index <= int64_t(choices.size())) return choices[index - 1].whole();
       return num_error(fmt::format("the index must be from 1 to {}, but is {}", choices.size(), index.value));
     },
     {.primitive = Primitive::choose}},
};

constexpr Builtin kOperator[] = {
    {"ISBETWEEN(value, lower, upper, [includes_lower], [includes_upper])",
     "Whether a value lies between two others.",
     {"ISBETWEEN(5, 1, 5)", "TRUE"},
     [](const Value& value, const Value& lower, const Value& upper, Opt<bool> includes_lower,
        Opt<bool> includes_upper) -> Value {
       if (compare(lower, upper) > 0) return num_error("the lower bound is above the upper");
       return is_within(lower, value, includes_lower) && is_within(value, upper, includes_upper);
     },
     {Trait::only_in_sheets}},
};

}  // namespace

Family logical_functions() { return {"logical", kLogical}; }
Family choice_functions() { return {"lookup", kLookup}; }
Family between_functions() { return {"operator", kOperator}; }

}  // namespace sheaf
