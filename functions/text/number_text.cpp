// Numbers to text and back.
#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/decimal.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/sparkline.h"

namespace sheaf {
namespace {

constexpr NumberRule kPlaces{.high = 127, .error = ErrorKind::value};
using Places = Opt<Checked<int64_t, kPlaces>>;

std::shared_ptr<const Pattern> compiled(std::string_view text, Context& context) {
  const auto cached = context.cached<std::optional<Pattern>>(text);
  if (!*cached) cached->emplace(text);
  return {cached, &**cached};
}

Value format_value(Context& context, const Value& value, std::string_view pattern_text) {
  const Conventions& conventions = context.conventions();
  const auto pattern = compiled(pattern_text, context);
  std::optional<Value> number;
  if (pattern->kind() != FormatKind::text && !value.is_boolean()) {
    number = value.is_text() ? text_to_number(value.text(), conventions) : to_number(value, conventions);
  }
  if (number && number->is_error()) return *number;
  return checked_text(number ? pattern->show(number->number(), conventions.locale())
                             : pattern->show(display_text(value, conventions)));
}

enum class Style { plain, grouped, money };

Value fixed_text(Context& context, double number, Places wanted, Style style) {
  const Locale& locale = context.conventions().locale();
  const int places = int(std::max<int64_t>(wanted.value_or(2), -400));
  const double rounded = round_decimal(number, places);
  if (!std::isfinite(rounded)) return rounded;
  std::string pattern = style == Style::plain ? "0" : "#,##0";
  if (places > 0) pattern += '.' + std::string(places, '0');
  if (style == Style::money) {
    pattern = currency_pattern(pattern, locale.currency, locale.currency_first, locale.currency_spaced);
  }
  return compiled(pattern, context)->show(rounded, locale);
}

constexpr Builtin kFunctions[] = {
    {"TEXT(value, pattern)",
     "A number or date as text, by a pattern such as #,##0.00 or yyyy-mm-dd.",
     {R"(TEXT(DATE(2026, 3, 1), "ddd d mmm"))", "Sun 1 Mar"},
     [](Context& context, const Value& value, std::string_view pattern) {
       return format_value(context, value, pattern);
     }},
    {"VALUE(text)",
     "The number that a text stands for, read as typed input is.",
     {R"(VALUE("$1,250.50"))", "1250.5"},
     [](Context& context, const Value& text) {
       if (text.is_boolean()) return value_error(describe(text) + " cannot be read as a number");
       if (is_sparkline(text)) return Value(0);
       const Value number = to_number(text, context.conventions());
       return number.is_error() ? number : Value(number.number());
     }},
    {"DOLLAR(number, [places])",
     "A number as text in the locale's currency.",
     {"DOLLAR(1250.5)", "$1,250.50"},
     [](Context& context, double number, Places places) { return fixed_text(context, number, places, Style::money); }},
    {"FIXED(number, [places], [no_grouping])",
     "A number as text with a fixed number of decimal places.",
     {"FIXED(1250.55, 1)", "1,250.6"},
     [](Context& context, double number, Places places, Opt<bool> no_grouping) {
       return fixed_text(context, number, places, no_grouping.value_or(false) ? Style::plain : Style::grouped);
     }},
};

}  // namespace

Family number_text_functions() { return {"text", kFunctions}; }

}  // namespace sheaf
