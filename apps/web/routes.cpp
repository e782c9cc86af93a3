#include "apps/web/routes.h"

#include <fmt/format.h>

namespace sheaf::web {

int integer_in(const Json& asked, const char* key, int least, int most) {
  const double number = asked.at(key).get<double>();
  if (number < least || number > most) throw FileError("", fmt::format("{} must be from {} to {}", key, least, most));
  return int(number);
}

int sheet_in(const Json& asked, const Workbook& workbook) {
  const std::string& name = text_in(asked, "sheet");
  if (const std::optional<int> sheet = workbook.find_sheet(name)) return *sheet;
  throw FileError("", fmt::format("there is no sheet named {}", name));
}

Cell cell_in(const Json& asked, const Workbook& workbook) {
  return {sheet_in(asked, workbook), integer_in(asked, "row", 0, kMaxRows - 1),
          integer_in(asked, "column", 0, kMaxColumns - 1)};
}

Range range_in(const Json& asked, const Workbook& workbook) {
  const int top = integer_in(asked, "top", 0, kMaxRows - 1);
  const int left = integer_in(asked, "left", 0, kMaxColumns - 1);
  return {sheet_in(asked, workbook), top, left, integer_in(asked, "bottom", top, kMaxRows - 1),
          integer_in(asked, "right", left, kMaxColumns - 1)};
}

Json range_json(const Range& range, const Workbook& workbook) {
  return {{"sheet", workbook.sheet_name(range.sheet)},
          {"top", range.top},
          {"left", range.left},
          {"bottom", range.bottom},
          {"right", range.right}};
}

}  // namespace sheaf::web
