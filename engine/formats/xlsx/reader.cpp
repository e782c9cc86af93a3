// Reads all of an xlsx file but the cells and styles: its parts, sheets, names, tables and texts.
#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/spelling.h"
#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;
constexpr size_t kMaxSharedTexts = 20'000'000;

struct Relation {
  std::string type;  // the last word of its URI
  std::string part;
};

// By their ids. Those of the whole package belong to the part "".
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

// Without a header row, nothing can select a column by name, and the table is a plain range.
void read_table(Book& book, const std::string& part, int sheet) {
  read_xml(book.archive, part, [&](string_view element, const Attributes& attributes) {
    auto range = element == "table" ? range_of(attributes["ref"], sheet) : std::nullopt;
    if (!range) return;
    if (attributes.integer("totalsRowCount") > 0 && range->rows() > 1) --range->bottom;
    const string_view name = attributes.find("displayName").value_or(attributes["name"]);
    book.workbook().define(NamedRange{decode_escapes(name), parse_or_spoil(range_name(*range)), sheet, kNoSheet,
                                      attributes.integer("headerRowCount", 1) > 0});
  });
}

struct DefinedName {
  std::string name;
  std::string text;
  std::string help;
  int scope = -1;  // the position of a sheet in the file, as is `sheet`
  int sheet = 0;
  bool is_own = false;  // whether the text is sheaf's, in the workbook's locale
  bool is_table = false;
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

void define(Book& book, const DefinedName& defined, const std::vector<int>& sheets) {
  // Print areas, filters and their like.
  if (defined.name.empty() || defined.name.starts_with("_xl") || defined.name.find(".wvu.") != kNone) return;
  Workbook& workbook = book.workbook();
  const auto sheet_at = [&](int position, int otherwise) {
    return size_t(position) < sheets.size() && sheets[position] != kNoSheet ? sheets[position] : otherwise;
  };
  const auto unwrapped = unwrap(defined.text);
  string_view text = scan::trim(unwrapped ? unwrapped->formula : defined.text);
  scan::skip(text, "=");
  const bool decimal_comma = defined.is_own && book.has_decimal_commas;
  const FormulaPtr formula = parse_or_spoil(without_prefixes(text), {.decimal_comma = decimal_comma});
  if (!formula->fault.empty()) book.notice(fmt::format("the name {} gives #ERROR!: {}", defined.name, formula->fault));
  if (!book.is_from_google && std::any_of(formula->references.begin(), formula->references.end(), is_relative))
    book.notice(fmt::format("the name {} moves with each cell in Excel, and here always means {}", defined.name,
                            formula->source));
  const int scope = sheet_at(defined.scope, kNoSheet);
  const int sheet = sheet_at(defined.sheet, 0);
  auto function = scope == kNoSheet ? as_function(*formula) : std::nullopt;
  if (!function) return workbook.define(NamedRange{defined.name, formula, sheet, scope, defined.is_table});
  function->name = defined.name;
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
  const auto open = [&](string_view name, const Attributes& attributes) {
    if (name == "fileVersion") book.is_from_google = false;
    if (name == "workbookPr" && attributes.is_on("date1904")) book.counts_from_1904 = true;
    if (name == "workbook") {
      if (const auto locale = attributes.find("sheaf:locale")) {
        book.loading.set_locale(*locale);  // which an option may override
        Conventions own;
        book.has_decimal_commas = own.set_locale(*locale) && spelling_of(own) == Spelling::decimal_comma;
      }
      if (const auto zone = attributes.find("sheaf:timezone")) workbook.set_timezone(*zone);
    } else if (name == "sheet") {
      contents.sheets.emplace_back(decode_escapes(attributes.find("sheaf:name").value_or(attributes["name"])),
                                   attributes[":id"]);
      if (attributes["state"] == "hidden" || attributes["state"] == "veryHidden")
        book.loading.leave_out("the hiding of sheets");
      check_count(contents.sheets.size(), kMaxSheets, "sheets");
    } else if (name == "calcPr" && (attributes.is_on("iterate") || attributes.find("iterateDelta"))) {
      // The defaults are those of the file format.
      const int count =
          attributes.is_on("iterate") ? std::clamp(attributes.integer("iterateCount", 100), 0, kMaxIterations) : 0;
      if (count > 0 || book.is_from_google)
        workbook.set_iteration({count, std::abs(to_number(attributes["iterateDelta"]).value_or(0.001))});
    } else if (name == "definedName") {
      const auto source = attributes.find("sheaf:source");
      const int scope = attributes.integer("localSheetId", -1);
      contents.names.push_back({decode_escapes(attributes["name"]), decode_escapes(source.value_or("")),
                                decode_escapes(attributes.find("sheaf:help").value_or(attributes["comment"])), scope,
                                attributes.integer("sheaf:sheet", source ? 0 : scope), source.has_value(),
                                attributes.is_on("sheaf:table")});
      check_count(contents.names.size(), kMaxListed, "names");
    }
  };
  read_xml(book.archive, part, open, [&](string_view name, string_view text) {
    if (name == "definedName" && !contents.names.back().is_own) contents.names.back().text = decode_escapes(text);
  });
  return contents;
}

void note_parts_left_out(Book& book) {
  static constexpr std::pair<string_view, string_view> kParts[] = {{"/charts/", "charts"},
                                                                   {"/media/", "images"},
                                                                   {"comments", "comments and notes"},
                                                                   {"/pivottables/", "pivot tables"},
                                                                   {"vbaproject", "macros"},
                                                                   {"/externallinks/", "links to other workbooks"}};
  for (const std::string& name : book.archive.names())
    for (const auto& [sign, what] : kParts)
      if (name.find(sign) != kNone) book.loading.leave_out(what);
}

void read_book(Book& book) {
  Workbook& workbook = book.workbook();
  const std::string main_part = find_main_part(book.archive);
  if (book.archive.contains("docProps/app.xml")) book.is_from_google = false;
  const Contents contents = read_contents(book, main_part);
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
    if (relation == relations.end() || name.empty())
      throw Damage(fmt::format("the file is damaged: the sheet \"{}\" is missing", name));
    sheets.push_back(relation->second.type == "worksheet" ? workbook.add_sheet(name) : kNoSheet);
    if (sheets.back() != kNoSheet && !parts.emplace(sheets.back(), relation->second.part).second)
      throw Damage(fmt::format("the file is damaged: two sheets are named \"{}\"", name));
  }
  if (parts.empty()) throw Damage("the workbook has no sheet with cells");
  for (const DefinedName& name : contents.names) define(book, name, sheets);

