#include "engine/tools/debug/preview.h"

#include <fmt/format.h>

#include "engine/formats/literal.h"
#include "engine/syntax/printer.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/sparkline.h"

namespace sheaf {
namespace {

constexpr size_t kExpressionLength = 70;
constexpr size_t kTextLength = 60;

Size corner_of(Size size) {
  constexpr int kOfLine = 6;
  constexpr int kOfTable = 3;
  const int most = size.rows == 1 || size.columns == 1 ? kOfLine : kOfTable;
  return {std::min(size.rows, most), std::min(size.columns, most)};
}

std::string on_one_line(std::string text) {
  for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos;) text.replace(at, 1, "\\n");
  return text;
}

std::string single_text(const Workbook& workbook, const Value& value) {
  if (value.is_blank()) return "blank";
  if (is_sparkline(value)) return std::string(drawing_of(value));
  if (value.is_text()) return on_one_line(as_literal(shortened(value.text(), kTextLength)));
  const bool is_date = value.format().has_date();
  return is_date ? display_text(value, workbook.conventions()) : plain_text(value, workbook.conventions());
}

std::string array_text(const Workbook& workbook, const Array& corner, Size size) {
  const std::string text =
      array_literal(corner.size(), size, workbook.conventions().locale().decimal_mark == ',',
                    [&](int row, int column) { return single_text(workbook, corner.at(row, column)); });
  return corner.size() == size ? text : fmt::format("{} ({} by {})", text, size.rows, size.columns);
}

}  // namespace

ValuePreview::ValuePreview(const Value& value) : is_lambda_(value.is_lambda()) {
  if (!is_lambda_) value_ = value;
  if (!value.is_array()) return;
  size_ = value.array().size();
  const Size corner = corner_of(size_);
  // Always a copy, as even a small array may be a slice that keeps a large one alive.
  value_ = make_array(corner.rows, corner.columns, [&](int row, int column) { return value.array().at(row, column); });
}

bool ValuePreview::holds_error() const {
  if (!value_.is_array() || value_.array().is_numeric()) return value_.is_error();
  const std::span<const Value> values = value_.array().values();
  return std::any_of(values.begin(), values.end(), [](const Value& value) { return value.is_error(); });
}

std::string ValuePreview::text(Workbook& workbook) const {
  if (is_lambda_) return "a lambda";
  if (value_.is_array()) return array_text(workbook, value_.array(), size_);
  if (!value_.is_range()) return single_text(workbook, value_);
  const Range range = value_.range();
  if (range.is_cell()) return single_text(workbook, workbook.value(range.corner()));
  return array_text(workbook, workbook.values(Range::of(range.corner(), corner_of(range.size()))).array(),
                    range.size());
}

std::string brief(const Formula& formula, const SyntaxNode& node) {
  return on_one_line(shortened(print_flat(formula, node), kExpressionLength));
}

std::string grouped(int64_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3;) text.insert(text.begin() + ptrdiff_t(at -= 3), ',');
  return text;
}

}  // namespace sheaf
