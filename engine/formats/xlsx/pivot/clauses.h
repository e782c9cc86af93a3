// Puts a pivot table of an xlsx file into the clauses of a PIVOTTABLE formula.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/pivot/parts.h"

namespace sheaf::xlsx {

// The file's shared texts. Google leaves those of a pivot table's cells among them, in the workbook's language.
using Texts = std::set<std::string_view>;

// A guess at what Google's export has left out of a definition.
struct PivotReading {
  struct DateGroup {
    std::string part;   // such as "year-month"
    std::string title;  // as it was left among the texts
  };

  std::map<int, DateGroup> date_groups;  // by field
  std::vector<std::string> filters;      // further arguments of the formula
  int reversed = -1;                     // a field whose order by value is the other way round
};

class Clauses {
 public:
  // `source` is a formula, and `cells` is the range that it stands for, if it does.
  Clauses(Book& book, const PivotDefinition& table, const PivotCache& cache, const Texts& texts, std::string source,
          std::optional<Range> cells);

  // Why there is no such formula, or else empty.
  std::string refusal() const;
  // The likeliest first. There is at least one.
  std::vector<PivotReading> readings(const std::vector<TableFilter>& slicers, bool prefers_slicers) const;
  std::string formula(const PivotReading& reading) const;
  // A formula that fills that many cells with an error.
  std::string failure(Size size, std::string_view cause) const;

  // The column of the source that a field reads.
  int column_of(int field) const;

 private:
  struct Unsupported {
    std::string cause;
  };

  const CacheField& cached(int field) const;
  const PivotField& shown(int field) const;
  std::string header(int field) const;
  std::string name(int field) const;
  std::string grouping(int field) const;
  std::string keys(int field, bool PivotField::Item::*flag) const;
  std::string title(int field) const;
  std::string axis_clause(std::string_view keyword, int field, bool is_last, const PivotReading& reading) const;
  std::string value_argument(const DataField& value) const;
  std::string calculation(const CacheField& field, std::string& columns) const;
  std::string test(const Condition& condition) const;
  std::vector<std::string> slicer_arguments(const std::vector<TableFilter>& slicers) const;
  std::vector<std::string> arguments(const PivotReading& reading) const;
  std::string call(const std::vector<std::string>& arguments) const;

  Book& book_;
  const PivotDefinition& table_;
  const PivotCache& cache_;
  const Texts& texts_;
  std::string source_;
  std::optional<Range> cells_;
};

}  // namespace sheaf::xlsx
