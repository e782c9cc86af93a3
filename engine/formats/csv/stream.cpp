#include "engine/formats/csv/stream.h"

#include <fmt/format.h>

#include "engine/formats/csv/dialect.h"
#include "engine/formats/encoding.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

constexpr size_t kLongestRecord = 16 << 20;

}  // namespace

CsvStream::CsvStream(Supply supply, std::string path, std::optional<std::string> encoding, Document& document)
    : supply_(std::move(supply)), path_(std::move(path)), encoding_(std::move(encoding)), document_(document) {}

bool CsvStream::next() {
  while (is_drained())
    if (!refill()) return false;
  return reader_->next();
}

bool CsvStream::refill() {
  if (has_ended_) return false;
  int first_line = reader_ ? reader_->next_line() : 1;
  size_t length = 0;
  while (length == 0 && !has_ended_) {
    if (pending_.size() > kLongestRecord)
      throw FileError({{{path_, first_line}, "this record does not end within 16 MB, or is not UTF-8 text"}});
    has_ended_ = !supply_(pending_);
    // UTF-16, with its zero bytes, cannot be cut at line ends before it is decoded.
    length = has_ended_ ? pending_.size() : pending_.find('\0') == std::string::npos ? whole_records(pending_) : 0;
  }
  batch_ = pending_.substr(0, length);
  pending_.erase(0, length);
  std::string_view text = decode(batch_, encoding_, path_, decoded_, first_line);
  if (!values_) {
    const Conventions& conventions = document_.workbook.conventions();
    dialect_ = find_dialect(text, path_, conventions.locale().decimal_mark == ',');
    first_line += dialect_.is_named;
    values_.emplace(conventions, document_.locale_is_stated, dialect_.separator);
  }

  reader_.emplace(text, dialect_, path_, first_line);
  while (reader_->next())
    for (size_t column = 0; column < fields().size(); ++column) value(column);
  if (const int changed = values_->settle(); changed != 0 && changed < first_line)
    throw FileError({{{path_, changed},
                      fmt::format("the rows from line {} on show that a date or number here was misread; name the "
                                  "data's locale with --locale",
                                  first_line)}});
  std::vector<std::string>& notices = document_.notices;
  for (std::string& notice : values_->notices(path_))
    if (std::find(notices.begin(), notices.end(), notice) == notices.end()) notices.push_back(std::move(notice));
  reader_.emplace(text, dialect_, path_, first_line);
  return true;
}

}  // namespace sheaf
