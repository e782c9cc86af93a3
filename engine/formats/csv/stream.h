// Reads CSV a record at a time as its bytes arrive, as from a pipe, and holds little more than the latest of them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/formats/csv/csv.h"
#include "engine/formats/csv/fields.h"

namespace sheaf {

class CsvStream {
 public:
  // Appends some more bytes, and gives false if there will be no more. The more it gives at once, the more data
  // there is to decide how numbers and dates are spelt.
  using Supply = std::function<bool(std::string& bytes)>;

  // Values follow the document's locale, and what was assumed is added to its notices.
  CsvStream(Supply supply, std::string path, std::optional<std::string> encoding, Document& document);
  CsvStream(const CsvStream&) = delete;

  // False at the end. Throws FileError.
  bool next();
  // Whether next() would have to call the supply, and so might wait.
  bool is_drained() const { return !reader_ || reader_->at_end(); }
  int line() const { return reader_->line(); }
  std::span<const std::string_view> fields() const { return reader_->fields(); }
  Value value(size_t column) { return values_->read(fields()[column], column, line()); }

 private:
  bool refill();

  Supply supply_;
  std::string path_;
  std::optional<std::string> encoding_;
  Document& document_;
  bool has_ended_ = false;
  std::string pending_;  // bytes that do not yet make whole records
  std::string batch_;
  std::string decoded_;
  CsvDialect dialect_;
  std::optional<CsvReader> reader_;
  std::optional<CsvFields> values_;
};

}  // namespace sheaf
