#include "engine/formats/csv/dialect.h"

#include <array>

#include "engine/formats/load.h"
#include "engine/formats/scan.h"

namespace sheaf {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;
constexpr string_view kSeparators = "\t;,";  // on a tie, the one that is rarer in text wins
constexpr size_t kSampleBytes = 1 << 20;
constexpr int kSampleLines = 500;

// Takes a record with its line end, and gives its outline: each quoted field becomes one quote, and the line end \n.
std::string take_outline(string_view& text) {
  std::string outline;
  bool starts_field = true;
  while (!text.empty()) {
    const char c = scan::take(text, 1)[0];
    if (c == '\r') scan::skip(text, "\n");
    if (c == '\r' || c == '\n') return outline + '\n';
    if (c == '"' && starts_field) {
      do scan::take(text, text.find('"'));
      while (scan::skip(text, "\"") && scan::skip(text, "\""));
    }
    if (c != '"' || starts_field) outline += c;
    starts_field = kSeparators.find(c) != kNone || (starts_field && c == ' ');
  }
  return outline;
}

// Whether each comma could be the one decimal comma of a field, were `separator` to split the line.
bool has_only_decimal_commas(string_view line, char separator) {
  bool has_comma = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == separator) has_comma = false;
    if (line[i] != ',') continue;
    if (has_comma || i == 0 || i + 1 == line.size() || !is_ascii_digit(line[i - 1]) || !is_ascii_digit(line[i + 1]))
      return false;
    has_comma = true;
  }
  return true;
}

struct Votes {
  int lines = 0;       // that it may split
  int first_line = 0;  // of those, among the lines that are not empty
  int steady = 0;      // that it splits into as many fields as the one before
  int beside_quote = 0;
  size_t last_count = 0;
  int before_space = 0;
  int before_text = 0;

  void count(string_view line, int number, char separator) {
    if (lines++ == 0) first_line = number;
    size_t found = 0;
    for (size_t at = line.find(separator); at != kNone; at = line.find(separator, at + 1), ++found) {
      const char next = at + 1 < line.size() ? line[at + 1] : '\n';
      beside_quote += next == '"' || (at > 0 && line[at - 1] == '"');
      before_space += next == ' ';
      before_text += next != ' ' && next != '"' && next != '\n' && next != separator;
    }
    steady += found == std::exchange(last_count, found);
  }
  bool is_padded() const { return before_space > 0 && before_text == 0; }
  auto strength() const { return std::tuple(beside_quote > 0 ? lines + 1 : lines, !is_padded(), steady); }
};

CsvDialect find_separator(string_view& text, string_view path, bool comma_is_decimal) {
  if (string_view rest = text; scan::skip(rest, "sep=") && rest.size() > 1 && (rest[1] == '\r' || rest[1] == '\n')) {
    const char separator = scan::take(rest, 1)[0];
    take_outline(rest);
    text = rest;
    return {.separator = separator, .is_named = true};
  }
  if (file_type(path) == FileType::tsv) return {'\t'};

  std::array<Votes, kSeparators.size()> votes;
  int lines = 0;
  bool may_be_one_number = true;  // whether every line with a comma is like 1,5 or -1.234,50
  for (string_view sample = text.substr(0, kSampleBytes); !sample.empty() && lines < kSampleLines;) {
    const std::string line = take_outline(sample);
    if (line == "\n") continue;
    const size_t other = line.find_first_of("\t;");
    for (size_t i = 0; i < votes.size(); ++i) {
      const char separator = kSeparators[i];
      if (line.find(separator) == kNone) continue;
      if (separator == ',' && other != kNone && has_only_decimal_commas(line, line[other])) continue;
      votes[i].count(line, lines, separator);
    }
    if (line.find(',') != kNone)
      may_be_one_number = may_be_one_number && has_only_decimal_commas(line, '\n') &&
                          line.find('.', line.find(',')) == kNone &&
                          std::none_of(line.begin(), line.end(), is_ascii_letter);
    ++lines;
  }

  const auto weaker = [](const Votes& a, const Votes& b) { return a.strength() < b.strength(); };
  const auto* best = std::max_element(votes.begin(), votes.end(), weaker);
  // A semicolon or a tab here and there is text.
  const bool is_regular = best->lines * 2 > (best->lines > 1 ? lines - best->first_line : lines);
  if (!is_regular) best = &votes.back();
  const char separator = kSeparators[best - votes.begin()];
  // A heading without a comma, above lines like 1,5, heads a single column.
  if (separator == ',' && best->lines > 0 && may_be_one_number && (comma_is_decimal || best->first_line > 0))
    return {kNoSeparator};
  return {separator, best->is_padded()};
}

}  // namespace

CsvDialect find_dialect(string_view& text, string_view path, bool comma_is_decimal) {
  CsvDialect dialect = find_separator(text, path, comma_is_decimal);
  string_view rest = text;
  take_outline(rest);
  dialect.ends_lines_with_cr = text.substr(0, text.size() - rest.size()).ends_with('\r');
  return dialect;
}

size_t whole_records(string_view text) {
  size_t length = 0;
  for (string_view rest = text; take_outline(rest).ends_with('\n');)
    if (!rest.empty() || text.ends_with('\n')) length = text.size() - rest.size();  // a \n may yet follow a last \r
  return length;
}

}  // namespace sheaf
