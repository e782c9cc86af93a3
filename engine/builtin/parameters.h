// The types that a built-in's parameters may have. The type says what the caller does with the argument.
//
// A family adds a type of its own by giving it `static constexpr Parameter kParameter` and
// `static T from(const Value& coerced, Context&)`, as the types below do. A type that also has
// `accepts(double)` and `from_number(double)` lets compiled code call the function without making Values.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "engine/builtin/context.h"
#include "engine/value/error.h"

namespace sheaf {

enum class Passing : uint8_t {
  scalar,     // one value: a range is intersected and an array cut in scalar mode, and both broadcast in array mode
  single,     // one value in either mode
  table,      // whole, with a range's cells calculated
  numbers,    // whole, then flattened to one array by the rules of Numbers
  numbers_a,  // the same by the rules of NumbersA
  raw,        // as it is: a range's cells are not calculated
  place,      // as raw, and the formula does not depend on the range's values
  lazy,       // not evaluated
};

struct Parameter {
  // Gives the argument in the form that `from` reads, or an error whose message is just the cause.
  using Coercion = Value (*)(const Value& argument, Context& context);

  Passing passing = Passing::scalar;
  Coercion coerce = nullptr;
  Type ready = Type::error;   // an argument of this type needs no coercion; errors are never coerced
  bool takes_errors = false;  // otherwise an error is the call's result
  bool keeps_blank = false;   // a blank is not coerced
};

Value coerce_to_number(const Value& argument, Context& context);
Value coerce_to_boolean(const Value& argument, Context& context);
Value coerce_to_text(const Value& argument, Context& context);

template <class T>
struct ParameterType {
  static constexpr Parameter kParameter = T::kParameter;
  static T from(const Value& value, Context& context) { return T::from(value, context); }
  static bool accepts(double number) { return T::accepts(number); }
  static T from_number(double number) requires requires { T::from_number(number); }
  { return T::from_number(number); }
};

template <>
struct ParameterType<double> {
  static constexpr Parameter kParameter{Passing::scalar, coerce_to_number, Type::number};
  static double from(const Value& value, Context& /*context*/) { return value.number(); }
  static bool accepts(double /*number*/) { return true; }
  static double from_number(double number) { return number; }
};

template <>
struct ParameterType<bool> {
  static constexpr Parameter kParameter{Passing::scalar, coerce_to_boolean, Type::boolean};
  static bool from(const Value& value, Context& /*context*/) { return value.boolean(); }
};

template <>
struct ParameterType<std::string_view> {
  static constexpr Parameter kParameter{Passing::scalar, coerce_to_text, Type::text};
  static std::string_view from(const Value& value, Context& /*context*/) { return value.text(); }
};

// `const Value&`: any one value but an error.
template <>
struct ParameterType<Value> {
  static constexpr Parameter kParameter{};
  static const Value& from(const Value& value, Context& /*context*/) { return value; }
};

// An error given directly is the call's result. Errors among the elements are the body's business.
template <>
struct ParameterType<Table> {
  static constexpr Parameter kParameter{Passing::table};
  static Table from(const Value& value, Context& context) { return {value, context.cells()}; }
};

// A Table that may also be a lone error.
struct AnyTable : Table {
  static constexpr Parameter kParameter{.passing = Passing::table, .takes_errors = true};
  static AnyTable from(const Value& value, Context& context) { return {{value, context.cells()}}; }
};

// An argument as the Value that it is, after the treatment that `kHow` asks for.
template <const Parameter& kHow>
struct Passed {
  static constexpr Parameter kParameter = kHow;
  static Passed from(const Value& value, Context& /*context*/) { return {value}; }

