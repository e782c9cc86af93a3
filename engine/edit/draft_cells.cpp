// How a draft takes in fills and tables that overlap those that it has. Its ranges are all on sheet 0.
#include "engine/edit/cell_text.h"
#include "engine/edit/draft.h"
#include "engine/formats/input.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

Statement only_statement(string_view lines) { return std::move(parse_statements({"", lines})[0]); }

Range intersection(const Range& a, const Range& b) {
  return {a.sheet, std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
          std::min(a.right, b.right)};
}

// Takes `hole` out of the pieces, and gives the parts of it that they had.
std::vector<Range> cut_out(std::vector<Range>& pieces, const Range& hole) {
  std::vector<Range> taken;
  for (const Range& piece : std::exchange(pieces, {})) {
    if (piece.overlaps(hole)) taken.push_back(intersection(piece, hole));
    for (const Range& rest : without(piece, hole)) pieces.push_back(rest);
  }
  return taken;
}

bool has_empty_field(const Statement& table, int columns) {
  return std::ranges::any_of(table.rows, [&](const TableRow& row) {
    return !row.is_rule && (std::ssize(row.fields) < columns || std::ranges::any_of(row.fields, &string_view::empty));
  });
}

bool has_formula(const Statement& statement) {
  return statement.kind == Kind::formula || std::ranges::any_of(statement.rows, [](const TableRow& row) {
           return std::ranges::any_of(row.fields, is_formula_input);
         });
}

}  // namespace

// Gives whether the draft now means what applying the statement to the workbook does.
bool Draft::put_cells(const Statement& statement, string_view sheet) {
  const Slot added = slot_for(statement, sheet);
  if (statement.kind == Kind::table_from || !added.cells) {
    place(statement, sheet);
    return false;
  }
  bool is_same = true;
  if (statement.kind == Kind::table) {
    // An empty field shows what an included file has there, and no longer what this one had.
    const auto meets_it = [&](const Range& table) { return table.overlaps(*added.cells); };
    is_same =
        !has_empty_field(statement, added.cells->columns()) ||
        (overlapping(*added.cells, added.sheet).empty() && std::ranges::none_of(file_tables(added.sheet), meets_it));
    if (const std::optional<Place> old = file_table_at(*added.cells, added.sheet)) {
      Slot stand_in = at(*old);  // so that the new table takes its place
      stand_in.kind = Kind::table;
      write(*old, std::move(stand_in));
      is_same = false;
    }
  }
  place_cells(statement, sheet);
  return is_same;
}

void Draft::write_cells(string_view lines, string_view sheet) {
  const Statement statement = only_statement(lines);
  place_cells(statement, sheet);
  if (statement.kind != Kind::table || !has_any(Kind::include)) return;
  const Range cells = *covered(statement, 0);
  const CellText written(statement, document_->workbook.conventions());
  for (int row = cells.top; row <= cells.bottom; ++row) {
    for (int column = cells.left; column <= cells.right; ++column) {
      if (written.input_at(row, column).empty()) place_singles(written, Range::of({0, row, column}), sheet);
    }
  }
}

void Draft::place_cells(const Statement& statement, string_view section_sheet) {
  const Range cells = *covered(statement, 0);
  if (cells.is_cell() && is_fill(statement.kind)) return place_single(statement, section_sheet);
  const string_view sheet = statement.sheet.empty() ? section_sheet : statement.sheet;
  const std::string folded = fold_case(sheet);

  std::vector<Range> rest{cells};
  std::vector<std::pair<Place, Range>> fields;
  for (const Place old : overlapping(cells, folded)) {
    const Range other = *at(old).cells;
    if (at(old).kind == Kind::table_from || cells.contains(other)) continue;
    if (is_fill(at(old).kind)) {
      split_fill(old, cells);
    } else {
      for (const Range& shared : cut_out(rest, other)) fields.emplace_back(old, shared);
    }
  }
  std::vector<Range> singles;
  for (const Range& table : file_tables(sheet)) {
    const std::optional<Place> own = file_table_at(table, folded);
    if (own && cells.contains(table)) {
      take_out(*own, false);
    } else if (own || (has_formula(statement) && has_any(Kind::include))) {
      for (const Range& shared : cut_out(rest, table)) singles.push_back(shared);
    }
  }
  if (fields.empty() && singles.empty()) return void(place(statement, section_sheet));

  for (const Place old : replaced_by(slot_for(statement, section_sheet))) take_out(old, false);
  const CellText written(statement, document_->workbook.conventions());
  if (!statement.comment.empty()) {
    write(place_for(statement, {}, sheet), {.gap = std::string(statement.comment) + '\n'});
  }
  for (const Range& piece : rest) place(only_statement(written.part(piece)), sheet);
  for (const auto& [table, shared] : fields) write_fields(table, written, shared, sheet);
  for (const Range& shared : singles) place_singles(written, shared, sheet);
}

