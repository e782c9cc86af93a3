#include "engine/value/error.h"

#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr std::string_view kCodes[] = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#ERROR!"};

// An error that nobody else can see is changed in place.
Error& to_change(Value& error) {
  if (!error.is_sole_owner()) {
    const Error& old = error.error();
    error = Value::adopt(
        Type::error,
        new Error{{}, old.kind, old.attributed, old.origin, old.culprit, old.cause, old.wording, old.subject});
  }
  return const_cast<Error&>(error.error());
}

}  // namespace

std::string Error::message() const {
  std::string text = wording ? wording(subject) : cause;
  return culprit.empty() ? text : culprit + ": " + text;
}

Value make_error(ErrorKind kind, std::string_view message) {
  return Value::adopt(Type::error, new Error{.kind = kind, .cause = std::string(message)});
}

Value make_error(ErrorKind kind, Error::Wording wording, const Value& subject) {
  return Value::adopt(Type::error, new Error{.kind = kind, .wording = wording, .subject = subject});
}

Value attributed(Value error, std::string_view culprit) {
  if (!error.error().attributed) {
    Error& changed = to_change(error);
    changed.attributed = true;
    changed.culprit = culprit;
  }
  error.own();
  return error;
}

Value located(Value error, Cell cell) {
  if (error.error().origin.sheet == kNoSheet) {
    Error& changed = to_change(error);
    changed.attributed = true;
    changed.origin = cell;
  }
  error.own();
  return error;
}

std::string_view error_code(ErrorKind kind) { return kCodes[size_t(kind) - 1]; }

std::optional<ErrorKind> parse_error_code(std::string_view code) {
  if (!code.starts_with('#')) return std::nullopt;
  for (size_t i = 0; i < std::size(kCodes); ++i) {
    if (equal_ignoring_case(code, kCodes[i])) return ErrorKind(i + 1);
  }
  return std::nullopt;
}

}  // namespace sheaf
