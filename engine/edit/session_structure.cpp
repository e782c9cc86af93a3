// Edits to the structure of a workbook. They rewrite its source and load that again, as SQLite's RENAME does.
#include <fmt/format.h>

#include "engine/edit/file_text.h"
#include "engine/edit/outline.h"
#include "engine/edit/rewrite/rename.h"
#include "engine/edit/rewrite/shift.h"
#include "engine/edit/session.h"
#include "engine/formats/save.h"
#include "engine/formats/sheet/pasted_table.h"

namespace sheaf {
namespace {

[[noreturn]] void refuse_for_included_file() {
  throw FileError(
      "", "an included file would have to change too; make one file of both with `sheaf convert`, and edit that");
}

// A stored result does not outlive the cells that its formula reads.
std::set<Cell> outdated_by_deleting(const Range& cells, Workbook& workbook) {
  if (workbook.stored_values().empty()) return {};
  Workbook trial(workbook);
  trial.fill(cells, {});
  const std::vector<Cell> outdated = trial.cells_with_outdated_values();
  return {outdated.begin(), outdated.end()};
}

}  // namespace

std::string Session::editable_text() {
  if (has_own_source()) return text();
  throw FileError(
      opened_path(),
      "only a .sheet file can have rows or columns inserted or deleted, or things renamed; `sheaf convert` makes one");
}

// What the files that the text includes hold, as one source. An edit leaves them alone if it leaves that alone.
std::string Session::included_text(const std::string& text) {
  if (document().files.empty()) return "";
  std::string lines;
  bool includes = false;
  for_each_statement(workbook(), {source_path(), text}, [&](const PlacedStatement& statement) {
    includes |= statement.kind == StatementKind::include;
    if (statement.kind == StatementKind::include || is_setting(statement, "locale"))
      lines.append(statement.text) += '\n';
  });
  return includes ? write_sheet(*load(lines)).bytes : "";
}

void Session::shift(std::string_view rows_or_columns, bool inserts) {
  std::string old = editable_text();
  if (old.find('\t') != std::string::npos) old = with_bars(old);
  const Shift shift = shift_from(rows_or_columns, inserts, workbook(), sheet());
  for (const NamedFunction* function : workbook().functions()) {
    if (function->library.empty() || !shift_changes(*function, workbook(), shift)) continue;
    throw FileError("", fmt::format("{} of {} refers to cells that would move, and that is another file; `sheaf "
                                    "functions` prints it, to copy into this one",
                                    function->name, function->library));
  }
  const std::string included = included_text(old);
  if (shifted({"", included}, document(), shift) != included) refuse_for_included_file();
  const std::set<Cell> outdated = inserts ? std::set<Cell>() : outdated_by_deleting(shift.cells(), workbook());
  std::string changed = shifted({source_path(), old}, document(), shift, outdated);
  if (changed != old) replace_text(std::move(changed));
}

void Session::insert(std::string_view rows_or_columns) { shift(rows_or_columns, /*inserts=*/true); }
void Session::remove(std::string_view rows_or_columns) { shift(rows_or_columns, /*inserts=*/false); }

void Session::rename(std::string_view old_name, std::string_view new_name) {
  const std::string old = editable_text();
  const Symbol symbol = symbol_from(old_name, workbook());
  const std::string name = new_name_from(new_name, symbol, workbook());
  Rewriter rewriter(old);
  for (TextEdit& edit : rename_edits({source_path(), old}, workbook(), symbol, name)) {
    rewriter.replace(edit.begin, edit.end, std::move(edit.text));
  }
  const std::string included = included_text(old);
  if (!included.empty() && mentions({"", included}, workbook(), symbol)) refuse_for_included_file();
  const bool is_current_sheet = symbol.sheet == sheet();
  replace_text(rewriter.result());
  if (is_current_sheet) sheet_ = name;
}

}  // namespace sheaf
