// Errors are ordinary values, with a message and the cell where they began.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/value/value.h"

namespace sheaf {

// Numbered as ERROR.TYPE numbers them. `error` is #ERROR!: a formula that does not parse, or a limit passed.
enum class ErrorKind : uint8_t { null = 1, div0, value, ref, name, num, na, error };

// Most errors are caught and never read, so the parts of a message are put together only on request.
struct Error : Shared {
  using Wording = std::string (*)(const Value& subject);

  std::string message() const;

  ErrorKind kind = ErrorKind::error;
  bool attributed = false;  // whether the message is final, or still lacks the name of the function that failed
  Cell origin;              // has no sheet until the error is stored in a cell
  std::string culprit;
  std::string cause;
  Wording wording = nullptr;  // if set, it words the cause from `subject`
  Value subject;
};

inline const Error& Value::error() const { return *static_cast<const Error*>(shared(Type::error)); }

// A built-in gives only the cause, as in "the rate must be above 0": its caller puts the function's name in front.
Value make_error(ErrorKind kind, std::string_view message);
// The same for a cause that costs something to word, such as one that quotes a value.
Value make_error(ErrorKind kind, Error::Wording wording, const Value& subject);
inline Value div0_error(std::string_view message = "division by zero") { return make_error(ErrorKind::div0, message); }
inline Value value_error(std::string_view message) { return make_error(ErrorKind::value, message); }
inline Value ref_error(std::string_view message) { return make_error(ErrorKind::ref, message); }
inline Value num_error(std::string_view message) { return make_error(ErrorKind::num, message); }
inline Value na_error(std::string_view message) { return make_error(ErrorKind::na, message); }

// Makes the message final, with `culprit` in front unless that is empty. An error that has its culprit is left alone.
Value attributed(Value error, std::string_view culprit = {});
// The error with `cell` as its origin, unless it has one.
Value located(Value error, Cell cell);

std::string_view error_code(ErrorKind kind);                       // such as "#N/A"
std::optional<ErrorKind> parse_error_code(std::string_view code);  // ignores case

}  // namespace sheaf