  const Value& operator*() const { return value; }
  const Value* operator->() const { return &value; }
  const Value& value;
};

inline constexpr Parameter kAnyScalar{.takes_errors = true};
inline constexpr Parameter kRaw{.passing = Passing::raw, .takes_errors = true};
inline constexpr Parameter kPlace{.passing = Passing::place, .takes_errors = true};

using Any = Passed<kAnyScalar>;                                          // one value, errors too
using Formatted = Passed<ParameterType<double>::kParameter>;             // a number with its format
using SharedText = Passed<ParameterType<std::string_view>::kParameter>;  // a text with its cache
using Raw = Passed<kRaw>;      // anything, for a function that returns part of a range, as INDEX does
using Place = Passed<kPlace>;  // anything, for a function that looks only at where a range is, as ROWS does

struct NumberRule {
  static constexpr double kUnbounded = std::numeric_limits<double>::infinity();

  double low = -kUnbounded;
  double high = kUnbounded;
  bool excludes_low = false;
  bool excludes_high = false;
  ErrorKind error = ErrorKind::num;

  constexpr bool is_too_low(double number) const { return excludes_low ? number <= low : number < low; }
  constexpr bool is_too_high(double number) const { return excludes_high ? number >= high : number > high; }
};

inline double to_whole(double number) { return std::clamp(std::trunc(number), -0x1p53, 0x1p53); }

// A whole number is cut toward zero before it is checked, and held within 2^53.
Value coerce_by_rule(const Value& argument, Context& context, const NumberRule& rule, bool whole);

// A double or an int64_t that obeys a rule. Any other is refused with a message that names function and parameter.
template <class Number, const NumberRule& kRule>
struct Checked {
  static Value coerce(const Value& argument, Context& context) {
    if (argument.is_number() && accepts(argument.number()))
      return {double(from_number(argument.number()).value), argument.format()};
    return coerce_by_rule(argument, context, kRule, std::integral<Number>);
  }
  static constexpr Parameter kParameter{Passing::scalar, coerce};
  static Checked from(const Value& value, Context& /*context*/) { return Number(value.number()); }
  static Checked from_number(double number) { return Number(std::integral<Number> ? to_whole(number) : number); }
  static bool accepts(double number) {
    const auto taken = double(from_number(number).value);
    return !kRule.is_too_low(taken) && !kRule.is_too_high(taken);
  }

  constexpr Checked(Number number) : value(number) {}
  constexpr operator Number() const { return value; }
  Number value;
};

inline constexpr NumberRule kAnyNumber{};
inline constexpr NumberRule kNotNegative{.low = 0};
inline constexpr NumberRule kAboveZero{.low = 0, .excludes_low = true};
inline constexpr NumberRule kCount{.low = 0, .error = ErrorKind::value};

using Integer = Checked<int64_t, kAnyNumber>;
using Count = Checked<int64_t, kCount>;  // negative is #VALUE!
using NonNegative = Checked<double, kNotNegative>;
using Positive = Checked<double, kAboveZero>;

// Numbers gathered from arguments. Values given directly are coerced, and the first error is the call's result.
template <Passing kPassing, bool kAllRemaining>
struct Gathered : std::span<const double> {
  static constexpr Parameter kParameter{kPassing};
  static constexpr bool kRepeats = kAllRemaining;
  static Gathered from(const Value& value, Context& /*context*/) {
    return {value.array().numbers(), value.array().format()};
  }

  Format format;  // of the first number
};

using Numbers = Gathered<Passing::numbers, true>;      // all remaining arguments; skips text and booleans in tables
using NumbersA = Gathered<Passing::numbers_a, true>;   // in tables, text is 0 and a boolean is 0 or 1
using NumberList = Gathered<Passing::numbers, false>;  // as Numbers, from one argument

// May be left off the end of the call. An empty argument is a blank, coerced as any other: VLOOKUP(x, r, 2, ).
template <class T>
using Opt = std::optional<T>;

template <class T>
struct ParameterType<std::optional<T>> {
  static constexpr Parameter kParameter = ParameterType<T>::kParameter;
  static std::optional<T> from(const Value& value, Context& context) { return ParameterType<T>::from(value, context); }
  static bool accepts(double number) { return std::isnan(number) || ParameterType<T>::accepts(number); }
  static std::optional<T> from_number(double number) requires requires { ParameterType<T>::from_number(number); }
  { return std::isnan(number) ? std::nullopt : std::optional<T>(ParameterType<T>::from_number(number)); }
};

// An Opt for which a blank also means the default: SEQUENCE(3, , 10).
template <class T>
struct Defaulted : std::optional<T> {
  using std::optional<T>::optional;