  std::map<int, Extent> extents;
  for (const auto& [sheet, part] : parts) {
    for (const auto& [id, relation] : relations_of(book.archive, part))
      if (relation.type == "table") read_table(book, relation.part, sheet);
    extents[sheet] = read_worksheet(book, part, sheet);
  }
  if (book.is_from_google) restore_open_ranges(book, extents);
  for (const auto& [cell, value] : book.stored) workbook.set_stored(cell, value);
  if (book.has_hidden_rows && book.calls_subtotal)
    book.notice("SUBTOTAL counts the rows that the file hides or filters out, so it may differ from the stored result");
}

}  // namespace

void read(Loading& loading, string_view bytes, const std::string& path) {
  try {
    if (bytes.empty()) throw Damage("the file is empty");
    if (!bytes.starts_with("PK")) {
      const auto kind = foreign_kind(bytes);
      throw Damage(kind ? fmt::format("this is {}; save it as a plain .xlsx workbook, without a password", *kind)
                        : "this is not an xlsx workbook, which is a zip archive; if it is CSV text, name it .csv");
    }
    Book book{loading, path, ZipReader(bytes)};
    read_book(book);
  } catch (const Damage& damage) {
    throw FileError(path, damage.what());
  }
}

}  // namespace sheaf::xlsx
