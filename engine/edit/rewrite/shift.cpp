#include "engine/edit/rewrite/shift.h"

#include <fmt/format.h>

#include "engine/edit/cell_text.h"
#include "engine/edit/file_text.h"
#include "engine/edit/request.h"
#include "engine/edit/rewrite/formulas.h"
#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/hidden_rows.h"
#include "engine/grid/rectangle_index.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

// Up to here a table gets empty rows, and past it the table is split in two.
constexpr int kMostEmptyRows = 100;

// Rows or columns, whichever are shifted.
struct Lines {
  int first = 0;
  int last = 0;
};

// Where places and references go.
class Mapping {
 public:
  Mapping(const Shift& shift, const Workbook& workbook) : shift_(shift), workbook_(workbook) {}

  int end() const { return shift_.first + (shift_.inserts ? 0 : shift_.count); }  // the first line that moves
  int limit() const { return shift_.of_rows ? kMaxRows : kMaxColumns; }
  bool is_deleted(int line) const { return line >= shift_.first && line < end(); }
  // For a deleted line, that of the next one which is left.
  int moved(int line) const {
    if (line < end()) return std::min(line, shift_.first);
    return line + (shift_.inserts ? shift_.count : -shift_.count);
  }

  Lines lines_of(const Range& cells) const {
    return shift_.of_rows ? Lines{cells.top, cells.bottom} : Lines{cells.left, cells.right};
  }
  Range with_lines(Range cells, Lines lines) const {
    (shift_.of_rows ? cells.top : cells.left) = lines.first;
    (shift_.of_rows ? cells.bottom : cells.right) = lines.last;
    return cells;
  }
  std::array<Coordinate*, 2> ends_of(Reference& reference) const {
    return shift_.of_rows ? std::array{&reference.row1, &reference.row2}
                          : std::array{&reference.column1, &reference.column2};
  }

  // As it reads that many lines further on in a fill.
  Reference filled(Reference reference, int distance) const {
    for (Coordinate* end : ends_of(reference)) end->value += end->is_relative() ? distance : 0;
    return reference;
  }

  // Of one on the shifted sheet. Nothing if none of its cells is left.
  std::optional<Reference> moved(Reference reference) const {
    auto [low, high] = ends_of(reference);
    if (low->is_open() || (!high->is_open() && high->value < low->value)) std::swap(low, high);
    if (low->is_open()) return reference;
    if (!high->is_open()) high->value = std::min(moved(high->value) - int{is_deleted(high->value)}, limit() - 1);
    low->value = moved(low->value);
    const bool is_left = low->value < limit() && (high->is_open() || low->value <= high->value);
    return is_left ? std::optional(reference) : std::nullopt;
  }

  bool is_on_shifted_sheet(const Formula& formula, const SyntaxNode& node, int home) const {
    if (node.sheet.begin == node.sheet.end) return home == shift_.sheet;
    return workbook_.find_sheet(formula.sheet_name(node)) == shift_.sheet;
  }

  // Calls visit(node, reference) with what each reference becomes in the cell that far on in a fill.
  template <class Visit>
  void for_each_reference(const Formula& formula, int home, int distance, const Visit& visit) const {
    for (const SyntaxNode& node : formula.nodes) {
      if (node.kind != SyntaxKind::reference) continue;
      const Reference there = filled(formula.references[node.payload], distance);
      visit(node, is_on_shifted_sheet(formula, node, home) ? moved(there) : there);
    }
  }

  void rewrite(const Formula& formula, int home, int distance, Rewriter& rewriter) const {
    for_each_reference(formula, home, distance, [&](const SyntaxNode& node, const std::optional<Reference>& reference) {
      if (reference == formula.references[node.payload]) return;
      if (!reference || !reference->resolve(0, {}, {1, 1})) return rewriter.replace(node.span, "#REF!");
      const Span span{node.sheet.begin == node.sheet.end ? node.span.begin : node.sheet.end + 1, node.span.end};
      rewriter.replace(span, reference_text(*reference, formula.text(span)));
    });
  }

 protected:
  const Shift& shift_;
  const Workbook& workbook_;
};

