// Streams the cells of one worksheet into the workbook.
#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

#include "engine/formats/cell_batch.h"
#include "engine/formats/scan.h"
#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/results.h"
#include "engine/syntax/parser.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr double kDaysFrom1900To1904 = 1462;

bool calls(const Formula& formula, string_view name) {
  return std::any_of(formula.nodes.begin(), formula.nodes.end(), [&](const SyntaxNode& node) {
    return node.kind == SyntaxKind::call && equal_ignoring_case(formula.text(node.name), name);
  });
}

// A <c> element.
struct RawCell {
  std::string type;
  Format format;
  std::optional<Value> value;
  bool has_formula = false;
  bool may_grow = false;  // one of Excel's dynamic arrays
  std::string formula_type;
  std::string formula;
  std::optional<std::string> source;  // sheaf's own
  std::optional<Range> area;
  int shared_index = -1;
};

struct Parsed {
  FormulaPtr formula;
  bool needs_network = false;
};

// What is pending in one column.
struct PendingCells {
  Parsed run;
  int run_top = 0, run_end = 0;
  bool run_is_plain = false;
  Format format;
  int format_top = 0, format_end = 0;
};

class WorksheetReader {
 public:
  WorksheetReader(Book& book, int sheet)
      : book_(book), workbook_(book.workbook()), at_{sheet, -1, -1}, batch_(workbook_, sheet), results_(book) {}

  Extent read(const std::string& part) {
    read_xml(
        book_.archive, part, [this](string_view name, const Attributes& attributes) { open(name, attributes); },
        [this](string_view name, string_view text) { close(name, text); });
    batch_.flush();
    for (int column = 0; column < int(columns_.size()); ++column) {
      flush_run(column);
      flush_format(column);
    }
    if (!spoiled_.empty())
      book_.notice(fmt::format("these formulas do not parse, and give #ERROR!: {}", book_.list(spoiled_)));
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
      if (attributes.is_on("hidden") && !std::exchange(book_.has_hidden_rows, true))
        book_.loading.leave_out("the hiding of rows");
    } else if (name == "col") {
      extent_.last_column = std::max(extent_.last_column, attributes.integer("max"));
      book_.loading.leave_out("column widths");
    } else if (name == "worksheet") {
      read_own_attributes(attributes);
    } else if (in_cell_) {
      rich_.open(name);
    } else {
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
    cell_.may_grow = attributes.find("cm").has_value();
    cell_.value.reset();
    cell_.has_formula = false;
    cell_.source.reset();
    if (const auto source = extent_.is_declared ? attributes.find("sheaf:source") : std::nullopt)
      cell_.source = decode_escapes(*source);
  }

  void close(string_view name, string_view text) {
    if (!in_cell_) return;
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
    if (type == "e") return saved_error(parse_error_code(text).value_or(ErrorKind::error));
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
    std::string spaced(text.substr(0, text.find('Z')));
    std::replace(spaced.begin(), spaced.end(), 'T', ' ');
    const auto date = parse_number(spaced, workbook_.conventions());
    if (!date) damaged("a date that is not in ISO form");
    return cell_.format.is_automatic() ? *date : Value(date->number(), cell_.format);
  }

  void close_cell() {
    const bool is_spilled = results_.is_in_array(at_) && (!cell_.has_formula || cell_.formula.empty());
    const bool is_constant = !cell_.has_formula && !is_spilled && cell_.value;
    if (!is_constant || !cell_.value->is_number()) note_format();
    if (!cell_.has_formula && !cell_.value) return;
    book_.count_cells(1);
    extent_.last_filled_row = std::max(extent_.last_filled_row, at_.row + 1);
    if (is_spilled) return results_.add_to_array(at_, cell_.value);
    if (cell_.has_formula && (!cell_.formula.empty() || cell_.shared_index >= 0 || cell_.area)) return formula_cell();
    if (!cell_.value) return;
    // Of a formula that never parsed, Google may write the result alone.
    const bool is_lost_formula = cell_.type == "str" && cell_.value->text() == "#ERROR!";
    batch_.put(at_.row, at_.column, is_lost_formula ? saved_error(ErrorKind::error) : std::move(*cell_.value));
  }

  void formula_cell() {
    auto unwrapped = unwrap(cell_.formula);
    if (unwrapped && unwrapped->number) cell_.value = dated(*unwrapped->number);
    if (unwrapped && unwrapped->formula == kSpilledCell) return results_.add_to_wrapped(at_, cell_.value);

    const bool is_plain = !cell_.area && cell_.formula_type != "array" && !cell_.source && cell_.shared_index < 0;
    const Parsed parsed = parse(unwrapped ? unwrapped->formula : cell_.formula, is_plain);
    if (!parsed.formula->fault.empty()) spoiled_.push_back(at_);
    PendingCells& column = columns_[at_.column];
    if (column.run.formula != parsed.formula || column.run_end != at_.row) {
      flush_run(at_.column);
      column.run = parsed;
      column.run_top = at_.row;
      column.run_is_plain = is_plain;
    }
    column.run_end = at_.row + 1;
    results_.add_formula(at_, cell_.value, parsed.needs_network, unwrapped.has_value(), cell_.area);
  }

  Parsed parse(string_view text, bool is_plain) {
    const Position position{at_.row, at_.column};
    if (cell_.shared_index >= 0 && text.empty()) {
      const auto found = shared_.find(cell_.shared_index);
      if (found == shared_.end()) damaged("a shared formula that the file does not hold");
      return found->second;
    }
    text = scan::trim(text);
    scan::skip(text, "=");
    // A what-if table has no formula that could be calculated, so it is treated as an unknown function.
    const std::string source = cell_.source                        ? *cell_.source
                               : cell_.formula_type == "dataTable" ? "TABLE()"
                                                                   : without_prefixes(text);
    const PendingCells& column = columns_[at_.column];
    if (is_plain && column.run_is_plain && column.run_end == at_.row &&
        source_at(*column.run.formula, position) == source)
      return column.run;

    const bool decimal_comma = cell_.source && book_.has_decimal_commas;
    FormulaPtr formula = parse_or_spoil(source, {position, decimal_comma});
    if (cell_.formula_type == "array" && !cell_.source) {
      const auto filled = cell_.area ? std::optional(cell_.area->size()) : std::nullopt;
      formula = in_array_mode(std::move(formula), filled, !book_.is_from_google && !cell_.may_grow, workbook_);
    }
    book_.calls_subtotal = book_.calls_subtotal || calls(*formula, "SUBTOTAL");
    Parsed parsed{formula, needs_network(book_, *formula, at_.sheet)};
    if (cell_.shared_index >= 0) shared_[cell_.shared_index] = parsed;
    return parsed;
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
    if (column.run.formula)
      workbook_.set_formula({at_.sheet, column.run_top, index, column.run_end - 1, index}, column.run.formula);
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
  Results results_;
  RawCell cell_;
  bool in_cell_ = false;
  bool has_own_formats_ = false;
  RichText rich_;
  std::vector<PendingCells> columns_;
  std::unordered_map<int, Parsed> shared_;
  std::vector<Cell> spoiled_;
  Extent extent_;
};

}  // namespace

Extent read_worksheet(Book& book, const std::string& part, int sheet) {
  return WorksheetReader(book, sheet).read(part);
}

}  // namespace sheaf::xlsx
