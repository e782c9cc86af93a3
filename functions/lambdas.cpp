// LET, LAMBDA and the loops that call a lambda.
#include <fmt/format.h>

#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/run/helpers.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

constexpr Trait kLoop = Trait::loop | Trait::spills;

// Never called: the compiler gives these their meaning.
Value special_form() { return make_error(ErrorKind::error, "cannot be called as a function"); }

Value map(Context& context, const AnyTable& first, Rest<AnyTable> rest) {
  const Value lambda = rest[rest.size() - 1].to_value();
  if (Value refusal = check_lambda(lambda, rest.size()); refusal.is_error()) return refusal;
  std::vector<Input> inputs;
  inputs.reserve(rest.size());
  inputs.emplace_back(Input::Kind::elements, first.source());
  for (size_t i = 0; i + 1 < rest.size(); ++i) {
    const Table table = rest[i];
    inputs.emplace_back(Input::Kind::elements, table.source());
    if (table.size() == first.size()) continue;
    return value_error(fmt::format("the arrays must have one size, but are {} by {} and {} by {}", first.rows(),
                                   first.columns(), table.rows(), table.columns()));
  }
  return tabulate(context, lambda, first.size(), inputs);
}

template <bool kByRow>
constexpr auto kByLine = [](Context& context, const AnyTable& table, Raw lambda) {
  if (Value refusal = check_lambda(*lambda, 1); refusal.is_error()) return refusal;
  const Size size = kByRow ? Size{table.rows(), 1} : Size{1, table.columns()};
  const Input lines(kByRow ? Input::Kind::rows : Input::Kind::columns, table.source());
  return tabulate(context, *lambda, size, {&lines, 1});
};

template <auto kFold>
constexpr auto kFolding = [](Context& context, Raw initial, const AnyTable& table, Raw lambda) {
  const Value refusal = is_empty_literal(table) ? no_elements() : check_lambda(*lambda, 2);
  return refusal.is_error() ? refusal : kFold(context, *lambda, *initial, table);
};

using Side = Single<Ordinal>;

constexpr Builtin kLogical[] = {
    {"LET(name, value, more_pairs_then_expression...)",
     "Gives names to values, for use in later values and in the last expression.",
     {"LET(x, 2, y, x + 1, x * y)", "6"},
     [](Lazy, Lazy, Rest<Lazy>) { return special_form(); },
     {Trait::special_form | Trait::xlsx_prefixed | Trait::paired_arguments}},
    {"LAMBDA(parameters_then_expression...)",
     "A function, to call at once or to pass to MAP and its like.",
     {"LAMBDA(x, x * 2)(4)", "8"},
     [](Rest<Lazy>) { return special_form(); },
     {Trait::special_form | Trait::xlsx_prefixed}},
};

constexpr Builtin kArray[] = {
    {"MAP(array, more_arrays_then_lambda...)",
     "Calls a lambda on each element of arrays of one size.",
     {"MAP({1, 2}, LAMBDA(x, x * 10))", "{10, 20}"},
     [](Context& context, const AnyTable& first, Rest<AnyTable> rest) { return map(context, first, rest); },
     {.traits = kLoop | Trait::xlsx_prefixed,
      .primitive = Primitive::map,
      .shape = ResultShape::rearranged,
      .lambda_parameters = kOneForEachArray}},
    {"BYROW(array, lambda)",
     "Calls a lambda on each row.",
     {"BYROW({1, 2; 3, 4}, LAMBDA(row, SUM(row)))", "{3; 7}"},
     kByLine<true>,
     {.traits = kLoop | Trait::xlsx_prefixed,
      .primitive = Primitive::by_row,
      .shape = ResultShape::rearranged,
      .lambda_parameters = 1}},
    {"BYCOL(array, lambda)",
     "Calls a lambda on each column.",
     {"BYCOL({1, 2; 3, 4}, LAMBDA(column, SUM(column)))", "{4, 6}"},
     kByLine<false>,
     {.traits = kLoop | Trait::xlsx_prefixed,
      .primitive = Primitive::by_column,
      .shape = ResultShape::rearranged,
      .lambda_parameters = 1}},
    {"REDUCE(initial_value, array, lambda)",
     "Folds an array, row by row, into one result.",
     {"REDUCE(1, {2, 3, 4}, LAMBDA(total, x, total * x))", "24"},
     kFolding<reduce_elements>,
     {.traits = kLoop | Trait::xlsx_prefixed,
      .primitive = Primitive::reduce,
      .shape = ResultShape::accumulated,
      .lambda_parameters = 2}},
    {"SCAN(initial_value, array, lambda)",
     "Each step of folding an array, row by row.",
     {"SCAN(0, {1, 2, 3}, LAMBDA(total, x, total + x))", "{1, 3, 6}"},
     kFolding<scan_elements>,
     {.traits = kLoop | Trait::xlsx_prefixed,
      .primitive = Primitive::scan,
      .shape = ResultShape::rearranged,
      .lambda_parameters = 2}},
    {"MAKEARRAY(rows, columns, lambda)",
     "An array of what a lambda gives for each row and column number.",
     {"MAKEARRAY(2, 2, LAMBDA(r, c, r * c))", "{1, 2; 2, 4}"},
     [](Context& context, Side rows, Side columns, Raw lambda) {
       if (Value refusal = check_lambda(*lambda, 2); refusal.is_error()) return refusal;
       if (Value refusal = check_array_size(*rows, *columns); refusal.is_error()) return refusal;
       const Input places[] = {Input(Sequence{{int(*rows), 1}}), Input(Sequence{{1, int(*columns)}})};
       return tabulate(context, *lambda, {int(*rows), int(*columns)}, places);
     },
     {.traits = kLoop | Trait::xlsx_prefixed,
      .primitive = Primitive::make_array,
      .shape = ResultShape::sized,
      .lambda_parameters = 2}},
};

}  // namespace

Family binding_functions() { return {"logical", kLogical}; }
Family loop_functions() { return {"array", kArray}; }

}  // namespace sheaf
