// Edits that come as the statements of a .sheet file.
#include "engine/edit/cell_text.h"
#include "engine/edit/edit.h"
#include "engine/edit/file_text.h"
#include "engine/edit/rewrite/respell.h"
#include "engine/formats/input.h"
#include "engine/formats/loading.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/formats/spelling.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

// Up to here, looking through the unwritten cells is quicker than writing them.
constexpr size_t kMostUnwrittenSearched = 256;

// Under a decimal comma, one formula of a file that is spelt as in en-US makes the commas of the others ambiguous.
bool may_be_ambiguous(const Statement& statement, const Workbook& workbook) {
  if (workbook.conventions().locale().decimal_mark != ',') return false;
  return std::ranges::any_of(formulas_in(statement), [](string_view part) {
    return part.find_first_of(",.") != string_view::npos && parse_or_spoil(part)->fault.empty();
  });
}

// A sheet in hand never shrinks, but one that is loaded is only as large as its contents.
bool may_shrink(const Statement& statement, const Workbook& workbook, int sheet) {
  if (statement.kind != Kind::input || !statement.body.empty()) return false;
  const Range& cells = statement.cells;
  const Size size = workbook.entered_size(sheet);
  const Size declared = workbook.declared_size(sheet);
  const auto ends_at = [](int first, int last, int edge) { return first < edge && last + 1 >= edge; };
  return (size.rows > declared.rows && ends_at(cells.top, cells.bottom, size.rows)) ||
         (size.columns > declared.columns && ends_at(cells.left, cells.right, size.columns));
}

// The cells that use a stored result in the new workbook, although their formula or what it reads was another.
std::vector<Cell> outdated_since(Workbook& old, Workbook& now) {
  const auto reading = [](Workbook& workbook, Cell cell) {
    std::vector<Value> read;
    const FormulaPtr formula = workbook.formula(cell);
    if (!formula) return read;
    read.emplace_back(spell(*formula, {cell.row, cell.column}, Spelling::strict));
    for (const Range& range : workbook.precedents(cell)) read.push_back(workbook.values(range));
    return read;
  };
  std::vector<Cell> cells = now.cells_using_stored_values();
  std::erase_if(cells, [&](Cell cell) {
    const std::optional<int> sheet = old.find_sheet(now.sheet_name(cell.sheet));
    const std::vector<Value> before = sheet ? reading(old, {*sheet, cell.row, cell.column}) : std::vector<Value>();
    return before.empty() || std::ranges::equal(before, reading(now, cell), identical);
  });
  return cells;
}

// The lines of a draft have no numbers that the user could know.
FileError without_places(const FileError& error, const std::string& path) {
  std::vector<Diagnostic> faults = error.faults();
  for (Diagnostic& fault : faults) {
    if (fault.place.file == path || fault.place.file.empty()) fault.place = {"", 0, fault.place.column};
  }
  return FileError(std::move(faults));
}

// Calls visit(statement, sheet) with the name of the sheet whose section each is in. Gives the last of those.
template <class Visit>
std::string in_sections(std::span<const Statement> statements, std::string sheet, const Visit& visit) {
  for (const Statement& statement : statements) {
    if (statement.kind == Kind::section) sheet = unquoted_body(statement);
    visit(statement, sheet);
  }
  return sheet;
}

std::optional<int> target_sheet(const Statement& statement, const std::string& section, const Workbook& workbook) {
  return workbook.find_sheet(statement.sheet.empty() ? section : statement.sheet);
}

void add_snapshot(const Statement& statement, int sheet, const Document& document, std::vector<Snapshot>& snapshots) {
  const Workbook& workbook = document.workbook;
  const std::string name(statement.subject.substr(statement.subject.rfind('!') + 1));
  if (statement.kind == Kind::function) snapshots.push_back(snapshot_function(workbook, name));
  if (statement.kind == Kind::use) snapshots.push_back(snapshot_functions(workbook));
  if (statement.kind == Kind::set) snapshots.push_back(snapshot_settings(workbook, sheet));
  if (statement.kind == Kind::expect)
    snapshots.push_back(snapshot_expectations(document, document.expectations.size()));
  if (statement.kind == Kind::name) {
    snapshots.push_back(snapshot_name(workbook, name, statement.sheet.empty() ? kNoSheet : sheet));
  }
  const std::optional<Range> cells = covered(statement, sheet);
  if (cells && cells->bottom < kMaxRows && cells->right < kMaxColumns) {
    snapshots.push_back(snapshot_cells(workbook, *cells));
  }
}

}  // namespace

