#include "engine/formats/csv/copy.h"

#include "engine/formats/csv/csv.h"
#include "engine/formats/csv/dialect.h"
#include "engine/formats/csv/table.h"
#include "engine/formats/loading.h"
#include "engine/formats/scan.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {
namespace {

using std::string_view;

// A text such as "-" or "+44 (20) 7946-0958" starts like a formula, but can call nothing.
bool is_harmless(string_view text) { return text.find_first_not_of("0123456789 +-().,/") == string_view::npos; }

class Copy {
 public:
  Copy(string_view text, const std::string& path, Document& document)
      : text_(text), path_(path), workbook_(document.workbook), as_read_{Workbook(workbook_.builtins())} {
    as_read_.workbook.set_options(workbook_.options());
    as_read_.workbook.set_locale(workbook_.conventions().locale().name);
    as_read_.locale_is_stated = document.locale_is_stated;
    read_csv_table(text, path, {as_read_.workbook.add_sheet("Sheet1")}, as_read_);
    dialect_ = find_dialect(text_, path, workbook_.conventions().locale().decimal_mark == ',');
    dialect_.keeps_line_ends = true;

    // How 1,5 or 01/02/2024 is read follows from the other fields, the separator and the locale, so all must stay.
    keeps_all_ = dialect_.separator != ';' && !document.locale_is_stated && !is_edited();
    CsvReader reader(text_, dialect_, path_);
    for (Cell cell{0}; !keeps_all_ && keeps_dates_ && reader.next(); ++cell.row) {
      for (cell.column = 0; cell.column < std::ssize(reader.fields()); ++cell.column) {
        const Value value = as_read_.workbook.input(cell);
        if (value.format().has_date() && !reads_as(reader.fields()[cell.column], value)) keeps_dates_ = false;
      }
    }
  }

  bool write(const TextSink& sink, char separator) {
    const Size size = workbook_.used_size(0);
    CsvReader reader(text_, dialect_, path_);
    std::string text;
    bool has_record = reader.next();
    for (int row = 0; has_record || row < size.rows; ++row, has_record = has_record && reader.next()) {
      poll_loading(workbook_);
      const auto fields = has_record ? reader.fields() : std::span<const string_view>();
      int columns = std::max(size.columns, int(fields.size()));
      while (columns > std::ssize(fields) && workbook_.value({0, row, columns - 1}).is_blank()) --columns;
      for (int column = 0; column < columns; ++column) {
        if (column > 0) text += separator;
        append(text, {0, row, column}, column < std::ssize(fields) ? fields[column] : "");
      }
      text += '\n';
      if (text.size() < 1 << 16) continue;
      sink(text);
      text.clear();
    }
    sink(text);
    return is_faithful_;
  }

 private:
  bool is_edited() {
    bool differs = false;
    const auto compare_with = [&](Workbook& other) {
      return [&differs, &other](Cell cell, const Value& value) {
        differs = differs || !identical(value, other.value(cell));
      };
    };
    workbook_.for_each_value(0, compare_with(as_read_.workbook));
    as_read_.workbook.for_each_value(0, compare_with(workbook_));
    return differs;
  }

  // Whether the field has that number with no locale and no other field to go by.
  bool reads_as(string_view field, const Value& value) const {
    const std::optional<Value> number = parse_number(field, plain_);
    return number && number->number() == value.number();
  }

  void append(std::string& text, Cell cell, string_view field) {
    const Value value = workbook_.value(cell);
    if (!identical(value, as_read_.workbook.input(cell))) return append_csv_value(text, value, workbook_.conventions());
    if (value.is_text() && unguard_text(field) == field && !is_harmless(field) && guard_text(field) != field) {
      is_faithful_ = false;
      return append_csv_field(text, guard_text(field));
    }
    const bool is_kept =
        !value.is_number() || keeps_all_ || (value.format().has_date() ? keeps_dates_ : reads_as(field, value));
    is_faithful_ = is_faithful_ && is_kept;
    is_kept ? append_csv_field(text, field) : append_csv_value(text, value, workbook_.conventions());
  }

  string_view text_;
  const std::string& path_;
  Workbook& workbook_;
  Document as_read_;
  const Conventions plain_;
  CsvDialect dialect_;
  bool keeps_all_ = false;
  bool keeps_dates_ = true;
  bool is_faithful_ = true;
};

}  // namespace

bool copy_csv(string_view original, const std::string& path, Document& document, const TextSink& sink, char separator) {
  return Copy(original, path, document).write(sink, separator);
}

}  // namespace sheaf
