// The TO_ functions change the format of a number, and pass anything else through.
#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

Value with_format(const Value& value, Format format) {
  return value.is_number() ? Value(value.number(), format) : value;
}

constexpr Builtin kFunctions[] = {
    {"TO_DATE(value)",
     "A number as a date.",
     {"TO_DATE(46082)", "3/1/2026"},
     [](const Value& value) { return with_format(value, kDateFormat); },
     {Trait::only_in_sheets}},
    {"TO_DOLLARS(value)",
     "A number as an amount of dollars.",
     {"TO_DOLLARS(1250)", "$1,250.00"},
     [](Context& context, const Value& value) {
       return with_format(value, context.conventions().format_for("$#,##0.00"));
     },
     {Trait::only_in_sheets}},
    {"TO_PERCENT(value)",
     "A number as a percentage.",
     {"TO_PERCENT(0.4)", "40%"},
     [](const Value& value) { return with_format(value, kPercentFormat); },
     {Trait::only_in_sheets}},
    {"TO_PURE_NUMBER(value)",
     "A number without its format.",
     {"TO_PURE_NUMBER(DATE(2026, 3, 1))", "46082"},
     [](const Value& value) { return with_format(value, kAutomatic); },
     {Trait::only_in_sheets}},
    {"TO_TEXT(value)",
     "The text that a cell would show for a value.",
     {"LEN(TO_TEXT(DATE(2026, 3, 1)))", "8"},
     [](Context& context, const Value& value) { return to_text(value, context.conventions()); },
     {Trait::only_in_sheets | Trait::passes_text}},
};

}  // namespace

Family conversion_functions() { return {"parser", kFunctions}; }

}  // namespace sheaf
