// Reads all of an xlsx file but the cells and styles: its parts, sheets, names, tables and texts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/spelling.h"
#include "engine/formats/table_layout.h"
#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/pivot/pivots.h"
#include "engine/formats/xlsx/witness/witness.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;
constexpr size_t kMaxSharedTexts = 20'000'000;

std::string find_main_part(ZipReader& archive) {
  std::string part = "xl/workbook.xml";
  for (const auto& [id, relation] : relations_of(archive, ""))
    if (relation.type == "officeDocument") part = relation.part;
  const char* other = archive.contains("content.xml") ? "an OpenDocument file, such as .ods"
                      : part.ends_with(".bin")        ? "a binary .xlsb workbook"
                      : part.starts_with("word/")     ? "a Word document"
                      : part.starts_with("ppt/")      ? "a PowerPoint presentation"
                      : !archive.contains(part)       ? "a zip archive without a workbook in it"
                                                      : nullptr;
  if (other) throw Damage(fmt::format("this is {}, not an xlsx workbook", other));
  return part;
}

void read_shared_texts(Book& book, const std::string& part) {
  RichText rich;
  read_xml(
      book.archive, part, [&](string_view name, const Attributes&) { rich.open(name); },
      [&](string_view name, string_view text) {
        poll_loading(book.workbook());
        rich.close(name, text);
        if (name == "si") book.shared_texts.push_back(rich.take());
        check_count(book.shared_texts.size(), kMaxSharedTexts, "texts");
      });
}

struct TablePart {
  NamedRange name;
  Range cells;
};

std::optional<TablePart> read_table(Book& book, const std::string& part, int sheet) {
  std::optional<TablePart> table;
  read_xml(book.archive, part, [&](string_view element, const Attributes& attributes) {
    if (const auto cells = element == "table" && !table ? range_of(attributes["ref"], sheet) : std::nullopt) {
      const string_view name = attributes.find("displayName").value_or(attributes["name"]);
      const TableLayout layout{attributes.integer("headerRowCount", 1) > 0, attributes.integer("totalsRowCount") > 0};
      table = {{decode_escapes(name), parse_or_spoil(range_name(*cells)), sheet, kNoSheet, true, layout}, *cells};
    }
    if (!table) return;
    std::vector<std::string>& columns = table->name.layout.columns;
    if (element == "tableColumn" && std::ssize(columns) < table->cells.columns())
      columns.push_back(decode_escapes(attributes["name"]));
    if (element == "filterColumn" && (book.filters.empty() || book.filters.back() != table->cells))
      book.filters.push_back(table->cells);
  });
  return table;
}

// The names of its columns are kept only if its headers do not give them, as where two are alike or one is empty.
void settle_columns(Workbook& workbook, TablePart table) {
  TableLayout& layout = table.name.layout;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    const Value header = workbook.input(table.cells.at(0, int(i)));
    if (!layout.has_headers || !header.is_text() || !equal_ignoring_case(header.text(), layout.columns[i])) return;
  }
  layout.columns.clear();
  workbook.define(std::move(table.name));
}

struct DefinedName {
  std::string name;
  std::string text;
  std::string help;
  int scope = -1;  // the position of a sheet in the file, as is `sheet`
  int sheet = 0;
  bool is_own = false;  // whether the text is sheaf's, in the workbook's locale
  bool is_table = false;
  TableLayout layout;
};

std::optional<NamedFunction> as_function(const Formula& lambda) {
  const SyntaxNode& root = lambda.root();
  if (root.kind != SyntaxKind::call || root.child_count == 0 || !equal_ignoring_case(lambda.text(root.name), "LAMBDA"))
    return {};
  NamedFunction function;
  std::set<std::string> seen;
  for (size_t i = 0; i + 1 < root.child_count; ++i) {
    const SyntaxNode& parameter = lambda.child(root, i);
    const string_view name = lambda.text(parameter.span);
    if (parameter.kind != SyntaxKind::name || name != lambda.text(parameter.name) ||
        !seen.insert(fold_case(name)).second)
      return {};
    function.parameters.emplace_back(name);
  }
  const string_view body = lambda.text(lambda.child(root, root.child_count - 1).span);
  const auto unwrapped = unwrap(body);
  function.body = parse_or_spoil(unwrapped ? unwrapped->formula : body, {.decimal_comma = lambda.decimal_comma});
  return function;
}

