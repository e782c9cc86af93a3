// The data of a query as typed columns. A column is read when it is first used, and kept if the same data is queried
// again and again.
#pragma once

#include <map>
#include <optional>

#include "engine/builtin/context.h"
#include "functions/query/column.h"

namespace sheaf::query {

class Source {
 public:
  // A negative number of header rows is guessed.
  Source(const Table& table, int64_t header_rows, Context& context);

  size_t rows() const { return size_t(table_.rows() - header_rows_); }
  int columns() const { return table_.columns(); }

  std::string describe_names() const;  // of the columns

  const DataColumn& column(int index) const;
  std::string label(int index) const;

 private:
  struct Kept {
    std::optional<int> header_rows;
    std::map<int, DataColumn> columns;
  };

  const Table& table_;
  const Context& context_;
  std::shared_ptr<Kept> kept_;
  int header_rows_;
};

}  // namespace sheaf::query
