// CSV and TSV as text: records of fields. fields.h turns the fields into values.
#pragma once

#include <deque>
#include <optional>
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

// Reads records with any line ends. An empty line is a record of one empty field.
class CsvReader {
 public:
  // Views the text and the path. `first_line` numbers the lines in messages.
  CsvReader(std::string_view text, CsvDialect dialect, std::string_view path, int first_line = 1)
      : rest_(text), path_(path), dialect_(dialect), next_line_(first_line) {}

  // Reads up to `most` records, and fewer if they are wide. False at the end. Throws FileError for a quote that never
  // closes, or too many fields.
  bool next(size_t most = 1);
  size_t record_count() const { return records_.size(); }
  // The fields have lost their quotes, and are good until next() is called again. Those of one record follow those of
  // the one before.
  std::span<const std::string_view> fields(size_t record = 0) const {
    return {&fields_[records_[record].first], records_[record].size};
  }
  int line(size_t record = 0) const { return records_[record].line; }  // where the record starts
  int next_line() const { return next_line_; }
  bool at_end() const { return rest_.empty(); }

 private:
  struct Record {
    size_t first;
    uint32_t size;
    int line;
  };

  bool ends_field(char c) const { return c == dialect_.separator || c == '\n' || c == '\r'; }
  template <bool kEndsInLineFeed>
  void read(size_t most);
  const char* read_special(std::string_view& field, const char* last);
  std::optional<std::string_view> take_quoted_field();
  void make_room(size_t in_record, int line);

  std::string_view rest_;
  std::string_view path_;
  CsvDialect dialect_;
  int next_line_;
  std::vector<Record> records_;
  std::vector<std::string_view> fields_;  // with room to spare
  std::deque<std::string> unescaped_;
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
