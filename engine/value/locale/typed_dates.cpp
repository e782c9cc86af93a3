#include "engine/value/locale/typed_dates.h"

#include <array>
#include <span>

#include "engine/value/dates.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/input_cursor.h"
#include "engine/value/locale/locales.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// A year of one or two digits is in this century if it is below this, and otherwise in the last.
constexpr int kCenturyPivot = 30;

bool is_letter(char c) { return is_ascii_letter(c) || uint8_t(c) >= 0x80; }

std::string_view take_word(InputCursor& in) {
  const std::string_view text = in.rest;
  while (is_letter(in.peek()) && !InputCursor(in).skip_space()) in.take(1);
  return text.substr(0, text.size() - in.rest.size());
}

std::optional<int> to_integer(std::string_view digits) {
  if (digits.empty() || digits.size() > 9) return std::nullopt;
  int number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return number;
}

struct Time {
  double seconds = 0;
  std::string_view pattern;
  bool is_duration = false;
};

// Reads a time that runs to the end of the text.
std::optional<Time> read_time(InputCursor in, const Locale& locale) {
  const std::string_view hour_digits = in.take_digits();
  std::array<int, 3> parts{to_integer(hour_digits).value_or(-1), 0, 0};
  size_t count = 1;
  for (; count < parts.size() && in.skip(':'); ++count) parts[count] = to_integer(in.take_digits()).value_or(-1);
  auto [hour, minute, second] = parts;
  if (hour < 0 || minute < 0 || second < 0) return std::nullopt;

  double subsecond = 0;
  const bool has_subsecond = count == 3 && (in.skip('.') || in.skip(locale.decimal_mark));
  if (has_subsecond) {
    const std::string_view digits = in.take_digits().substr(0, 9);
    subsecond = to_integer(digits).value_or(0) / kPowersOfTen[digits.size()];
  }
  in.skip_spaces();
  const std::string_view word = take_word(in);
  in.skip_spaces();
  if (!in.at_end()) return std::nullopt;

  Time time;
  const bool overflows = minute >= 60 || second >= 60;
  if (!word.empty()) {
    const bool afternoon = equal_ignoring_case(word, "PM");
    if ((!afternoon && !equal_ignoring_case(word, "AM")) || hour > 12 || overflows) return std::nullopt;
    hour = hour % 12 + (afternoon ? 12 : 0);
    time.pattern = count == 3 ? "h:mm:ss AM/PM" : "h:mm AM/PM";
  } else if (count == 1 || (count == 2 && overflows)) {  // 1:100 is a ratio
    return std::nullopt;
  } else {
    time.is_duration = hour >= 24 || overflows;
    time.pattern = has_subsecond ? "hh:mm:ss.000" : count == 3 ? "hh:mm:ss" : "hh:mm";
    if (hour_digits.size() == 1) time.pattern.remove_prefix(1);
  }
  time.seconds = hour * 3600.0 + minute * 60.0 + second + subsecond;
  return time;
}

// From 1, or 0 if the word is none of the names. A short name's full stop is optional.
int find_name(std::string_view word, std::span<const std::string> names) {
  for (size_t i = 0; i < names.size(); ++i) {
    std::string_view name = names[i];
    if (name.ends_with('.')) name.remove_suffix(1);
    if (name.size() == word.size() && equal_ignoring_case(name, word)) return int(i) + 1;
  }
  return 0;
}

// One of the two or three parts of a date.
struct Field {
  int number = 0;
  size_t digits = 0;  // 0 for the name of a month
  bool abbreviated = false;

  bool is_name() const { return digits == 0; }
  bool is_full_year() const { return digits == 4; }
};

// English names are understood in every locale.
std::optional<Field> month_named(std::string_view word, const Locale& locale) {
  for (const CalendarNames* names : {locale.names.get(), &english_names()}) {
    if (!names) continue;
    if (const int month = find_name(word, names->months)) return Field{month};
    if (const int month = find_name(word, names->short_months)) return Field{month, 0, true};
  }
  return equal_ignoring_case(word, "Sept") ? std::optional(Field{9, 0, true}) : std::nullopt;
}

bool is_day_name(std::string_view word, const Locale& locale) {
  for (const CalendarNames* names : {locale.names.get(), &english_names()}) {
    if (names && (find_name(word, names->days) != 0 || find_name(word, names->short_days) != 0)) return true;
  }
  return false;
}

