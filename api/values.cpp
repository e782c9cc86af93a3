#include "api/values.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/formats/encoding.h"
#include "engine/formats/literal.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::api {
namespace {

template <class Wanted, class Content>
const Wanted& get(const Content& content, const Value& value, std::string_view wanted) {
  if (const auto* found = std::get_if<Wanted>(&content)) return *found;
  const std::string actual = value.is_error() ? value.error().code + " " + value.error().message
                                              : as_literal(to_engine(value, Conventions()), {.abridged = true});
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

Format usual_format(Kind kind) {
  constexpr Format kFormats[] = {kAutomatic,  kPercentDecimalFormat, kCurrencyFormat, kIsoDateFormat,
                                 kTimeFormat, kIsoDateTimeFormat,    kDurationFormat};
  return kFormats[size_t(kind)];
}

Kind kind_of(Format format) {
  static_assert(int(Kind::date) == int(FormatKind::date) && int(Kind::duration) == int(FormatKind::duration));
  return format.kind() == FormatKind::text ? Kind::number : Kind(format.kind());
}

sheaf::Value to_engine(const Value& value, const Conventions& conventions) {
  if (value.is_number()) {
    if (!std::isfinite(value.number())) return num_error("the number is not finite");
    return {value.number(),
            value.format().empty() ? usual_format(value.kind()) : conventions.format_for(checked(value.format()))};
  }
  if (value.is_boolean()) return value.boolean();
  if (value.is_text()) return checked(value.text());
  if (value.is_blank()) return {};
  const std::optional<ErrorKind> kind = parse_error_code(checked(value.error().code));
  if (!kind) throw Failure(fmt::format("{} is not the code of an error", value.error().code));
  return make_error(*kind, checked(value.error().message));
}

sheaf::Value to_engine(const Table& table, const Conventions& conventions) {
  sheaf::Value array = make_array(table.rows(), table.columns(), [&](int row, int column) {
    return to_engine(table.values()[size_t(row) * table.columns() + column], conventions);
  });
  if (array.is_error()) throw Failure(array.error().message());
  return array;
}

Value to_value(const sheaf::Value& value, const Conventions& conventions) {
  if (value.is_plain_number()) return value.number();
  if (value.is_number()) return {value.number(), kind_of(value.format()), conventions.pattern_text(value.format())};
  if (value.is_boolean()) return value.boolean();
  if (value.is_text()) return std::string(value.text());
  if (value.is_error()) return Error{std::string(error_code(value.error().kind)), value.error().message()};
  return {};
}

Table to_table(const sheaf::Value& value, const Conventions& conventions) {
  if (!value.is_array()) return to_value(value, conventions);
  const Array& array = value.array();
  if (array.count() == 0) return to_value(first_of(array), conventions);
  std::vector<Value> values;
  values.reserve(array.count());
  for (size_t i = 0; i < array.count(); ++i) values.push_back(to_value(array.borrow(i), conventions));
  return {array.columns(), std::move(values)};
}

Result to_result(const sheaf::Value& value, const Conventions& conventions) {
  if (!value.is_array()) return to_value(value, conventions);
  return value.array().count() > 0 ? Result(to_table(value, conventions))
                                   : to_value(first_of(value.array()), conventions);
}

sheaf::Value first_of(const Array& array) { return array.count() > 0 ? array.at(0) : ref_error("the array is empty"); }

}  // namespace sheaf::api
