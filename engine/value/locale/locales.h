// What ICU knows of locales.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "engine/value/locale/conventions.h"

namespace sheaf {

struct CalendarNames {
  std::array<std::string, 12> months;
  std::array<std::string, 12> short_months;
  std::array<std::string, 7> days;  // from Sunday
  std::array<std::string, 7> short_days;
};

const CalendarNames& english_names();
inline const CalendarNames& calendar_names(const Locale& locale) {
  return locale.names ? *locale.names : english_names();
}

std::optional<Locale> find_locale(std::string_view name);

}  // namespace sheaf
