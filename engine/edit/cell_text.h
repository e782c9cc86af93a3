// The statements that fill cells, as text: what they say of one cell or of some, and a table with other fields.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/formats/sheet/statement.h"
#include "engine/syntax/rewriter.h"

namespace sheaf {

inline bool is_fill(StatementKind kind) { return kind == StatementKind::input || kind == StatementKind::formula; }
inline bool is_table(StatementKind kind) { return kind == StatementKind::table || kind == StatementKind::table_from; }
inline bool fills_cells(StatementKind kind) { return is_fill(kind) || is_table(kind); }

// What a statement fills, on the sheet given. Of a table from a file, only the first cell is known.
std::optional<Range> covered(const Statement& statement, int sheet);

// Up to four rectangles that make up `cells` without `hole`.
std::vector<Range> without(const Range& cells, const Range& hole);

// `A1:B2: input`, or `A1:B2 = formula` for an input that starts with `=`. It has its line end.
std::string fill_statement(std::string_view address, std::string_view input);

// A fill or an inline table, which must have loaded without a fault and must outlive this.
class CellText {
 public:
  CellText(const Statement& statement, const Conventions& conventions);

  // What one would type into that cell.
  std::string input_at(int row, int column) const;
  // The statement for just some of the cells, with its line end. `prefix` is a sheet and its `!`, or empty.
  std::string part(const Range& cells, std::string_view prefix = {}) const;

 private:
  std::string_view field_at(int row, int column) const;

  const Statement& statement_;
  FormulaPtr formula_;
  std::vector<const TableRow*> rows_;
};

// An input as a table spells it, unless a table cannot hold it.
std::optional<std::string> as_field(std::string_view input);

// A field of that row with the spaces around it.
std::string_view between_bars(std::string_view row, std::string_view field);

// Takes up the spaces around the field, but for one on each side, so that the next bar stays where it is if it can.
void replace_field(Rewriter& rewriter, std::string_view row, std::string_view field, const std::string& text);

struct Field {
  Position cell;
  std::string text;
};

// `lines` are one table, and the fields lie within it, row by row. Its bars stay in line where a new field fits.
std::string with_fields(std::string_view lines, std::span<const Field> fields);

}  // namespace sheaf