std::vector<Expectation> Session::enter(string_view statements) {
  try {
    return take(statements, Manner::entered);
  } catch (const FileError& error) {
    throw without_places(error, source_path());
  }
}

void Session::apply(string_view statements) { take(statements, Manner::applied); }

std::vector<Expectation> Session::take(string_view text, Manner manner) {
  std::string storage;
  const std::string path = manner == Manner::applied ? source_path() : "";
  text = sheet_text(text, path, {}, storage);
  std::vector<Statement> statements = parse_statements({path, text});
  if (std::ranges::any_of(statements, is_pasted)) {
    text = storage = with_bars(text);
    statements = parse_statements({path, text});
  }
  const std::string first = workbook().sheet_name(manner == Manner::entered ? sheet() : 0);
  bool is_in_place = true;
  bool changes_anything = false;
  bool meets_unwritten = unwritten_.size() > kMostUnwrittenSearched;
  const std::string last = in_sections(statements, first, [&](const Statement& statement, const std::string& section) {
    const std::optional<int> sheet = target_sheet(statement, section, workbook());
    changes_anything |= statement.kind != Kind::section || !sheet;
    is_in_place = is_in_place && can_apply_in_place(statement, sheet);
    if (manner == Manner::entered) {
      for (const string_view formula : formulas_in(statement)) require_own_spelling(formula, workbook());
    }
    const std::optional<Range> cells = covered(statement, sheet.value_or(kNoSheet));
    meets_unwritten =
        meets_unwritten ||
        (cells && std::ranges::any_of(unwritten_, [&](const auto& entry) { return entry.first.overlaps(*cells); }));
  });

  std::vector<Expectation> added;
  if (changes_anything) open_draft();
  if (changes_anything && !why_read_only_.empty()) {
    // A host may go on with such a workbook, as long as it does not ask for the source.
    if (manner == Manner::entered || options_.history > 0) throw FileError("", why_read_only_);
    ++cells_changed_;
    apply_statements(document(), text, path, 0, reading_options());
  } else if (changes_anything) {
    if (meets_unwritten) write_unwritten();
    make_edit([&](Edit& edit) {
      const ptrdiff_t known = std::ssize(document_->expectations);
      if (is_in_place && apply_in_place(text, statements, manner, edit)) {
        added.assign(document_->expectations.begin() + known, document_->expectations.end());
        return;
      }
      edit.log = draft_->take_log();
      take_back(edit);
      edit = {.sheet = sheet_, .epoch = epoch_};
      write_unwritten();
      lapse_stored(workbook().cells_with_outdated_values());
      for (const Statement& statement : statements) {
        if (manner != Manner::applied || !is_setting(statement, "locale") || options_.load.locale || edit.draft)
          continue;
        std::string same = respelt({source_path(), with_bars(draft_->text())}, workbook(), unquoted_body(statement));
        edit.draft = std::exchange(draft_, std::make_unique<Draft>(std::move(same)));
      }
      put_all(statements, manner, edit);
      try {
        reload(edit);
        if (const std::vector<Cell> outdated = draft().has_any(Kind::stored)
                                                   ? outdated_since(edit.document->workbook, workbook())
                                                   : std::vector<Cell>();
            !outdated.empty()) {
          lapse_stored(outdated);
          std::unique_ptr<Document> without_them = load(draft_->text());
          swap_document(without_them);
        }
      } catch (const FileError& error) {
        throw without_places(error, source_path());
      }
      // The document has them already, but the caller wants them alone.
      const ptrdiff_t loaded = std::ssize(document_->expectations);
      in_sections(statements, first, [&](const Statement& statement, const std::string& section) {
        if (statement.kind != Kind::expect) return;
        apply_statements(*document_, statement.text, "", workbook().find_sheet(section).value_or(0), options_.load);
      });
      added.assign(document_->expectations.begin() + loaded, document_->expectations.end());
      document_->expectations.resize(loaded);
    });
  }
  if (manner == Manner::entered && workbook().find_sheet(last)) sheet_ = last;
  return added;
}

