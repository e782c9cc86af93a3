#include "engine/formats/csv/fields.h"

#include <fmt/format.h>

#include "engine/formats/scan.h"
#include "engine/value/bytes.h"
#include "engine/value/digits.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_dates.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;
constexpr size_t kManyColumns = 64;
constexpr size_t kLongestNumber = 64;

string_view take_digits(string_view& text) { return scan::take_while(text, is_ascii_digit); }

bool is_identifier(string_view field) {
  if (!scan::skip(field, "-")) scan::skip(field, "+");
  const string_view digits = take_digits(field);
  return field.empty() && (digits.size() > kSignificantDigits || (digits.size() > 1 && digits[0] == '0'));
}

bool starts_with_iso_date(string_view field) {
  const auto are_digits = [&](size_t at) { return is_ascii_digit(field[at]) && is_ascii_digit(field[at + 1]); };
  return field.size() > 7 && field[4] == '-' && field[7] == '-' && are_digits(0) && are_digits(2) && are_digits(5);
}

// Such as 20.75-, 30/02/2024, or a number in full-width digits.
bool looks_numeric(string_view text) {
  const bool is_full_width = text.starts_with("\xEF\xBC") && text.size() > 2 && (text[2] & 0xF0) == 0x90;
  return (is_full_width || std::any_of(text.begin(), text.end(), is_ascii_digit)) &&
         std::none_of(text.begin(), text.end(), is_ascii_letter);
}

// Such as 2024-02-13T12:00:00Z, 2024-02-13 12:00+01:00 and 2024-02-13 12:00:00 UTC, which Sheets leaves as text.
bool has_time_zone(string_view text, const Conventions& conventions) {
  const size_t zone = text.find_first_of("Z+-U", string_view("2024-02-13 12:00").size());
  return zone != kNone && text[4] == '-' && text.size() - zone <= string_view("+01:00").size() &&
         parse_number(text.substr(0, zone), conventions);
}

string_view take_group_mark(string_view& text) {
  static constexpr string_view kMarks[] = {",", ".", " ", "\u00a0", "\u202f", "'", "’"};
  for (const string_view mark : kMarks)
    if (text.starts_with(mark) && text.size() > mark.size() && is_ascii_digit(text[mark.size()]))
      return scan::take(text, mark.size());
  return {};
}

// The digits and marks of a number as the locale writes them, if they make sense with that decimal mark.
std::optional<std::string> respell(string_view number, char decimal_mark, const Locale& locale) {
  std::string text(take_digits(number));
  const bool may_group = !text.empty() && text.size() <= 3 && text[0] != '0';
  string_view group_mark;
  size_t group = 3;
  while (!number.empty() && number[0] != decimal_mark) {
    const string_view mark = take_group_mark(number);
    const string_view digits = take_digits(number);
    group = digits.size();
    if (!may_group || (!group_mark.empty() && mark != group_mark) || group < 2 || group > 3) return {};
    group_mark = mark;
    text += digits;
  }
  if (group != 3) return {};
  if (!group_mark.empty())
    for (size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, locale.group_mark);
  if (scan::take(number, 1).empty()) return text;
  (text += locale.decimal_mark) += take_digits(number);
  return number.empty() ? std::optional(text) : std::nullopt;
}

// Digits with at most one point among them, which is neither first nor last.
struct Decimal {
  uint64_t digits = 0;
  size_t whole = 0;  // how many stand before the point; 0 if the text is not of this form
  size_t decimals = 0;
};

bool may_be_plain_number(string_view field) {
  return !field.empty() && field[0] <= '9' && field[0] >= '-' && (field.size() < 5 || field[4] != '-');
}

// Takes up to eight characters as one word, with no branch on how many there are.
[[gnu::always_inline]] inline Decimal short_decimal(string_view text) {
  constexpr uint64_t kEach = 0x0101'0101'0101'0101;
  const size_t size = text.size();
  const auto byte = [&](size_t at) { return uint64_t{uint8_t(text[at])} << 8 * at; };
  const auto four = [&](size_t at) { return uint64_t{load_word<uint32_t>(&text[at])} << 8 * at; };
  uint64_t word = size >= 4 ? four(0) | four(size - 4) : byte(0) | byte(size / 2) | byte(size - 1);
  // The last character goes to the highest byte, and a digit becomes its value.
  word = (word ^ '0' * kEach) << 8 * (8 - size);
  const uint64_t others = ((word + 0x76 * kEach) | word) & 0x80 * kEach;
  Decimal decimal{.whole = size};
  if (others != 0) {
    const int shift = std::countr_zero(others) - 7;
    if ((others & (others - 1)) != 0 || uint8_t(word >> shift) != ('.' ^ '0') || shift == 56) return {};
    decimal.decimals = 7 - size_t(shift) / 8;
    decimal.whole -= decimal.decimals + 1;
    const uint64_t before = (uint64_t{1} << shift) - 1;
    word = (word & before) << 8 | (word & ~before << 8);
  }
  word = (word * 10 + (word >> 8)) & 0x00ff'00ff'00ff'00ff;
  word = (word * 100 + (word >> 16)) & 0x0000'ffff'0000'ffff;
  decimal.digits = uint32_t(word * 10'000 + (word >> 32));
  return decimal;
}

Decimal long_decimal(string_view text) {
  Decimal decimal;
  const auto add_digits = [&] {
    const string_view digits = take_digits(text);
    for (const char digit : digits) decimal.digits = decimal.digits * 10 + uint64_t(digit - '0');
    return digits.size();
  };
  decimal.whole = add_digits();
  if (text.size() > 1 && scan::skip(text, ".")) decimal.decimals = add_digits();
  return text.empty() && decimal.whole + decimal.decimals <= kSignificantDigits ? decimal : Decimal();
}

}  // namespace

