// Reads CSV fields as typed input, but never as formulas. 1,234 and 01/02/2024 can each be read in two ways: the other
// values of the column decide, then those of the file, then the locale. So a reader goes over the fields, calls
// settle(), and goes over them again in the rare case that an assumption proved wrong.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/csv/csv.h"
#include "engine/formats/csv/known_fields.h"
#include "engine/formats/document.h"

namespace sheaf {

class CsvFields {
 public:
  CsvFields(const Conventions& conventions, bool locale_is_stated, char separator);

  Value read(std::string_view field, size_t column, int line);
  // Reads one column of the reader's records from `first` on, which have the same number of fields. The values that
  // it replaces must own nothing.
  void read(const CsvReader& reader, size_t first, size_t column, std::span<Value> values);
  // Decides by all that has been read. Gives the first line that must be read again, or 0.
  int settle();
  // What was assumed, or went against the locale. Call settle() first.
  std::vector<std::string> notices(const std::string& path) const;

 private:
  // Yes or no: whether the decimal mark is a comma, or the day comes first.
  struct Question {
    std::array<bool, 2> shown{};  // whether some value allows only no, and only yes
    bool answer = false;
    bool by_data = false;
    int line = 0;         // of the first value that depends on the answer
    std::string example;  // that value

    bool ask(std::string_view field, int field_line);
  };
  struct ColumnEvidence {
    Question decimal_comma;
    Question day_first;
    Question takes_commas;   // whether 1,5 is a number rather than a list
    bool has_lists = false;  // such as 1,2,3
    bool has_dotted_dates = false;
    bool has_numbers = false;
    Format last_date_format;
    KnownFields known;  // as read by the answers so far
    // Of these, only the first example is wanted.
    Question stray;     // text that looks like a number or a date
    Question zoned;     // a time with its zone
    Question yearless;  // such as Feb-24 or 1/2
  };

  struct ColumnFields;

  ColumnEvidence& evidence(size_t column);
  void read(const ColumnFields& fields, ColumnEvidence& column, std::span<Value> values);
  // Each reads on from a place for as long as the fields are of its kind, and gives the place where it stopped.
  [[gnu::noinline]] static size_t read_plain_numbers(const ColumnFields& fields, size_t place, ColumnEvidence& column,
                                                     std::span<Value> values);
  [[gnu::noinline]] size_t read_others(const ColumnFields& fields, size_t place, ColumnEvidence& column,
                                       std::span<Value> values);
  Value read_new(std::string_view field, ColumnEvidence& column, int line);
  Value noted(Value value, std::string_view field, ColumnEvidence& column, int line) const;
  std::optional<Value> read_amount(std::string_view field, ColumnEvidence& column, int line);
  std::optional<Value> read_date(std::string_view field, ColumnEvidence& column, int line);
  bool takes_commas(const ColumnEvidence& column, bool file_has_points) const;

  const Conventions& conventions_;
  bool locale_is_stated_;
  char separator_;
  ColumnEvidence fresh_;
  std::vector<ColumnEvidence> columns_;
};

}  // namespace sheaf
