#include "engine/formats/xlsx/original.h"

#include "engine/value/locale/conventions.h"

namespace sheaf::xlsx {

Snapshot::Snapshot(const Workbook& workbook)
    : locale(workbook.conventions().locale().name),
      timezone(workbook.conventions().timezone()),
      iteration(workbook.iteration()) {
  for (int index = 0; index < workbook.sheet_count(); ++index) {
    Sheet& sheet = sheets.emplace_back(Sheet{workbook.sheet_name(index),
                                             workbook.declared_size(index),
                                             {},
                                             workbook.formula_runs(index),
                                             workbook.formats(index)});
    sheet.hidden_rows.assign(workbook.hidden_rows(index).begin(), workbook.hidden_rows(index).end());
    workbook.for_each_input(index, [&](Cell cell, const Value& value) {
      if (size_t(cell.column) >= sheet.inputs.size()) sheet.inputs.resize(cell.column + 1);
      sheet.inputs[cell.column].exchange(cell.row, value);
    });
  }
  for (const NamedRange* name : workbook.names()) names.push_back(*name);
  for (const NamedFunction* function : workbook.functions()) functions.push_back(*function);
}

}  // namespace sheaf::xlsx