class DateReader {
 public:
  DateReader(InputCursor in, const Conventions& conventions, bool reads_dotted_pair = false)
      : in_(in), conventions_(conventions), locale_(conventions.locale()), reads_dotted_pair_(reads_dotted_pair) {}

  std::optional<Value> read() {
    if (!read_fields() || !(has_name_ ? arrange_with_name() : arrange_numbers()) || !month_) return std::nullopt;
    if (month_->digits > 2 || (day_ && (day_->is_name() || day_->digits > 2))) return std::nullopt;
    if (year_ && (year_->is_name() || year_->digits == 3 || year_->digits > 4)) return std::nullopt;
    if (month_->number < 1 || month_->number > 12) return std::nullopt;

    int year = year_ ? year_->number : conventions_.current_year();
    if (year_ && !year_->is_full_year()) year += year < kCenturyPivot ? 2000 : 1900;
    const int day = day_ ? day_->number : 1;
    // Without a day, a far year is more likely part of a code such as 12-3456.
    if (year < (day_ ? 100 : 1900) || (!day_ && year > 2199)) return std::nullopt;
    if (day < 1 || day > days_in_month(year, month_->number)) return std::nullopt;
    const auto serial = double(serial_of(year, month_->number, day));
    return Value(time_ ? serial + time_->seconds / kSecondsPerDay : serial, format());
  }

 private:
  bool read_fields() {
    if (InputCursor after = in_; is_letter(in_.peek())) {
      const std::string_view word = take_word(after);
      if (is_ascii_digit(after.peek()) || after.at_end()) return false;
      if (!month_named(word, locale_)) {
        if (!is_day_name(word, locale_)) return false;
        in_ = after;
        take_separator();
      }
    }
    while (count_ < fields_.size() && read_field()) {
      if (in_.at_end()) return count_ > 1;
      const char separator = count_ == 3 && in_.skip('T') ? ' ' : take_separator();
      if (in_.at_end()) return count_ > 1 && (separator == ' ' || (separator == '.' && locale_.date_mark == '.'));
      if (count_ > 1 && (separator == ' ' || separator == ',' || separator == '.')) {
        time_ = read_time(in_, locale_);
        if (time_) return time_->seconds <= kSecondsPerDay;
      }
      if (separator == '\0') return false;
      same_separators_ = count_ == 1 || separator == separator_;
      if (count_ == 1) separator_ = separator;
    }
    return false;
  }

  bool read_field() {
    std::optional<Field> field;
    if (const std::string_view digits = in_.take_digits(); !digits.empty()) {
      if (digits.size() <= 4) field = Field{to_integer(digits).value_or(0), digits.size()};
    } else if (is_letter(in_.peek())) {
      field = month_named(take_word(in_), locale_);
      has_name_ = true;
    }
    if (field) fields_[count_++] = *field;
    return field.has_value();
  }

  // A mark with any spaces after it, or spaces alone. 0 if there is neither.
  char take_separator() {
    const char mark = in_.peek();
    const bool marked = in_.skip('/') || in_.skip('-') || in_.skip('.') || in_.skip(',');
    if (mark == '.') in_.skip(',');
    const bool spaced = in_.skip_spaces();
    return marked ? mark : spaced ? ' ' : '\0';
  }

  // `order` has a y, m or d for each field.
  bool arrange(std::string_view order, std::string_view pattern) {
    for (size_t i = 0; i < count_; ++i) (order[i] == 'y' ? year_ : order[i] == 'm' ? month_ : day_) = fields_[i];
    pattern_ = pattern;
    return true;
  }

  // An empty pattern stands for the locale's.
  bool arrange_numbers() {
    if (!same_separators_ || separator_ == ' ' || separator_ == ',') return false;
    const bool year_first = fields_[0].is_full_year();
    const bool year_last = fields_[count_ - 1].is_full_year();
    const bool day_first = locale_.date_order == DateOrder::day_month_year;
    if (count_ == 2) {
      const bool dotted = separator_ == '.';
      if (dotted && !reads_dotted_pair_) return false;
      if (year_first) return arrange("ym", "yyyy-mm");
      if (year_last) return arrange("my", dotted ? "m.yyyy" : "m/yyyy");
      return day_first ? arrange("dm", dotted ? "d.m" : "d/m") : arrange("md", dotted ? "m.d" : "m/d");
    }
    if (year_first) return arrange("ymd", separator_ == '-' ? kIsoPattern : "");
    if (separator_ == '.' && locale_.date_mark != '.' && !year_last) return false;  // a version, such as 1.2.3
    if (locale_.date_order == DateOrder::year_month_day) return arrange("ymd", "");
    return arrange(day_first ? "dmy" : "mdy", "");
  }

