// How a built-in is declared: usage, help, an example and a lambda whose parameter types say the rest.
//
//   {"ROUND(value, [places])", "Rounds to a number of decimal places.", {"ROUND(1.26, 1)", "1.3"},
//    [](double value, Opt<double> places) { return round_to(value, places.value_or(0)); }, {Trait::keeps_format}},
//
// The usage names each parameter, optional ones in brackets; the last name of a repeating group ends in "...".
// The lambda may take a Context& first, and returns anything that a Value can be made of.
// Only a small thunk is instantiated for each function: one routine, in call.cpp, coerces and broadcasts for all.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "engine/builtin/parameters.h"

namespace sheaf {

enum class Trait : uint32_t {
  none = 0,
  volatile_result = 1 << 0,  // may differ at each calculation
  array_arguments = 1 << 1,  // switches array mode on for its arguments
  spills = 1 << 2,           // often returns an array; such formulas are calculated early
  stacks_rows = 1 << 3,      // broadcast down a column, it keeps each result's whole row, as SPLIT does
  keeps_format = 1 << 4,     // a number that it returns takes the format of the first argument
  needs_network = 1 << 5,
  loop = 1 << 6,               // calls its last argument, a lambda, many times and does not keep it
  special_form = 1 << 7,       // LET and LAMBDA, which the binder handles
  only_in_sheets = 1 << 8,     // Excel lacks it, so an xlsx file wraps it as Google's export does
  xlsx_prefixed = 1 << 9,      // an xlsx file spells it with _xlfn. in front
  reads_clock = 1 << 10,       // volatile only from one calculation to the next
  passes_text = 1 << 11,       // its result holds the text of an argument
  subtotal = 1 << 12,          // a cell whose formula leads to it is left out of other subtotals
  paired_arguments = 1 << 13,  // its arguments are laid out two to a line
};

constexpr Trait operator|(Trait a, Trait b) { return Trait(uint32_t(a) | uint32_t(b)); }

enum class Primitive : uint8_t;  // primitive.h

// Whether a result has several values, as far as the way a call is written tells. `check` reads it.
enum class ResultShape : uint8_t {
  single,
  array,           // it is called for the sake of several values
  rearranged,      // the same, but one value in the array that it works on gives one value
  stacked,         // the values of all its arguments
  pieces,          // an array of the pieces of its first argument, cut at the second
  sized,           // its first two arguments are its rows and columns
  cropped,         // the first argument, cut to the rows and columns that follow
  indexed,         // a cell, a row or a column of the first argument
  moved,           // a range of the first argument's size, unless the last two arguments give another
  chosen_columns,  // a column of the first argument for each further one
  chosen_rows,     // a row of the first argument for each further one
  product,         // the rows of the first argument by the columns of the second
  top_rows,        // as many rows of the first argument as the second says
  queried,         // what the query in the second argument selects
  accumulated,     // what its lambda gives
  unless_error,    // the first argument, unless that is an error
  error_test,      // one value, for which an array's first element is enough
};

inline constexpr int kOneForEachArray = -1;

struct Example {
  std::string_view formula;
  // As the cells show it. An array is written {1, 2; 3, 4}, with text unquoted there too.
  std::string_view result;
};

struct BuiltinOptions {
  Trait traits = Trait::none;
  std::string_view aliases = {};  // other names of the same function, separated by spaces
  Primitive primitive = {};
  ResultShape shape = ResultShape::single;
  int lambda_parameters = 0;  // how many arguments a loop passes to its lambda, or kOneForEachArray
};

namespace builtin_detail {

template <class T>
struct Expanded {
  static constexpr std::array kParameters{ParameterType<T>::kParameter};
};
template <class... Types>
struct Expanded<Rest<Types...>> {
  static constexpr std::array kParameters{ParameterType<Types>::kParameter...};
};

template <class T>
constexpr bool kIsRest = false;
template <class... Types>
constexpr bool kIsRest<Rest<Types...>> = true;

template <class T>
concept Repeating = requires {
  requires T::kRepeats;
};
template <class T>
concept Optional = requires(T optional) {
  optional.has_value();
};

template <class T>
concept MadeFromNumber = requires(double number) {
  ParameterType<T>::from_number(number);
};

template <class T>
decltype(auto) unpack(Arguments& arguments, size_t index) {
  if constexpr (kIsRest<T>) {
    return T(arguments, index);
  } else if constexpr (Optional<T>) {
    return index < arguments.count ? argument_as<T>(arguments, index) : T();
  } else {
    return argument_as<T>(arguments, index);
  }
}

template <class Body, bool kTakesContext, class... Types>
struct Signature {
  static constexpr size_t kCount = (size_t{0} + ... + Expanded<Types>::kParameters.size());
  static constexpr size_t kGroup = (size_t{0} + ... + (Repeating<Types> ? Expanded<Types>::kParameters.size() : 0));
  static constexpr size_t kRequired = (size_t{0} + ... + size_t{!Optional<Types> && !Repeating<Types>});
  static constexpr auto kParameters = [] {
    std::array<Parameter, kCount> all{};
    [[maybe_unused]] auto next = all.begin();
    ((next = std::copy(Expanded<Types>::kParameters.begin(), Expanded<Types>::kParameters.end(), next)), ...);
    return all;
  }();