class Shifter : Mapping {
 public:
  Shifter(const Source& source, const Document& document, const Shift& shift, const std::set<Cell>& outdated)
      : Mapping(shift, document.workbook),
        source_(source),
        document_(document),
        outdated_(outdated),
        rewriter_(source.text) {}

  std::string run() {
    size_t first_header = source_.text.size();
    bool needs_header = false;
    for_each_statement(workbook_, source_, [&](const PlacedStatement& statement) {
      const bool is_kept = is_fill(statement.kind) ? shift_fill(statement) : shift_other(statement);
      if (statement.opens_first_sheet()) (is_kept ? keeps_first_sheet_ : needs_header) = true;
      if (statement.kind != Kind::section) return;
      keeps_first_sheet_ |= workbook_.find_sheet("Sheet1") == statement.cells.sheet && statement.cells.sheet > 0;
      first_header = std::min(first_header, rewriter_.offset_of(lines_with_comment(statement)));
    });
    write_fill();
    // Sheet1 must outlive the last of its cells.
    if (needs_header && !keeps_first_sheet_ && workbook_.sheet_count() > 1) {
      rewriter_.insert(first_header, header_for("Sheet1") + (first_header < source_.text.size() ? "\n" : ""));
    }
    return rewriter_.result();
  }

 private:
  // Cells that hold one relative formula or one input, as it is written for the first of them.
  struct Piece {
    Range cells;
    std::string body;
  };

  // The latest fill, which is not written until it is clear that the next does not join it.
  struct Fill {
    Statement statement;
    string_view text;  // through the last statement that has joined it
    Piece last_written;
    std::vector<Piece> pieces;
    bool is_changed = false;
  };

  string_view lines_with_comment(const Statement& statement) const {
    return whole_lines(source_.text,
                       statement.comment.empty() ? statement.text : scan::spanning(statement.comment, statement.text));
  }

  [[noreturn]] void refuse(const Statement& statement, std::string why) const {
    throw FileError({source_.fault(statement, statement.subject, std::move(why))});
  }

  void require_on_sheet(const Statement& statement, int last) const {
    if (last >= limit()) refuse(statement, "this would be pushed off the largest possible sheet");
  }

  // Its comment stays, and is kept from becoming the help of a function below.
  bool remove(const Statement& statement) {
    const string_view lines = whole_lines(source_.text, statement.text);
    rewriter_.replace(lines, statement.comment.empty() ? "" : "\n");
    removed_up_to_ = rewriter_.offset_of(lines) + lines.size();
    return false;
  }

  // An indented line that comes to stand below a formula would continue it.
  bool keep(const Statement& statement) {
    if (removed_up_to_ && follows_formula_) {
      string_view lines = source_.text.substr(*removed_up_to_, rewriter_.offset_of(statement.text) - *removed_up_to_);
      for (; !lines.empty(); scan::take_line(lines)) rewriter_.replace(scan::take_while(lines, scan::is_blank), "");
    }
    removed_up_to_.reset();
    follows_formula_ = statement.rows.empty() && !formulas_in(statement).empty();
    return true;
  }

  // These give whether the statement is still there.
  bool shift_other(const PlacedStatement& statement) {
    write_fill();
    if (statement.kind == Kind::table) return shift_table(statement);
    if (statement.kind == Kind::name && !shift_.of_rows && !statement.option.empty()) require_same_columns(statement);
    if (!formulas_in(statement).empty()) {
      change_formulas(statement, workbook_.conventions(), moving_references(statement.home()), rewriter_);
      return keep(statement);
    }
    const Cell corner{statement.cells.sheet, statement.cells.top, statement.cells.left};
    if (statement.kind == Kind::stored && outdated_.contains(corner)) return lapse(statement, corner);
    if (statement.kind == Kind::stored && is_beside_outdated(corner)) return remove(statement);
    if (statement.cells.sheet != shift_.sheet) return keep(statement);
    if (is_setting(statement, shift_.of_rows ? "rows" : "columns")) resize(statement);
    if (shift_.of_rows && (is_setting(statement, "hidden") || is_setting(statement, "filtered")))
      shift_hidden_rows(statement);
    if (statement.kind == Kind::table_from) require_unsplit(statement, corner);

    const std::optional<Address> address =
        statement.kind == Kind::set ? std::nullopt : parse_address(statement.subject);
    if (!address) return keep(statement);
    const std::optional<Reference> reference = moved(address->reference);
    if (!reference) return remove(statement);
    const string_view written = statement.subject.substr(sheet_prefix(statement.subject).size());
    if (reference != address->reference) rewriter_.replace(written, reference_text(*reference, written));
    return keep(statement);
  }

