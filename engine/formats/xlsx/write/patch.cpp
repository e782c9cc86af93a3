// Patches an xlsx file: its sheets, tables, names and settings, and the parts that must agree with its cells.
#include <fmt/format.h>

#include "engine/formats/spelling.h"
#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/write/export.h"
#include "engine/formats/xlsx/write/markup.h"
#include "engine/formats/xlsx/write/package.h"
#include "engine/formats/xlsx/write/sheet_patch.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr string_view kRelationsNamespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

bool is_same(const NamedRange& a, const NamedRange& b) {
  return a.target->source == b.target->source && a.sheet == b.sheet && a.scope == b.scope && a.is_table == b.is_table &&
         a.layout == b.layout;
}

bool is_same(const NamedFunction& a, const NamedFunction& b) {
  return a.body->source == b.body->source && a.parameters == b.parameters && a.sheet == b.sheet;
}

class Patch {
 public:
  Patch(Document& document, std::vector<std::string>& notices)
      : document_(document),
        workbook_(document.workbook),
        original_(*document.original),
        before_(original_.snapshot),
        main_(original_.main_part),
        notices_(notices),
        parts_(original_.bytes),
        patching_{
            workbook_,
            original_,
            Styles(original_.formats, workbook_.conventions()),
            {names_in_file(workbook_), original_.has_decimal_commas ? Spelling::decimal_comma : Spelling::decimal_point,
             !original_.is_from_google}},
        sheet_parts_(original_.sheet_parts) {}

  std::string run(bool has_macros) {
    const bool had_own_namespace = find_attribute(main_root().tag, "xmlns:sheaf").has_value();
    list_sheets();
    const bool has_new_names = patch_names();
    const bool has_new_settings = patch_settings();
    if (has_new_settings || !had_own_namespace) complete_locale();
    const std::vector<SheetChanges> changes = find_changes(document_, original_, has_new_names || has_new_settings);
    for (const auto& [sheet, part] : sheet_parts_) {
      const bool has_resized_pivot = patch_pivots(sheet, changes[sheet]);
      if (changes[sheet].cells.empty() && !changes[sheet].has_new_formats && !has_resized_pivot) continue;
      parts_.put(part, patch_sheet(parts_.take(part), sheet, changes[sheet], patching_));
      for (const std::string& table : parts_.related(part, "table")) patch_headers(table, sheet, changes[sheet]);
    }
    patching_.styles.write(parts_, main_);
    // Excel takes a file for damaged if this list has a cell without a formula, and makes a new list if there is none.
    if (patching_.has_removed_formula)
      for (const std::string& chain : parts_.related(main_, "calcChain")) parts_.remove(main_, chain);
    match_ending(has_macros);
    return parts_.finish();
  }

 private:
  Element main_root() { return root_of(parts_[main_]); }

  Element sheet_list() {
    const auto list = main_root().child("sheets");
    if (!list) throw Damage("its list of sheets is damaged");
    return *list;
  }

  // The file may list sheets that the workbook lacks, such as one that holds a chart alone.
  void list_sheets() {
    for (size_t sheet = 0; sheet < before_.sheets.size(); ++sheet) {
      if (sheet >= size_t(workbook_.sheet_count()) || workbook_.sheet_name(int(sheet)) != before_.sheets[sheet].name)
        throw Damage("its sheets were renamed, moved or deleted");
      if (workbook_.declared_size(int(sheet)) != before_.sheets[sheet].size)
        notices_.push_back(fmt::format("left out: the new size of the sheet {}", before_.sheets[sheet].name));
      if (!std::ranges::equal(workbook_.hidden_rows(int(sheet)), before_.sheets[sheet].hidden_rows))
        notices_.push_back(
            fmt::format("left out: which rows of the sheet {} are hidden now", before_.sheets[sheet].name));
    }
    int count = 0;
    int64_t last_id = 0;
    std::set<std::string> taken;
    for (string_view rest = sheet_list().inner; const auto entry = take_element(rest); ++count) {
      last_id = std::max<int64_t>(last_id, entry->integer("sheetId"));
      const std::string name = unescaped((*entry)["name"]);
      taken.insert(fold_case(name));
      const auto own_name = find_attribute(entry->tag, "sheaf:name");
      const auto sheet = workbook_.find_sheet(own_name ? unescaped(*own_name) : name);
      if (!sheet || size_t(*sheet) >= before_.sheets.size()) continue;
      patching_.file.sheet_names[*sheet] = name;
      positions_[*sheet] = count;
    }
    for (int sheet = int(before_.sheets.size()); sheet < workbook_.sheet_count(); ++sheet) {
      const std::string& name = patching_.file.sheet_names[sheet];
      if (taken.contains(fold_case(name))) throw Damage(fmt::format("it has a chart sheet named {} already", name));
      positions_[sheet] = count++;
      add_sheet(sheet, ++last_id);
    }
  }