// The fields of one column in some records.
struct CsvFields::ColumnFields {
  string_view operator[](size_t place) const { return first[place * stride]; }
  int line(size_t place) const { return reader ? reader->line(first_record + place) : int(first_record); }

  const string_view* first;
  size_t stride = 0;
  const CsvReader* reader = nullptr;
  size_t first_record = 0;  // or, without a reader, the line
};

bool CsvFields::Question::ask(string_view field, int field_line) {
  if (line == 0) {
    line = field_line;
    example = field;
  }
  return answer;
}

CsvFields::CsvFields(const Conventions& conventions, bool locale_is_stated, char separator)
    : conventions_(conventions), locale_is_stated_(locale_is_stated), separator_(separator) {
  fresh_.decimal_comma.answer = conventions.locale().decimal_mark == ',';
  fresh_.day_first.answer = conventions.locale().date_order != DateOrder::month_day_year;
  fresh_.takes_commas.answer = takes_commas(fresh_, false);
}

CsvFields::ColumnEvidence& CsvFields::evidence(size_t column) {
  while (column >= columns_.size()) {
    if (columns_.size() == kManyColumns) fresh_.known.limit_to_few();
    columns_.push_back(fresh_);
  }
  return columns_[column];
}

// Most fields are like -12 or 3.75. Up to 15 digits and their power of ten are exact, so one division rounds right.
size_t CsvFields::read_plain_numbers(const ColumnFields& fields, size_t place, ColumnEvidence& column,
                                     std::span<Value> values) {
  const size_t first = place;
  bool shows_point = false;
  for (; place < values.size(); ++place) {
    string_view text = fields[place];
    if (!may_be_plain_number(text)) break;
    const bool is_negative = text[0] == '-' && text.size() > 1;
    text.remove_prefix(size_t{is_negative});
    const auto [digits, whole, decimals] = text.size() <= 8 ? short_decimal(text) : long_decimal(text);
    if (whole == 0 || (text[0] == '0' && whole > 1)) break;
    if (decimals == 3 && whole <= 3 && text[0] != '0') {
      if (column.decimal_comma.ask(fields[place], fields.line(place))) break;
    } else {
      shows_point |= decimals != 0;
    }
    const double magnitude = double(int64_t(digits)) / kPowersOfTen[decimals];
    new (&values[place]) Value(is_negative ? 0 - magnitude : magnitude);
  }
  column.decimal_comma.shown[0] |= shows_point;
  column.has_numbers |= place > first;
  return place;
}

size_t CsvFields::read_others(const ColumnFields& fields, size_t place, ColumnEvidence& column,
                              std::span<Value> values) {
  do {
    const string_view field = fields[place];
    new (&values[place]) Value(field.empty() ? Value() : column.known.find(field, [&] {
      return read_new(field, column, fields.line(place));
    }));
  } while (++place < values.size() && !may_be_plain_number(fields[place]));
  return place;
}

void CsvFields::read(const ColumnFields& fields, ColumnEvidence& column, std::span<Value> values) {
  if (column.known.is_large()) column.known.prefetch(fields.first, fields.stride, values.size());
  for (size_t place = 0; (place = read_plain_numbers(fields, place, column, values)) < values.size();)
    place = read_others(fields, place, column, values);
}

Value CsvFields::read(string_view field, size_t column, int line) {
  Value value;
  read({.first = &field, .first_record = size_t(line)}, evidence(column), {&value, 1});
  return value;
}

void CsvFields::read(const CsvReader& reader, size_t first, size_t column, std::span<Value> values) {
  read({&reader.fields(first)[column], reader.fields(first).size(), &reader, first}, evidence(column), values);
}