  template <size_t... kIndex>
  static Value call([[maybe_unused]] Arguments& arguments, std::index_sequence<kIndex...> /*indexes*/) {
    if constexpr (kTakesContext) {
      return Body{}(arguments.context, unpack<Types>(arguments, kIndex)...);
    } else {
      return Body{}(unpack<Types>(arguments, kIndex)...);
    }
  }
  static Value thunk(Arguments& arguments) { return call(arguments, std::index_sequence_for<Types...>{}); }

  static constexpr bool kHasKernel = !kTakesContext && kCount <= 3 && kRequired > 0 && (MadeFromNumber<Types> && ...);
  static double as_double(double result) { return result; }
  static double as_double(const Value& result) { return result.is_plain_number() ? result.number() : NAN; }
  static double as_double(std::integral auto result) { return double(result); }
  template <size_t... kIndex>
  static double call_on(const double* numbers, std::index_sequence<kIndex...> /*indexes*/) {
    if (!(ParameterType<Types>::accepts(numbers[kIndex]) && ...)) return NAN;
    return as_double(Body{}(ParameterType<Types>::from_number(numbers[kIndex])...));
  }
  static double kernel(double first, double second, double third) {
    const double numbers[] = {first, second, third};
    return call_on(numbers, std::index_sequence_for<Types...>{});
  }
};

template <class Body, class Result, class... Types>
auto signature_of(Result (Body::*)(Types...) const) -> Signature<Body, false, std::remove_cvref_t<Types>...>;
template <class Body, class Result, class... Types>
auto signature_of(Result (Body::*)(Context&, Types...) const) -> Signature<Body, true, std::remove_cvref_t<Types>...>;

// Never defined: calling it in a constant expression fails the build, with its name as the message.
void usage_does_not_match_the_parameters();

}  // namespace builtin_detail

struct Builtin {
  using Thunk = Value (*)(Arguments& arguments);
  // The body of a function of up to three numbers, without the Values around it. An argument is finite, or NaN if it
  // was left out. Where the result is not finite, only the thunk can say what the call gives.
  using Kernel = double (*)(double first, double second, double third);

  Builtin() = default;

  template <class Body>
  consteval Builtin(std::string_view usage, std::string_view help, Example example, Body /*body*/,
                    BuiltinOptions options = {})
      : usage(usage),
        help(help),
        example(example),
        aliases(options.aliases),
        traits(options.traits),
        primitive(options.primitive),
        shape(options.shape),
        lambda_parameters(options.lambda_parameters) {
    using Signature = decltype(builtin_detail::signature_of(&Body::operator()));
    parameters = Signature::kParameters;
    group = Signature::kGroup;
    thunk = Signature::thunk;
    if constexpr (Signature::kHasKernel) {
      using Result = decltype(
          []<class R, class... A>(R (Body::*)(A...) const) { return std::type_identity<R>{}; }(&Body::operator()));
      if constexpr (std::is_arithmetic_v<typename Result::type> || std::same_as<typename Result::type, Value>) {
        kernel = Signature::kernel;
        kernel_gives_boolean = std::same_as<typename Result::type, bool>;
      }
    }

    const std::string_view list = usage.substr(usage.find('(') + 1);
    const auto names = [](std::string_view text) { return size_t(std::count(text.begin(), text.end(), ',')); };
    const size_t named = list == ")" ? 0 : names(list) + 1;
    required = list.find('[') == std::string_view::npos ? named : names(list.substr(0, list.find('[')));
    const bool repeats = list.find("...") != std::string_view::npos;
    const bool group_required = required == named && Signature::kRequired + group == named;
    if (named != parameters.size() || repeats != (group > 0) || (required != Signature::kRequired && !group_required)) {
      builtin_detail::usage_does_not_match_the_parameters();
    }
  }

  std::string_view name() const { return usage.substr(0, usage.find('(')); }
  bool has(Trait trait) const { return (uint32_t(traits) & uint32_t(trait)) != 0; }
  bool accepts(size_t count) const {
    const size_t fixed = parameters.size() - group;
    return count >= required && (count <= fixed || (group > 0 && (count - fixed) % group == 0));
  }
  // Which parameter takes an argument.
  size_t parameter_index(size_t argument) const {
    const size_t fixed = parameters.size() - group;
    return argument < parameters.size() ? argument : fixed + (argument - fixed) % group;
  }

  Passing passing_of(size_t argument) const { return parameters[parameter_index(argument)].passing; }

  std::string_view usage;
  std::string_view help;
  Example example;
  std::string_view aliases;
  Trait traits = Trait::none;
  Primitive primitive = {};
  ResultShape shape = ResultShape::single;
  int lambda_parameters = 0;
  bool kernel_gives_boolean = false;
  std::span<const Parameter> parameters;
  size_t required = 0;  // the fewest arguments
  size_t group = 0;     // how many of the last parameters repeat
  Thunk thunk = nullptr;
  Kernel kernel = nullptr;
  const void* state = nullptr;  // for a function that a host registers at run time
};

// A table of built-ins, under the heading that Sheets lists them by.
struct Family {
  std::string_view name;
  std::span<const Builtin> builtins;
};

}  // namespace sheaf
