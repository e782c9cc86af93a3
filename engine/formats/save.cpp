#include "engine/formats/save.h"

#include <fmt/format.h>

#include "engine/formats/csv/copy.h"
#include "engine/formats/csv/csv.h"
#include "engine/formats/csv/fields.h"
#include "engine/formats/encoding.h"
#include "engine/formats/json.h"
#include "engine/formats/load.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// Lists what a file of results lacks. `only_sheet` is the one that a CSV file holds. In a copy of a CSV file, the
// fields bring their formats and types back.
void list_losses(Workbook& workbook, std::optional<int> only_sheet, std::vector<std::string>& lost,
                 bool is_copy = false) {
  bool has_formulas = false, has_formats = false;
  int64_t retyped = 0;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    if (only_sheet.value_or(sheet) != sheet) {
      lost.push_back(fmt::format("the sheet \"{}\"", workbook.sheet_name(sheet)));
      continue;
    }
    has_formulas = has_formulas || !workbook.formula_runs(sheet).empty();
    if (is_copy) {
      has_formats = !workbook.formats(sheet).empty();
      continue;
    }
    CsvFields fields(workbook.conventions(), true, ',');
    workbook.for_each_value(sheet, [&](Cell, const Value& value) {
      has_formats = has_formats || !value.format().is_automatic();
      retyped += only_sheet && value.is_text() && !value.text().empty() &&
                 !fields.read(guard_text(value.text()), 0, 1).is_text();
    });
  }
  if (has_formulas) lost.emplace_back("formulas (their results are written)");
  if (has_formats) lost.emplace_back("number formats");
  if (!workbook.names().empty()) lost.emplace_back("named ranges");
  if (!workbook.functions().empty()) lost.emplace_back("named functions");
  if (retyped > 0)
    lost.push_back(fmt::format("the type of text that reads as a number, date or boolean ({} cells)", retyped));
}

// CSV has no escape for one, and a file that holds one is not taken for text.
void refuse_zero_characters(Workbook& workbook, int sheet, const std::string& path) {
  workbook.for_each_value(sheet, [&](Cell cell, const Value& value) {
    if (value.is_text() && value.text().find('\0') != std::string_view::npos)
      throw FileError(path, fmt::format("CSV cannot hold the zero character in {}", workbook.address(Range::of(cell))));
  });
}

}  // namespace

Saved save(Document& document, const std::string& path, int sheet, const OpenedFile& opened) {
  const auto type = file_type(path);
  if (!type && !fold_case(path).ends_with(".json"))
    throw FileError(path, "the file's name must end in .sheet, .xlsx, .csv, .tsv or .json");
  Saved saved;
  std::vector<std::string> lost = document.left_out;
  const TextSink sink = [&](std::string_view text) { saved.bytes += text; };
  if (type == FileType::sheet) {
    saved = write_sheet(document);
  } else if (type == FileType::xlsx && document.original) {
    saved.bytes = xlsx::patch(document, path, saved.notices);
    lost.clear();
  } else if (type == FileType::xlsx) {
    saved.bytes = xlsx::write(document, path, saved.notices);
  } else if (type) {
    refuse_zero_characters(document.workbook, sheet, path);
    const char separator = type == FileType::tsv ? '\t' : ',';
    const auto opened_type = file_type(opened.path);
    const bool is_copy = sheet == 0 && (opened_type == FileType::csv || opened_type == FileType::tsv);
    if (std::string storage; is_copy) {
      const std::string_view text = decode(opened.bytes, opened.encoding, opened.path, storage);
      saved.is_respelt = !copy_csv(text, opened.path, document, sink, separator);
    } else {
      write_csv(document.workbook, sheet, sink, separator);
    }
    list_losses(document.workbook, sheet, lost, is_copy);
  } else {
    write_json(document.workbook, sink);
    list_losses(document.workbook, {}, lost);
  }
  if (type != FileType::sheet && !document.expectations.empty()) lost.emplace_back("expectations");
  std::string list;
  for (const std::string& item : lost) list += (list.empty() ? "" : "; ") + item;
  if (!list.empty()) saved.notices.push_back("left out: " + list);
  return saved;
}

}  // namespace sheaf