Value CsvFields::read_new(string_view field, ColumnEvidence& column, int line) {
  if (field[0] == '\'') return unguard_text(field);
  if (starts_with_plain_word(field, conventions_.locale())) {
    const bool may_be_boolean = field.size() <= string_view("FALSE").size() || field.back() == ' ';
    return may_be_boolean ? parse_input(field, conventions_) : Value(field);
  }
  if (starts_with_iso_date(field)) {
    if (auto date = parse_date_or_time(field, conventions_)) return noted(std::move(*date), field, column, line);
  }
  if (!is_ascii_letter(field[0]) || field.substr(0, kLongestNumber).find_first_of(".,") != kNone) {
    if (is_identifier(scan::trim(field))) return field;
    auto number = read_date(scan::trim(field), column, line);
    if (!number) number = read_amount(field, column, line);
    if (number) return noted(std::move(*number), field, column, line);
    if (column.zoned.line == 0 && has_time_zone(field, conventions_)) column.zoned.ask(field, line);
    if (column.stray.line == 0 && looks_numeric(field) && !parse_number(field, conventions_))
      column.stray.ask(field, line);
  }
  return noted(parse_input(field, conventions_), field, column, line);
}

Value CsvFields::noted(Value value, string_view field, ColumnEvidence& column, int line) const {
  column.has_numbers = column.has_numbers || value.is_number();
  const Format format = value.format();
  if (format.has_date() && std::exchange(column.last_date_format, format) != format &&
      conventions_.pattern_text(format).find('y') == kNone)
    column.yearless.ask(field, line);
  return value;
}

// A number with a decimal or group mark, and perhaps a sign, a currency or an exponent around it.
std::optional<Value> CsvFields::read_amount(string_view field, ColumnEvidence& column, int line) {
  if (field.size() > kLongestNumber) return {};
  string_view suffix = field;
  const string_view prefix =
      scan::take_while(suffix, [](char c) { return !is_ascii_digit(c) && c != '.' && c != ','; });
  const string_view start = suffix;
  bool has_mark = false;
  for (take_digits(suffix); !take_group_mark(suffix).empty(); take_digits(suffix)) has_mark = true;
  if (!has_mark) return {};
  const string_view number = start.substr(0, start.size() - suffix.size());
  const bool has_comma = number.find(',') != kNone;
  const size_t points = std::count(number.begin(), number.end(), '.');
  if (!has_comma && points == 0 && number.find(' ') != kNone) return {};  // a telephone number, as a rule

  const auto reading = [&](char decimal_mark) -> std::optional<Value> {
    const auto respelt = respell(number, decimal_mark, conventions_.locale());
    auto value =
        respelt ? parse_number(std::string(prefix).append(*respelt).append(suffix), conventions_) : std::nullopt;
    return value && !value->format().is_temporal() ? value : std::nullopt;
  };
  auto with_point = reading('.'), with_comma = reading(',');
  if (!has_comma && points == 0) return with_point;
  if (with_point && with_comma) return column.decimal_comma.ask(field, line) ? with_comma : with_point;
  if (with_point) {
    column.decimal_comma.shown[0] = true;
    return with_point;
  }
  if (!with_comma) {
    column.has_lists = column.has_lists || (has_comma && number.size() == field.size());
    return {};
  }
  // 192.168.100.200 is no sign of a decimal comma.
  if (!has_comma) return column.decimal_comma.ask(field, line) ? with_comma : std::nullopt;
  return column.takes_commas.ask(field, line) ? with_comma : std::nullopt;
}

// A date that starts with its day and month as numbers.
std::optional<Value> CsvFields::read_date(string_view field, ColumnEvidence& column, int line) {
  string_view rest = field;
  const string_view first = take_digits(rest), mark = scan::take(rest, 1), second = take_digits(rest);
  if (first.empty() || first.size() > 2 || second.empty() || second.size() > 2 || mark.find_first_of("/.-") == kNone)
    return {};
  const string_view year = scan::skip(rest, mark) ? take_digits(rest) : string_view();
  const bool is_dotted = mark == ".";
  const DateOrder order = conventions_.locale().date_order;
  const bool may_be_version = is_dotted && first.size() + second.size() + year.size() < 6;
  if (year.size() != 4 && (may_be_version || order == DateOrder::year_month_day)) return {};

  const auto reading = [&](string_view day, string_view month) -> std::optional<Value> {
    const bool swaps = order == DateOrder::day_month_year;
    const string_view slash = year.empty() ? "" : "/";
    auto value = parse_number(order == DateOrder::year_month_day ? fmt::format("{}-{}-{}{}", year, month, day, rest)
                                                                 : fmt::format("{}/{}{}{}{}", swaps ? day : month,
                                                                               swaps ? month : day, slash, year, rest),
                              conventions_);
    return value && value->format().has_date() ? value : std::nullopt;
  };
  auto month_first = reading(second, first), day_first = reading(first, second);
  if (month_first && day_first && month_first->number() != day_first->number()) {
    column.has_dotted_dates = column.has_dotted_dates || is_dotted;
    return column.day_first.ask(field, line) ? day_first : month_first;
  }
  if (year.empty()) return {};  // 24/7 shows nothing
  if (month_first.has_value() != day_first.has_value()) column.day_first.shown[day_first.has_value()] = true;
  return day_first ? day_first : month_first;
}

