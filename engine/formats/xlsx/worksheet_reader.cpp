// Streams the cells of one worksheet into the workbook.
#include <fmt/format.h>

#include <charconv>
#include <unordered_map>

#include "engine/builtin/cell_source.h"
#include "engine/formats/cell_batch.h"
#include "engine/formats/scan.h"
#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/results.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"
#include "engine/syntax/scan.h"
#include "engine/syntax/tokens.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;

// The export cuts a sheet's name to what Excel allows, but leaves it as it was in the text of a wrapped formula.
std::string with_exported_sheet_names(const std::string& formula, const Workbook& workbook) {
  constexpr size_t kLongestSheetName = 31;
  if (formula.find('!') == std::string::npos) return formula;
  Rewriter rewriter(formula);
  for (const Token& token : tokenize(formula)) {
    if (token.kind != TokenKind::sheet) continue;
    std::string name = unquote(token.text.substr(0, token.text.size() - 1), '\'');
    if (workbook.find_sheet(name)) continue;
    std::erase_if(name, [](char c) { return string_view("[]:*?/\\").find(c) != string_view::npos; });
    name.resize(byte_offset(name, kLongestSheetName));
    if (workbook.find_sheet(name)) rewriter.replace(token.text, quote_sheet(name) + '!');
  }
  return rewriter.result();
}

// A <c> element.
struct RawCell {
  std::string type;
  Format format;
  std::optional<Value> value;
  bool has_formula = false;
  bool may_grow = false;  // one of Excel's dynamic arrays
  bool is_rich = false;   // it holds what an older Excel sees as #VALUE!, such as #SPILL! or a picture
  std::string formula_type;
  std::string formula;
  std::optional<std::string> source;  // sheaf's own
  std::optional<Range> area;
  int shared_index = -1;
};

struct Parsed {
  FormulaPtr formula;
  bool needs_network = false;
  FormulaPtr written;  // as the file spells it, if other cells may share the formula
};

// The first cell of a shared formula.
struct SharedFormula {
  Parsed parsed;
  std::string text;
  Position origin;
};

// What is pending in one column.
struct PendingCells {
  Parsed run;
  int run_top = 0, run_end = 0;
  bool run_is_plain = false;
  bool run_is_as_typed = false;
  Format format;
  int format_top = 0, format_end = 0;
  int array_end = 0;  // of the area of the latest array formula
};

class WorksheetReader {
 public:
  WorksheetReader(Book& book, int sheet)
      : book_(book), workbook_(book.workbook()), at_{sheet, -1, -1}, batch_(workbook_, sheet) {}

  Extent read(const std::string& part) {
    read_xml(
        book_.archive, part, [this](string_view name, const Attributes& attributes) { open(name, attributes); },
        [this](string_view name, string_view text) { close(name, text); });
    batch_.flush();
    for (int column = 0; column < int(columns_.size()); ++column) {
      flush_run(column);
      flush_format(column);
    }
    if (!hidden_.empty()) hide_rows();
    for (const auto& [cause, cells] : spoiled_)
      book_.notice(cause.empty() ? "these formulas do not parse, and give #ERROR!: " + book_.list(cells)
                                 : fmt::format("{}, so these formulas give #ERROR!: {}", cause, book_.list(cells)));
    return extent_;
  }

 private:
  [[noreturn]] void damaged(string_view what) const {
    throw Damage(
        fmt::format("the file is damaged: {}, row {}, has {}", workbook_.sheet_name(at_.sheet), at_.row + 1, what));
  }

  Format format_of(int style) const { return size_t(style) < book_.formats.size() ? book_.formats[style] : kAutomatic; }

