// The two parts that define a pivot table in an xlsx file, as they are written there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/formats/xlsx/zip.h"

namespace sheaf::xlsx {

// A cell of the source, or a group's label.
struct CacheItem {
  char type = 's';  // s, n, d, b or e as for a cell, and m for blank
  std::string text;
};

// A column of the source, or after those a grouping of one or a calculated field.
struct CacheField {
  std::string name;
  std::string formula;
  std::vector<CacheItem> items;
  int base = -1;         // the field that it groups
  std::string group_by;  // "years" and its like, or "range" for numbers
  std::optional<double> start, end;
  double interval = 1;
  std::vector<CacheItem> groups;
  std::vector<int> group_of_item;  // of a manual grouping, for each item of the base
};

// The source, which tables may share.
struct PivotCache {
  std::string sheet;
  std::string range;
  std::string name;  // of a range or a table, instead of those two
  std::vector<CacheField> fields;
};

// What a table makes of the cache's field of the same number.
struct PivotField {
  struct Item {
    int index = 0;  // in the field's groups, or else its items
    bool is_hidden = false;
    bool is_collapsed = false;
  };

  std::optional<std::string> name;
  bool is_descending = false;
  int order_value = -1;
  bool has_subtotals = true;
  std::vector<Item> items;
};

struct DataField {
  std::string name;
  int field = 0;
  std::string subtotal;
  std::string show_as;
  int format_id = 0;
};

struct Condition {
  int field = 0;
  std::string type;  // such as "captionLessThan"
  std::vector<std::string> operands;
};

struct PivotDefinition {
  std::string location;
  bool has_total_row = true;
  bool has_total_column = true;
  std::vector<PivotField> fields;
  std::vector<int> rows, columns;
  std::vector<int> pages;
  std::vector<DataField> values;
  std::vector<Condition> conditions;
  std::string unsupported;  // the first thing in it that Sheets is not known to show, and so cannot be laid out
};

// What a table's filter lets through in one column. A slicer's condition is kept nowhere else.
struct ColumnFilter {
  int column = 0;                  // of the table
  std::vector<std::string> shown;  // as displayed
  std::vector<Condition> conditions;
  bool needs_all = false;  // of the conditions
};

struct TableFilter {
  std::string range;
  std::vector<ColumnFilter> columns;
};

// These throw Damage.
PivotCache read_cache(ZipReader& archive, const std::string& part);
PivotDefinition read_definition(ZipReader& archive, const std::string& part);
TableFilter read_table_filter(ZipReader& archive, const std::string& part);

}  // namespace sheaf::xlsx
