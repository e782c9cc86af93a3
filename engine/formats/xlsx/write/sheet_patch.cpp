#include "engine/formats/xlsx/write/sheet_patch.h"

#include <fmt/format.h>

#include <charconv>
#include <set>
#include <unordered_map>

#include "engine/formats/scan.h"
#include "engine/formats/spelling.h"
#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/write/export.h"
#include "engine/formats/xlsx/write/markup.h"
#include "engine/formats/xlsx/write/package.h"
#include "engine/value/error.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
using Kind = CellChange::Kind;
constexpr int kPastAll = kMaxRows;

// A <c> element being rewritten.
struct CellXml {
  std::string tag;
  std::string formula;  // whole elements, as are the next two
  std::string value;
  std::string extensions;
};

// Cells that share a formula, whose text only the first of them holds.
struct SharedGroup {
  string_view text;
  Position origin;
  string_view area;
  bool needs_leader = false;  // the cell with the text has left the group
  int left = 0;               // of the area of a new leader
};

class SheetPatch {
 public:
  SheetPatch(string_view xml, int sheet, const SheetChanges& changes, Patching& patching)
      : rest_(xml),
        out_(patching.workbook.options().threads),
        sheet_(sheet),
        changes_(changes),
        next_(changes.cells.begin()),
        patching_(patching),
        workbook_(patching.workbook) {}

  // The part's first tag is packed last, as only then is it known whether that must declare sheaf's namespace.
  Packed run() {
    const string_view start = rest_.substr(0, 0);
    const Element root = take_root_start(rest_);
    std::string head(scan::spanning(start, root.tag));
    string_view unread = rest_;
    std::optional<Element> child = take_start(unread);
    for (; child && child->name != "sheetData"; child = take_start(unread)) {
      take_rest(*child, unread);
      if (child->name == "dimension") widen_dimension(*child);
      if (child->name == "cols") read_column_styles(*child);
    }
    if (!child) throw Damage(fmt::format("the sheet {} has no list of cells", workbook_.sheet_name(sheet_)));
    prefix_ = child->prefix;
    patch_rows(*child, unread);
    out_.append(rest_);

    // A file that sheaf wrote lists its formats apart from its cells.
    const auto formats = find_attribute(root.tag, "sheaf:formats");
    if (formats && changes_.has_new_formats) {
      head.replace(
          size_t(formats->data() - start.data()), formats->size(),
          formats_list(workbook_, sheet_, [&](Format format) { return patching_.styles.with_format(0, format); }));
    }
    if (has_own_attribute_) declare_own_namespace(head);
    return out_.finish(head);
  }

 private:
  [[noreturn]] void out_of_order() const {
    throw Damage(fmt::format("the cells of the sheet {} are not listed in order", workbook_.sheet_name(sheet_)));
  }

  Cell cell_at(Position at) const { return {sheet_, at.row, at.column}; }

  // Pieces are replaced from the front of the part to its end.
  void put(string_view piece, string_view text) {
    SHEAF_ASSERT(piece.data() >= rest_.data());
    out_.append(scan::take(rest_, size_t(piece.data() - rest_.data())));
    out_.append(text);
    rest_.remove_prefix(piece.size());
  }

  void insert_before(string_view piece, string_view text) {
    if (!text.empty()) put(piece.substr(0, 0), text);
  }

  std::string element(string_view name, string_view attributes, string_view inner) const {
    return element_with(fmt::format("<{}{}{}>", prefix_, name, attributes), inner);
  }

  // Some readers take no cell from outside it.
  void widen_dimension(const Element& dimension) {
    const auto old = range_of(dimension["ref"], sheet_);
    if (!old) return;
    Range range = *old;
    for (const CellChange& change : changes_.cells) range = range.joined(Range::of(cell_at(change.at)));
    if (range != *old) put(dimension["ref"], range_name(range));
  }

  void read_column_styles(const Element& columns) {
    for (string_view rest = columns.inner; const auto column = take_element(rest);)
      column_styles_[column->integer("max")] = {column->integer("min"), column->integer("style")};
  }

  // The first row from `row` on that the sheet must list. A pivot table's rows show a reader where it starts.
  int next_needed_row(int row) const {
    int needed = next_ == changes_.cells.end() ? kPastAll : next_->at.row;
    for (const Range& pivot : changes_.pivots)
      if (pivot.bottom >= row) needed = std::min(needed, std::max(pivot.top, row));
    return needed;
  }

