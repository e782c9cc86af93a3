#include "engine/formats/csv/csv.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/builtin/cell_source.h"
#include "engine/formats/document.h"
#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/run/select/known_results.h"
#include "engine/value/array.h"
#include "engine/value/bytes.h"
#include "engine/value/dates.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr int64_t kMaxFieldsWritten = 500'000'000;
constexpr double kSerialOfYear100 = -657'434;
constexpr double kSerialOfYear10000 = 2'958'466;

// Text that already looks guarded needs a guard of its own, and spreadsheets skip white space before a formula.
bool needs_guard(std::string_view text) {
  scan::take_while(text, [](char c) { return c == '\''; });
  scan::take_while(text, scan::is_space);
  return !text.empty() && (text[0] == '=' || text[0] == '+' || text[0] == '-' || text[0] == '@');
}

// Whether a reader would take it, at the start of a file, to name the encoding, the separator or another kind of file.
bool could_be_signature(std::string_view field) {
  return field.starts_with("\ufeff") || field.starts_with("sep=") || foreign_kind(field);
}

// A date, time or duration, to the microsecond. Arithmetic and other programs leave such numbers a few bits off, and
// that must not turn one row of a column into a serial number.
std::string temporal_spelling(double number, Format format, const Conventions& conventions) {
  constexpr int64_t kMillion = 1'000'000;
  constexpr int64_t kNoise = 5;  // microseconds: the 15th digit of a date
  const double magnitude = format.has_date() ? number : std::abs(number);
  const double day = std::floor(magnitude);
  int64_t microseconds = std::llround((magnitude - day) * kSecondsPerDay * kMillion);
  if ((microseconds + kNoise) % 1000 <= 2 * kNoise) microseconds = (microseconds + kNoise) / 1000 * 1000;
  const auto [seconds, rest] = std::div(microseconds, kMillion);
  const std::string fraction = rest == 0          ? ""
                               : rest % 1000 == 0 ? fmt::format(".{:03}", rest / 1000)
                                                  : fmt::format(".{:06}", rest);
  const double whole = (day * kSecondsPerDay + double(seconds)) / kSecondsPerDay;
  if (format.has_date()) {
    const bool is_midnight = whole == std::floor(whole) && rest == 0;
    return display_number(whole, is_midnight ? kIsoDateFormat : kIsoDateTimeFormat, conventions) + fraction;
  }
  if (rest == 0) return number_as_input(std::copysign(whole, number) + 0.0, format, conventions);
  return (number < 0 ? "-" : "") + display_number(whole, kDurationFormat, conventions) + fraction;
}

// Of a value that is not text. Other programs read dates best in ISO form, and amounts bare.
std::string csv_spelling(const Value& value, const Conventions& conventions) {
  if (!value.is_number()) return write_input(value, conventions);
  const double number = value.number();
  const Format format = value.format();
  const bool reads_back = format.kind() == FormatKind::time
                              ? number >= 0 && number < 1
                              : format.is_temporal() && number >= kSerialOfYear100 && number < kSerialOfYear10000;
  if (reads_back) return temporal_spelling(number, format, conventions);
  // Sixteen digits in a row would read as an identifier.
  std::string text = number_as_input(number, std::abs(number) >= 1e15 ? kScientificFormat : kAutomatic, conventions);
  // The file does not say its locale, so it has decimal points. Under the workbook's own locale 1.789 would be read as
  // a thousand times that, but 1.7890 is not.
  if (const size_t comma = text.find(','); comma != kNone) {
    text[comma] = '.';
    const size_t end = std::min(text.find_first_of("eE"), text.size());
    const size_t first_digit = number < 0;
    if (end - comma == 4 && comma - first_digit <= 3 && text[first_digit] != '0') text.insert(end, "0");
  }
  return text;
}

// A column of dates repeats itself, so each is spelt once.
class DateSpellings {
 public:
  void append(std::string& out, const Value& value, const Conventions& conventions) {
    if (const Value* known = known_ ? known_->find<1>(&value) : nullptr) return void(out += known->text());
    const size_t start = out.size();
    append_csv_value(out, value, conventions);
    if (known_ && !known_->add(&value, std::string_view(out).substr(start))) known_.reset();
  }

 private:
  std::optional<KnownResults> known_{1};
};

void write_rows(Size size, const Conventions& conventions, const TextSink& sink, char separator,
                const std::function<Value(int, int)>& value_at) {
  constexpr size_t kPiece = 1 << 16;
  constexpr int kMostColumnsOfDates = 64;
  std::vector<DateSpellings> dates(std::min(size.columns, kMostColumnsOfDates));
  std::string text;
  for (int row = 0; row < size.rows; ++row) {
    for (int column = 0; column < size.columns; ++column) {
      const Value value = value_at(row, column);
      value.format().is_temporal() && column < kMostColumnsOfDates ? dates[column].append(text, value, conventions)
                                                                   : append_csv_value(text, value, conventions);
      text += column + 1 < size.columns ? separator : '\n';
    }
    if (text.size() >= kPiece) {
      sink(text);
      text.clear();
    }
  }
  sink(text);
}

