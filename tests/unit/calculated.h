// Calculates a .sheet text, and compares the results bit for bit.
#pragma once

#include <doctest/doctest.h>

#include "engine/builtin/counters.h"
#include "engine/formats/load.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "functions/catalog.h"

namespace sheaf {

// All the cells of the first sheet. The workbook's counters are added to `counters`.
inline Value calculated(const std::string& sheet, const CalculationOptions& options, Counters* counters = nullptr) {
  Workbook book = load_bytes(sheet, "generated.sheet", standard_functions(), {.calculation = options}).workbook;
  Value values = book.values(Range::of({0, 0, 0}, book.used_size(0)));
  if (Counters own = book.counters(); counters) counters->take(own);
  return values;
}

inline void check_same(const Value& a, const Value& b) {
  REQUIRE(a.array().size() == b.array().size());
  for (size_t i = 0; i < a.array().count(); ++i) {
    const Value x = a.array().at(i);
    const Value y = b.array().at(i);
    if (identical(x, y) && (!x.is_error() || x.error().message() == y.error().message())) continue;
    const auto told = [](const Value& value) {
      return describe(value) + " (" +
             (value.is_error() ? value.error().message() : std::to_string(value.format().id())) + ")";
    };
    FAIL(cell_name(int(i / a.array().columns()), int(i % a.array().columns())), ": ", told(x), " and ", told(y));
  }
}

}  // namespace sheaf
