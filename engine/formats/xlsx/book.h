// An xlsx file being read: what its sheets' readers share.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "engine/formats/cell_set.h"
#include "engine/formats/loading.h"
#include "engine/formats/xlsx/excel/excel.h"
#include "engine/formats/xlsx/xml.h"

namespace sheaf::xlsx {

inline constexpr size_t kMaxListed = 1'000'000;  // names, styles or related parts
inline constexpr double kDaysFrom1900To1904 = 1462;

// What a worksheet shows of its size.
struct Extent {
  int last_row = 0;          // of those that the file lists, from 1
  int last_filled_row = 0;   // with a value or a formula
  int last_column = 0;       // of those with a width or a style
  bool is_declared = false;  // by sheaf, which also keeps open ranges
};

// A formula that is wrapped or cannot be calculated offline, so that the file may hold a spill for it.
struct Anchor {
  Cell cell;
  bool is_offline = false;
  bool is_wrapped = false;
};

struct Book {
  Loading& loading;
  const std::string& path;
  ZipReader archive;
  bool is_from_google = true;        // or in its form; other programs sign their files
  bool is_from_spreadsheet = false;  // such as Excel or LibreOffice, and not from a library
  bool is_from_sheaf = false;
  bool rounds_as_shown = false;
  bool asks_for_calculation = false;
  bool counts_from_1904 = false;
  bool has_decimal_commas = false;  // in the formulas that sheaf kept in its own attributes
  std::vector<Value> shared_texts;
  std::vector<Format> formats;                // by style
  std::map<int, Format> custom_formats;       // by their ids
  std::map<const void*, bool> needs_network;  // by named function or range
  int64_t cells_read = 0;
  Translator translator{loading.document.workbook};
  std::vector<Range> filters;  // that have a condition

  // What the worksheets show, from which the stored results choose a reading.
  std::map<int, Extent> extents;
  std::map<std::array<int, 3>, Range> arrays;  // the areas of array formulas, by sheet, each column and last row
  CellSet as_typed;                            // the formulas that were saved exactly, in a wrapper or by sheaf
  std::vector<Anchor> anchors;
  std::vector<Cell> wrapped_spill_cells;
  std::vector<Cell> failures;  // that give an error under that reading, where the file stores another result

  Workbook& workbook() { return loading.document.workbook; }
  std::optional<Range> array_holding(Cell cell) const;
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

struct Relation {
  std::string type;  // the last word of its URI
  std::string part;
};

// reader.cpp: the parts that a part refers to, by their ids. Those of the whole package belong to the part "".
std::map<std::string, Relation> relations_of(ZipReader& archive, const std::string& part);

// styles_reader.cpp
void read_styles(Book& book, const std::string& part);
Format format_with_id(Book& book, int id);

// worksheet_reader.cpp
Extent read_worksheet(Book& book, const std::string& part, int sheet);

}  // namespace sheaf::xlsx