bool is_relative(const Reference& reference) {
  return reference.row1.is_relative() || reference.column1.is_relative() || reference.row2.is_relative() ||
         reference.column2.is_relative();
}

// Print areas, filters and their like are no names of the user's.
bool is_built_in(const DefinedName& defined) {
  return defined.name.empty() || defined.name.starts_with("_xl") || defined.name.find(".wvu.") != kNone;
}

int sheet_at(const std::vector<int>& sheets, int position, int otherwise) {
  return size_t(position) < sheets.size() && sheets[position] != kNoSheet ? sheets[position] : otherwise;
}

bool is_excels(const Book& book, const DefinedName& defined) {
  return !book.is_from_google && !book.is_from_sheaf && !defined.is_own && defined.text.find("DUMMYFUNCTION") == kNone;
}

FormulaPtr formula_of(Book& book, const DefinedName& defined, int scope, int sheet) {
  const auto unwrapped = unwrap(defined.text);
  string_view text = scan::trim(unwrapped ? unwrapped->formula : defined.text);
  scan::skip(text, "=");
  if (book.translator.names.is_copied(defined.name, scope))
    return refusal(text, {},
                   "Sheets has no name that is relative or has several areas, so the file's formulas spell it out");
  FormulaPtr formula =
      is_excels(book, defined)
          ? book.translator.translate(text, {}, {sheet}, {Evaluation::Kind::definition}).formula
          : parse_or_spoil(without_prefixes(text), {.decimal_comma = defined.is_own && book.has_decimal_commas});
  if (!formula->fault.empty()) book.notice(fmt::format("the name {} gives #ERROR!: {}", defined.name, formula->fault));
  if (is_excels(book, defined) && std::ranges::any_of(formula->references, is_relative))
    book.notice(fmt::format("the name {} moves with each cell in Excel, and here always means {}", defined.name,
                            formula->source));
  return formula;
}

void define(Book& book, const DefinedName& defined, const std::vector<int>& sheets) {
  Workbook& workbook = book.workbook();
  const int scope = sheet_at(sheets, defined.scope, kNoSheet);
  const int sheet = sheet_at(sheets, defined.sheet, 0);
  const FormulaPtr formula = formula_of(book, defined, scope, sheet);
  const std::string name = book.translator.names.spelling_of(defined.name);
  auto function = scope == kNoSheet ? as_function(*formula) : std::nullopt;
  if (!function) return workbook.define(NamedRange{name, formula, sheet, scope, defined.is_table, defined.layout});
  function->name = name;
  function->sheet = sheet;
  read_help(defined.help, *function);
  workbook.define(std::move(*function));
}

// The main part.
struct Contents {
  std::vector<std::pair<std::string, std::string>> sheets;  // names and the ids of their parts
  std::vector<DefinedName> names;
};

