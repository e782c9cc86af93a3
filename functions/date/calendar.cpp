// Making dates and times, taking them apart, and measuring between them.
#include <algorithm>
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/unicode.h"
#include "functions/date/day.h"
#include "functions/date/day_count.h"

namespace sheaf {
namespace {

constexpr NumberRule kYear{.low = 0, .high = 9999};
constexpr NumberRule kEpochUnit{.low = 1, .high = 3};
constexpr int kMonday = 1;

int64_t second_of_day(Day day) { return std::llround(day.time * kSecondsPerDay) % int64_t(kSecondsPerDay); }

// Text is read as typed input. A number must already be a date or a time.
Value read_temporal(const Value& value, const Context& context) {
  if (value.format().is_temporal()) return value;
  const auto read = value.is_text() ? read_date_or_time(value.text(), context) : std::nullopt;
  return read ? *read : value_error(describe(value) + " cannot be read as a date or time");
}

Value date_difference(Day start, Day end, std::string_view unit) {
  if (start.serial > end.serial) return num_error("the start is after the end");
  const CivilDate from = start.civil();
  const CivilDate to = end.civil();
  const bool month_incomplete = to.day < from.day;
  const int months = (to.year - from.year) * 12 + (to.month - from.month) - int(month_incomplete);
  const std::string name = to_upper(unit);
  if (name == "Y") return months / 12;
  if (name == "M") return months;
  if (name == "D") return end.serial - start.serial;
  if (name == "YM") return months % 12;
  if (name == "YD") return end.serial - serial_of(from.year + months / 12, from.month, from.day);
  if (name == "MD") return end.serial - serial_of(to.year, to.month - int(month_incomplete), from.day);
  return num_error("the unit must be Y, M, D, MD, YM or YD");
}

// The weekday that starts the week, for the types that WEEKDAY and WEEKNUM share.
std::optional<int> week_start(int64_t type) {
  if (type == 1 || type == 2) return int(type) - 1;
  if (type >= 11 && type <= 17) return int(type - 10) % 7;
  return std::nullopt;
}

int days_into_week(int64_t serial, int start) { return (weekday_of(serial) - start + 7) % 7; }

// A week belongs to the year that holds its Thursday.
int64_t iso_week(Day day) {
  const int64_t thursday = day.serial - days_into_week(day.serial, kMonday) + 3;
  return (thursday - serial_of(civil_date(thursday).year, 1, 1)) / 7 + 1;
}

constexpr Builtin kFunctions[] = {
    {"DATE(year, month, day)",
     "A date from its parts. A month or day out of range carries over.",
     {"DATE(2026, 14, 1)", "2/1/2027"},
     [](Checked<int64_t, kYear> year, Integer month, Integer day) {
       return date_value(serial_of(year < 1900 ? year + 1900 : year.value, month, day));
     }},
    {"TIME(hour, minute, second)",
     "A time of day from its parts. Whole days are dropped.",
     {"TIME(15, 90, 0)", "4:30:00 PM"},
     [](Integer hour, Integer minute, Integer second) -> Value {
       const double seconds = double(hour) * 3600 + double(minute) * 60 + double(second);
       if (seconds < 0) return num_error("the time is negative");
       return {std::fmod(seconds, kSecondsPerDay) / kSecondsPerDay, kTimeFormat};
     }},
    {"NOW()",
     "The current date and time.",
     {"NOW() >= TODAY()", "TRUE"},
     [](Context& context) { return Value(context.now(), kDateTimeFormat); },
     {Trait::volatile_result | Trait::reads_clock}},
    {"TODAY()",
     "The current date.",
     {"HOUR(TODAY())", "0"},
     [](Context& context) { return Value(std::floor(context.now()), kDateFormat); },
     {Trait::volatile_result | Trait::reads_clock}},
    {"DATEVALUE(text)",
     "The serial number of a date written as text.",
     {R"(DATEVALUE("2026-03-01"))", "46082"},
     [](Context& context, const Value& text) -> Value {
       Value read = read_temporal(text, context);
       if (read.is_error()) return read;
       if (!read.format().has_date()) return value_error(describe(text) + " holds no date");
       return std::floor(read.number());
     }},
    {"TIMEVALUE(text)",
     "The fraction of a day for a time written as text.",
     {R"(TIMEVALUE("6:00 PM"))", "0.75"},
     [](Context& context, const Value& text) {
       const Value read = read_temporal(text, context);
       return read.is_error() ? read : Value(read.number() - std::floor(read.number()));
     }},
    {"EPOCHTODATE(timestamp, [unit])",
     "The date and time in UTC of a Unix timestamp. The unit is 1 for seconds, 2 for milliseconds, 3 for microseconds.",
     {"EPOCHTODATE(90000)", "1/2/1970 1:00:00"},
     [](NonNegative timestamp, Opt<Checked<int64_t, kEpochUnit>> unit) {
       constexpr double kPerSecond[] = {1, 1e3, 1e6};
       const double per_day = kSecondsPerDay * kPerSecond[unit.value_or(1) - 1];
       return Value(kUnixEpochSerial + timestamp / per_day, kDateTimeFormat);
     },
     {Trait::only_in_sheets}},

    {"YEAR(date)",
     "The year of a date.",
     {R"(YEAR("2026-03-01"))", "2026"},
     [](Day date) { return date.civil().year; }},
    {"MONTH(date)",
     "The month of a date, from 1 to 12.",
     {R"(MONTH("2026-03-01"))", "3"},
     [](Day date) { return date.civil().month; }},
    {"DAY(date)",
     "The day of the month of a date.",
     {R"(DAY("2026-03-09"))", "9"},
     [](Day date) { return date.civil().day; }},
    {"HOUR(time)",
     "The hour of a time, from 0 to 23.",
     {R"(HOUR("4:05:06 PM"))", "16"},
     [](Day time) { return second_of_day(time) / 3600; }},
    {"MINUTE(time)",
     "The minute of a time.",
     {R"(MINUTE("4:05:06"))", "5"},
     [](Day time) { return second_of_day(time) / 60 % 60; }},
    {"SECOND(time)",
     "The second of a time.",
     {R"(SECOND("4:05:06"))", "6"},
     [](Day time) { return second_of_day(time) % 60; }},
    {"WEEKDAY(date, [type])",
     "The day of the week. Type 1 counts from Sunday as 1, 2 from Monday as 1, 3 from Monday as 0, and 11 to 17 from "
     "Monday to Sunday as 1.",
     {R"(WEEKDAY("2026-03-01", 2))", "7"},
     [](Day date, Opt<Integer> type) -> Value {
       if (type.value_or(1) == 3) return days_into_week(date.serial, kMonday);
       const std::optional<int> start = week_start(type.value_or(1));
       if (!start) return num_error("the type must be 1, 2, 3 or from 11 to 17");
       return days_into_week(date.serial, *start) + 1;
     }},
    {"WEEKNUM(date, [type])",
     "The week of the year. Weeks start on Sunday for type 1, Monday for 2, and Monday to Sunday for 11 to 17. Type 21 "
     "is the ISO week.",
     {R"(WEEKNUM("2026-01-04"))", "2"},
     [](Day date, Opt<Integer> type) -> Value {
       if (type.value_or(1) == 21) return iso_week(date);
       const std::optional<int> start = week_start(type.value_or(1));
       if (!start) return num_error("the type must be 1, 2, 21 or from 11 to 17");
       const int64_t new_year = serial_of(date.civil().year, 1, 1);
       return (date.serial - new_year + days_into_week(new_year, *start)) / 7 + 1;
     }},
    {"ISOWEEKNUM(date)",
     "The week of the year by ISO 8601.",
     {R"(ISOWEEKNUM("2027-01-01"))", "53"},
     [](Day date) { return iso_week(date); },
     {Trait::xlsx_prefixed}},

    {"EDATE(start, months)",
     "The date a number of months later.",
     {R"(EDATE("2026-01-31", 1))", "2/28/2026"},
     [](Day start, Integer months) { return date_value(add_months(start.civil(), months)); }},
    {"EOMONTH(start, months)",
     "The last day of the month that is a number of months later.",
     {R"(EOMONTH("2026-03-09", 1))", "4/30/2026"},
     [](Day start, Integer months) {
       const CivilDate date = start.civil();
       return date_value(serial_of(date.year, date.month + months + 1, 0));
     }},
    {"DAYS(end, start)",
     "The number of days between two dates.",
     {R"(DAYS("2026-03-01", "2026-02-01"))", "28"},
     [](Day end, Day start) { return end.serial - start.serial; },
     {Trait::xlsx_prefixed}},
    {"DATEDIF(start, end, unit)",
     "Whole years (Y), months (M) or days (D) between two dates, or what is left over after whole months or years (MD, "
     "YM, YD).",
     {R"(DATEDIF("2020-05-10", "2026-05-09", "Y"))", "5"},
     [](Day start, Day end, std::string_view unit) { return date_difference(start, end, unit); }},
    {"DAYS360(start, end, [european])",
     "The days between two dates if every month had 30.",
     {R"(DAYS360("2026-02-01", "2026-03-01"))", "30"},
     [](Day start, Day end, Opt<bool> european) {
       return days_360(start.serial, end.serial, european.value_or(false));
     }},
    {"YEARFRAC(start, end, [basis])",
     "The years between two dates. The basis is 0 for US 30/360, 1 for actual/actual, 2 for actual/360, 3 for "
     "actual/365 and 4 for European 30/360.",
     {R"(YEARFRAC("2026-01-01", "2027-04-01"))", "1.25"},
     [](Day start, Day end, Basis basis) { return years_between(start.serial, end.serial, basis); }},
};

}  // namespace

Family calendar_functions() { return {"date", kFunctions}; }

}  // namespace sheaf
