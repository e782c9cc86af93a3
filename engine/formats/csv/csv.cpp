#include "engine/formats/csv/csv.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/builtin/cell_source.h"
#include "engine/formats/document.h"
#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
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
  return !text.empty() && std::string_view("=+-@").find(text[0]) != kNone;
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

void write_rows(Size size, const Conventions& conventions, const TextSink& sink, char separator,
                const std::function<Value(int, int)>& value_at) {
  constexpr size_t kPiece = 1 << 16;
  std::string text;
  for (int row = 0; row < size.rows; ++row) {
    for (int column = 0; column < size.columns; ++column) {
      append_csv_value(text, value_at(row, column), conventions);
      text += column + 1 < size.columns ? separator : '\n';
    }
    if (text.size() >= kPiece) {
      sink(text);
      text.clear();
    }
  }
  sink(text);
}

}  // namespace

bool CsvReader::next() {
  if (rest_.empty()) return false;
  fields_.swap(last_fields_);
  fields_.clear();
  if (!unescaped_.empty() || !last_unescaped_.empty()) {
    unescaped_.swap(last_unescaped_);
    unescaped_.clear();
  }
  line_ = next_line_++;
  while (true) {
    fields_.push_back(!rest_.empty() && (rest_[0] == '"' || rest_[0] == ' ') ? quoted_field() : plain_field());
    if (rest_.empty()) return true;
    const char end = scan::take(rest_, 1)[0];
    if (end == '\r') scan::skip(rest_, "\n");
    if (end == '\r' || end == '\n') return true;
    if (fields_.size() == kMaxColumns)
      throw FileError({{{std::string(path_), line_}, fmt::format("this row has over {} fields", kMaxColumns)}});
  }
}

// False near the end of the text.
bool CsvReader::move_window(std::string_view text) {
  if (text.size() < kWindow) return false;
  uint64_t ends = 0;
  for (size_t i = 0; i < kWindow; i += sizeof(Bytes)) {
    const Bytes bytes = load_bytes(text.data() + i);
    ends |= uint64_t{bits_of((bytes == int8_t(dialect_.separator)) | (bytes == '\n') | (bytes == '\r'))} << i;
  }
  ends_ = ends;
  window_end_ = text.data() + kWindow;
  return true;
}

std::string_view CsvReader::plain_field() {
  size_t size = 0;
  while (true) {
    const char* const next = rest_.data() + size;
    if (next >= window_end_ && !move_window(rest_.substr(size))) {
      while (size < rest_.size() && !ends_field(rest_[size])) ++size;
      break;
    }
    if (const uint64_t ends = ends_ >> (kWindow - (window_end_ - next)); ends != 0) {
      size += std::countr_zero(ends);
      break;
    }
    size = window_end_ - rest_.data();
  }
  const std::string_view field = scan::take(rest_, size);
  return dialect_.is_padded ? scan::trim(field) : field;
}

// A field whose quotes do not enclose all of it, as in `"Big" Jim`, is taken as it stands.
std::string_view CsvReader::quoted_field() {
  const auto is_padding = [](char c) { return c == ' '; };
  std::string_view rest = rest_;
  scan::take_while(rest, is_padding);
  if (!scan::skip(rest, "\"")) return plain_field();
  size_t end = rest.find('"');
  while (end != kNone && rest.substr(end + 1).starts_with('"')) end = rest.find('"', end + 2);
  const std::string_view inner = scan::take(rest, end);
  scan::skip(rest, "\"");
  scan::take_while(rest, is_padding);
  const bool is_whole = end != kNone && (rest.empty() || ends_field(rest[0]));
  const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
  if (!is_whole && end != kNone && std::none_of(inner.begin(), inner.end(), is_line_end)) return plain_field();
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
  const auto is_special = [](char c) {
    return c <= ';' && (c == ',' || c == ';' || c == '"' || c == '\t' || c == '\r' || c == '\n');
  };
  if (std::none_of(field.begin(), field.end(), is_special) && scan::trim(field).size() == field.size() &&
      !(out.empty() && could_be_signature(field))) {
    out += field;
    return;
  }
  out += '"';
  for (const char c : field) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void append_csv_value(std::string& out, const Value& value, const Conventions& conventions) {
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