  // Without a stored error, an IFERROR around the offline call would give its fallback as if it were the result.
  bool lapse(const Statement& stored, Cell cell) {
    std::optional<Reference> reference = parse_address(stored.subject)->reference;
    if (cell.sheet == shift_.sheet) reference = moved(*reference);
    if (!reference) return remove(stored);
    const string_view prefix = sheet_prefix(stored.subject);
    const std::string address = reference_text(*reference, stored.subject.substr(prefix.size()));
    rewriter_.replace(stored.text, fmt::format("stored {}{}: #N/A", prefix, address));
    return keep(stored);
  }

  // Such a stored value would go on spilling from the error.
  bool is_beside_outdated(Cell cell) const {
    return !workbook_.formula(cell) && (outdated_.contains({cell.sheet, cell.row - 1, cell.column}) ||
                                        outdated_.contains({cell.sheet, cell.row, cell.column - 1}));
  }

  FormulaChange moving_references(int home) const {
    return [this, home](const Formula& formula, Rewriter& rewriter) { rewrite(formula, home, 0, rewriter); };
  }

  void resize(const Statement& setting) {
    const Size size = workbook_.declared_size(shift_.sheet);
    const int old = shift_.of_rows ? size.rows : size.columns;
    if (shift_.first < old) rewriter_.replace(setting.body, std::to_string(std::clamp(moved(old), 1, limit())));
  }

  // Inserted rows are not hidden.
  void shift_hidden_rows(const Statement& setting) {
    const std::vector<HiddenRows> old =
        parse_hidden_rows(unquoted_body(setting), false).value_or(std::vector<HiddenRows>());
    std::vector<HiddenRows> rows;
    for (const HiddenRows& span : old) {
      for (const Lines part :
           {Lines{span.first, std::min(span.last, shift_.first - 1)}, Lines{std::max(span.first, end()), span.last}}) {
        if (part.first > part.last || moved(part.first) >= limit()) continue;
        if (rows.empty() || rows.back().last + 1 != moved(part.first)) rows.push_back({moved(part.first)});
        rows.back().last = std::min(moved(part.last), limit() - 1);
      }
    }
    if (std::ranges::all_of(old, [&](const HiddenRows& span) { return span.last < shift_.first; })) return;
    rewriter_.replace(setting.body, rows.empty() ? "none" : hidden_rows_text(rows, false));
  }

  // A table without a row of headers lists its columns, and nothing says what to call a new one.
  void require_same_columns(const PlacedStatement& name) const {
    const NamedRange* table = workbook_.find_name(name.name(), name.sheet.empty() ? kNoSheet : name.cells.sheet);
    const std::optional<Range> cells =
        table && !table->layout.columns.empty() ? written_range(*table->target, workbook_, table->sheet) : std::nullopt;
    if (!cells || cells->sheet != shift_.sheet || cells->left >= end() || cells->right < shift_.first) return;
    refuse(name,
           "this table's list of columns would no longer fit it; take the list out first, and put it back afterwards");
  }

  void require_unsplit(const Statement& statement, Cell corner) const {
    Lines lines = lines_of(Range::of(corner));
    for (const Range& table : document_.file_tables) {
      if (table.corner() == corner) lines = lines_of(table);
    }
    require_on_sheet(statement, moved(lines.last));
    if (lines.first >= end() || lines.last < shift_.first) return;
    refuse(
        statement,
        fmt::format("the {} of this table are in {}; change that file, or make one file of both with `sheaf convert`",
                    shift_.of_rows ? "rows" : "columns", statement.body));
  }