  void open(string_view name, const Attributes& attributes) {
    if (name == "c") return open_cell(attributes);
    if (name == "v") return;
    if (name == "f" && in_cell_) {
      cell_.has_formula = true;
      cell_.formula_type = attributes["t"];
      cell_.shared_index = attributes.integer("si", -1);
      cell_.area = cell_.formula_type == "shared" ? std::nullopt : range_of(attributes["ref"], at_.sheet);
    } else if (name == "row") {
      poll_loading(workbook_);
      if (in_cell_) damaged("a row inside a cell");
      const int number = attributes.integer("r", at_.row + 2);
      if (number < 1 || number > kMaxRows) damaged("a row after it that is off the sheet");
      at_ = {at_.sheet, number - 1, -1};
      extent_.last_row = std::max(extent_.last_row, number);
      if (attributes.is_on("hidden")) hidden_.push_back({at_.row, at_.row, attributes.is_on("sheaf:filtered")});
    } else if (name == "col") {
      extent_.last_column = std::max(extent_.last_column, attributes.integer("max"));
      book_.loading.leave_out("column widths");
    } else if (name == "worksheet") {
      read_own_attributes(attributes);
    } else if (in_cell_) {
      rich_.open(name);
    } else {
      // A filter view has its own filter, which hides no row of the sheet.
      if (name == "customSheetViews") in_views_ = true;
      if (name == "autoFilter") filter_ = in_views_ ? std::nullopt : range_of(attributes["ref"], at_.sheet);
      if (name == "filterColumn" && filter_) book_.filters.push_back(*std::exchange(filter_, std::nullopt));
      static constexpr std::pair<string_view, string_view> kLeftOut[] = {
          {"conditionalFormatting", "conditional formats"},
          {"dataValidation", "data validation"},
          {"mergeCell", "merged cells"},
          {"hyperlink", "links"},
          {"autoFilter", "filters"},
          {"pane", "frozen rows and columns"}};
      for (const auto& [element, what] : kLeftOut)
        if (name == element) book_.loading.leave_out(what);
    }
  }

  // The file does not say what hides a row, but within a filter that has a condition it is most likely that.
  void hide_rows() {
    CellSet filtered;
    for (const Range& filter : book_.filters)
      if (filter.sheet == at_.sheet) filtered.add({at_.sheet, filter.top, 0, filter.bottom, 0});
    for (HiddenRows& rows : hidden_)
      rows.is_filtered = rows.is_filtered || filtered.contains({at_.sheet, rows.first, 0});
    workbook_.set_hidden_rows(at_.sheet, std::move(hidden_));
  }

  void read_own_attributes(const Attributes& attributes) {
    if (const auto grid = range_of(attributes["sheaf:grid"], at_.sheet)) {
      workbook_.declare_size(at_.sheet, grid->size());
      extent_.is_declared = true;
    }
    auto formats = attributes.find("sheaf:formats");  // such as "A1:B9=3 C1=4", where the numbers are styles
    has_own_formats_ = formats.has_value();
    while (formats && !formats->empty()) {
      const auto range = range_of(scan::take(*formats, formats->find('=')), at_.sheet);
      scan::skip(*formats, "=");
      const auto style = to_number(scan::take(*formats, formats->find(' ')));
      scan::skip(*formats, " ");
      if (range && style) workbook_.set_format(*range, format_of(int(std::clamp(*style, 0.0, 1e9))));
    }
  }

  void open_cell(const Attributes& attributes) {
    if (auto address = attributes.find("r")) {
      const auto column = parse_column(scan::take_while(*address, is_ascii_letter));
      int row = 0;
      std::from_chars(address->data(), address->data() + address->size(), row);
      if (!column || row < 1 || row > kMaxRows) damaged("a cell without a valid address");
      at_ = {at_.sheet, row - 1, *column};
    } else if (++at_.column >= kMaxColumns || at_.row < 0) {
      damaged("a cell that is off the sheet");
    }
    if (size_t(at_.column) >= columns_.size()) columns_.resize(at_.column + 1);
    in_cell_ = true;
    cell_.type = attributes["t"];
    cell_.format = format_of(attributes.integer("s"));
    cell_.may_grow = !book_.is_from_google && attributes.find("cm");
    cell_.is_rich = cell_.type == "e" && attributes.find("vm");
    cell_.value.reset();
    cell_.has_formula = false;
    cell_.source.reset();
    if (const auto source = attributes.find("sheaf:source")) cell_.source = decode_escapes(*source);
  }

  void close(string_view name, string_view text) {
    if (!in_cell_) {
      in_views_ = in_views_ && name != "customSheetViews";
      return;
    }
    if (name == "v") {
      cell_.value = read_value(text);
    } else if (name == "c") {
      in_cell_ = false;
      close_cell();
    } else if (name == "f") {
      cell_.formula = decode_escapes(text);
    } else if (name == "is") {
      cell_.value = rich_.take();
    } else {
      rich_.close(name, text);
    }
  }

