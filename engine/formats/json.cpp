#include "engine/formats/json.h"

#include <nlohmann/json.hpp>

#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/number_text.h"

namespace sheaf {
namespace {

void pass_on_if_long(std::string& text, const TextSink& sink) {
  constexpr size_t kPiece = 1 << 16;
  if (text.size() < kPiece) return;
  sink(text);
  text.clear();
}

}  // namespace

std::string json_string(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    std::string quoted(text.size() + 2, '"');
    text.copy(&quoted[1], text.size());
    return quoted;
  }
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<std::string> parse_json_string(std::string_view json) {
  const auto parsed = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  return parsed.is_string() ? std::optional(parsed.get<std::string>()) : std::nullopt;
}

std::string json_value(const Value& value) {
  if (value.is_number()) return exact_number(value.number());
  if (value.is_text()) return json_string(value.text());
  if (value.is_boolean()) return value.boolean() ? "true" : "false";
  if (!value.is_error()) return "null";
  return R"({"error": )" + json_string(error_code(value.error().kind)) + R"(, "message": )" +
         json_string(value.error().message()) + "}";
}

void write_json(const Value& value, const TextSink& sink) {
  if (!value.is_array()) return sink("[[" + json_value(value) + "]]\n");
  const Array& array = value.array();
  std::string text = "[";
  for (int row = 0; row < array.rows(); ++row) {
    text += row > 0 ? ", [" : "[";
    for (int column = 0; column < array.columns(); ++column) {
      if (column > 0) text += ", ";
      text += json_value(array.at(row, column));
      pass_on_if_long(text, sink);
    }
    text += ']';
  }
  sink(text + "]\n");
}

void write_json(Workbook& workbook, const TextSink& sink) {
  std::string text = "{";
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    text += (sheet > 0 ? ",\n " : "") + json_string(workbook.sheet_name(sheet)) + ": {";
    int last_row = -1;
    workbook.for_each_value(sheet, [&](Cell cell, const Value& value) {
      text += last_row < 0 ? "\"" : cell.row == last_row ? ", \"" : ",\n  \"";
      last_row = cell.row;
      text.append(cell_name(cell.row, cell.column)).append("\": ").append(json_value(value));
      pass_on_if_long(text, sink);
    });
    text += '}';
  }
  sink(text + "}\n");
}

}  // namespace sheaf
