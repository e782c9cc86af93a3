// Random numbers. All come from the context, so that a seed repeats them.
#include <algorithm>
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

using Extent = Defaulted<Single<Natural>>;

constexpr Builtin kFunctions[] = {
    {"RAND()",
     "A random number from 0 up to but not including 1.",
     {"RAND() < 1", "TRUE"},
     [](Context& context) { return context.random(); },
     {.traits = Trait::volatile_result, .primitive = Primitive::random}},
    {"RANDBETWEEN(low, high)",
     "A random whole number from low to high, both included.",
     {"RANDBETWEEN(2.5, 3.5)", "3"},
     [](Context& context, double low, double high) -> Value {
       low = std::ceil(low);
       high = std::floor(high);
       if (low > high) return num_error("there is no whole number from low to high");
       const double offset = std::floor(context.random() * (high - low + 1));
       return std::isfinite(offset) ? std::min(low + offset, high) : offset;
     },
     {Trait::volatile_result}},
    {"RANDARRAY([rows], [columns])",
     "An array of random numbers from 0 up to but not including 1.",
     {"COUNT(RANDARRAY(2, 3))", "6"},
     [](Context& context, Extent rows, Extent columns) {
       return make_array(rows ? rows->value.value : 1, columns ? columns->value.value : 1,
                         [&](int /*row*/, int /*column*/) { return context.random(); });
     },
     {.traits = Trait::volatile_result | Trait::spills | Trait::xlsx_prefixed, .shape = ResultShape::sized}},
};

constexpr Builtin kUndocumentedFunctions[] = {
    {"COINFLIP()",
     "TRUE or FALSE, at random.",
     {"ISLOGICAL(COINFLIP())", "TRUE"},
     [](Context& context) { return context.random() < 0.5; },
     {Trait::volatile_result | Trait::only_in_sheets}},
};

}  // namespace

Family random_functions() { return {"math", kFunctions}; }
Family coin_functions() { return {"undocumented", kUndocumentedFunctions}; }

}  // namespace sheaf