  std::optional<Value> read_value(string_view text) const {
    const string_view type = cell_.type;
    if (type == "str" || type == "inlineStr") return decode_escapes(text);
    text = scan::trim(text);
    if (text.empty()) return {};
    if (type == "b") return text == "1" || equal_ignoring_case(text, "true");
    if (type == "e") return saved_error(parse_error_code(cell_.is_rich ? "" : text).value_or(ErrorKind::error));
    if (type == "d") return read_iso_date(text);
    const auto number = to_number(text);
    if (!number) return saved_error(ErrorKind::num);
    if (type != "s") return dated(*number);
    if (*number < 0 || *number >= double(book_.shared_texts.size())) damaged("a text that the file does not hold");
    return book_.shared_texts[size_t(*number)];
  }

  Value dated(double number) const {
    return {book_.counts_from_1904 && cell_.format.has_date() ? number + kDaysFrom1900To1904 : number, cell_.format};
  }

  Value read_iso_date(string_view text) const {
    // A cell has no time zone, so it keeps the time that is written.
    std::string spaced(text.substr(0, text.find_first_of("Z+-", std::min(text.find('T'), text.find(':')))));
    std::replace(spaced.begin(), spaced.end(), 'T', ' ');
    const auto date = parse_number(spaced, workbook_.conventions());
    if (!date) damaged("a date that is not in ISO form");
    return cell_.format.is_automatic() ? *date : Value(date->number(), cell_.format);
  }

  void close_cell() {
    const bool is_spilled = at_.row < columns_[at_.column].array_end && (!cell_.has_formula || cell_.formula.empty());
    const bool is_constant = !cell_.has_formula && !is_spilled && cell_.value;
    if (!is_constant || !cell_.value->is_number()) note_format();
    if (!cell_.has_formula && !cell_.value) return;
    book_.count_cells(1);
    extent_.last_filled_row = std::max(extent_.last_filled_row, at_.row + 1);
    if (is_spilled) return keep_result();
    if (cell_.has_formula && (!cell_.formula.empty() || cell_.shared_index >= 0 || cell_.area)) return formula_cell();
    if (!cell_.value) return;
    // Of a formula that never parsed, Google may write the result alone.
    const bool is_lost_formula = cell_.type == "str" && cell_.value->text() == "#ERROR!";
    batch_.put(at_.row, at_.column, is_lost_formula ? saved_error(ErrorKind::error) : std::move(*cell_.value));
  }

  void keep_result() {
    if (cell_.value) book_.loading.document.saved_results.push_back({at_, std::move(*cell_.value)});
  }

  void formula_cell() {
    auto unwrapped = unwrap(cell_.formula);
    if (unwrapped && unwrapped->number) cell_.value = dated(*unwrapped->number);
    keep_result();
    if (unwrapped && unwrapped->formula == kSpilledCell) return book_.wrapped_spill_cells.push_back(at_);

    const bool is_as_typed = unwrapped || cell_.source || extent_.is_declared;
    const bool is_plain = !cell_.area && cell_.formula_type != "array" && !cell_.source && cell_.shared_index < 0;
    PendingCells& column = columns_[at_.column];
    const bool may_go_on =
        is_plain && column.run_is_plain && column.run_is_as_typed == is_as_typed && column.run_end == at_.row;
    const Parsed parsed = parse(unwrapped ? with_exported_sheet_names(unwrapped->formula, workbook_) : cell_.formula,
                                is_as_typed, may_go_on);
    if (const std::string& fault = parsed.formula->fault; !fault.empty())
      spoiled_[fault.starts_with(kNoSpelling) ? fault : ""].push_back(at_);
    if (column.run.formula != parsed.formula || column.run_end != at_.row) {
      flush_run(at_.column);
      column.run = parsed;
      column.run_top = at_.row;
      column.run_is_plain = is_plain;
      column.run_is_as_typed = is_as_typed;
    }
    column.run_end = at_.row + 1;
    if (unwrapped || parsed.needs_network) book_.anchors.push_back({at_, parsed.needs_network, unwrapped.has_value()});
    if (cell_.area && cell_.area->corner() == at_) add_array(*cell_.area);
  }

  void add_array(const Range& area) {
    book_.count_cells(area.columns() - 1);
    if (size_t(area.right) >= columns_.size()) columns_.resize(area.right + 1);
    for (int column = area.left; column <= area.right; ++column) {
      columns_[column].array_end = area.bottom + 1;
      book_.arrays[{area.sheet, column, area.bottom}] = area;
    }
  }

