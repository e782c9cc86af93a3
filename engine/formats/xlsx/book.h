// An xlsx file being read: what its sheets' readers share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/formats/loading.h"
#include "engine/formats/xlsx/xml.h"

namespace sheaf::xlsx {

inline constexpr size_t kMaxListed = 1'000'000;  // names, styles or related parts

// What a worksheet shows of its size.
struct Extent {
  int last_row = 0;          // of those that the file lists, from 1
  int last_filled_row = 0;   // with a value or a formula
  int last_column = 0;       // of those with a width or a style
  bool is_declared = false;  // by sheaf, which also keeps open ranges
};

struct Book {
  Loading& loading;
  const std::string& path;
  ZipReader archive;
  bool is_from_google = true;  // other programs sign their files
  bool counts_from_1904 = false;
  bool has_decimal_commas = false;  // in the formulas that sheaf kept in its own attributes
  bool has_hidden_rows = false;
  bool calls_subtotal = false;
  std::vector<Value> shared_texts;
  std::vector<Format> formats;                // by style
  std::map<const void*, bool> needs_network;  // by named function or range
  std::vector<SavedResult> stored;            // entered last, as they hold only for the finished workbook
  int64_t cells_read = 0;

  Workbook& workbook() { return loading.document.workbook; }
  void count_cells(int64_t count);  // throws LimitError
  void notice(std::string_view message);
  // "Sheet1!A1, Sheet1!B2 and 3 more"
  std::string list(const std::vector<Cell>& cells);
};

// Joins the runs of a rich text, without their phonetic guides.
class RichText {
 public:
  void open(std::string_view name) { in_guide_ = in_guide_ || name == "rPh"; }
  void close(std::string_view name, std::string_view text);
  Value take();

 private:
  std::string text_;
  bool in_guide_ = false;
};

// Throws Damage if there are too many.
void check_count(size_t count, size_t limit, std::string_view what);

// A range as an attribute writes it.
std::optional<Range> range_of(std::string_view text, int sheet);

// styles_reader.cpp
void read_styles(Book& book, const std::string& part);

// worksheet_reader.cpp
Extent read_worksheet(Book& book, const std::string& part, int sheet);

// open_ranges.cpp: sets the sheets' sizes, and opens the ranges that Google's export closed.
void restore_open_ranges(Book& book, const std::map<int, Extent>& extents);

}  // namespace sheaf::xlsx