Contents read_contents(Book& book, const std::string& part) {
  Contents contents;
  Workbook& workbook = book.workbook();
  bool in_extension = false;
  const auto open = [&](string_view name, const Attributes& attributes) {
    // An extension may repeat a name, to describe its parameters.
    in_extension = in_extension || name == "extLst";
    if (in_extension) return;
    if (name == "fileVersion") book.is_from_spreadsheet = true;
    if (name == "calcPr") book.rounds_as_shown = attributes.find("fullPrecision") && !attributes.is_on("fullPrecision");
    if (name == "calcPr") book.asks_for_calculation = attributes.is_on("fullCalcOnLoad");
    if (name == "workbookPr" && attributes.is_on("date1904")) book.counts_from_1904 = true;
    if (name == "workbook") {
      book.is_from_sheaf = attributes.find("xmlns:sheaf") && !book.archive.contains("docProps/app.xml");
      if (const auto locale = attributes.find("sheaf:locale")) {
        book.loading.set_locale(*locale);  // which an option may override
        Conventions own;
        book.has_decimal_commas = own.set_locale(*locale) && spelling_of(own) == Spelling::decimal_comma;
        // A patch may change the locale, but not how the formulas are spelt.
        if (attributes.find("sheaf:commas")) book.has_decimal_commas = attributes.is_on("sheaf:commas");
      }
      if (const auto zone = attributes.find("sheaf:timezone")) workbook.set_timezone(*zone);
    } else if (name == "sheet") {
      contents.sheets.emplace_back(decode_escapes(attributes.find("sheaf:name").value_or(attributes["name"])),
                                   attributes[":id"]);
      if (!attributes[":id"].empty() && (attributes["state"] == "hidden" || attributes["state"] == "veryHidden"))
        book.loading.leave_out("the hiding of sheets");
      check_count(contents.sheets.size(), kMaxSheets, "sheets");
    } else if (name == "calcPr" && (attributes.is_on("iterate") || attributes.find("iterateDelta"))) {
      // The defaults are those of the file format.
      const int count =
          attributes.is_on("iterate") ? std::clamp(attributes.integer("iterateCount", 100), 0, kMaxIterations) : 0;
      if (count > 0 || (book.is_from_google && !book.is_from_spreadsheet))
        workbook.set_iteration({count, std::abs(to_number(attributes["iterateDelta"]).value_or(0.001))});
    } else if (name == "definedName") {
      const auto source = attributes.find("sheaf:source");
      const int scope = attributes.integer("localSheetId", -1);
      contents.names.push_back({decode_escapes(attributes["name"]), decode_escapes(source.value_or("")),
                                decode_escapes(attributes.find("sheaf:help").value_or(attributes["comment"])), scope,
                                attributes.integer("sheaf:sheet", source ? 0 : scope), source.has_value(),
                                attributes.is_on("sheaf:table"),
                                parse_layout(decode_escapes(attributes["sheaf:layout"])).value_or(TableLayout())});
      check_count(contents.names.size(), kMaxListed, "names");
    }
  };
  read_xml(book.archive, part, open, [&](string_view name, string_view text) {
    if (name == "extLst") in_extension = false;
    if (name == "definedName" && !in_extension && !contents.names.empty() && !contents.names.back().is_own)
      contents.names.back().text = decode_escapes(text);
  });
  if (book.is_from_spreadsheet) book.is_from_google = book.is_from_sheaf = false;
  return contents;
}

void note_parts_left_out(Book& book) {
  static constexpr std::pair<string_view, string_view> kParts[] = {{"/charts/", "charts"},
                                                                   {"/media/", "images"},
                                                                   {"comments", "comments and notes"},
                                                                   {"vbaproject", "macros"},
                                                                   {"/externallinks/", "links to other workbooks"}};
  for (const std::string& name : book.archive.names())
    for (const auto& [sign, what] : kParts)
      if (name.find(sign) != kNone) book.loading.leave_out(what);
}

// A library that writes formulas cannot calculate them, so it stores 0 for each and asks for a calculation.
void drop_placeholders(Book& book) {
  std::deque<SavedResult>& saved = book.loading.document.saved_results;
  const auto is_zero = [](const SavedResult& result) { return result.value.is_number() && result.value.number() == 0; };
  if (book.asks_for_calculation && std::ranges::all_of(saved, is_zero)) saved.clear();
}

