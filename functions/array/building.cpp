// Functions that make arrays out of single values, and those that switch array mode on and off.
#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/builtin/sequence.h"
#include "engine/builtin/stacking.h"
#include "engine/run/evaluator.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

template <auto kJoin>
constexpr auto kJoining = [](Rest<AnyTable> parts) {
  std::vector<Table> tables;
  for (const Table& part : parts) tables.push_back(part);
  return kJoin(tables);
};

using Length = Single<Natural>;

constexpr Builtin kMath[] = {
    {"SEQUENCE(rows, [columns], [start], [step])",
     "Evenly spaced numbers, row by row.",
     {"SEQUENCE(2, 2, 10, 5)", "{10, 15; 20, 25}"},
     [](Length rows, Defaulted<Length> columns, Opt<Single<Formatted>> start, Opt<Single<double>> step) {
       const int64_t width = columns ? int64_t(**columns) : 1;
       if (Value refusal = check_array_size(*rows, width); refusal.is_error()) return refusal;
       const Value first = start ? ***start : Value(1.0);
       return Sequence{{int(*rows), int(width)}, first.number(), step ? **step : 1, first.format()}.to_array();
     },
     {.traits = Trait::spills | Trait::xlsx_prefixed, .primitive = Primitive::sequence, .shape = ResultShape::sized}},
};

constexpr Builtin kGoogle[] = {
    {"ARRAYFORMULA(formula)",
     "Evaluates a formula in array mode, where operators and functions of single values work on each element.",
     {"ARRAYFORMULA({1, 2} * 10)", "{10, 20}"},
     [](Raw formula) { return *formula; },
     {.traits = Trait::array_arguments, .primitive = Primitive::array_mode}},
};

constexpr Builtin kUndocumented[] = {
    {"SINGLE(value)",
     "One value of a range or an array, as scalar mode would choose it.",
     {"SINGLE({10, 20})", "10"},
     [](Context& context, Raw value) {
       Evaluator& evaluator = Evaluator::of(context);
       const bool was_in_array_mode = evaluator.set_array_mode(false);
       Value single = evaluator.to_scalar(*value);
       evaluator.set_array_mode(was_in_array_mode);
       return single;
     },
     {Trait::xlsx_prefixed}},
    {"ARRAY_ROW(values...)",
     "Values side by side, as `,` in an array literal.",
     {"ARRAY_ROW(1, 2)", "{1, 2}"},
     kJoining<join_side_by_side>,
     {Trait::spills | Trait::only_in_sheets}},
    {"ARRAY_LITERAL(rows...)",
     "Rows stacked, as `;` in an array literal.",
     {"ARRAY_LITERAL(1, 2)", "{1; 2}"},
     kJoining<stack_blocks>,
     {Trait::spills | Trait::only_in_sheets}},
};

}  // namespace

Family sequence_functions() { return {"math", kMath}; }
Family array_mode_functions() { return {"google", kGoogle}; }
Family array_literal_functions() { return {"undocumented", kUndocumented}; }

}  // namespace sheaf
