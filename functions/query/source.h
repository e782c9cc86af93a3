// The data of a query as typed columns. A column is read when it is first used, and kept until it changes.
#pragma once

#include <map>
#include <optional>

#include "engine/builtin/context.h"
#include "engine/builtin/index_demand.h"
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

  // A column, or a function of it that `name` stands for, as an index reads it. The caller fills it in.
  struct Keys {
    IndexDemand<1> demand;
    Value cells;  // blank until they are read, and no array if they cannot be indexed
    bool is_timed = false;
  };
  Keys& keys(int index, const std::string& name) const { return kept(index).keys[name]; }

 private:
  struct Kept {
    std::optional<DataColumn> column;
    std::map<std::string, Keys> keys;
  };

  Table cells(int index) const { return table_.part(header_rows_, index, {int(rows()), 1}); }
  Kept& kept(int index) const;

  const Table& table_;
  Context& context_;
  int header_rows_;
  mutable std::map<int, std::shared_ptr<Kept>> columns_;
};

}  // namespace sheaf::query