  std::string new_rows(int first, int end) {
    std::string rows;
    for (int row = next_needed_row(first); row < end; row = next_needed_row(row + 1))
      rows += element("row", fmt::format(R"( r="{}")", row + 1), new_cells({row + 1, 0}, nullptr));
    return rows;
  }

  // Those before `end`. Each takes the style that it showed while it was empty.
  std::string new_cells(Position end, const Element* old_row) {
    std::string cells;
    for (; next_ != changes_.cells.end() && next_->at < end; ++next_) {
      const auto [row, column] = next_->at;
      CellXml xml{fmt::format(R"(<{}c r="{}">)", prefix_, cell_name(row, column))};
      const string_view is_styled = old_row ? (*old_row)["customFormat"] : "";
      int style = is_styled == "1" || is_styled == "true" ? old_row->integer("s") : 0;
      const auto span = column_styles_.lower_bound(column + 1);
      if (style == 0 && span != column_styles_.end() && span->second.first <= column + 1) style = span->second.second;
      if (style != 0) set_attribute(xml.tag, "s", std::to_string(style));
      apply(*next_, xml, style, false);
      if (!xml.value.empty() || next_->format) cells += joined(xml);
    }
    return cells;
  }

  // In these two, `unread` follows the element's start tag.
  void patch_rows(const Element& data, string_view unread) {
    if (data.is_one_tag()) {
      if (const std::string rows = new_rows(0, kPastAll); !rows.empty()) put(data.tag, element_with(data.tag, rows));
      return;
    }
    int last = -1;
    while (auto row = take_start(unread)) {
      const int number = row->integer("r", last + 2);
      if (row->name != "row" || number <= last + 1 || number > kMaxRows) out_of_order();
      insert_before(row->tag, new_rows(last + 1, number - 1));
      patch_row(*row, last = number - 1, unread);
      take_rest(*row, unread);
    }
    insert_before(unread, new_rows(last + 1, kPastAll));
  }

  void patch_row(const Element& row, int index, string_view& unread) {
    std::string tag;
    if (leaves_spans(row, index)) set_attribute(tag = row.tag, "spans", {});
    if (row.is_one_tag()) {
      const std::string cells = new_cells({index + 1, 0}, &row);
      if (!cells.empty()) put(row.tag, element_with(tag.empty() ? row.tag : tag, cells));
      return;
    }
    if (!tag.empty()) put(row.tag, tag);
    Position at{index, -1};
    while (const auto cell = take_element(unread)) {
      at = cell->name == "c" ? position_after(at, *cell) : Position{index, kMaxColumns};
      insert_before(cell->tag, new_cells(at, &row));
      if (cell->name == "c") patch_cell(*cell, at);
    }
    insert_before(unread, new_cells({index + 1, 0}, &row));
  }

  // A row may say which of its columns have cells, as in spans="1:4".
  bool leaves_spans(const Element& row, int index) const {
    if (next_ == changes_.cells.end() || next_->at.row != index || row["spans"].empty()) return false;
    string_view spans = row["spans"];
    const double first = to_number(scan::take(spans, spans.find(':'))).value_or(kMaxColumns);
    scan::skip(spans, ":");
    const auto last =
        std::ranges::lower_bound(next_, changes_.cells.end(), Position{index + 1, 0}, {}, &CellChange::at);
    return next_->at.column + 1 < first || std::prev(last)->at.column + 1 > to_number(spans).value_or(0);
  }

  Position position_after(Position before, const Element& cell) const {
    if (before.column + 1 >= kMaxColumns) out_of_order();  // as after another element, which may only end a row
    auto address = find_attribute(cell.tag, "r");
    if (!address) return {before.row, before.column + 1};
    const auto column = parse_column(scan::take_while(*address, is_ascii_letter));
    int row = 0;
    std::from_chars(address->data(), address->data() + address->size(), row);
    if (!column || *column <= before.column || row != before.row + 1) out_of_order();
    return {before.row, *column};
  }