// Finds the separators and line ends of a text, 64 bytes at a time, so that short fields share one search. The end of
// the text counts as one.
class FieldEnds {
 public:
  FieldEnds(std::string_view text, char separator)
      : start_(text.data()), end_(start_ + text.size()), separator_(separator), bits_(search()) {}

  [[gnu::always_inline]] const char* next() {
    while (bits_ == 0) {
      start_ += kWindow;
      bits_ = search();
    }
    return start_ + unsigned(std::countr_zero(std::exchange(bits_, bits_ & (bits_ - 1))));
  }
  // Passes over those before a place.
  [[gnu::always_inline]] void skip_to(const char* place) {
    if (place - start_ < kWindow) {
      bits_ &= ~uint64_t{0} << (place - start_);
    } else {
      start_ = place;
      bits_ = search();
    }
  }

 private:
  static constexpr ptrdiff_t kWindow = 64;

  [[gnu::always_inline]] uint64_t search() const {
    if (end_ - start_ < kWindow) return search_short({start_, end_}, separator_);
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < kWindow; i += sizeof(Bytes)) {
      const Bytes bytes = load_bytes(start_ + i);
      bits |= uint64_t{bits_of((bytes == int8_t(separator_)) | (bytes == '\n') | (bytes == '\r'))} << i;
    }
    return bits;
  }
  [[gnu::cold, gnu::noinline]] static uint64_t search_short(std::string_view text, char separator) {
    uint64_t bits = uint64_t{1} << text.size();
    for (size_t i = 0; i < text.size(); ++i)
      bits |= uint64_t{text[i] == separator || text[i] == '\n' || text[i] == '\r'} << i;
    return bits;
  }

  const char* start_;
  const char* end_;
  char separator_;
  uint64_t bits_;  // for the bytes from start_ on
};

}  // namespace

bool CsvReader::next(size_t most) {
  if (rest_.empty()) return false;
  records_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  rest_.ends_with('\n') ? read<true>(most) : read<false>(most);
  return true;
}

// In a text that ends in a line feed, no field needs to watch for the end.
template <bool kEndsInLineFeed>
void CsvReader::read(size_t most) {
  constexpr size_t kEnoughFields = 4096;
  const char* place = rest_.data();
  const char* const last = place + rest_.size();
  const auto at = [&](const char* byte) { return kEndsInLineFeed || byte < last ? *byte : '\n'; };
  // A field that starts with a higher byte is as it stands.
  const uint8_t highest_special = dialect_.is_padded ? UINT8_MAX : '"';
  FieldEnds ends(rest_, dialect_.separator);
  size_t count = 0;
  do {
    const size_t first = count;
    const int line = next_line_++;
    std::string_view* field = fields_.data() + first;
    const std::string_view* room_end = fields_.data() + std::min(fields_.size(), first + kMaxColumns);
    char mark = 0;
    do {
      if (field == room_end) [[unlikely]] {
        count = field - fields_.data();
        make_room(count - first, line);
        field = fields_.data() + count;
        room_end = fields_.data() + std::min(fields_.size(), first + kMaxColumns);
      }
      const char* end = ends.next();
      *field = {place, end};
      if (uint8_t(at(place)) <= highest_special) [[unlikely]] {
        if (const char* after = read_special(*field, last); after > end) {
          ends.skip_to(after);
          end = ends.next();
        }
      }
      ++field;
      mark = at(end);
      place = end + (kEndsInLineFeed || end < last ? 1 : 0);
    } while (mark != '\n' && mark != '\r');
    if (mark == '\r' && place < last && *place == '\n') place = ends.next() + 1;
    count = field - fields_.data();
    records_.push_back({first, uint32_t(count - first), line});
  } while (place < last && records_.size() < most && count < kEnoughFields);
  rest_ = {place, last};
}

// Takes the quotes or the padding off a field, and gives where it ends. It comes cut at its first separator.
const char* CsvReader::read_special(std::string_view& field, const char* last) {
  const char* const end = field.data() + field.size();
  rest_ = {field.data(), last};
  const bool may_be_quoted = rest_.starts_with('"') || rest_.starts_with(' ');
  if (const std::optional<std::string_view> quoted = may_be_quoted ? take_quoted_field() : std::nullopt) {
    field = *quoted;
    return rest_.data();
  }
  if (dialect_.is_padded) field = scan::trim(field);
  return end;
}

