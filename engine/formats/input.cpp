#include "engine/formats/input.h"

#include "engine/formats/json.h"
#include "engine/formats/sheet/table_row.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {

std::optional<std::string> unquote(std::string_view text) {
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') return {};
  const std::string_view inner = text.substr(1, text.size() - 2);
  if (inner.find_first_of("\"\\") == std::string_view::npos) return std::string(inner);
  return parse_json_string(text);
}

Value read_input(std::string_view input, const Conventions& conventions) {
  const auto exact = unquote(input);
  return exact ? Value(*exact) : parse_input(input, conventions);
}

std::string write_input(const Value& value, const Conventions& conventions) {
  if (value.is_number()) return number_as_input(value.number(), value.format(), conventions);
  if (value.is_boolean()) return value.boolean() ? "TRUE" : "FALSE";
  if (value.is_error()) return std::string(error_code(value.error().kind));
  if (!value.is_text()) return "";
  const std::string_view text = value.text();
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '|'; };
  const bool is_plain = trim_field(text) == text && !text.starts_with('=') && !text.starts_with("---") &&
                        !text.starts_with(":---") && std::none_of(text.begin(), text.end(), is_special) &&
                        identical(parse_input(text, conventions), value);
  return is_plain ? std::string(text) : json_string(text);
}

std::variant<FormulaPtr, SyntaxError> read_formula(std::string_view text, const Conventions& conventions,
                                                   ParseOptions options) {
  options.decimal_comma = conventions.locale().decimal_mark == ',';
  if (!options.decimal_comma) return parse_formula(text, std::move(options));
  auto local = parse_formula(text, options);
  if (std::holds_alternative<FormulaPtr>(local)) return local;
  options.decimal_comma = false;
  auto standard = parse_formula(text, options);
  const auto* error = std::get_if<SyntaxError>(&standard);
  // The reading that got further is the one that was meant.
  return error && error->offset <= std::get<SyntaxError>(local).offset ? local : standard;
}

}  // namespace sheaf