// `sheet` is the one that the statement is about, if that exists yet.
bool Session::can_apply_in_place(const Statement& statement, std::optional<int> sheet) {
  if (may_be_ambiguous(statement, workbook())) return false;
  switch (statement.kind) {
    case Kind::input:
    case Kind::formula:
    case Kind::table:
      return !sheet || !may_shrink(statement, workbook(), *sheet);
    case Kind::function: {
      // A library may limit its parameters.
      const NamedFunction* old = workbook().find_function(statement.subject);
      return !old || old->parameters.size() == statement.parameters.size() ||
             (old->library.empty() && !draft().has_any(Kind::use) && !draft().has_any(Kind::include));
    }
    case Kind::set:
      return std::ranges::any_of(std::array{"rows", "columns", "timezone", "iterations", "threshold"},
                                 [&](string_view key) { return is_setting(statement, key); });
    default:
      return std::ranges::count(std::array{Kind::section, Kind::name, Kind::format, Kind::expect, Kind::use},
                                statement.kind) > 0;
  }
}

// Gives false if the source turns out to mean something else, and leaves the edit to be taken back.
bool Session::apply_in_place(string_view text, std::span<const Statement> statements, Manner manner, Edit& edit) {
  Workbook& book = workbook();
  const int first = manner == Manner::entered ? sheet() : 0;
  // The draft comes first, as it must see which sheets there were. A file that is named again is then read again.
  const std::optional<std::string> more = put_all(statements, manner, edit);
  if (!more) return false;

  for (const Statement& header : statements) {
    const std::string name = header.kind == Kind::section ? unquoted_body(header) : "";
    if (name.empty() || book.find_sheet(name)) continue;
    edit.snapshots.push_back(snapshot_sheet(book, name));
    book.add_sheet(name);
  }
  for (const bool of_formats : {true, false}) {
    in_sections(statements, book.sheet_name(first), [&](const Statement& statement, const std::string& section) {
      Range cells = statement.cells;
      cells.sheet = target_sheet(statement, section, book).value_or(kNoSheet);
      if (cells.sheet == kNoSheet || of_formats != (statement.kind == Kind::format)) return;
      of_formats ? edit.snapshots.push_back(snapshot_formats(book, cells))
                 : add_snapshot(statement, cells.sheet, *document_, edit.snapshots);
    });
  }
  // Typed lines are given no file, as their numbers are not those of the source.
  const bool needs_path = manner == Manner::applied || std::ranges::any_of(statements, names_a_file) ||
                          (!more->empty() && std::ranges::count(statements, Kind::use, &Statement::kind) > 0);
  const std::string path = needs_path ? source_path() : "";
  const LoadOptions options = reading_options();
  const int last = apply_statements(*document_, text, path, first, options);
  if (!more->empty()) apply_statements(*document_, *more, path, last, options);
  return true;
}

// Gives what Draft::put does, for all of them.
std::optional<std::string> Session::put_all(std::span<const Statement> statements, Manner manner, Edit& edit) {
  Draft& source = draft();
  const std::string first = workbook().sheet_name(manner == Manner::entered ? sheet() : 0);
  std::optional<std::string> more = "";
  std::set<std::string> new_sheets;
  std::vector<std::pair<const Statement*, std::string>> singles;
  size_t singles_before_blocks = 0;
  in_sections(statements, first, [&](const Statement& statement, const std::string& section) {
    const Kind kind = statement.kind;
    if (kind == Kind::section && (workbook().find_sheet(section) || !new_sheets.insert(fold_case(section)).second))
      return;
    if (manner == Manner::applied && (kind == Kind::section || kind == Kind::include) &&
        !draft_->has_any(Kind::include)) {
      source.keep_first_sheet();
    }
    // Naming a file again is how one asks for its new contents.
    if (names_a_file(statement)) {
      const std::string path = resolve_path(statement.body, source_path());
      const auto old = sources_.files.extract(path);
      edit.files.try_emplace(path, old ? old.mapped() : nullptr);
    }
    if (manner == Manner::applied && kind == Kind::table_from) {
      const std::string alone =
          "table A1 " + std::string(statement.text.substr(size_t(statement.subject.end() - statement.text.begin())));
      const std::unique_ptr<Document> measured = load(alone);
      for (const Range& table : measured->file_tables) {
        source.clear(Range::of(statement.cells.corner(), table.size()),
                     statement.sheet.empty() ? section : statement.sheet);
      }
    }
    const std::optional<std::string> lines = source.put(statement, section);
    if (!lines || (!lines->empty() && statements.size() > 1)) more.reset();
    if (more) *more += *lines;
    if (is_fill(kind) && statement.cells.is_cell()) {
      singles.emplace_back(&statement, section);
    } else if (fills_cells(kind)) {
      singles_before_blocks = singles.size();
    }
  });
  // Among statements that come together, as in a file, one for a single cell overrides a later fill or table too.
  singles.resize(singles_before_blocks);
  for (const auto& [statement, section] : singles) source.put(*statement, section);
  return more;
}

}  // namespace sheaf