  void patch_cell(const Element& cell, Position at) {
    const CellChange* change = next_ != changes_.cells.end() && next_->at == at ? &*next_++ : nullptr;
    if (!change && cell.inner.find('f') == string_view::npos) return;
    std::optional<Element> formula;
    string_view value, extensions;
    for (string_view rest = cell.inner; const auto child = take_element(rest);) {
      if (child->name == "f") formula = child;
      if (child->name == "v" || child->name == "is") value = child->whole;
      if (child->name == "extLst") extensions = child->whole;
    }
    bool is_new_array = false;
    const std::string new_formula = formula ? follow(*formula, at, change, is_new_array) : "";
    if (!change && new_formula.empty()) return;

    CellXml& xml = cell_xml_;
    xml.tag = cell.tag;
    xml.formula = formula && new_formula.empty() ? formula->whole : new_formula;
    xml.value = value;
    xml.extensions = extensions;
    if (is_new_array) keep_source(xml, cell_at(at));
    if (change) apply(*change, xml, cell.integer("s"), formula.has_value());
    put(cell.whole, joined(xml));
  }

  static std::string joined(CellXml& xml) {
    return element_with(xml.tag, xml.formula.append(xml.value).append(xml.extensions));
  }

  void keep_source(CellXml& xml, Cell cell) {
    set_attribute(xml.tag, "sheaf:source", {});
    xml.tag.insert(
        xml.tag.size() - (xml.tag.ends_with("/>") ? 2 : 1),
        attribute("sheaf:source", spell(*workbook_.formula(cell), {cell.row, cell.column}, patching_.file.source)));
    has_own_attribute_ = true;
  }

  bool has_change(const Range& area, Kind least) const {
    auto change = std::ranges::lower_bound(changes_.cells, Position{area.top, area.left}, {}, &CellChange::at);
    for (; change != changes_.cells.end() && change->at.row <= area.bottom; ++change)
      if (change->kind >= least && area.contains(cell_at(change->at))) return true;
    return false;
  }

  // What an <f> element must become for the sake of its spill, its result or its group. Empty if it may stay.
  std::string follow(const Element& formula, Position at, const CellChange* change, bool& is_new_array) {
    const Cell cell = cell_at(at);
    const string_view type = formula["t"];
    const bool is_leader = type == "shared" && !formula.inner.empty();
    SharedGroup* group = type == "shared" ? &groups_[formula.integer("si")] : nullptr;
    if (is_leader) *group = {formula.inner, at, formula["ref"]};
    if (change && change->kind == Kind::entry) {
      if (is_leader) group->needs_leader = true;
      return "";
    }
    if (!workbook_.formula(cell)) return "";
    const Range area = workbook_.spill_at(cell).value_or(Range::of(cell));
    std::string tag, text(formula.inner);

    const bool may_be_wrapped = formula.inner.find("DUMMYFUNCTION") != string_view::npos && (change || !area.is_cell());
    const auto unwrapped = may_be_wrapped ? unwrap(unescaped(formula.inner)) : std::nullopt;
    if (unwrapped && !area.is_cell() && type != "array") wrapped_.insert(cell);
    if (unwrapped && change && change->kind != Kind::format) {
      tag = formula.tag;
      text = escape(wrap(unwrapped->formula, workbook_.value(cell)));
    }
    if (type == "array") {
      const Range old = range_of(formula["ref"], sheet_).value_or(area);
      if (old != area && has_change(old.joined(area), Kind::result))
        set_attribute(tag = formula.tag, "ref", range_name(area));
    } else if (!unwrapped && !area.is_cell() && has_change(area, Kind::new_result)) {
      is_new_array = true;
      if (is_leader) group->needs_leader = true;
      return element("f", fmt::format(R"( t="array" ref="{}")", range_name(area)), group ? own_text(*group, at) : text);
    } else if (group && (group->needs_leader || at.column < group->left)) {
      return without_leader(formula, *group, at);
    }
    return tag.empty() ? "" : element_with(tag, text);
  }

  static std::string own_text(const SharedGroup& group, Position at) {
    return at == group.origin ? std::string(group.text) : escape(shifted(unescaped(group.text), group.origin, at));
  }

  // The next cell of the group takes over the text. Cells in columns to its left get a text of their own.
  std::string without_leader(const Element& formula, SharedGroup& group, Position at) const {
    if (!std::exchange(group.needs_leader, false)) return element("f", "", own_text(group, at));
    group.left = at.column;
    Range area = range_of(group.area, sheet_).value_or(Range::of(cell_at(at))).joined(Range::of(cell_at(at)));
    area.top = at.row;
    area.left = at.column;
    std::string tag(formula.tag);
    set_attribute(tag, "ref", range_name(area));
    return element_with(tag, own_text(group, at));
  }

