#include "apps/cli/repl/session.h"

#include <fmt/core.h>

#include <filesystem>

#include "apps/cli/command.h"
#include "apps/cli/files.h"
#include "apps/cli/libraries.h"
#include "apps/cli/repl/answer.h"
#include "apps/cli/terminal.h"
#include "engine/edit/file_text.h"
#include "engine/edit/request.h"
#include "engine/formats/input.h"
#include "engine/formats/json.h"
#include "engine/formats/loading.h"
#include "engine/formats/scan.h"
#include "engine/value/locale/conventions.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

using Kind = StatementKind;
constexpr int64_t kMostCellsSpeltOut = 100'000;

bool is_fill(const Statement& statement) { return statement.kind == Kind::input || statement.kind == Kind::formula; }

bool names_a_file(const Statement& statement) {
  return statement.kind == Kind::include || statement.kind == Kind::table_from ||
         (statement.kind == Kind::use && statement.body.starts_with('"'));
}

// A sheet in hand never shrinks, but one that is loaded is only as large as its contents.
bool may_shrink(const Statement& statement, const Workbook& workbook, int sheet) {
  if (statement.kind != Kind::input || !statement.body.empty()) return false;
  sheet = workbook.find_sheet(statement.sheet).value_or(sheet);
  const Size size = workbook.sheet_size(sheet);
  const Size declared = workbook.declared_size(sheet);
  return (size.rows > declared.rows && statement.cells.bottom + 1 >= size.rows) ||
         (size.columns > declared.columns && statement.cells.right + 1 >= size.columns);
}

// Whether only the whole draft can show that the statement is at fault: a library may limit a function's parameters,
// and under a decimal comma, one formula that is spelt as in en-US makes the commas of others ambiguous.
bool may_clash(const Statement& statement, const Workbook& workbook) {
  const NamedFunction* old = statement.kind == Kind::function ? workbook.find_function(statement.subject) : nullptr;
  if (old && old->parameters.size() != statement.parameters.size()) return true;
  if (workbook.conventions().locale().decimal_mark != ',' || statement.kind == Kind::input) return false;
  std::vector<std::string_view> parts{statement.subject, statement.body};
  for (const TableRow& row : statement.rows) {
    for (const std::string_view field : row.fields) {
      if (is_formula_input(field)) parts.push_back(field.substr(1));
    }
  }
  return std::ranges::any_of(parts, [](std::string_view part) {
    return part.find_first_of(",.") != std::string_view::npos && parse_or_spoil(part)->fault.empty();
  });
}

// The lines of a draft have no numbers that the user could know.
FileError without_places(const FileError& error, const std::string& path) {
  std::vector<Diagnostic> faults = error.faults();
  for (Diagnostic& fault : faults) {
    if (fault.place.file == path || fault.place.file.empty()) fault.place = {"", 0, fault.place.column};
  }
  return FileError(std::move(faults));
}

// The text of the file `from` as it must read in the file `to`, to name the same files.
std::string moved(std::string_view text, const std::string& from, const std::string& to) {
  namespace fs = std::filesystem;
  // `..` leads out of the real folder, and not out of a link to it.
  const auto folder_of = [](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path).parent_path()); };
  if (folder_of(from) == folder_of(to)) return std::string(text);
  std::string result;
  for (const Statement& statement : parse_statements({from, text})) {
    if (!names_a_file(statement) || statement.body.starts_with("\"/")) continue;
    const fs::path file = resolve_path(statement.body, from);
    result += scan::take(text, size_t(statement.body.data() - text.data()));
    result += json_string((folder_of(file) / file.filename()).lexically_relative(folder_of(to)).string());
    scan::take(text, statement.body.size());
  }
  return result.append(text);
}

// What references above all headers mean.
const std::string& first_sheet_of(const Workbook& workbook) {
  return workbook.sheet_name(workbook.find_sheet("Sheet1").value_or(0));
}

}  // namespace