  bool shift_table(const PlacedStatement& table) {
    const std::optional<Range> cells = covered(table, table.cells.sheet);
    const bool moves = cells && table.cells.sheet == shift_.sheet;
    const Lines lines = moves ? lines_of(*cells) : Lines();
    if (moves && is_deleted(lines.first) && is_deleted(lines.last)) return remove(table);
    keep(table);
    if (moves && moved(lines.first) != lines.first) {
      const Range corner = with_lines(*cells, {moved(lines.first), moved(lines.first)});
      rewriter_.replace(table.subject.substr(sheet_prefix(table.subject).size()), cell_name(corner.top, corner.left));
    }
    if (moves) require_on_sheet(table, moved(lines.last));

    const FormulaChange change = moving_references(table.home());
    int row = table.cells.top - 1;
    for (size_t i = 0; i < table.rows.size(); ++i) {
      const TableRow& line = table.rows[i];
      row += int{!line.is_rule};  // so a rule goes with the row above it
      if (moves && shift_.of_rows && is_deleted(row)) {
        rewriter_.replace(whole_lines(source_.text, line.text), "");
        continue;
      }
      if (moves && shift_.of_rows && shift_.inserts && row == shift_.first && i > 0 && !line.is_rule)
        insert_rows(table, i);
      if (moves && !shift_.of_rows) shift_fields(line, table.cells.left);
      for (size_t index = 0; index < line.fields.size(); ++index) {
        if (moves && !shift_.of_rows && is_deleted(table.cells.left + int(index))) continue;
        change_field(line, line.fields[index], workbook_.conventions(), change, rewriter_);
      }
    }
    return true;
  }

  // Above the table's line of that index, and above any comment on it.
  void insert_rows(const Statement& table, size_t index) {
    const TableRow& below = table.rows[index];
    const string_view indent = scan::spanning(whole_lines(source_.text, below.text), below.text.substr(0, 0));
    std::string empty = std::string(indent) + '|';
    for (size_t i = 0; i < below.fields.size(); ++i) {
      empty.append(display_width(between_bars(below.text, below.fields[i])), ' ') += '|';
    }
    std::string added;
    for (int i = 0; i < shift_.count && shift_.count <= kMostEmptyRows; ++i) added.append(empty) += '\n';
    if (added.empty())
      added =
          fmt::format("table {}{}\n", sheet_prefix(table.subject), cell_name(moved(shift_.first), table.cells.left));
    const string_view above = whole_lines(source_.text, table.rows[index - 1].text);
    rewriter_.insert(rewriter_.offset_of(above) + above.size(), std::move(added));
  }

  void shift_fields(const TableRow& row, int left) {
    const auto bar_before = [&](int index) {
      return rewriter_.offset_of(between_bars(row.text, row.fields[index])) - 1;
    };
    const int first = std::max(shift_.first - left, 0);
    const int count = int(row.fields.size());
    if (first >= count || end() <= left) return;
    if (shift_.inserts) {
      std::string added;
      for (int i = 0; i < shift_.count; ++i) added += row.is_rule ? "| --- " : "|     ";
      return rewriter_.insert(bar_before(first), std::move(added));
    }
    const size_t row_end = rewriter_.offset_of(row.text) + row.text.size();
    const bool takes_last = end() - left >= count;
    rewriter_.replace(bar_before(first), takes_last ? row_end : bar_before(end() - left), takes_last ? "|" : "");
  }

  bool shift_fill(const PlacedStatement& statement) {
    const Piece written{*covered(statement, statement.cells.sheet), std::string(statement.body)};
    std::vector<Piece> pieces = pieces_of(statement, written.cells);
    // Two statements for one cell would clash, and the other has the last word already.
    std::erase_if(pieces, [&](const Piece& piece) {
      return piece.cells.is_cell() && !written.cells.is_cell() && layout().singles.contains(piece.cells.corner());
    });
    if (pieces.empty()) {
      write_fill();
      return remove(statement);
    }
    require_on_sheet(statement, lines_of(pieces.back().cells).last);
    if (joins_fill(statement, written, pieces[0])) {
      fill_->pieces.back().cells = fill_->pieces.back().cells.joined(pieces[0].cells);
      fill_->pieces.insert(fill_->pieces.end(), pieces.begin() + 1, pieces.end());
      fill_->text = scan::spanning(fill_->text, statement.text);
      fill_->last_written = written;
      return fill_->is_changed = true;
    }
    write_fill();
    const bool is_changed = pieces.size() > 1 || pieces[0].cells != written.cells || pieces[0].body != written.body;
    fill_ = {statement, statement.text, written, std::move(pieces), is_changed};
    return keep(statement);
  }

