#include "engine/value/locale/conventions.h"

#include <cmath>
#include <ctime>
#include <map>
#include <mutex>
#include <unordered_map>

#include "engine/value/dates.h"
#include "engine/value/locale/locales.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/locale/time_zones.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr Format kStandardFormats[] = {
    kGroupedFormat,  kGroupedDecimalFormat, kScientificFormat, kPercentFormat, kPercentDecimalFormat,
    kCurrencyFormat, kWholeCurrencyFormat,  kIsoDateFormat,    kDateFormat,    kTimeFormat,
    kDateTimeFormat, kIsoDateTimeFormat,    kDurationFormat};

std::string standard_pattern(Format format, const Locale& locale) {
  switch (format.id()) {
    case kGroupedFormat.id():
      return "#,##0";
    case kGroupedDecimalFormat.id():
      return "#,##0.00";
    case kScientificFormat.id():
      return "0.00E+00";
    case kPercentFormat.id():
      return "0%";
    case kPercentDecimalFormat.id():
      return "0.00%";
    case kWholeCurrencyFormat.id():
      return currency_pattern("#,##0", locale.currency, locale.currency_first, locale.currency_spaced);
    case kCurrencyFormat.id():
      return currency_pattern("#,##0.00", locale.currency, locale.currency_first, locale.currency_spaced);
    case kDateFormat.id():
      return locale.date_pattern;
    case kIsoDateFormat.id():
      return "yyyy-mm-dd";
    case kTimeFormat.id():
      return locale.twelve_hour ? "h:mm:ss AM/PM" : "hh:mm:ss";
    case kDateTimeFormat.id():
      return locale.date_pattern + (locale.twelve_hour ? " h:mm:ss" : " hh:mm:ss");
    case kIsoDateTimeFormat.id():
      return "yyyy-mm-dd hh:mm:ss";
    case kDurationFormat.id():
      return "[h]:mm:ss";
    default:
      return "";
  }
}

}  // namespace

struct Conventions::Patterns {
  struct Entry {
    explicit Entry(std::string_view text) : text(text), pattern(text) {}
    std::string text;
    Pattern pattern;
  };
  struct Tables {
    std::unordered_map<int, Entry> by_index;  // standard formats are entered when first used
    std::map<std::string, Format, std::less<>> by_text;
    int next_index = Format::kFirstCustomIndex;
  };

  const Entry& entry(Format format, const Locale& locale) {
    const std::lock_guard lock(mutex);
    const auto found = tables.by_index.find(format.index());
    if (found != tables.by_index.end()) return found->second;
    return tables.by_index.try_emplace(format.index(), standard_pattern(format, locale)).first->second;
  }

  std::mutex mutex;
  Tables tables;
};

Conventions::Conventions() : patterns_(std::make_unique<Patterns>()) {}
Conventions::Conventions(const Conventions& other) : Conventions() { *this = other; }
Conventions::~Conventions() = default;

Conventions& Conventions::operator=(const Conventions& other) {
  if (this == &other) return *this;
  locale_ = other.locale_;
  locale_key_ = other.locale_key_;
  timezone_ = other.timezone_;
  current_year_ = other.current_year_;
  const std::lock_guard lock(other.patterns_->mutex);
  patterns_->tables = other.patterns_->tables;
  return *this;
}

bool Conventions::set_locale(std::string_view name) {
  std::optional<Locale> locale = find_locale(name);
  if (!locale) return false;
  if (locale->name == locale_.name) return true;
  locale_ = std::move(*locale);
  locale_key_ = locale_.name == Locale().name ? 0 : std::hash<std::string>()(locale_.name) >> 8;
  Patterns::Tables& tables = patterns_->tables;
  std::erase_if(tables.by_index, [](const auto& entry) { return entry.first < Format::kFirstCustomIndex; });
  std::erase_if(tables.by_text, [](const auto& entry) { return entry.second.index() < Format::kFirstCustomIndex; });
  return true;
}

bool Conventions::set_timezone(std::string_view name) {
  if (!zone_offset(name, 0)) return false;
  timezone_ = name;
  return true;
}

double Conventions::local_serial(double unix_seconds) const {
  return kUnixEpochSerial + (unix_seconds + zone_offset(timezone_, unix_seconds).value_or(0)) / kSecondsPerDay;
}

int Conventions::current_year() const {
  if (current_year_ != 0) return current_year_;
  return civil_date(int64_t(std::floor(local_serial(double(std::time(nullptr)))))).year;
}

Format Conventions::format_for(std::string_view pattern) const {
  if (pattern.empty() || equal_ignoring_case(pattern, "General")) return kAutomatic;
  const std::lock_guard lock(patterns_->mutex);
  Patterns::Tables& tables = patterns_->tables;
  if (const auto found = tables.by_text.find(pattern); found != tables.by_text.end()) return found->second;
  for (const Format format : kStandardFormats) {
    if (standard_pattern(format, locale_) == pattern) return tables.by_text.emplace(pattern, format).first->second;
  }
  if (tables.next_index == 1 << Format::kIndexBits) {  // out of ids: keep at least what the number means
    const FormatKind kind = Pattern(pattern).kind();
    for (const Format format : kStandardFormats) {
      if (format.kind() == kind && kind != FormatKind::number) return format;
    }
    return kAutomatic;
  }
  const int index = tables.next_index++;
  const FormatKind kind = tables.by_index.try_emplace(index, pattern).first->second.pattern.kind();
  return tables.by_text.emplace(pattern, Format(kind, index)).first->second;
}

std::string Conventions::pattern_text(Format format) const {
  return format.is_automatic() ? "" : patterns_->entry(format, locale_).text;
}

const Pattern& Conventions::pattern(Format format) const { return patterns_->entry(format, locale_).pattern; }

}  // namespace sheaf