// A table is rewritten only when the text is asked for, or else each cell would cost as much as the whole table.
void Draft::place_single(const Statement& statement, string_view sheet) {
  const Slot added = slot_for(statement, sheet);
  const auto holds_it = [&](const Range& table) { return table.contains(*added.cells); };
  if (statement.kind == Kind::formula && !statement.overrides &&
      std::ranges::any_of(file_tables(added.sheet), holds_it)) {
    const std::string marked = "override " + std::string(statement.text);
    Statement meant = only_statement(marked);
    meant.comment = statement.comment;
    return void(place(meant, sheet));
  }
  bool is_in_table = false;
  bool has_own_line = false;
  for (const Place old : overlapping(*added.cells, added.sheet)) {
    is_in_table |= at(old).kind == Kind::table && !at(old).cells->is_cell();
    has_own_line |= is_fill(at(old).kind) && !at(old).is_field;
  }
  const Place where = place(statement, sheet);
  const bool must_hide_included = statement.body.empty() && has_any(Kind::include);
  if (!is_in_table || has_own_line || must_hide_included || statement.overrides || !statement.comment.empty() ||
      at(where).is_field)
    return;
  Slot field = at(where);
  field.is_field = true;
  write(where, std::move(field));
}

void Draft::place_singles(const CellText& written, const Range& cells, string_view sheet) {
  for (int column = cells.left; column <= cells.right; ++column) {
    for (int row = cells.top; row <= cells.bottom; ++row) {
      place_single(only_statement(fill_statement(cell_name(row, column), written.input_at(row, column))), sheet);
    }
  }
}

void Draft::write_fields(Place table, const CellText& written, const Range& cells, string_view sheet) {
  const bool has_include = has_any(Kind::include);
  std::vector<Field> fields;
  for (int row = cells.top; row <= cells.bottom; ++row) {
    for (int column = cells.left; column <= cells.right; ++column) {
      std::optional<std::string> field = as_field(written.input_at(row, column));
      // Over an included file, a blank needs a statement of its own, and so may a formula.
      if (field && !(has_include && (field->empty() || is_formula_input(*field)))) {
        fields.push_back({{row, column}, std::move(*field)});
      } else {
        place_singles(written, Range::of({0, row, column}), sheet);
      }
    }
  }
  Slot changed = at(table);
  changed.lines = with_fields(changed.lines, fields);
  write(table, std::move(changed));
}

// The first piece keeps the fill's place and comment.
void Draft::split_fill(Place fill, const Range& hole) {
  const Slot old = at(fill);
  const Statement statement = only_statement(old.lines);
  const CellText written(statement, document_->workbook.conventions());
  const string_view prefix = statement.subject.substr(0, statement.subject.rfind('!') + 1);
  const auto is_single = [&](Place place) { return is_fill(at(place).kind) && at(place).cells->is_cell(); };
  bool is_first = true;
  for (const Range& cells : without(*old.cells, hole)) {
    // Two statements for one cell would clash, and the other has the last word already.
    if (cells.is_cell() && std::ranges::any_of(overlapping(cells, old.sheet), is_single)) continue;
    Slot piece = is_first ? old : Slot{.kind = old.kind, .names_sheet = old.names_sheet, .sheet = old.sheet};
    piece.lines = written.part(cells, prefix);
    piece.cells = cells;
    write(std::exchange(is_first, false) ? fill : new_place(fill.section), std::move(piece));
  }
  if (is_first) take_out(fill, false);
}

void Draft::clear(Range cells, string_view sheet) {
  cells.sheet = 0;
  for (const Place old : overlapping(cells, fold_case(sheet))) {
    if (at(old).kind == Kind::table_from) continue;
    if (cells.contains(*at(old).cells)) {
      take_out(old, false);
    } else if (is_fill(at(old).kind)) {
      split_fill(old, cells);
    }
  }
}

std::vector<Range> Draft::file_tables(string_view sheet) const {
  const std::optional<int> index = document_->workbook.find_sheet(sheet);
  std::vector<Range> tables;
  for (Range table : document_->file_tables) {
    if (std::exchange(table.sheet, 0) == index) tables.push_back(table);
  }
  return tables;
}

// The draft's own `table ... from` whose first cell is that of `cells`.
std::optional<Draft::Place> Draft::file_table_at(const Range& cells, const std::string& folded_sheet) const {
  for (const Place place : overlapping(Range::of(cells.corner()), folded_sheet)) {
    if (at(place).kind == Kind::table_from) return place;
  }
  return std::nullopt;
}

// Gives the new lines of those tables, and no lines for the statements that became their fields.
std::map<Draft::Place, std::string> Draft::tables_with_new_fields() const {
  std::map<Place, std::string> changed;
  std::map<Place, std::vector<Field>> tables;
  for (size_t section = 0; section < sections_.size(); ++section) {
    for (size_t index = 0; index < sections_[section].slots.size(); ++index) {
      const Slot& slot = at({section, index});
      if (!slot.is_field) continue;
      const Statement single = only_statement(slot.lines);
      std::optional<std::string> field = as_field((slot.kind == Kind::formula ? "=" : "") + std::string(single.body));
      for (const Place table : overlapping(*slot.cells, slot.sheet)) {
        if (!field || at(table).kind != Kind::table) continue;
        tables[table].push_back({{slot.cells->top, slot.cells->left}, *field});
        changed[{section, index}] = "";
      }
    }
  }
  for (auto& [table, fields] : tables) {
    std::ranges::sort(fields, {}, &Field::cell);
    changed[table] = with_fields(at(table).lines, fields);
  }
  return changed;
}

}  // namespace sheaf