  void add_sheet(int sheet, int64_t sheet_id) {
    const auto [part, id] = parts_.add(main_, "worksheets/sheet", "worksheet",
                                       worksheet_tag(workbook_, sheet, "") + "<sheetData/></worksheet>");
    sheet_parts_[sheet] = part;
    const std::string& name = workbook_.sheet_name(sheet);
    const bool is_respelt = name != patching_.file.sheet_names[sheet];
    if (is_respelt) {
      notices_.push_back(respelt_notice(name, patching_.file.sheet_names[sheet]));
      declare_own_namespace(parts_[main_]);
    }
    const bool has_namespace = find_attribute(main_root().tag, "xmlns:r").has_value();
    append_child(parts_[main_], sheet_list(),
                 fmt::format(R"(<{}sheet{} sheetId="{}"{} r:id="{}"{}/>)", sheet_list().prefix,
                             attribute("name", patching_.file.sheet_names[sheet]), sheet_id,
                             has_namespace ? "" : attribute("xmlns:r", kRelationsNamespace), id,
                             is_respelt ? attribute("sheaf:name", name) : ""));
  }

  // Gives the main part's element of that name, which is made if need be. It follows those in `earlier`.
  Element main_child(string_view name, std::initializer_list<string_view> earlier) {
    const Element root = main_root();
    if (const auto found = root.child(name)) return *found;
    string_view last = sheet_list().whole;
    for (const string_view other : earlier)
      if (const auto found = root.child(other)) last = found->whole;
    replace(parts_[main_], last.substr(last.size()), fmt::format("<{}{}/>", root.prefix, name));
    return *main_root().child(name);
  }

  // Replaces the definition of that name and scope, or adds one, or removes it if `xml` is empty.
  void define(string_view name, int scope, const std::string& xml) {
    if (xml.find(" sheaf:") != std::string::npos) declare_own_namespace(parts_[main_]);
    const Element list = main_child("definedNames", {"functionGroups", "externalReferences"});
    for (string_view rest = list.inner; const auto entry = take_element(rest);) {
      const bool has_scope = entry->integer("localSheetId", -1) == (scope == kNoSheet ? -1 : positions_[scope]);
      if (has_scope && equal_ignoring_case(unescaped((*entry)["name"]), name))
        return replace(parts_[main_], entry->whole, xml);
    }
    for (const auto& [sheet, part] : sheet_parts_)
      for (const std::string& table : parts_.related(part, "table"))
        if (scope == kNoSheet && equal_ignoring_case(unescaped(root_of(parts_[table])["displayName"]), name))
          throw Damage(fmt::format("its table {} was defined anew", name));
    append_child(parts_[main_], list, xml);
  }

  // Whether there was anything to change.
  bool patch_names() {
    const std::string prefix(main_root().prefix);
    const NameWriter writer{workbook_, patching_.file, prefix, [&](int sheet) { return positions_[sheet]; }};
    std::map<std::pair<std::string, int>, const NamedRange*> old_names;
    std::map<std::string, const NamedFunction*> old_functions;
    for (const NamedRange& name : before_.names) old_names[{fold_case(name.name), name.scope}] = &name;
    for (const NamedFunction& function : before_.functions) old_functions[fold_case(function.name)] = &function;

    const std::string unchanged = parts_[main_];
    for (const NamedRange* name : workbook_.names()) {
      const auto old = old_names.extract({fold_case(name->name), name->scope});
      if (!old || !is_same(*old.mapped(), *name)) define(name->name, name->scope, writer.xml(*name));
    }
    for (const NamedFunction* function : functions_in_use(workbook_)) {
      const auto old = old_functions.extract(fold_case(function->name));
      if (!old || !is_same(*old.mapped(), *function)) define(function->name, kNoSheet, writer.xml(*function));
    }
    for (const auto& [key, name] : old_names) define(name->name, name->scope, "");
    for (const auto& [key, function] : old_functions)
      if (!workbook_.find_function(key)) define(function->name, kNoSheet, "");
    return parts_[main_] != unchanged;
  }

  // Whether there was anything to change.
  bool patch_settings() {
    const Conventions& conventions = workbook_.conventions();
    std::string& xml = parts_[main_];
    const std::string unchanged = xml;
    const auto state = [&](string_view name, const std::string& value, const std::string& old) {
      if (value == old) return;
      declare_own_namespace(xml);
      set_attribute(xml, main_root(), name, value);
    };
    state("sheaf:timezone", conventions.timezone(), before_.timezone);
    state("sheaf:locale", conventions.locale().name, before_.locale);
    const auto [count, threshold] = workbook_.iteration();
    if (count != before_.iteration.count || threshold != before_.iteration.threshold) {
      const auto set = [&](string_view name, const std::string& value) {
        set_attribute(xml, main_child("calcPr", {"functionGroups", "externalReferences", "definedNames"}), name, value);
      };
      set("iterate", count > 0 ? "1" : "0");
      if (count > 0) set("iterateCount", std::to_string(count));
      set("iterateDelta", exact_number(threshold));
    }
    return xml != unchanged;
  }

