#include "engine/value/locale/time_zones.h"

#include <absl/time/time.h>
#include <unicode/timezone.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "engine/value/ascii.h"

namespace sheaf {
namespace {

// Abseil would also take a file's path, or the machine's own zone, and a workbook must not depend on either.
bool is_zone_name(std::string_view name) {
  const auto is_allowed = [](char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && std::all_of(name.begin(), name.end(), is_allowed);
}

}  // namespace

std::optional<double> zone_offset(std::string_view zone, double unix_seconds) {
  if (zone == "UTC") return 0;
  constexpr double kFarthest = 1e12;  // seconds, well past the year 9999
  unix_seconds = std::floor(std::clamp(unix_seconds, -kFarthest, kFarthest));
  if (absl::TimeZone rules; is_zone_name(zone) && absl::LoadTimeZone(std::string(zone), &rules)) {
    return rules.At(absl::FromUnixSeconds(int64_t(unix_seconds))).offset;
  }
  // Files may also name zones that only ICU has, such as PST and GMT+05:30.
  const std::unique_ptr<icu::TimeZone> rules(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(zone)));
  if (*rules == icu::TimeZone::getUnknown()) return std::nullopt;
  int32_t standard = 0;
  int32_t summer = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules->getOffset(unix_seconds * 1000, false, standard, summer, status);
  return (standard + summer) / 1000.0;
}

}  // namespace sheaf