  bool arrange_with_name() {
    if (fields_[0].is_name()) {
      if (count_ == 3) return arrange("mdy", "mmmm d, yyyy");
      return fields_[1].is_full_year() ? arrange("my", "mmmm yyyy") : arrange("md", "mmmm d");
    }
    if (!fields_[1].is_name()) return false;
    if (fields_[0].is_full_year()) return arrange("ymd", count_ == 3 ? "yyyy mmmm d" : "yyyy mmmm");
    if (count_ == 2) return arrange("dm", separator_ == '-' ? "d-mmmm" : "d mmmm");
    return arrange("dmy", separator_ == '-' ? "d-mmmm-yyyy" : separator_ == '.' ? "d. mmmm yyyy" : "d mmmm yyyy");
  }

  Format format() const {
    const bool full_time = time_ && time_->pattern.ends_with("ss");
    if (pattern_.empty() && (!time_ || full_time)) return time_ ? kDateTimeFormat : kDateFormat;
    if (pattern_ == kIsoPattern && (!time_ || full_time)) return time_ ? kIsoDateTimeFormat : kIsoDateFormat;
    std::string pattern(pattern_.empty() ? locale_.date_pattern : pattern_);
    if (month_->abbreviated) pattern.erase(pattern.find('m'), 1);
    if (time_) (pattern += ' ') += time_->pattern;
    return conventions_.format_for(pattern);
  }

  static constexpr std::string_view kIsoPattern = "yyyy-mm-dd";

  InputCursor in_;
  const Conventions& conventions_;
  const Locale& locale_;
  bool reads_dotted_pair_;
  std::array<Field, 3> fields_;
  size_t count_ = 0;
  bool has_name_ = false;
  char separator_ = '\0';  // the first
  bool same_separators_ = true;
  std::optional<Field> year_;
  std::optional<Field> month_;
  std::optional<Field> day_;
  std::optional<Time> time_;
  std::string_view pattern_;
};

// Programs write dates as 2024-02-13 or 2024-02-13 12:00:00, and a log has another in each row. This gives nothing for
// whatever is not plainly one of those.
std::optional<Value> read_iso(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00";
  constexpr size_t kDateLength = 10;
  const bool has_time = text.size() == kShape.size();
  if ((!has_time && text.size() != kDateLength) || text[4] != '-' || text[7] != '-') return std::nullopt;
  if (has_time && ((text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':')) return std::nullopt;
  bool are_digits = true;
  const auto pair = [&](size_t at) {
    are_digits &= is_ascii_digit(text[at]) && is_ascii_digit(text[at + 1]);
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  };
  const int year = pair(0) * 100 + pair(2), month = pair(5), day = pair(8);
  const int hour = has_time ? pair(11) : 0, minute = has_time ? pair(14) : 0, second = has_time ? pair(17) : 0;
  if (!are_digits || year < 100 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 || second > 59 ||
      (day > 28 && day > days_in_month(year, month))) {
    return std::nullopt;
  }
  const auto serial = double(serial_of(year, month, day));
  if (!has_time) return Value(serial, kIsoDateFormat);
  return Value(serial + double(hour * 3600 + minute * 60 + second) / kSecondsPerDay, kIsoDateTimeFormat);
}

}  // namespace

std::optional<Value> parse_date_or_time(std::string_view text, const Conventions& conventions) {
  if (std::optional<Value> iso = read_iso(text)) return iso;
  InputCursor in{text};
  in.skip_spaces();
  const bool negative = in.skip('-');
  if (const auto time = is_ascii_digit(in.peek()) ? read_time(in, conventions.locale()) : std::nullopt) {
    const double days = time->seconds / kSecondsPerDay;
    if (negative || time->is_duration) return Value(negative ? 0 - days : days, kDurationFormat);
    return Value(days, conventions.format_for(time->pattern));
  }
  return negative ? std::nullopt : DateReader(in, conventions).read();
}

std::optional<Value> parse_dotted_date(std::string_view text, const Conventions& conventions) {
  if (conventions.locale().date_mark != '.' || conventions.locale().decimal_mark != ',') return std::nullopt;
  InputCursor in{text};
  in.skip_spaces();
  return is_ascii_digit(in.peek()) ? DateReader(in, conventions, true).read() : std::nullopt;
}

}  // namespace sheaf