  // `may_go_on` says that the formula may be the one above, filled down.
  Parsed parse(string_view text, bool is_as_typed, bool may_go_on) {
    const Position position{at_.row, at_.column};
    if (cell_.shared_index >= 0 && text.empty()) {
      const auto found = shared_.find(cell_.shared_index);
      if (found == shared_.end()) damaged("a shared formula that the file does not hold");
      const SharedFormula& shared = found->second;
      return shared.parsed.written ? shared.parsed : translated(shared.text, shared.origin);
    }
    text = scan::trim(text);
    scan::skip(text, "=");
    // A what-if table has no formula that could be calculated, so it is treated as an unknown function.
    if (cell_.formula_type == "dataTable") text = "TABLE()";
    if (cell_.source) text = *cell_.source;
    const Parsed& above = columns_[at_.column].run;
    if (may_go_on && above.written && source_at(*above.written, position) == text) return above;

    Parsed parsed = book_.is_from_google || is_as_typed || cell_.formula_type == "dataTable"
                        ? as_in_sheets(text)
                        : translated(text, position);
    if (cell_.shared_index >= 0) shared_[cell_.shared_index] = {parsed, std::string(text), position};
    return parsed;
  }

  Parsed as_in_sheets(string_view text) {
    const ParseOptions options{{at_.row, at_.column}, cell_.source && book_.has_decimal_commas};
    FormulaPtr formula = parse_or_spoil(cell_.source ? std::string(text) : without_prefixes(text), options);
    const FormulaPtr written = formula->source == text ? formula : parse_or_spoil(text, options);
    // The export does not say whether ARRAYFORMULA was typed. Without it, most such formulas would be plain ones.
    if (cell_.formula_type == "array" && !cell_.source && formula->fault.empty() &&
        feels_array_mode({workbook_.scope(), *formula, at_.sheet}, formula->root(), true))
      formula = parse_or_spoil(fmt::format("ARRAYFORMULA({})", formula->source), options);
    return {formula, needs_network(book_, *formula, at_.sheet), written};
  }

  Parsed translated(string_view text, Position written_for) {
    using enum Evaluation::Kind;
    const Evaluation evaluation{cell_.may_grow                  ? dynamic_array
                                : cell_.formula_type == "array" ? classic_array
                                : book_.is_from_spreadsheet     ? ordinary
                                                                : unsaved,
                                cell_.area.value_or(Range::of(at_)).size()};
    const auto [formula, can_be_filled] = book_.translator.translate(text, written_for, at_, evaluation);
    const FormulaPtr written = !can_be_filled            ? nullptr
                               : formula->source == text ? formula
                                                         : parse_or_spoil(text, {written_for});
    return {formula, needs_network(book_, *formula, at_.sheet), written};
  }

  // A number that was typed carries its format. Other cells get theirs by runs.
  void note_format() {
    if (has_own_formats_ || cell_.format.is_automatic()) return;
    PendingCells& column = columns_[at_.column];
    if (column.format != cell_.format || column.format_end != at_.row) {
      flush_format(at_.column);
      column.format = cell_.format;
      column.format_top = at_.row;
    }
    column.format_end = at_.row + 1;
  }

  void flush_run(int index) {
    const PendingCells& column = columns_[index];
    if (!column.run.formula) return;
    const Range cells{at_.sheet, column.run_top, index, column.run_end - 1, index};
    workbook_.set_formula(cells, column.run.formula);
    if (column.run_is_as_typed) book_.as_typed.add(cells);
  }

  void flush_format(int index) {
    const PendingCells& column = columns_[index];
    if (column.format_end > 0)
      workbook_.set_format({at_.sheet, column.format_top, index, column.format_end - 1, index}, column.format);
  }

  Book& book_;
  Workbook& workbook_;
  Cell at_;
  CellBatch batch_;
  RawCell cell_;
  bool in_cell_ = false;
  bool has_own_formats_ = false;
  RichText rich_;
  std::vector<PendingCells> columns_;
  std::unordered_map<int, SharedFormula> shared_;
  std::map<std::string, std::vector<Cell>> spoiled_;  // by the cause, which is empty for a fault of syntax
  std::vector<HiddenRows> hidden_;
  std::optional<Range> filter_;
  bool in_views_ = false;
  Extent extent_;
};

}  // namespace

Extent read_worksheet(Book& book, const std::string& part, int sheet) {
  return WorksheetReader(book, sheet).read(part);
}

}  // namespace sheaf::xlsx
