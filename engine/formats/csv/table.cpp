#include "engine/formats/csv/table.h"

#include <fmt/format.h>

#include "engine/formats/cell_batch.h"
#include "engine/formats/csv/dialect.h"
#include "engine/formats/csv/fields.h"
#include "engine/formats/scan.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

constexpr size_t kRecordsAtOnce = 128;

bool is_empty(std::span<const std::string_view> record) {
  return record.size() == 1 && (record[0].empty() || (record[0][0] <= ' ' && scan::trim(record[0]).empty()));
}

bool is_vacant_from(Cell top, const Workbook& workbook) {
  const Range cells = Range::of(top, {kMaxRows - top.row, 1});
  bool has_input = false;
  workbook.for_each_input(cells, [&](Cell /*cell*/, const Value& /*value*/) { has_input = true; });
  return !has_input && workbook.formula_runs(cells).empty();
}

// Takes some records at a time, and those a column at a time, since the fields of a column are alike.
Size put_records(CsvReader reader, CsvFields& fields, const std::string& path, Cell corner, Workbook& workbook) {
  CellBatch batch(workbook, corner.sheet);
  std::vector<bool> is_vacant;  // by column, before this file
  std::array<Value, kRecordsAtOnce> room;
  const auto put = [&](Cell top, std::span<Value> values) {
    if (size_t(top.column - corner.column) == is_vacant.size())
      is_vacant.push_back(is_vacant_from({top.sheet, corner.row, top.column}, workbook));
    if (is_vacant[top.column - corner.column]) return batch.put(top.row, top.column, values);
    for (Cell cell = top; Value & value : values) {
      // An empty field leaves alone what an included file has put there.
      if (!value.is_blank() || (!workbook.formula(cell) && workbook.input(cell).is_blank()))
        batch.put(cell.row, cell.column, std::move(value));
      ++cell.row;
    }
  };
  Size size;
  for (int top = corner.row; reader.next(kRecordsAtOnce); top += int(reader.record_count())) {
    for (size_t first = 0, end = 1; first < reader.record_count(); first = end++) {
      const bool is_gap = is_empty(reader.fields(first));
      if (is_gap && size.columns != 1) continue;
      const size_t width = reader.fields(first).size();
      const int row = top + int(first);
      if (row >= kMaxRows || width > size_t(kMaxColumns - corner.column))
        throw FileError(
            {{{path, reader.line(first)},
              fmt::format("this row does not fit in a sheet's {} rows and {} columns", kMaxRows, kMaxColumns)}});
      while (!is_gap && end < reader.record_count() && reader.fields(end).size() == width &&
             !is_empty(reader.fields(end)) && top + int(end) < kMaxRows) {
        ++end;
      }
      const std::span<Value> values(room.data(), end - first);
      for (size_t i = 0; i < width; ++i) {
        is_gap ? void(values[0] = Value()) : fields.read(reader, first, i, values);
        put({corner.sheet, row, corner.column + int(i)}, values);
      }
      if (!is_gap) size = {top + int(end) - corner.row, std::max(size.columns, int(width))};
    }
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
