// Writes all of an xlsx file but the cells: its sheets, tables, names and settings.
#include <fmt/core.h>

#include <set>

#include "engine/formats/spelling.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/package.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/formats/xlsx/xml.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr Size kExcelSheetSize{1'048'576, 16'384};
constexpr size_t kLongestSheetName = 31;

constexpr string_view kOtherNamespaces =
    R"( xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships")"
    R"( xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006")"
    R"( xmlns:sheaf="urn:sheaf:1" mc:Ignorable="sheaf")";

// Excel takes short names without []:*?/\ only, and with no apostrophe at either end.
std::vector<std::string> names_in_file(const Workbook& workbook) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    std::string base = workbook.sheet_name(sheet);
    std::replace_if(
        base.begin(), base.end(),
        [](char c) { return uint8_t(c) < ' ' || string_view("[]:*?/\\").find(c) != string_view::npos; }, '_');
    std::string name = base.substr(0, byte_offset(base, kLongestSheetName));
    if (name.starts_with('\'')) name.front() = base.front() = '_';
    if (name.ends_with('\'')) name.back() = '_';
    for (int number = sheet + 1; taken.contains(fold_case(name)) || workbook.find_sheet(name).value_or(sheet) != sheet;
         ++number)
      name = fmt::format("{} {}", base.substr(0, byte_offset(base, kLongestSheetName - 6)), number);
    taken.insert(fold_case(name));
    names.push_back(std::move(name));
  }
  return names;
}

class Writer {
 public:
  Writer(Document& document, std::vector<std::string>& notices)
      : document_(document),
        workbook_(document.workbook),
        notices_(notices),
        names_(names_in_file(workbook_)),
        spelling_(spelling_of(workbook_.conventions())) {}

  std::string write() {
    workbook_.calculate();
    Relations relations;
    std::string sheets;
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
      const std::string& name = workbook_.sheet_name(sheet);
      if (name != names_[sheet])
        notices_.push_back(fmt::format("other programs see the sheet \"{}\" as \"{}\"", name, names_[sheet]));
      sheets += fmt::format(R"(<sheet state="visible"{} sheetId="{}"{}{}/>)", attribute("name", names_[sheet]),
                            sheet + 1, relations.add("worksheet", fmt::format("worksheets/sheet{}.xml", sheet + 1)),
                            name != names_[sheet] ? attribute("sheaf:name", name) : "");
      write_worksheet(sheet);
    }
    package_.add_texts();
    package_.add_styles(workbook_.conventions());
    write_main_part(sheets);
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
    std::string formats;
    for (const auto& [cells, format] : workbook_.formats(sheet))
      formats += fmt::format("{}{}={}", formats.empty() ? "" : " ", range_name(cells), package_.style_of(format));
    const std::string name = fmt::format("sheet{}.xml", sheet + 1);
    package_.add_part(
        "xl/worksheets/" + name, "worksheet",
        fmt::format("<worksheet{}{}{}{}><sheetData>", kMainNamespace, kOtherNamespaces,
                    attribute("sheaf:grid", range_name(Range::of({sheet}, workbook_.declared_size(sheet)))),
                    formats.size() < kLongestXmlPiece / 2 ? attribute("sheaf:formats", formats) : ""));
    write_cells(package_, workbook_, sheet, names_);
    package_.append("</sheetData>");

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
      package_.append(fmt::format(R"(<tableParts count="{}">{}</tableParts>)", tables.size(), table_parts));
    package_.append("</worksheet>");
    for (const auto& [part, xml] : tables) package_.add_part("xl/" + part, "table", xml);
    if (!tables.empty()) package_.add_part("xl/worksheets/_rels/" + name + ".rels", "", relations.part());
  }

  // Empty unless the name is a table on this sheet that Excel would take: a closed range under distinct typed headers.
  std::string table_xml(const NamedRange& name, int sheet) {
    const Formula& target = *name.target;
    if (!name.is_table || name.scope != kNoSheet || target.root().kind != SyntaxKind::reference ||
        target.references[0].is_open())
      return "";
    const auto range = workbook_.evaluate_range(name.target, name.sheet);
    if (!range || range->sheet != sheet || range->rows() < 2) return "";
    std::string columns;
    std::set<std::string> headers;
    for (int column = 0; column < range->columns(); ++column) {
      const Value header = workbook_.input(range->at(0, column));
      if (!header.is_text() || !headers.insert(fold_case(header.text())).second) return "";
      columns += fmt::format(R"(<tableColumn id="{}"{}/>)", column + 1, attribute("name", header.text()));
    }
    return fmt::format(R"(<table{} id="{}"{}{} ref="{}"><tableColumns count="{}">{}</tableColumns></table>)",
                       kMainNamespace, tables_.size() + 1, attribute("name", name.name),
                       attribute("displayName", name.name), range_name(*range), range->columns(), columns);
  }

  // A function is a LAMBDA around its body.
  std::string defined_name(string_view name, const Formula& formula, int sheet, std::string attributes,
                           const std::vector<std::string>* parameters = nullptr) {
    const auto whole = [&](const std::string& body, string_view separator) {
      std::string list;
      if (parameters == nullptr) return body;
      for (const std::string& parameter : *parameters) list.append(parameter).append(separator);
      return fmt::format("LAMBDA({}{})", list, body);
    };
    const std::string source =
        whole(spell(formula, formula.origin, spelling_), spelling_ == Spelling::decimal_comma ? "; " : ", ");
    const std::string text = whole(export_formula(formula, {sheet}, Role::definition, workbook_, names_).text, ", ");
    if (source != text || spelling_ == Spelling::decimal_comma) attributes += attribute("sheaf:source", source);
    if (sheet > 0) attributes += attribute("sheaf:sheet", std::to_string(sheet));
    return fmt::format("<definedName{}{}>{}</definedName>", attribute("name", name), attributes, escape(text));
  }

  void write_main_part(string_view sheets) {
    std::string names;
    for (const NamedRange* name : workbook_.names()) {
      if (tables_.contains(name)) continue;
      const std::string scope = name->scope == kNoSheet ? "" : attribute("localSheetId", std::to_string(name->scope));
      names += defined_name(name->name, *name->target, name->sheet,
                            scope + (name->is_table ? attribute("sheaf:table", "1") : ""));
    }
    for (const NamedFunction* function : functions_in_use(workbook_)) {
      const std::string help = help_text(*function);
      names += defined_name(function->name, *function->body, function->sheet,
                            help.empty() ? "" : attribute("sheaf:help", help), &function->parameters);
    }
    const Conventions& conventions = workbook_.conventions();
    std::string settings = document_.locale_is_stated || conventions.locale().name != Locale().name
                               ? attribute("sheaf:locale", conventions.locale().name)
                               : "";
    if (conventions.timezone() != "UTC") settings += attribute("sheaf:timezone", conventions.timezone());
    const auto [count, threshold] = workbook_.iteration();
    package_.add_part("xl/workbook.xml", "sheet.main",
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
  const std::vector<std::string> names_;
  const Spelling spelling_;
  Package package_;
  std::set<const NamedRange*> tables_;
};

}  // namespace

std::string write(Document& document, std::vector<std::string>& notices) { return Writer(document, notices).write(); }

}  // namespace sheaf::xlsx