  // A reader looks for no other locale in a file that has sheaf's attributes, and spells those as the locale does.
  void complete_locale() {
    std::string& xml = parts_[main_];
    if (!find_attribute(main_root().tag, "xmlns:sheaf")) return;
    if (const std::string& locale = workbook_.conventions().locale().name; locale != Locale().name)
      set_attribute(xml, main_root(), "sheaf:locale", locale);
    if (spelling_of(workbook_.conventions()) != patching_.file.source)
      set_attribute(xml, main_root(), "sheaf:commas", original_.has_decimal_commas ? "1" : "0");
  }

  // A pivot table whose formula was replaced goes, and the others are given their new size. Whether any has one.
  bool patch_pivots(int sheet, const SheetChanges& changes) {
    bool is_any_resized = false;
    for (const PivotPlace& pivot : original_.pivots) {
      if (pivot.anchor.sheet != sheet) continue;
      const auto area = std::ranges::find(changes.pivots, pivot.anchor, &Range::corner);
      if (area == changes.pivots.end()) parts_.remove(sheet_parts_[sheet], pivot.part);
      if (area == changes.pivots.end() || area->size() == pivot.size || workbook_.value(pivot.anchor).is_error())
        continue;
      std::string& xml = parts_[pivot.part];
      const auto location = root_of(xml).child("location");
      auto range = location ? range_of((*location)["ref"], sheet) : std::nullopt;
      if (!range) continue;
      range->bottom = std::max(range->top, range->bottom + area->rows() - pivot.size.rows);
      range->right = std::max(range->left, range->right + area->columns() - pivot.size.columns);
      set_attribute(xml, *location, "ref", range_name(*range));
      is_any_resized = true;
    }
    return is_any_resized;
  }

  // Excel takes a file for damaged if a table's part and its cells name a column differently.
  void patch_headers(const std::string& part, int sheet, const SheetChanges& changes) {
    std::string& xml = parts_[part];
    const auto range = range_of(root_of(xml)["ref"], sheet);
    if (!range || root_of(xml).integer("headerRowCount", 1) == 0) return;
    auto change = std::ranges::lower_bound(changes.cells, Position{range->top, range->left}, {}, &CellChange::at);
    for (; change != changes.cells.end() && change->at <= Position{range->top, range->right}; ++change) {
      const auto columns = root_of(xml).child("tableColumns");
      if (!columns || change->kind != CellChange::Kind::entry) continue;
      string_view rest = columns->inner;
      for (int column = range->left; column < change->at.column; ++column) take_element(rest);
      const Value header = workbook_.value({sheet, range->top, change->at.column});
      const std::string name = attribute("name", display_text(header, workbook_.conventions()));
      const std::string tag = "<a" + name + "/>";
      if (const auto column = take_element(rest); column && !header.is_blank())
        set_attribute(xml, *column, "name", find_attribute(tag, "name"));
    }
  }

  // Excel refuses a file whose name and content type disagree on whether it may hold macros.
  void match_ending(bool has_macros) {
    if (!parts_.contains(kContentTypes)) return;
    const bool had_macros = parts_[kContentTypes].find(main_content_type(true)) != std::string::npos;
    if (had_macros == has_macros) return;
    parts_.set_content_type(main_, main_content_type(has_macros));
    for (const std::string& macros : parts_.related(main_, "vbaProject")) {
      if (has_macros) break;
      parts_.remove(main_, macros);
      notices_.emplace_back("left out: macros, which only an .xlsm file holds");
    }
  }

  Document& document_;
  Workbook& workbook_;
  const Original& original_;
  const Snapshot& before_;
  const std::string& main_;
  std::vector<std::string>& notices_;
  Parts parts_;
  Patching patching_;
  std::map<int, std::string> sheet_parts_;
  std::map<int, int> positions_;  // of the sheets in the file's list
};

}  // namespace

std::string patch(Document& document, const std::string& path, std::vector<std::string>& notices) {
  try {
    return Patch(document, notices).run(may_hold_macros(path));
  } catch (const Damage& damage) {
    throw FileError(path, fmt::format("the original cannot be patched, because {}; convert it to .sheet, and that to "
                                      "xlsx, for a new file without its styles",
                                      damage.what()));
  }
}

}  // namespace sheaf::xlsx