void CsvReader::make_room(size_t in_record, int line) {
  if (in_record == kMaxColumns)
    throw FileError({{{std::string(path_), line}, fmt::format("this row has over {} fields", kMaxColumns)}});
  fields_.resize(2 * fields_.size() + 16);
}

// Gives nothing for a field whose quotes do not enclose all of it, as in `"Big" Jim`, which is taken as it stands.
std::optional<std::string_view> CsvReader::take_quoted_field() {
  const auto is_padding = [](char c) { return c == ' '; };
  std::string_view rest = rest_;
  scan::take_while(rest, is_padding);
  if (!scan::skip(rest, "\"")) return std::nullopt;
  // As a rule the first quote ends the field, and no line ends before it.
  for (size_t at = 0; at + sizeof(Bytes) < rest.size(); at += sizeof(Bytes)) {
    const Bytes bytes = load_bytes(&rest[at]);
    const unsigned stops = bits_of((bytes == '"') | (bytes == '\n') | (bytes == '\r'));
    if (stops == 0) continue;
    at += std::countr_zero(stops);
    if (rest[at] != '"' || rest[at + 1] == '"' || rest[at + 1] == ' ' || !ends_field(rest[at + 1])) break;
    rest_ = rest.substr(at + 1);
    return rest.substr(0, at);
  }
  size_t end = rest.find('"');
  while (end != kNone && rest.substr(end + 1).starts_with('"')) end = rest.find('"', end + 2);
  const std::string_view inner = scan::take(rest, end);
  scan::skip(rest, "\"");
  scan::take_while(rest, is_padding);
  const bool is_whole = end != kNone && (rest.empty() || ends_field(rest[0]));
  const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
  if (!is_whole && end != kNone && std::none_of(inner.begin(), inner.end(), is_line_end)) return std::nullopt;
  if (!is_whole)
    throw FileError(
        {{{std::string(path_), next_line_ - 1}, "a field opens a quote on this line, and does not close it"}});
  rest_ = rest;
  if (std::none_of(inner.begin(), inner.end(), [&](char c) { return c == '"' || is_line_end(c); })) return inner;

  std::string& field = unescaped_.emplace_back();
  for (size_t i = 0; i < inner.size(); ++i) {
    if (inner[i] == '"' || (!dialect_.keeps_line_ends && inner.substr(i).starts_with("\r\n"))) ++i;
    field += inner[i] == '\r' && dialect_.ends_lines_with_cr ? '\n' : inner[i];
    next_line_ += field.back() == '\n';
  }
  return field;
}

std::string guard_text(std::string_view text) { return (needs_guard(text) ? "'" : "") + std::string(text); }

std::string_view unguard_text(std::string_view field) {
  return field.starts_with('\'') && needs_guard(field) ? field.substr(1) : field;
}

void append_csv_field(std::string& out, std::string_view field) {
  // Any separator is quoted, so that a reader which must find the separator cannot take the wrong one.
  static constexpr auto kIsSpecial = [] {
    std::array<bool, 256> is_special{};
    for (const char c : std::string_view(",;\"\t\r\n")) is_special[uint8_t(c)] = true;
    return is_special;
  }();
  if (std::none_of(field.begin(), field.end(), [](uint8_t c) { return kIsSpecial[c]; }) &&
      scan::trim(field).size() == field.size() && !(out.empty() && could_be_signature(field))) {
    out += field;
    return;
  }
  out += '"';
  for (size_t quote = 0; (quote = field.find('"')) != kNone;) (out += scan::take(field, quote + 1)) += '"';
  (out += field) += '"';
}

void append_csv_value(std::string& out, const Value& value, const Conventions& conventions) {
  if (value.is_blank()) return;
  if (value.is_text() && !needs_guard(value.text())) return append_csv_field(out, value.text());
  append_csv_field(out, value.is_text() ? guard_text(value.text()) : csv_spelling(value, conventions));
}

void write_csv(const Value& value, const Conventions& conventions, const TextSink& sink, char separator) {
  const Size size = value.is_array() ? value.array().size() : Size{1, 1};
  write_rows(size, conventions, sink, separator,
             [&](int row, int column) { return value.is_array() ? value.array().at(row, column) : value; });
}

void write_csv(Workbook& workbook, int sheet, const TextSink& sink, char separator) {
  const Size size = workbook.used_size(sheet);
  if (size.count() > kMaxFieldsWritten)
    throw LimitError(fmt::format("as CSV, {} would take {} rows of {} fields, and the limit is {} fields",
                                 workbook.sheet_name(sheet), size.rows, size.columns, kMaxFieldsWritten));
  const CellSource& cells = workbook.cells();
  write_rows(size, workbook.conventions(), sink, separator, [&](int row, int column) {
    return cells.peek({sheet, row, column});
  });
}

}  // namespace sheaf