bool CsvFields::takes_commas(const ColumnEvidence& column, bool file_has_points) const {
  if (column.has_lists) return false;
  if (conventions_.locale().decimal_mark == ',' || separator_ == ';') return true;
  return !file_has_points && (!locale_is_stated_ || separator_ != ',');
}

int CsvFields::settle() {
  int first_changed = 0;
  const auto decide = [&](Question& question, bool answer) {
    if (std::exchange(question.answer, answer) == answer || question.line == 0) return;
    if (first_changed == 0 || question.line < first_changed) first_changed = question.line;
  };
  const auto shown_in_file = [&](Question ColumnEvidence::*question, bool answer) {
    return std::any_of(columns_.begin(), columns_.end(),
                       [&](const ColumnEvidence& c) { return (c.*question).shown[answer]; });
  };
  const bool has_points = shown_in_file(&ColumnEvidence::decimal_comma, false);
  for (ColumnEvidence& column : columns_) {
    decide(column.takes_commas, takes_commas(column, has_points));
    column.decimal_comma.shown[1] = column.takes_commas.answer && column.takes_commas.line != 0;
  }
  for (const auto member : {&ColumnEvidence::decimal_comma, &ColumnEvidence::day_first}) {
    const std::array in_file{shown_in_file(member, false), shown_in_file(member, true)};
    for (ColumnEvidence& column : columns_) {
      Question& question = column.*member;
      const auto& shown = question.shown[0] || question.shown[1] ? question.shown : in_file;
      question.by_data = shown[0] != shown[1];
      // Those who write 01.02.2024 put the day first.
      const bool by_custom = member == &ColumnEvidence::day_first && column.has_dotted_dates && !locale_is_stated_;
      decide(question, question.by_data ? shown[1] : by_custom || (fresh_.*member).answer);
    }
  }
  for (ColumnEvidence& column : columns_) column.known.clear();
  return first_changed;
}

std::vector<std::string> CsvFields::notices(const std::string& path) const {
  enum Kind { kOrder, kMarks, kCommas, kStray, kZone, kYear, kKinds };
  std::array<std::string, kKinds> notices;  // the first of each kind
  const auto note = [&](Kind kind, const Question& question, string_view reading, string_view why) {
    if (question.line != 0 && notices[kind].empty())
      notices[kind] = fmt::format("{}:{}: {} is read {}{}", path, question.line, question.example, reading, why);
  };
  const auto advice = [](string_view locales) {
    return fmt::format("; the file does not show which is meant, so say it with `set locale` or --locale ({})",
                       locales);
  };
  for (const ColumnEvidence& column : columns_) {
    const Question &day_first = column.day_first, &comma = column.decimal_comma, &takes = column.takes_commas;
    const string_view order = day_first.answer ? "with the day first" : "with the month first";
    if (day_first.by_data && day_first.answer != fresh_.day_first.answer)
      note(kOrder, day_first, order, ", as other dates in the file must be");
    else if (day_first.shown[0] && day_first.shown[1])
      note(kOrder, day_first, order, ", but its column has dates in both orders");
    note(kZone, column.zoned, "as text", ", as in Sheets, whose dates have no time zone; LEFT can cut the zone off");
    note(kYear, column.yearless, "as a day of the current year", "");
    const bool is_explained =
        column.stray.line == column.zoned.line || (!locale_is_stated_ && column.stray.line == takes.line);
    if (column.has_numbers && !column.has_lists && !is_explained)
      note(kStray, column.stray, "as text", ", though its column has numbers or dates");
    if (locale_is_stated_) continue;
    if (!day_first.by_data) note(kOrder, day_first, order, advice("en-US for the month first, en-GB for the day"));
    const bool is_unusual = separator_ == ';' || (separator_ != ',' && comma.example.find(',') != kNone);
    if (!comma.by_data && is_unusual && std::count(comma.example.begin(), comma.example.end(), '.') < 2)
      note(kMarks, comma, "with a decimal point and commas for thousands",
           advice("en-US for that, de-DE for the reverse"));
    if (!column.has_lists && separator_ != ';' && (separator_ != '\t' || !takes.answer))
      note(kCommas, takes, takes.answer ? "as one number with a decimal comma" : "as text",
           advice("de-DE for decimal commas, en-US for none"));
  }
  std::vector<std::string> given;
  std::copy_if(notices.begin(), notices.end(), std::back_inserter(given),
               [](const auto& text) { return !text.empty(); });
  return given;
}

}  // namespace sheaf
