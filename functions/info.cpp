// What kind of thing a value is, and facts about cells.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/syntax/address.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/sparkline.h"
#include "engine/value/unicode.h"
#include "functions/arguments.h"
#include "functions/text/regex.h"

namespace sheaf {
namespace {

template <Type kType>
constexpr auto kHasType = [](Any value) { return value->type() == kType; };

bool is_text(const Value& value) { return value.is_text() && !is_sparkline(value); }

// A lambda that is not called is #N/A to the tests of errors, as it is in a cell.
std::optional<ErrorKind> error_kind(const Value& value) {
  if (value.is_lambda()) return ErrorKind::na;
  return value.is_error() ? std::optional(value.error().kind) : std::nullopt;
}

bool is_date(const Value& value, const Conventions& conventions) {
  if (!value.is_text()) return value.format().is_temporal();
  return text_to_number(value.text(), conventions).value_or(Value()).format().is_temporal();
}

int type_number(const Table& table) {
  if (table.is_range() ? table.count() > 1 : !table.is_single_value()) return 64;
  switch (table.at(0, 0).type()) {
    case Type::text:
      return is_text(table.borrow(0, 0)) ? 2 : 128;
    case Type::boolean:
      return 4;
    case Type::error:
      return 16;
    case Type::lambda:
      return 128;
    default:
      return 1;
  }
}

Value cell_info(Context& context, std::string_view question, Cell cell) {
  constexpr int kDefaultWidth = 13;  // 100 pixels, in digits
  const std::string topic = to_lower(question);
  if (topic == "row") return cell.row + 1;
  if (topic == "col") return cell.column + 1;
  if (topic == "sheet") return context.cells().sheet_name(cell.sheet);
  if (topic == "color") return 0;
  if (topic == "width") return kDefaultWidth;
  if (topic == "address") {
    const std::string sheet =
        cell.sheet == context.here().sheet ? "" : quote_sheet(context.cells().sheet_name(cell.sheet)) + "!";
    return fmt::format("{}${}${}", sheet, column_name(cell.column), cell.row + 1);
  }
  if (topic != "contents" && topic != "prefix" && topic != "type") {
    return value_error(describe(question) +
                       " is not one of address, col, color, contents, prefix, row, sheet, type and width");
  }
  Value contents = context.cells().read(cell, context);
  contents.own();
  if (topic == "prefix") return contents.is_text() ? "'" : "";
  if (topic == "type") return contents.is_blank() ? "b" : contents.is_text() ? "l" : "v";
  return contents;
}

constexpr std::string_view kEmailPattern =
    R"((?i)[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@([a-z\d]([a-z\d-]*[a-z\d])?\.)+[a-z]{2,})";

constexpr Builtin kFunctions[] = {
    {"ISBLANK(value)",
     "Whether a value is blank. Empty text is not.",
     {R"(ISBLANK(""))", "FALSE"},
     kHasType<Type::blank>,
     {.primitive = Primitive::is_blank}},
    {"ISNUMBER(value)",
     "Whether a value is a number. Dates are; digits in text are not.",
     {R"(ISNUMBER("12"))", "FALSE"},
     kHasType<Type::number>,
     {.primitive = Primitive::is_number}},
    {"ISTEXT(value)",
     "Whether a value is text.",
     {R"(ISTEXT("12"))", "TRUE"},
     [](Any value) { return is_text(*value); },
     {.primitive = Primitive::is_text}},
    {"ISNONTEXT(value)",
     "Whether a value is anything but text.",
     {"ISNONTEXT(12)", "TRUE"},
     [](Any value) { return !is_text(*value); }},
    {"ISLOGICAL(value)", "Whether a value is TRUE or FALSE.", {"ISLOGICAL(1 > 2)", "TRUE"}, kHasType<Type::boolean>},
    {"ISERROR(value)",
     "Whether a value is an error.",
     {"ISERROR(1 / 0)", "TRUE"},
     [](Any value) { return error_kind(*value).has_value(); },
     {.primitive = Primitive::is_error, .shape = ResultShape::error_test}},
    {"ISERR(value)",
     "Whether a value is an error other than #N/A.",
     {"ISERR(NA())", "FALSE"},
     [](Any value) { return error_kind(*value).value_or(ErrorKind::na) != ErrorKind::na; },
     {.shape = ResultShape::error_test}},
    {"ISNA(value)",
     "Whether a value is the error #N/A.",
     {"ISNA(NA())", "TRUE"},
     [](Any value) { return error_kind(*value) == ErrorKind::na; },
     {.shape = ResultShape::error_test}},
    {"ISDATE(value)",
     "Whether a value is a number formatted as a date or time, or text that reads as one.",
     {R"(ISDATE("2026-03-01"))", "TRUE"},
     [](Context& context, const Value& value) { return is_date(value, context.conventions()); },
     {Trait::only_in_sheets}},
    {"ISEMAIL(value)",
     "Whether a text has the form of an e-mail address.",
     {R"(ISEMAIL("jo@example.org"))", "TRUE"},
     [](Context& context, const Value& value) {
       return value.is_text() ? matches_whole_regex(context, value.text(), kEmailPattern) : Value(false);
     },
     {Trait::only_in_sheets}},
    {"ISREF(value)",
     "Whether the argument is a reference to a cell or a range.",
     {"ISREF(B2:C3)", "TRUE"},
     [](Place value) { return value->is_range(); }},
    {"ISFORMULA(cell)",
     "Whether a cell, or the first cell of a range, holds a formula.",
     {"ISFORMULA(B2)", "FALSE"},
     [](Context& context, Raw cell) -> Value {
       if (!cell->is_range()) return not_a_reference(*cell);
       return context.cells().formula_text(cell->range().corner()).has_value();
     },
     {Trait::xlsx_prefixed}},
    {"NA()",
     "The error #N/A, for a value that is not available.",
     {"NA()", "#N/A"},
     []() { return na_error("no value is available"); }},
    {"N(value)",
     "A number without its format, 1 for TRUE, and 0 for anything else.",
     {R"(N(TRUE) + N("7"))", "1"},
     [](const Value& value) { return value.is_number() || value.is_boolean() ? value.number() : 0.0; },
     {.primitive = Primitive::to_number}},
    {"TYPE(value)",
     "1 for a number or a blank, 2 for text, 4 for a boolean, 16 for an error, 64 for an array and 128 for a lambda or "
     "a sparkline.",
     {R"(TYPE("a"))", "2"},
     [](const AnyTable& value) { return type_number(value); }},
    {"ERROR.TYPE(error)",
     "The number of an error: #NULL! 1, #DIV/0! 2, #VALUE! 3, #REF! 4, #NAME? 5, #NUM! 6, #N/A 7 and #ERROR! 8.",
     {"ERROR.TYPE(1 / 0)", "2"},
     [](Any value) {
       const std::optional<ErrorKind> kind = error_kind(*value);
       return kind ? Value(int(*kind)) : na_error("the value is not an error");
     }},
    {"CELL(topic, cell)",
     "A fact about a cell: its address, col, color, contents, prefix, row, sheet, type or width.",
     {R"(CELL("address", B7))", "$B$7"},
     [](Context& context, std::string_view topic, Raw cell) {
       return cell->is_range() ? cell_info(context, topic, cell->range().corner()) : not_a_reference(*cell);
     }},
    {"SHEETS()",
     "The number of sheets in the workbook.",
     {"SHEETS()", "1"},
     [](Context& context) { return context.cells().sheet_count(); },
     {Trait::xlsx_prefixed}},
};

// A list of allowed values minds case.
bool is_one_of(const Value& value, Rest<AnyTable> lists) {
  const auto differs = [&](const Value& item) {
    return item.type() != value.type() || (item.is_text() ? item.text() != value.text() : !equal(item, value));
  };
  for (const Table& list : lists) {
    if (!list.for_each(differs)) return true;
  }
  return false;
}

// Sheets uses these for data validation and smart chips. Libraries of named functions have found other uses for them.
constexpr Builtin kUndocumented[] = {
    {"CONDITION_ONE_OF_RANGE(value, allowed_values...)",
     "Whether a value is among some values, arrays and ranges.",
     {R"(CONDITION_ONE_OF_RANGE(2, {1, 2}, "x"))", "TRUE"},
     [](const Value& value, Rest<AnyTable> lists) { return is_one_of(value, lists); },
     {Trait::only_in_sheets}},
    {"FIELDVALUE(value, field_name)",
     "In Sheets, a field of a smart chip. No other value has fields, so this is #REF! with the name as its message.",
     {R"(FIELDVALUE(, "the list is empty"))", "#REF!"},
     [](const Value& /*value*/, std::string_view name) { return attributed(ref_error(name)); },
     {Trait::only_in_sheets}},
};

}  // namespace

Family info_functions() { return {"info", kFunctions}; }
Family validation_functions() { return {"undocumented", kUndocumented}; }

}  // namespace sheaf
