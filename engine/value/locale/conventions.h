// How one workbook reads and shows values: its locale, its time zone and the patterns behind its format ids.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/value/format.h"

namespace sheaf {

enum class DateOrder : uint8_t { month_day_year, day_month_year, year_month_day };

struct CalendarNames;  // locales.h

struct Locale {
  std::string name = "en-US";
  char decimal_mark = '.';
  std::string group_mark = ",";
  bool groups_by_stops_too = false;  // Austria shows a space in numbers, and a full stop in money
  DateOrder date_order = DateOrder::month_day_year;
  char date_mark = '/';
  std::string currency = "$";
  bool currency_first = true;
  bool currency_spaced = false;
  int upper_group_size = 3;  // 2 where a million is 10,00,000
  bool twelve_hour = true;
  std::string date_pattern = "m/d/yyyy";
  std::shared_ptr<const CalendarNames> names;  // null for English
};

class Pattern;  // pattern.h

// The const members may be called from several threads at once.
class Conventions {
 public:
  Conventions();  // en-US and UTC; does not open ICU
  Conventions(const Conventions& other);
  Conventions& operator=(const Conventions& other);
  ~Conventions();

  const Locale& locale() const { return locale_; }
  // Takes "de-DE", "de_DE" or "de". False, with nothing changed, if there is no such locale.
  bool set_locale(std::string_view name);
  // Equal for equal locales, and below 2^56: a key for results that depend on the locale.
  uint64_t locale_key() const { return locale_key_; }

  const std::string& timezone() const { return timezone_; }
  // Takes an IANA name. False, with nothing changed, if there is no such zone.
  bool set_timezone(std::string_view name);
  // The serial number of that instant on the zone's clocks.
  double local_serial(double unix_seconds) const;

  // The year of a date that is typed without one: the clock's, unless it has been set.
  int current_year() const;
  void set_current_year(int year) { current_year_ = year; }

  // The id of a pattern, which is entered if it is new. "" and "General" are automatic.
  Format format_for(std::string_view pattern) const;
  // "" for the automatic format.
  std::string pattern_text(Format format) const;
  // Compiled once, and valid as long as the locale stays. Not for the automatic format.
  const Pattern& pattern(Format format) const;

 private:
  struct Patterns;

  Locale locale_;
  uint64_t locale_key_ = 0;
  std::string timezone_ = "UTC";
  int current_year_ = 0;
  std::unique_ptr<Patterns> patterns_;
};

}  // namespace sheaf
