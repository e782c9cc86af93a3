// Working days, counted by whole weeks so that a long span costs no more than a short one.
#include <algorithm>
#include <bit>
#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "functions/date/day.h"

namespace sheaf {
namespace {

// A set of weekdays, with Monday as the lowest bit.
struct Weekend {
  static constexpr unsigned kWholeWeek = 0b111'1111;

  static Value coerce(const Value& argument, Context& context) {
    if (argument.is_text()) return read_mask(argument.text());
    Value number = coerce_by_rule(argument, context, kAnyNumber, true);
    if (number.is_error()) return number;
    const auto code = int64_t(number.number());
    if (code >= 1 && code <= 7) return 1U << (code + 4) % 7 | 1U << (code + 5) % 7;
    if (code >= 11 && code <= 17) return 1U << (code - 5) % 7;
    return num_error("the code must be from 1 to 7 or from 11 to 17");
  }
  static Value read_mask(std::string_view text) {
    if (text.size() != 7 || text.find_first_not_of("01") != std::string_view::npos) {
      return num_error("it must be seven digits, each 0 or 1, from Monday to Sunday");
    }
    unsigned days = 0;
    for (size_t i = 0; i < text.size(); ++i) days |= unsigned(text[i] == '1') << i;
    return days == kWholeWeek ? num_error("it leaves no working day") : Value(days);
  }
  static constexpr Parameter kParameter{Passing::scalar, coerce};
  static Weekend from(const Value& value, Context& /*context*/) { return {unsigned(value.number())}; }

  unsigned days = 0b110'0000;
};

class WorkCalendar {
 public:
  explicit WorkCalendar(Weekend weekend) : working_(~weekend.days & Weekend::kWholeWeek) {}

  // Blank, or an error if the table holds anything but dates.
  Value add_holidays(const Table& table) {
    if (table.count() == 0) return ref_error("the array of holidays is empty");
    Value fault;
    table.for_each([&](const Value& holiday) {
      if (holiday.is_number()) {
        const auto day = int64_t(std::floor(std::clamp(holiday.number(), -kFarthestSerial, kFarthestSerial)));
        if (weekdays_before(day + 1) > weekdays_before(day)) holidays_.push_back(day);
      } else if (!holiday.is_text() || !holiday.text().empty()) {
        fault = holiday.is_error() ? holiday : value_error("the holiday " + describe(holiday) + " is not a date");
      }
      return fault.is_blank();
    });
    std::sort(holidays_.begin(), holidays_.end());
    holidays_.erase(std::unique(holidays_.begin(), holidays_.end()), holidays_.end());
    return fault;
  }

  // Both ends count.
  int64_t count(int64_t start, int64_t end) const {
    return start <= end ? before(end + 1) - before(start) : before(end) - before(start + 1);
  }

  int64_t advance(int64_t start, int64_t days) const {
    if (days == 0) return start;
    const int64_t target = days > 0 ? before(start + 1) + days : before(start) + days + 1;
    // Bisects for the day that brings the count up to the target.
    const int64_t reach = 7 * (std::abs(days) + int64_t(holidays_.size()) + 1);
    int64_t low = start - reach;
    for (int64_t high = start + reach; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      if (before(middle + 1) < target) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

 private:
  // Both count from the same arbitrary day, so only differences have a meaning.
  int64_t weekdays_before(int64_t day) const {
    const int since_monday = (weekday_of(day) + 6) % 7;
    const int64_t weeks = (day - since_monday - kAMonday) / 7;
    return weeks * std::popcount(working_) + std::popcount(working_ & ((1U << since_monday) - 1));
  }
  int64_t before(int64_t day) const {
    return weekdays_before(day) - (std::lower_bound(holidays_.begin(), holidays_.end(), day) - holidays_.begin());
  }

  static constexpr int64_t kAMonday = 2;
  unsigned working_;
  std::vector<int64_t> holidays_;  // sorted, and none on a weekend
};

template <class Use>
Value with_calendar(Weekend weekend, const Opt<Table>& holidays, Use use) {
  WorkCalendar calendar(weekend);
  const Value fault = holidays ? calendar.add_holidays(*holidays) : Value();
  return fault.is_error() ? fault : use(calendar);
}

Value count_workdays(Day start, Day end, Weekend weekend, const Opt<Table>& holidays) {
  return with_calendar(weekend, holidays,
                       [&](const auto& calendar) { return calendar.count(start.serial, end.serial); });
}

Value add_workdays(Day start, int64_t days, Weekend weekend, const Opt<Table>& holidays) {
  return with_calendar(weekend, holidays,
                       [&](const auto& calendar) { return date_value(calendar.advance(start.serial, days)); });
}

constexpr Builtin kFunctions[] = {
    {"NETWORKDAYS(start, end, [holidays])",
     "The working days from one date to another, both included.",
     {R"(NETWORKDAYS("2026-03-01", "2026-03-31"))", "22"},
     [](Day start, Day end, const Opt<Table>& holidays) { return count_workdays(start, end, {}, holidays); }},
    {"NETWORKDAYS.INTL(start, end, [weekend], [holidays])",
     "NETWORKDAYS with another weekend: seven digits from Monday, with 1 for a day off, or 1 to 7 for two days from "
     "Saturday on, or 11 to 17 for one day from Sunday on.",
     {R"(NETWORKDAYS.INTL("2026-03-01", "2026-03-31", "0000001"))", "26"},
     [](Day start, Day end, Defaulted<Weekend> weekend, const Opt<Table>& holidays) {
       return count_workdays(start, end, weekend.value_or(Weekend()), holidays);
     }},
    {"WORKDAY(start, days, [holidays])",
     "The date a number of working days later.",
     {R"(WORKDAY("2026-03-06", 1))", "3/9/2026"},
     [](Day start, Integer days, const Opt<Table>& holidays) { return add_workdays(start, days, {}, holidays); }},
    {"WORKDAY.INTL(start, days, [weekend], [holidays])",
     "WORKDAY with another weekend, given as in NETWORKDAYS.INTL.",
     {R"(WORKDAY.INTL("2026-03-06", 1, 11))", "3/7/2026"},
     [](Day start, Integer days, Defaulted<Weekend> weekend, const Opt<Table>& holidays) {
       return add_workdays(start, days, weekend.value_or(Weekend()), holidays);
     }},
};

}  // namespace

Family workday_functions() { return {"date", kFunctions}; }

}  // namespace sheaf
