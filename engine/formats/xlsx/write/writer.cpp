// Writes all of an xlsx file but the cells: its sheets, tables, names and settings.
#include <fmt/format.h>

#include <set>

#include "engine/formats/spelling.h"
#include "engine/formats/xlsx/write/export.h"
#include "engine/formats/xlsx/write/package.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/formats/xlsx/xml.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr Size kExcelSheetSize{1'048'576, 16'384};

class Writer {
 public:
  Writer(Document& document, std::vector<std::string>& notices)
      : document_(document),
        workbook_(document.workbook),
        notices_(notices),
        file_{names_in_file(workbook_), spelling_of(workbook_.conventions())},
        package_(workbook_.options().threads) {}

  std::string write(bool has_macros) {
    workbook_.calculate();
    Relations relations;
    std::string sheets;
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
      const std::string& name = workbook_.sheet_name(sheet);
      if (name != file_.sheet_names[sheet]) notices_.push_back(respelt_notice(name, file_.sheet_names[sheet]));
      sheets +=
          fmt::format(R"(<sheet state="visible"{} sheetId="{}"{}{}/>)", attribute("name", file_.sheet_names[sheet]),
                      sheet + 1, relations.add("worksheet", fmt::format("worksheets/sheet{}.xml", sheet + 1)),
                      name != file_.sheet_names[sheet] ? attribute("sheaf:name", name) : "");
      write_worksheet(sheet);
    }
    package_.add_texts();
    package_.add_styles(workbook_.conventions());
    write_main_part(sheets, has_macros);
    relations.add("sharedStrings", "sharedStrings.xml");
    relations.add("styles", "styles.xml");
    package_.add_part("xl/_rels/workbook.xml.rels", "", relations.part());
    return package_.finish();
  }

 private:
  void write_worksheet(int sheet) {
    const Size used = workbook_.used_size(sheet);
    if (used.rows > kExcelSheetSize.rows || used.columns > kExcelSheetSize.columns)
      notices_.push_back(fmt::format("{} is larger than Excel's {} rows by {} columns, so other programs may cut it",
                                     workbook_.sheet_name(sheet), kExcelSheetSize.rows, kExcelSheetSize.columns));
    const std::string formats =
        formats_list(workbook_, sheet, [&](Format format) { return package_.style_of(format); });
    const std::string name = fmt::format("sheet{}.xml", sheet + 1);
    const std::string list = formats.size() < kLongestXmlPiece / 2 ? attribute("sheaf:formats", formats) : "";
    package_.add_part("xl/worksheets/" + name, content_type("worksheet"),
                      worksheet_tag(workbook_, sheet, list) + "<sheetData>");
    write_cells(package_, workbook_, sheet, file_);
    package_.tail().append("</sheetData>");

    Relations relations;
    std::string table_parts;
    std::vector<std::pair<std::string, std::string>> tables;
    for (const NamedRange* range : workbook_.names()) {
      std::string table = table_xml(*range, sheet);
      if (table.empty()) continue;
      tables_.insert(range);
      tables.emplace_back(fmt::format("tables/table{}.xml", tables_.size()), std::move(table));
      table_parts += fmt::format("<tablePart{}/>", relations.add("table", "../" + tables.back().first));
    }
    if (!tables.empty())
      package_.tail().append(fmt::format(R"(<tableParts count="{}">{}</tableParts>)", tables.size(), table_parts));
    package_.tail().append("</worksheet>");
    for (const auto& [part, xml] : tables) package_.add_part("xl/" + part, content_type("table"), xml);
    if (!tables.empty()) package_.add_part("xl/worksheets/_rels/" + name + ".rels", "", relations.part());
  }

  // Empty unless the name is a table on this sheet that Excel would take: a closed range with a row of data, whose
  // columns have distinct names that its headers show as typed.
  std::string table_xml(const NamedRange& name, int sheet) {
    const Formula& target = *name.target;
    const TableLayout& layout = name.layout;
    if (!name.is_table || name.scope != kNoSheet || target.root().kind != SyntaxKind::reference ||
        target.references[0].is_open() ||
        workbook_.find_sheet(target.sheet_name(target.root())).value_or(name.sheet) != sheet)
      return "";
    const auto range = target.references[0].resolve(sheet, target.origin, workbook_.sheet_size(sheet));
    if (!range || range->rows() <= int(layout.has_headers) + int(layout.has_totals)) return "";
    if (!layout.columns.empty() && int(layout.columns.size()) != range->columns()) return "";
    std::string columns;
    std::set<std::string> titles;
    for (int column = 0; column < range->columns(); ++column) {
      const Value header = layout.has_headers ? workbook_.input(range->at(0, column)) : Value();
      const Value title = layout.columns.empty() ? header : Value(layout.columns[column]);
      if (!title.is_text() || (layout.has_headers && !identical(title, header)) ||
          !titles.insert(fold_case(title.text())).second)
        return "";
      columns += fmt::format(R"(<tableColumn id="{}"{}/>)", column + 1, attribute("name", title.text()));
    }
    return fmt::format(R"(<table{} id="{}"{}{} ref="{}"{}{}><tableColumns count="{}">{}</tableColumns></table>)",
                       kMainNamespace, tables_.size() + 1, attribute("name", name.name),
                       attribute("displayName", name.name), range_name(*range),
                       layout.has_headers ? "" : R"( headerRowCount="0")",
                       layout.has_totals ? R"( totalsRowCount="1")" : "", range->columns(), columns);
  }

  void write_main_part(string_view sheets, bool has_macros) {
    const NameWriter writer{workbook_, file_, "", [](int sheet) { return sheet; }};
    std::string names;
    for (const NamedRange* name : workbook_.names())
      if (!tables_.contains(name)) names += writer.xml(*name);
    for (const NamedFunction* function : functions_in_use(workbook_)) names += writer.xml(*function);
    const Conventions& conventions = workbook_.conventions();
    std::string settings = document_.locale_is_stated || conventions.locale().name != Locale().name
                               ? attribute("sheaf:locale", conventions.locale().name)
                               : "";
    if (conventions.timezone() != "UTC") settings += attribute("sheaf:timezone", conventions.timezone());
    const auto [count, threshold] = workbook_.iteration();
    package_.add_part("xl/workbook.xml", main_content_type(has_macros),
                      fmt::format("<workbook{}{}{}><workbookPr/><sheets>{}</sheets>{}<calcPr{}/></workbook>",
                                  kMainNamespace, kOtherNamespaces, settings, sheets,
                                  names.empty() ? "" : "<definedNames>" + names + "</definedNames>",
                                  count == 0 ? ""
                                             : fmt::format(R"( iterate="1" iterateCount="{}" iterateDelta="{}")", count,
                                                           exact_number(threshold))));
  }

  Document& document_;
  Workbook& workbook_;
  std::vector<std::string>& notices_;
  const FileSpelling file_;
  Package package_;
  std::set<const NamedRange*> tables_;
};

}  // namespace

std::string write(Document& document, const std::string& path, std::vector<std::string>& notices) {
  return Writer(document, notices).write(may_hold_macros(path));
}

}  // namespace sheaf::xlsx
