// CSV and TSV as text: records of fields. fields.h turns the fields into values.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/json.h"

namespace sheaf {

inline constexpr char kNoSeparator = '\n';  // of a file with one column

struct CsvDialect {
  char separator = ',';
  bool is_padded = false;           // a space follows every separator, and belongs to no field
  bool is_named = false;            // by a first line such as "sep=;"
  bool ends_lines_with_cr = false;  // so that a lone CR within quotes is a line break, and not a character of the text
  bool keeps_line_ends = false;     // so that a CRLF within quotes stays one, for a copy of the file
};

// Reads a record at a time, with any line ends. An empty line is a record of one empty field.
class CsvReader {
 public:
  // Views the text and the path. `first_line` numbers the lines in messages.
  CsvReader(std::string_view text, CsvDialect dialect, std::string_view path, int first_line = 1)
      : rest_(text), window_end_(text.data()), path_(path), dialect_(dialect), next_line_(first_line) {}

  // False at the end. Throws FileError for a quote that never closes, or too many fields.
  bool next();
  // Without their quotes, and good until the record after the next.
  std::span<const std::string_view> fields() const { return fields_; }
  int line() const { return line_; }  // where the record starts
  int next_line() const { return next_line_; }
  bool at_end() const { return rest_.empty(); }

 private:
  static constexpr size_t kWindow = 64;

  bool move_window(std::string_view text);
  bool ends_field(char c) const { return c == dialect_.separator || c == '\n' || c == '\r'; }
  [[gnu::always_inline]] inline std::string_view plain_field();
  std::string_view quoted_field();

  std::string_view rest_;
  // A bit for each of the kWindow bytes before `window_end_` that ends a field, so that short fields share one search.
  uint64_t ends_ = 0;
  const char* window_end_;
  std::string_view path_;
  CsvDialect dialect_;
  int line_ = 0;
  int next_line_;
  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
  std::vector<std::string_view> last_fields_;
  std::deque<std::string> last_unescaped_;
};

// Puts a ' before text that a spreadsheet would run as a formula. Reading drops it again.
std::string guard_text(std::string_view text);
std::string_view unguard_text(std::string_view field);

// Appends the field, in quotes if it needs them. Text from cells goes through guard_text first.
void append_csv_field(std::string& out, std::string_view field);
// A single value as a field: a number with all its digits, and text guarded.
void append_csv_value(std::string& out, const Value& value, const Conventions& conventions);
// A single value or an array, and a sheet's results from A1 on.
void write_csv(const Value& value, const Conventions& conventions, const TextSink& sink, char separator = ',');
void write_csv(Workbook& workbook, int sheet, const TextSink& sink, char separator = ',');

}  // namespace sheaf