  // Between the lines where the fill itself or one of its references meets an edge of the shift, all cells change
  // alike, unless the end of a range lies in what is deleted.
  std::vector<Piece> pieces_of(const Statement& statement, const Range& cells) const {
    FormulaPtr formula;
    if (statement.kind == Kind::formula)
      formula = std::get<FormulaPtr>(read_formula(statement.body, workbook_.conventions()));
    const bool moves = cells.sheet == shift_.sheet;
    const Lines lines = lines_of(cells);
    const auto new_line = [&](int line) { return moves ? moved(line) : line; };
    std::vector<int> breaks{lines.last + 1};
    const auto add_breaks = [&](int offset) { breaks.insert(breaks.end(), {shift_.first - offset, end() - offset}); };
    if (lines.last > lines.first) {
      add_breaks(0);
      for (Reference reference : formula ? formula->references : std::vector<Reference>()) {
        for (const Coordinate* end : ends_of(reference)) add_breaks(end->value - lines.first);
      }
      std::ranges::sort(breaks);
    }
    const auto relative_form = [&](int line) {
      std::vector<std::optional<Reference>> form;
      if (!formula || lines.last == lines.first) return form;
      for_each_reference(
          *formula, cells.sheet, line - lines.first, [&](const SyntaxNode&, std::optional<Reference> reference) {
            form.push_back(reference ? std::optional(filled(*reference, -new_line(line))) : std::nullopt);
          });
      return form;
    };

    std::vector<Piece> pieces;
    std::vector<std::optional<Reference>> last_form;
    for (int line = lines.first, next = 0; line <= lines.last; line = next) {
      next = *std::ranges::upper_bound(breaks, line);
      if (moves && is_deleted(line)) continue;
      auto form = relative_form(line);
      if (next > line + 1 && relative_form(line + 1) != form) next = line + 1;
      const Range part = with_lines(cells, {new_line(line), new_line(next - 1)});
      if (!pieces.empty() && form == last_form && lines_of(pieces.back().cells).last + 1 == new_line(line)) {
        pieces.back().cells = pieces.back().cells.joined(part);
        continue;
      }
      Rewriter body(statement.body);
      if (formula) rewrite(*formula, cells.sheet, line - lines.first, body);
      pieces.push_back({part, body.result()});
      last_form = std::move(form);
    }
    return pieces;
  }

  // Whether `next` carries on right where `piece` ends, with the same contents.
  bool continues(const Piece& piece, const Piece& next, bool is_formula) const {
    const Lines lines = lines_of(next.cells);
    if (lines.first != lines_of(piece.cells).last + 1 || with_lines(piece.cells, lines) != next.cells) return false;
    if (!is_formula) return piece.body == next.body;
    const auto parsed = [&](const Piece& of) {
      return std::get<FormulaPtr>(read_formula(of.body, workbook_.conventions(), {{of.cells.top, of.cells.left}}));
    };
    return same_when_filled(*parsed(piece), *parsed(next));
  }

  // A deletion joins what an insertion has split: neighbouring lines that were no one fill before, and now are.
  bool joins_fill(const Statement& statement, const Piece& written, const Piece& first) {
    if (shift_.inserts || !fill_ || fill_->statement.kind != statement.kind || fill_->statement.overrides ||
        statement.overrides) {
      return false;
    }
    const Piece& last = fill_->pieces.back();
    const bool is_formula = statement.kind == Kind::formula;
    const auto is_alone = [&](const Range& cells) {
      int count = 0;
      if (cells.is_cell()) layout().blocks.for_each_overlapping(cells, [&](bool /*block*/) { ++count; });
      return count == 0;
    };
    return !(last.cells.is_cell() && first.cells.is_cell()) && fill_->text.end() + 1 == statement.text.begin() &&
           continues(last, first, is_formula) && !continues(fill_->last_written, written, is_formula) &&
           is_alone(fill_->last_written.cells) && is_alone(written.cells);
  }