  void apply(const CellChange& change, CellXml& xml, int style, bool had_formula) {
    const Cell cell = cell_at(change.at);
    const bool is_in_pivot =
        std::ranges::any_of(changes_.pivots, [&](const Range& pivot) { return pivot.contains(cell); });
    Value value = is_in_pivot ? Value() : workbook_.value(cell);
    const FormulaPtr formula = is_in_pivot ? nullptr : workbook_.formula(cell);

    // As in Sheets, a cell keeps its format unless that would show a date as a number, or an amount as a date.
    const Format own = patching_.styles.format_of(style), typed = value.format();
    const bool needs_format = (change.kind == Kind::entry || (change.kind == Kind::new_result && !formula)) &&
                              !typed.is_automatic() && (own.is_automatic() || own.is_temporal() != typed.is_temporal());
    const Format format = change.format.value_or(needs_format ? typed : own);
    if (format != own) set_attribute(xml.tag, "s", std::to_string(patching_.styles.with_format(style, format)));
    if (change.kind == Kind::format) return;

    if (value.is_number() && format.has_date() && patching_.original.counts_from_1904)
      value = value.number() - kDaysFrom1900To1904;
    const auto spill = workbook_.spill_at(cell);
    if (change.kind == Kind::entry) {
      set_attribute(xml.tag, "cm", {});
      set_attribute(xml.tag, "sheaf:source", {});
    }
    if (!formula) {
      const bool is_wrapped = spill && !value.is_blank() && wrapped_.contains(spill->corner());
      xml.formula = is_wrapped ? element("f", "", escape(wrap(kSpilledCell, value))) : "";
      patching_.has_removed_formula = patching_.has_removed_formula || (had_formula && !is_wrapped);
    } else if (change.kind == Kind::entry) {
      enter_formula(xml, *formula, spill.value_or(Range::of(cell)), value);
    }
    store(xml, value, formula || spill);
  }

  void enter_formula(CellXml& xml, const Formula& formula, const Range& area, const Value& result) {
    const CellFormula written = cell_formula(formula, area, result, workbook_, patching_.file);
    xml.formula = element("f", written.attributes, escape(written.text));
    if (written.is_wrapped) wrapped_.insert(area.corner());
    if (!written.reads_back) keep_source(xml, area.corner());
  }

  // A new text stands in its cell, so that the part with the shared texts stays as it is.
  void store(CellXml& xml, const Value& value, bool is_calculated) const {
    set_attribute(xml.tag, "vm", {});
    if (value.is_blank() && xml.formula.empty()) {
      set_attribute(xml.tag, "t", {});
      xml.value.clear();
    } else if (value.is_text() && !is_calculated) {
      set_attribute(xml.tag, "t", "inlineStr");
      xml.value =
          element("is", "", fmt::format(R"(<{0}t xml:space="preserve">{1}</{0}t>)", prefix_, escape(value.text())));
    } else {
      const bool is_excels_error =
          value.is_error() && value.error().kind != ErrorKind::error && !patching_.original.is_from_google;
      const string_view type = is_excels_error ? "e" : stored_type(value, is_calculated);
      if (!type.empty() || find_attribute(xml.tag, "t") != "n")
        set_attribute(xml.tag, "t", type.empty() ? std::nullopt : std::optional(type));
      xml.value.assign("<").append(prefix_).append("v>");
      append_stored(xml.value, value);
      xml.value.append("</").append(prefix_).append("v>");
    }
  }

  string_view rest_;  // what is neither copied nor replaced yet
  Packer out_;
  const int sheet_;
  const SheetChanges& changes_;
  std::vector<CellChange>::const_iterator next_;
  Patching& patching_;
  Workbook& workbook_;
  string_view prefix_;
  std::map<int, std::pair<int, int>> column_styles_;  // first column and style, by last column, all from 1
  std::unordered_map<int, SharedGroup> groups_;
  std::set<Cell> wrapped_;  // the wrapped formulas that spill
  CellXml cell_xml_;        // kept for the sake of its buffers
  bool has_own_attribute_ = false;
};

}  // namespace

Packed patch_sheet(string_view xml, int sheet, const SheetChanges& changes, Patching& patching) {
  return SheetPatch(xml, sheet, changes, patching).run();
}

}  // namespace sheaf::xlsx
