// Step functions, sharp and smooth. Sheets lists ERFC with the mathematical functions.
#include "engine/builtin/builtin.h"
#include "engine/value/decimal.h"

namespace sheaf {
namespace {

constexpr Builtin kFunctions[] = {
    {"DELTA(a, [b])",
     "1 if two numbers are equal, and otherwise 0. The second is 0 by default.",
     {"DELTA(3, 3)", "1"},
     [](double a, Opt<double> b) { return compare_numbers(a, b.value_or(0)) == 0 ? 1.0 : 0.0; }},
    {"GESTEP(number, [step])",
     "1 if a number is at least the step, and otherwise 0. The step is 0 by default.",
     {"GESTEP(3, 4)", "0"},
     [](double number, Opt<double> step) { return compare_numbers(number, step.value_or(0)) >= 0 ? 1.0 : 0.0; }},
    {"ERF(lower, [upper])",
     "The Gauss error function of a number, or its rise between two.",
     {"ERF(1)", "0.8427007929"},
     [](double lower, Opt<double> upper) { return upper ? std::erf(*upper) - std::erf(lower) : std::erf(lower); },
     {.aliases = "ERF.PRECISE"}},
};

constexpr Builtin kMathFunctions[] = {
    {"ERFC(number)",
     "The complementary error function, 1 - ERF(number).",
     {"ERFC(1)", "0.1572992071"},
     [](double number) { return std::erfc(number); },
     {.aliases = "ERFC.PRECISE"}},
};

}  // namespace

Family step_functions() { return {"engineering", kFunctions}; }
Family step_math_functions() { return {"math", kMathFunctions}; }

}  // namespace sheaf