  void write_fill() {
    if (!fill_ || !fill_->is_changed) return fill_.reset();
    const Statement& statement = fill_->statement;
    const string_view from_subject = scan::spanning(statement.subject, statement.text);
    const string_view sign = from_subject.substr(
        statement.subject.size(), from_subject.size() - statement.subject.size() - statement.body.size());
    std::string text;
    for (const Piece& piece : fill_->pieces) {
      text.append(text.empty() ? "" : "\n").append(sheet_prefix(statement.subject)).append(range_name(piece.cells));
      text.append(sign).append(piece.body);
    }
    rewriter_.replace(scan::spanning(statement.subject, fill_->text), std::move(text));
    fill_.reset();
  }

  // Only a few shifts need to know this, so it is gathered at the first call.
  struct Layout {
    std::set<Cell> singles;       // where the statements for one cell come to be
    RectangleIndex<bool> blocks;  // where the other fills and the tables were
    std::vector<RectangleIndex<bool>::Entry> entries;
  };

  const Layout& layout() {
    if (layout_) return *layout_;
    Layout& layout = layout_.emplace();
    for (const Range& table : document_.file_tables) layout.entries.push_back(layout.blocks.insert(table, true));
    for_each_statement(workbook_, source_, [&](const PlacedStatement& statement) {
      const std::optional<Range> cells = covered(statement, statement.cells.sheet);
      if (!cells) return;
      const int line = lines_of(*cells).first;
      if (!cells->is_cell() || !is_fill(statement.kind)) {
        layout.entries.push_back(layout.blocks.insert(*cells, true));
      } else if (cells->sheet != shift_.sheet) {
        layout.singles.insert(cells->corner());
      } else if (!is_deleted(line)) {
        layout.singles.insert(with_lines(*cells, {moved(line), moved(line)}).corner());
      }
    });
    return layout;
  }

  const Source& source_;
  const Document& document_;
  const std::set<Cell>& outdated_;
  Rewriter rewriter_;
  std::optional<Fill> fill_;
  std::optional<Layout> layout_;
  std::optional<size_t> removed_up_to_;  // if statements were removed since the last that was kept
  bool follows_formula_ = false;
  bool keeps_first_sheet_ = false;
};

}  // namespace

Range Shift::cells() const {
  return of_rows ? Range::of({sheet, first, 0}, {count, kMaxColumns}) : Range::of({sheet, 0, first}, {kMaxRows, count});
}

Shift shift_from(string_view rows_or_columns, bool inserts, const Workbook& workbook, int sheet) {
  const string_view text = is_utf8(rows_or_columns) ? scan::trim(rows_or_columns) : "";
  const string_view prefix = sheet_prefix(text);
  if (!prefix.empty()) sheet = sheet_from(prefix.substr(0, prefix.size() - 1), workbook);
  std::string lines(text.substr(prefix.size()));
  if (lines.find(':') == std::string::npos) lines += ':' + lines;
  const std::optional<Address> address = parse_address(lines);
  const bool of_rows = address && address->reference.column1.is_open() && address->reference.column2.is_open();
  if (!of_rows && !(address && address->reference.row1.is_open() && address->reference.row2.is_open())) {
    throw FileError("", fmt::format("expected whole rows or columns, such as 5:6 or C:C, not \"{}\"", text));
  }
  const Range cells = *address->reference.resolve(sheet, {}, {1, 1});
  return {sheet, of_rows, of_rows ? cells.top : cells.left, of_rows ? cells.rows() : cells.columns(), inserts};
}

std::string shifted(const Source& source, const Document& document, const Shift& shift,
                    const std::set<Cell>& outdated) {
  return Shifter(source, document, shift, outdated).run();
}

bool shift_changes(const NamedFunction& function, const Workbook& workbook, const Shift& shift) {
  const FormulaPtr body = parse_or_spoil(function.body->source, {.decimal_comma = function.body->decimal_comma});
  Rewriter rewriter(body->source);
  Mapping(shift, workbook).rewrite(*body, function.sheet, 0, rewriter);
  return !rewriter.empty();
}

}  // namespace sheaf
