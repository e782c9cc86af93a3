#include "api/values.h"

#include <fmt/core.h>

#include <cmath>

#include "engine/formats/encoding.h"
#include "engine/formats/literal.h"
#include "engine/value/array.h"
#include "engine/value/error.h"

namespace sheaf::api {
namespace {

template <class Wanted, class Content>
const Wanted& get(const Content& content, const Value& value, std::string_view wanted) {
  if (const auto* found = std::get_if<Wanted>(&content)) return *found;
  const std::string actual = value.is_error() ? value.error().code + " " + value.error().message
                                              : as_literal(to_engine(value), {.abridged = true});
  throw Failure(fmt::format("expected {}, but the value is {}", wanted, actual));
}

}  // namespace

double Value::number() const { return get<double>(content_, *this, "a number"); }
bool Value::boolean() const { return get<bool>(content_, *this, "a boolean"); }
const std::string& Value::text() const { return get<std::string>(content_, *this, "a text"); }
const Error& Value::error() const {
  if (!is_error()) throw Failure("the value is not an error");
  return std::get<Error>(content_);
}

Table::Table(int columns, std::vector<Value> values) : columns_(columns), values_(std::move(values)) {
  if (columns < 1 || values_.empty() || values_.size() % size_t(columns) != 0) {
    throw Failure(fmt::format("{} values do not fill rows of {}", values_.size(), columns));
  }
}

const Value& Table::at(int row, int column) const {
  if (row < 0 || row >= rows() || column < 0 || column >= columns_) {
    throw Failure(fmt::format("a table of {} by {} has no row {}, column {}", rows(), columns_, row, column));
  }
  return values_[size_t(row) * columns_ + column];
}

std::string_view checked(std::string_view text) {
  if (!is_utf8(text)) throw Failure("a text is not UTF-8");
  return text;
}

sheaf::Value to_engine(const Value& value) {
  if (value.is_number()) return std::isfinite(value.number()) ? value.number() : num_error("the number is not finite");
  if (value.is_boolean()) return value.boolean();
  if (value.is_text()) return checked(value.text());
  if (value.is_blank()) return {};
  const std::optional<ErrorKind> kind = parse_error_code(checked(value.error().code));
  if (!kind) throw Failure(fmt::format("{} is not the code of an error", value.error().code));
  return make_error(*kind, checked(value.error().message));
}

sheaf::Value to_engine(const Table& table) {
  sheaf::Value array =
      make_array(table.rows(), table.columns(), [&](int row, int column) { return to_engine(table.at(row, column)); });
  if (array.is_error()) throw Failure(array.error().message());
  return array;
}

Value to_value(const sheaf::Value& value) {
  if (value.is_number()) return value.number();
  if (value.is_boolean()) return value.boolean();
  if (value.is_text()) return std::string(value.text());
  if (value.is_error()) return Error{std::string(error_code(value.error().kind)), value.error().message()};
  return {};
}

Table to_table(const sheaf::Value& value) {
  if (!value.is_array()) return to_value(value);
  const Array& array = value.array();
  if (array.count() == 0) return to_value(ref_error("the array is empty"));
  std::vector<Value> values;
  values.reserve(array.count());
  for (size_t i = 0; i < array.count(); ++i) values.push_back(to_value(array.borrow(i)));
  return {array.columns(), std::move(values)};
}

}  // namespace sheaf::api