void read_book(Book& book, string_view bytes) {
  Workbook& workbook = book.workbook();
  const std::string main_part = find_main_part(book.archive);
  if (book.archive.contains("docProps/app.xml")) book.is_from_google = false;
  Contents contents = read_contents(book, main_part);
  const auto relations = relations_of(book.archive, main_part);
  for (const auto& [id, relation] : relations) {
    if (relation.type == "styles") read_styles(book, relation.part);
    if (relation.type == "sharedStrings" && book.archive.contains(relation.part))
      read_shared_texts(book, relation.part);
  }
  note_parts_left_out(book);

  std::vector<int> sheets;
  std::map<int, std::string> parts;
  for (const auto& [name, id] : contents.sheets) {
    const auto relation = relations.find(id);
    if (id.empty() && !name.empty()) {  // a module of macros
      sheets.push_back(kNoSheet);
      continue;
    }
    if (relation == relations.end() || name.empty())
      throw Damage(fmt::format("the file is damaged: the sheet \"{}\" is missing", name));
    sheets.push_back(relation->second.type == "worksheet" ? workbook.add_sheet(name) : kNoSheet);
    if (sheets.back() != kNoSheet && !parts.emplace(sheets.back(), relation->second.part).second)
      throw Damage(fmt::format("the file is damaged: two sheets are named \"{}\"", name));
  }
  if (parts.empty()) throw Damage("the workbook has no sheet with cells");

  Respeller& names = book.translator.names;
  std::erase_if(contents.names, is_built_in);
  for (const DefinedName& name : contents.names)
    if (is_excels(book, name))
      names.declare(name.name, name.text, sheet_at(sheets, name.scope, kNoSheet), book.is_from_spreadsheet);
  names.settle();
  std::vector<TablePart> tables;
  for (const auto& [sheet, part] : parts) {
    for (const auto& [id, relation] : relations_of(book.archive, part)) {
      auto table = relation.type == "table" ? read_table(book, relation.part, sheet) : std::nullopt;
      if (!table) continue;
      if (!book.is_from_google) names.declare_table(table->name.name, table->cells);
      table->name.name = names.spelling_of(table->name.name);
      workbook.define(tables.emplace_back(std::move(*table)).name);
    }
  }
  for (const DefinedName& name : contents.names) define(book, name, sheets);

  for (const auto& [sheet, part] : parts) book.extents[sheet] = read_worksheet(book, part, sheet);
  for (TablePart& table : tables) settle_columns(workbook, std::move(table));
  for (const auto& [sheet, part] : parts)
    if (book.rounds_as_shown) round_as_shown(workbook, sheet);
  book.translator.name_spills();
  drop_placeholders(book);
  Pivots pivots(book, parts);
  consult_stored_results(book, [&] { pivots.choose_readings(); });
  std::vector<PivotPlace> places = pivots.finish();
  // A file that another includes is only a part of the workbook.
  if (book.loading.chain.size() > 1) return;
  book.loading.document.original = std::make_shared<Original>(
      Original{std::string(bytes), Snapshot(workbook), main_part, std::move(parts), book.formats, std::move(places),
               std::move(book.failures), book.is_from_google, book.counts_from_1904, book.has_decimal_commas});
}

}  // namespace

std::map<std::string, Relation> relations_of(ZipReader& archive, const std::string& part) {
  const size_t name = part.rfind('/') + 1;
  const std::string list = fmt::format("{}_rels/{}.rels", part.substr(0, name), part.substr(name));
  std::map<std::string, Relation> relations;
  if (!archive.contains(list)) return relations;
  read_xml(archive, list, [&](string_view element, const Attributes& attributes) {
    if (element != "Relationship") return;
    const string_view type = attributes["Type"];
    const auto target = std::filesystem::path('/' + part).parent_path() / attributes["Target"];
    relations[std::string(attributes["Id"])] = {std::string(type.substr(type.rfind('/') + 1)),
                                                target.lexically_normal().string().substr(1)};
    check_count(relations.size(), kMaxListed, "parts");
  });
  return relations;
}

void read(Loading& loading, string_view bytes, const std::string& path) {
  try {
    if (bytes.empty()) throw Damage("the file is empty");
    if (!bytes.starts_with("PK")) {
      const auto kind = foreign_kind(bytes);
      throw Damage(kind ? fmt::format("this is {}; save it as a plain .xlsx workbook, without a password", *kind)
                        : "this is not an xlsx workbook, which is a zip archive; if it is CSV text, name it .csv");
    }
    Book book{loading, path, ZipReader(bytes)};
    read_book(book, bytes);
  } catch (const Damage& damage) {
    throw FileError(path, damage.what());
  }
}

}  // namespace sheaf::xlsx