Session::Session(const std::optional<std::string>& path, LoadOptions options)
    : options_(std::move(options)), opened_path_(path.value_or("")) {
  options_.read_file = [files = files_, read = options_.read_file](const std::string& name) {
    const auto known = files->find(name);
    return known != files->end() ? known->second : (*files)[name] = read(name);
  };
  if (path && file_type(*path) == FileType::sheet) {
    own_path_ = *path;
    bytes_on_disk_ = read_file(*path);
    std::string storage;
    saved_text_ = sheet_text(bytes_on_disk_, *path, options_, storage);
    if (!saved_text_.empty() && !saved_text_.ends_with('\n')) saved_text_ += '\n';
  } else if (path) {
    saved_text_ = fmt::format("include {}\n", json_string(*path));
  }
  try {
    load(saved_text_);
  } catch (const FileError& error) {
    throw own_path_.empty() ? without_places(error, draft_path()) : error;
  }
  draft_ = std::make_unique<Draft>(saved_text_, first_sheet_of(workbook()));
  sheet_ = workbook().sheet_name(0);
  if (options_.locale) adopt_locale();
  for (const std::string& notice : document_->notices) print_note(notice);
}

// What is typed from now on is read in the locale of the option, so a saved file must say so. That would change the
// meaning of formulas that the file spells with the other decimal mark.
void Session::adopt_locale() {
  const std::optional<Locale> own = stated_locale({own_path_, saved_text_});
  if (own && own->decimal_mark != workbook().conventions().locale().decimal_mark) {
    why_read_only_ = fmt::format("{} is spelt for {}; open it without --locale to edit it", own_path_, own->name);
    return;
  }
  draft_->put(parse_statements({"", "set locale " + *options_.locale})[0], sheet_);
  saved_text_ = text();
}

std::string Session::draft_path() const { return own_path_.empty() ? "untitled.sheet" : own_path_; }

Document& Session::document() {
  if (is_stale_) reload();
  return *document_;
}

const std::optional<Value>& Session::answer() {
  document();
  return answer_;
}

void Session::take_answer_from(Session& other) {
  if (other.answer_) answer_ = carried_over(*other.answer_, other.document_->workbook, workbook());
}

void Session::recover() {
  answer_.reset();
  document_.reset();
  is_stale_ = true;
  reload();
}

void Session::load(const std::string& text) {
  auto loaded = std::make_unique<Document>(load_bytes(text, draft_path(), standard_functions(), options_));
  if (opened_path_.empty()) lend_libraries(loaded->workbook);
  if (answer_) answer_ = carried_over(*answer_, document_->workbook, loaded->workbook);
  const std::unique_ptr<Document> old = std::exchange(document_, std::move(loaded));
  is_stale_ = false;
  for (const std::string& notice : document_->notices) {
    if (old && std::ranges::find(old->notices, notice) == old->notices.end()) print_note(notice);
  }
}

void Session::reload() {
  load(text());
  draft_->set_first_sheet(first_sheet_of(workbook()));
  // An empty Sheet1 gives way to the sheets of an included file.
  if (!workbook().find_sheet(sheet_)) sheet_ = workbook().sheet_name(0);
}

std::vector<Expectation> Session::enter(std::string_view statements) {
  document();
  Checkpoint before{draft_->version(), sheet_};
  std::vector<Expectation> added;
  try {
    std::string storage;
    const std::vector<Statement> parsed = parse_statements({"", sheet_text(statements, "", {}, storage)});
    std::string lines;
    bool is_in_place = true;
    for (const Statement& statement : parsed) {
      const std::optional<std::string> more = put(statement, before);
      is_in_place = is_in_place && more && (parsed.size() == 1 || is_fill(statement));
      lines += more.value_or("");
    }
    added =
        is_in_place ? apply(lines, parsed.size() != 1 || parsed[0].kind == Kind::table) : reload_for(parsed, before);
  } catch (const FileError& error) {
    restore(std::move(before));
    throw without_places(error, draft_path());
  } catch (...) {
    restore(std::move(before));
    throw;
  }
  if (draft_->version() != before.version || !before.files.empty()) checkpoints_.push_back(std::move(before));
  return added;
}

// Gives the lines to apply to the workbook, unless the whole draft must be loaded.
std::optional<std::string> Session::put(const Statement& statement, Checkpoint& before) {
  if (statement.kind == Kind::section) {
    sheet_ = unquoted_body(statement);
    if (workbook().find_sheet(sheet_)) return "";
  }
  if (!why_read_only_.empty()) throw UsageError(why_read_only_);
  // Naming a file again is how one asks for its new contents.
  if (names_a_file(statement)) before.files.insert(files_->extract(resolve_path(statement.body, draft_path())));
  std::optional<std::string> lines = draft_->put(statement, sheet_);
  return may_clash(statement, workbook()) || may_shrink(statement, workbook(), sheet()) ? std::nullopt : lines;
}

