// Values, expressions, places and counts, each short enough for a line of a report.
#pragma once

#include <string>

#include "engine/grid/workbook.h"

namespace sheaf {

// As much of a value as a line can show, which is safe and cheap to keep after the observer's call.
class ValuePreview {
 public:
  ValuePreview() = default;
  explicit ValuePreview(const Value& value);

  const Value& value() const { return value_; }  // of an array, its top left corner; blank for a lambda
  bool holds_error() const;
  // As a formula would spell it, with … for what is left out. A range also shows its cells.
  std::string text(Workbook& workbook) const;

 private:
  Value value_;
  Size size_;
  bool is_lambda_ = false;
};

// An expression on one short line.
std::string brief(const Formula& formula, const SyntaxNode& node);
// 1,234,567
std::string grouped(int64_t number);

}  // namespace sheaf
