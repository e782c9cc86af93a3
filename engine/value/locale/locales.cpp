#include "engine/value/locale/locales.h"

#include <unicode/decimfmt.h>
#include <unicode/dtfmtsym.h>
#include <unicode/dtptngen.h>
#include <unicode/locid.h>
#include <unicode/ucal.h>

#include <algorithm>
#include <span>

#include "engine/value/unicode.h"

namespace sheaf {
namespace {

std::string to_utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

// Serial numbers are Gregorian and their digits Latin, whatever the locale prefers.
std::optional<icu::Locale> open_locale(std::string tag) {
  std::replace(tag.begin(), tag.end(), '_', '-');
  UErrorCode status = U_ZERO_ERROR;
  icu::Locale locale = icu::Locale::forLanguageTag(tag, status);
  if (U_FAILURE(status) || *locale.getLanguage() == '\0') return std::nullopt;
  locale.addLikelySubtags(status);

  int32_t count = 0;
  const icu::Locale* first = icu::Locale::getAvailableLocales(count);
  const auto is_known = [&](const char* (icu::Locale::*part)() const) {
    return std::any_of(first, first + count,
                       [&](const icu::Locale& known) { return std::string_view((known.*part)()) == (locale.*part)(); });
  };
  if (!is_known(&icu::Locale::getLanguage) || !is_known(&icu::Locale::getCountry)) return std::nullopt;
  return icu::Locale(locale.getLanguage(), locale.getCountry(), nullptr, "calendar=gregorian;numbers=latn");
}

void read_numbers(const icu::Locale& source, Locale& locale, UErrorCode& status) {
  using Symbols = icu::DecimalFormatSymbols;
  const Symbols symbols(source, status);
  const std::unique_ptr<icu::NumberFormat> money(icu::NumberFormat::createCurrencyInstance(source, status));
  const auto* format = dynamic_cast<const icu::DecimalFormat*>(money.get());
  if (U_FAILURE(status) || !format) return;

  locale.decimal_mark = symbols.getSymbol(Symbols::kDecimalSeparatorSymbol) == u"," ? ',' : '.';
  locale.group_mark = to_utf8(symbols.getSymbol(Symbols::kGroupingSeparatorSymbol));
  locale.groups_by_stops_too = symbols.getSymbol(Symbols::kMonetaryGroupingSeparatorSymbol) == u".";
  locale.currency = to_utf8(symbols.getSymbol(Symbols::kCurrencySymbol));
  locale.upper_group_size = format->getSecondaryGroupingSize() == 2 ? 2 : 3;
  icu::UnicodeString pattern;
  format->toPattern(pattern);
  locale.currency_first = pattern.indexOf(u'¤') < pattern.indexOf(u'0');
  locale.currency_spaced = pattern.indexOf(u'\u00a0') >= 0;
}

void read_date_layout(const icu::Locale& source, Locale& locale, UErrorCode& status) {
  const std::unique_ptr<icu::DateTimePatternGenerator> generator(
      icu::DateTimePatternGenerator::createInstance(source, status));
  if (U_FAILURE(status)) return;
  locale.twelve_hour = generator->getBestPattern(u"j", status).indexOf(u'h') >= 0;

  const std::string layout = to_utf8(generator->getBestPattern(u"yMd", status));
  const size_t mark = layout.find_first_of("/.-");
  locale.date_mark = mark == std::string::npos ? '/' : layout[mark];
  const bool padded = layout.find("MM") != std::string::npos || locale.date_mark == '.';
  const std::string day = padded ? "dd" : "d";
  const std::string month = padded ? "mm" : "m";
  const char between = locale.date_mark;
  if (layout.find('y') < layout.find('M')) {
    locale.date_order = DateOrder::year_month_day;
    locale.date_pattern = std::string("yyyy") + between + month + between + day;
  } else if (layout.find('d') < layout.find('M')) {
    locale.date_order = DateOrder::day_month_year;
    locale.date_pattern = day + between + month + between + "yyyy";
  } else {
    locale.date_pattern = month + between + day + between + "yyyy";
  }
}

void read_names(const icu::Locale& source, Locale& locale, UErrorCode& status) {
  const icu::DateFormatSymbols symbols(source, status);
  if (U_FAILURE(status) || std::string_view(source.getLanguage()) == "en") return;
  const auto copy = [](const icu::UnicodeString* from, std::span<std::string> to) {
    std::transform(from, from + to.size(), to.begin(), to_utf8);
  };
  auto names = std::make_shared<CalendarNames>();
  int32_t count = 0;
  copy(symbols.getMonths(count), names->months);
  copy(symbols.getShortMonths(count), names->short_months);
  copy(symbols.getWeekdays(count) + UCAL_SUNDAY, names->days);
  copy(symbols.getShortWeekdays(count) + UCAL_SUNDAY, names->short_days);
  locale.names = std::move(names);
}

}  // namespace

const CalendarNames& english_names() {
  static const CalendarNames names{{"January", "February", "March", "April", "May", "June", "July", "August",
                                    "September", "October", "November", "December"},
                                   {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
                                   {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"},
                                   {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}};
  return names;
}

std::optional<Locale> find_locale(std::string_view name) {
  Locale locale;
  for (const std::string_view english : {"en-US", "en_US", "en"}) {
    if (equal_ignoring_case(name, english)) return locale;
  }
  const bool plausible = name.size() < 32 && name.find('\0') == std::string_view::npos;
  const std::optional<icu::Locale> source = plausible ? open_locale(std::string(name)) : std::nullopt;
  if (!source) return std::nullopt;

  locale.name = std::string(source->getLanguage()) + '-' + source->getCountry();
  UErrorCode status = U_ZERO_ERROR;
  read_numbers(*source, locale, status);
  read_date_layout(*source, locale, status);
  read_names(*source, locale, status);
  return U_SUCCESS(status) ? std::optional(locale) : std::nullopt;
}

}  // namespace sheaf
