#include "engine/formats/csv/table.h"

#include <fmt/format.h>

#include "engine/formats/cell_batch.h"
#include "engine/formats/csv/dialect.h"
#include "engine/formats/csv/fields.h"
#include "engine/formats/scan.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

Size put_records(CsvReader reader, CsvFields& fields, const std::string& path, Cell corner, Workbook& workbook) {
  CellBatch batch(workbook, corner.sheet);
  Size size;
  bool has_record = reader.next();
  for (int row = corner.row; has_record; ++row) {
    // It reads one record ahead, whose fields are looked for while this one's are stored.
    const auto record = reader.fields();
    const int line = reader.line();
    has_record = reader.next();
    fields.prefetch(reader.fields());
    const bool is_empty =
        record.size() == 1 && (record[0].empty() || (record[0][0] <= ' ' && scan::trim(record[0]).empty()));
    if (is_empty && size.columns != 1) continue;
    if (row >= kMaxRows || record.size() > size_t(kMaxColumns - corner.column))
      throw FileError(
          {{{path, line},
            fmt::format("this row does not fit in a sheet's {} rows and {} columns", kMaxRows, kMaxColumns)}});
    for (size_t i = 0; i < record.size(); ++i) {
      const Cell cell{corner.sheet, row, corner.column + int(i)};
      Value value = is_empty ? Value() : fields.read(record[i], i, line);
      // An empty field leaves alone what an included file has put there.
      if (value.is_blank() && (workbook.formula(cell) || !workbook.input(cell).is_blank())) continue;
      batch.put(row, cell.column, std::move(value));
    }
    if (!is_empty) size = {row - corner.row + 1, std::max(size.columns, int(record.size()))};
  }
  batch.flush();
  return size;
}

}  // namespace

Size read_csv_table(std::string_view text, const std::string& path, Cell corner, Document& document) {
  const Conventions& conventions = document.workbook.conventions();
  const CsvDialect dialect = find_dialect(text, path, conventions.locale().decimal_mark == ',');
  const CsvReader reader(text, dialect, path, dialect.is_named ? 2 : 1);
  CsvFields fields(conventions, document.locale_is_stated, dialect.separator);
  const Size size = put_records(reader, fields, path, corner, document.workbook);
  if (fields.settle() != 0) put_records(reader, fields, path, corner, document.workbook);
  for (std::string& notice : fields.notices(path)) document.notices.push_back(std::move(notice));
  return size;
}

}  // namespace sheaf
