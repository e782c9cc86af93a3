// Cells copied from a spreadsheet and pasted under `table`: a line for each row, with tabs between the fields. A field
// with a tab or a line break in it stands in double quotes, as in CSV.
#pragma once

#include "engine/formats/sheet/statement.h"

namespace sheaf {

struct PastedRows {
  std::vector<TableRow> rows;
  bool has_open_quote = false;  // whether a field starts with a quote that more text might close
};

// `text` starts on `line`, below the word `table`. The rows end at an empty line or a statement.
PastedRows read_pasted_rows(std::string_view text, int line);

inline bool is_pasted(const Statement& table) { return !table.rows.empty() && !table.rows[0].text.starts_with('|'); }

// The fields of a text that holds nothing but pasted rows, so that every line is one.
std::vector<std::vector<std::string_view>> pasted_fields(std::string_view text);

// The input that a pasted field stands for.
std::string pasted_input(std::string_view field);

// The text, whose lines end in \n, with each pasted table between bars. Whatever rewrites a table takes it in this
// form.
std::string with_bars(std::string_view text);

}  // namespace sheaf