// The lines are given no file, as their numbers are not those of the draft.
std::vector<Expectation> Session::apply(const std::string& lines, bool may_fail_midway) {
  if (lines.empty()) return {};
  std::vector<Expectation>& expectations = document_->expectations;
  const ptrdiff_t known = std::ssize(expectations);
  const int section = sheet();
  is_stale_ = may_fail_midway;
  apply_statements(*document_, lines, "", section, options_);
  is_stale_ = false;
  return {expectations.begin() + known, expectations.end()};
}

std::vector<Expectation> Session::reload_for(const std::vector<Statement>& statements, const Checkpoint& before) {
  const Statement& last = statements.back();
  try {
    reload();
  } catch (const FileError& error) {
    const bool overlaps = error.faults().size() > 1;  // such a fault shows both lines
    if (!overlaps || statements.size() != 1 || !is_fill(last) || last.cells.size().count() > kMostCellsSpeltOut) throw;
    draft_->go_back_to(before.version);
    spell_out(last);
    reload();
  }
  // The draft has it already, but the caller wants it alone.
  return last.kind == Kind::expect ? apply(std::string(last.text), false) : std::vector<Expectation>();
}

// Cell by cell, as only single cells may cover part of another fill or of a table.
void Session::spell_out(const Statement& fill) {
  const Range& cells = fill.cells;
  FormulaPtr formula;
  if (fill.kind == Kind::formula) formula = formula_from(fill.body, workbook(), {cells.top, cells.left});
  const std::string prefix = fill.sheet.empty() ? "" : quote_sheet(fill.sheet) + "!";
  std::string lines = fill.comment.empty() ? "" : fmt::format("{}\n", fill.comment);
  for (int column = cells.left; column <= cells.right; ++column) {
    for (int row = cells.top; row <= cells.bottom; ++row) {
      lines += prefix + cell_name(row, column);
      lines += formula ? fmt::format(" = {}\n", source_at(*formula, {row, column})) : fmt::format(": {}\n", fill.body);
    }
  }
  draft_->clear_under(fill, sheet_);
  for (const Statement& cell : parse_statements({"", lines})) draft_->put(cell, sheet_);
}

void Session::restore(Checkpoint checkpoint) {
  draft_->go_back_to(checkpoint.version);
  sheet_ = std::move(checkpoint.sheet);
  for (auto& [path, bytes] : checkpoint.files) (*files_)[path] = std::move(bytes);
}

bool Session::undo() {
  if (checkpoints_.empty()) return false;
  restore(std::move(checkpoints_.back()));
  checkpoints_.pop_back();
  is_stale_ = true;
  return true;
}

bool Session::would_overwrite(const std::string& path) const {
  return file_exists(path) && (own_path_.empty() || read_file(path) != bytes_on_disk_);
}

// A file has only the libraries that it names.
void Session::use_libraries_that_it_needs() {
  std::set<std::string> libraries;
  const std::string draft = text();
  for (const Statement& statement : parse_statements({"", draft})) {
    for (std::string_view rest = statement.text; statement.kind != Kind::input && !rest.empty();) {
      const std::string_view word = scan::take_while(rest, scan::is_word);
      const NamedFunction* function = workbook().find_function(word);
      if (function && find_library_function(word) && !function->library.empty() && rest.find_first_of("(,;)") == 0) {
        libraries.insert(find_library_function(word)->library);
      }
      scan::take(rest, 1);
    }
  }
  for (const std::string& library : libraries) {
    try {
      enter("use " + library);
    } catch (const FileError& error) {
      print_note(fmt::format("The file is saved without the line `use {}`, which it needs: {}", library, error.what()));
    }
  }
}

void Session::save(const std::string& path) {
  if (file_type(path) != FileType::sheet) {
    throw FileError(path, "the REPL saves .sheet files; `sheaf convert` turns one into other formats");
  }
  if (opened_path_.empty()) use_libraries_that_it_needs();
  const std::string first_sheet = first_sheet_of(workbook());
  std::string saved = moved(text(), draft_path(), path);
  std::string bytes = in_style_of(bytes_on_disk_, saved);
  write_file(path, bytes);
  // Earlier drafts name their files from the old folder.
  if (saved != text()) {
    draft_ = std::make_unique<Draft>(saved, first_sheet);
    checkpoints_.clear();
  }
  saved_text_ = std::move(saved);
  bytes_on_disk_ = std::move(bytes);
  own_path_ = path;
}

}  // namespace sheaf::cli
