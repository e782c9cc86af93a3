// QUERY works a column at a time, and every cell is a double: a text is its index in the column's list of distinct
// texts, and null is NaN. So one routine groups and sorts all types, and a text is examined once however often it
// occurs.
#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/value/key_set.h"
#include "engine/value/value.h"

namespace sheaf::query {

// Where two types are equally common in a column, the earlier wins.
enum class DataType : uint8_t { number, date, date_time, time_of_day, boolean, text };

constexpr bool has_date(DataType type) { return type == DataType::date || type == DataType::date_time; }
constexpr bool has_time(DataType type) { return type == DataType::time_of_day || type == DataType::date_time; }
Format default_format(DataType type);

inline constexpr double kNull = NAN;
inline bool is_null(double cell) { return std::isnan(cell); }

using Rows = std::vector<uint32_t>;

struct DataColumn {
  std::string_view text(double cell) const { return is_null(cell) ? "" : (*texts)[size_t(cell)].text(); }
  Value value(double cell) const;
  // Null comes first, and text goes by its bytes.
  bool less(double a, double b) const;

  DataColumn with_cells(std::vector<double> others) const { return {type, format, std::move(others), texts}; }
  DataColumn gather(const Rows& rows) const;

  DataType type = DataType::number;
  Format format;
  std::vector<double> cells;
  std::shared_ptr<const std::vector<Value>> texts;
};

class TextColumnBuilder {
 public:
  double cell_for(const Value& text);  // empty text is null
  DataColumn finish(std::vector<double> cells);

 private:
  KeySet texts_{1, LetterCase::matters};
};

// The column of text(cell), which is called once for each distinct cell but null.
DataColumn map_to_text(const DataColumn& column, Value (*text)(const DataColumn& column, double cell));

// Numbers that order a column of text by the alphabet. Texts that differ only in case have the small letters first.
DataColumn alphabetical_places(const DataColumn& texts);

// Each row's place among the distinct keys, in their order.
struct Ranking {
  explicit Ranking(size_t rows) : ranks(rows), count(rows > 0 ? 1 : 0) {}

  // Tells apart, by a further key, the rows that are tied so far.
  void refine(const DataColumn& key, bool descending = false);
  Rows first_rows() const;   // one for each rank
  Rows sorted_rows() const;  // ties keep their order

  Rows ranks;
  size_t count;
};

}  // namespace sheaf::query
