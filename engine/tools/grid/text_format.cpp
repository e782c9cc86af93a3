#include "engine/tools/grid/text_format.h"

#include "engine/value/locale/conventions.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/sparkline.h"

namespace sheaf {

Value with_text_format(const Workbook& workbook, Cell cell, const Value& value) {
  if (!value.is_text() || is_sparkline(value)) return value;
  const std::vector<FormattedRange> formats = workbook.formats(Range::of(cell));
  if (formats.empty() || formats[0].format == Format()) return value;
  return workbook.conventions().pattern(formats[0].format).show(value.text());
}

}  // namespace sheaf