  static constexpr Parameter kParameter = [] {
    Parameter parameter = ParameterType<T>::kParameter;
    parameter.keeps_blank = true;
    return parameter;
  }();
  static Defaulted from(const Value& value, Context& context) {
    return value.is_blank() ? Defaulted() : Defaulted(std::in_place, ParameterType<T>::from(value, context));
  }
};

// A scalar that array mode does not broadcast over: the row of INDEX, the size of SEQUENCE.
template <class T>
struct Single {
  static constexpr Parameter kParameter = [] {
    Parameter parameter = ParameterType<T>::kParameter;
    parameter.passing = Passing::single;
    return parameter;
  }();
  static Single from(const Value& value, Context& context) { return {ParameterType<T>::from(value, context)}; }

  const T& operator*() const { return value; }
  T value;
};

// The arguments of a call in progress.
class Arguments {
 public:
  // Evaluates a lazy argument, once.
  virtual const Value& force(size_t index) = 0;
  // The same as one value. If it is an array in array mode, this gives an error and the call is made again for each
  // element, so the body should just return that error.
  virtual const Value& force_scalar(size_t index) = 0;

  Context& context;
  const Value* values;
  size_t count;
  const void* state;  // Builtin::state

 protected:
  Arguments(Context& context, const Value* values, size_t count, const void* state)
      : context(context), values(values), count(count), state(state) {}
  ~Arguments() = default;
};

// An argument that is evaluated only if the body asks. When the call is broadcast, it yields the current element.
class Lazy {
 public:
  static constexpr Parameter kParameter{.passing = Passing::lazy, .takes_errors = true};

  Lazy(Arguments& arguments, size_t index) : arguments_(&arguments), index_(index) {}
  const Value& whole() const { return arguments_->force(index_); }
  const Value& scalar() const { return arguments_->force_scalar(index_); }

 private:
  Arguments* arguments_;
  size_t index_;
};

template <class T>
decltype(auto) argument_as(Arguments& arguments, size_t index) {
  if constexpr (std::same_as<T, Lazy> || std::same_as<T, Opt<Lazy>>) {
    return T(Lazy(arguments, index));
  } else {
    return ParameterType<T>::from(arguments.values[index], arguments.context);
  }
}

// All remaining arguments, in groups of the given types: Rest<Table> for VSTACK, Rest<Table, Any> for COUNTIFS.
// A group cut short is a wrong number of arguments.
template <class... Types>
class Rest {
 public:
  static constexpr bool kRepeats = true;

  Rest(Arguments& arguments, size_t first) : arguments_(&arguments), first_(first) {}

  size_t size() const { return arguments_->count > first_ ? (arguments_->count - first_) / sizeof...(Types) : 0; }
  template <size_t kMember>
  decltype(auto) get(size_t group) const {
    using Member = std::tuple_element_t<kMember, std::tuple<Types...>>;
    return argument_as<Member>(*arguments_, first_ + group * sizeof...(Types) + kMember);
  }
  decltype(auto) operator[](size_t group) const { return get<0>(group); }

  struct Iterator {
    decltype(auto) operator*() const { return (*rest)[group]; }
    void operator++() { ++group; }
    bool operator==(const Iterator&) const = default;
    const Rest* rest;
    size_t group;
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  Arguments* arguments_;
  size_t first_;
};

}  // namespace sheaf
