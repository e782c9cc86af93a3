// Applies a .sheet file's statements to a workbook. Their order in the file does not matter, so they are gathered
// first and applied by kind: includes, settings, definitions, fills and tables, single cells, and the rest.
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/hidden_rows.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/formats/sheet/sheet_file.h"
#include "engine/formats/table_layout.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

constexpr int kBeforeHeaders = -1;

// A statement for one cell, kept small, as a file may have millions.
struct Single {
  Cell cell;
  int line = 0;
  const char* start = nullptr;
  string_view body;
  bool is_formula = false;
  bool overrides = false;

  string_view head() const { return {start, 1}; }
};

// The cells that a fill or a table covers.
struct Block {
  Range cells;
  const Statement* statement;
};

std::string unquoted(string_view text) { return unquote(text).value_or(std::string(text)); }

std::optional<double> non_negative(string_view written) {
  std::string text(written);
  std::replace(text.begin(), text.end(), ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_valid =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(number) && number >= 0;
  return is_valid ? std::optional(number) : std::nullopt;
}

class SheetReader {
 public:
  SheetReader(Loading& loading, const Source& source)
      : file_{loading, source}, document_(loading.document), workbook_(document_.workbook) {}

  int read(std::optional<int> first_section) {
    gather();
    each(Kind::include, &SheetReader::include);
    const int last_section = place_statements(first_section);
    each(Kind::set, &SheetReader::set);
    file_.may_have_points = file_.loading.options.locale && !file_.own_conventions && !first_section;
    define_functions(file_, statements_);
    each(Kind::name, &SheetReader::name);
    for (const Placed& placed : statements_) measure(placed.statement);
    check_overlaps();
    each(Kind::input, &SheetReader::fill);
    each(Kind::formula, &SheetReader::fill);
    each(Kind::table, &SheetReader::table);
    each(Kind::table_from, &SheetReader::table_from);
    check_overlaps();
    apply_singles();
    each(Kind::format, &SheetReader::format);
    each(Kind::stored, &SheetReader::stored);
    each(Kind::expect, &SheetReader::expect);
    file_.report_faults();
    return last_section;
  }

 private:
  const Conventions& conventions() const { return workbook_.conventions(); }

  void each(Kind kind, void (SheetReader::*apply)(const Statement&, int sheet)) {
    for (const Placed& placed : statements_) {
      const Statement& statement = placed.statement;
      if (statement.kind != kind) continue;
      poll_loading(workbook_);
      file_.attempt(statement.line, statement.text, [&] { (this->*apply)(statement, placed.sheet); });
    }
  }

  // Until place_statements, a sheet is the index of its header.
  void gather() {
    StatementReader reader = file_.reader();
    int section = kBeforeHeaders;
    string_view unread = file_.source.text;
    for (bool is_first = true; auto statement = file_.next(reader); is_first = false) {
      poll_loading(workbook_);
      const Kind kind = statement->kind;
      if (kind == Kind::version) file_.check_version(*statement, is_first);
      if (kind == Kind::section) ++section;
      const bool has_help = kind == Kind::function && !statement->comment.empty();
      note_comments(scan::take(unread, (has_help ? statement->comment : statement->text).data() - unread.data()));
      scan::take(unread, scan::spanning(unread, statement->text).size());
      for (size_t i = 0; i < statement->rows.size(); ++i) {
        const char* above = i == 0 ? statement->subject.end() : statement->rows[i - 1].text.end();
        note_comments({above, statement->rows[i].text.data()});
      }
      if (section == kBeforeHeaders && belongs_to_section(*statement)) holds_cells_before_headers_ = true;
      const Range& cells = statement->cells;
      if ((kind == Kind::input || kind == Kind::formula) && cells.is_cell() && statement->sheet.empty())
        singles_.push_back({{section, cells.top, cells.left},
                            statement->line,
                            statement->text.data(),
                            statement->body,
                            kind == Kind::formula,
                            statement->overrides});
      else
        statements_.push_back({std::move(*statement), section});
    }
    note_comments(unread);
  }

  void note_comments(string_view between_statements) {
    if (between_statements.find('#') != string_view::npos) file_.loading.leave_out("comments between statements");
  }

  static bool belongs_to_section(const Statement& statement) {
    if (statement.kind == Kind::set) return is_per_sheet(statement.subject);
    return statement.sheet.empty() && (statement.kind == Kind::input || statement.kind == Kind::formula ||
                                       statement.kind == Kind::table || statement.kind == Kind::table_from);
  }
  static bool is_per_sheet(string_view key) {
    static constexpr string_view kKeys[] = {"rows", "columns", "hidden", "filtered"};
    return std::ranges::any_of(kKeys, [&](string_view one) { return equal_ignoring_case(key, one); });
  }

  int place_statements(std::optional<int> first_section) {
    if (!first_section && holds_cells_before_headers_) first_section = workbook_.add_sheet("Sheet1");
    std::vector<int> sheets{0};  // of what stands before any header, and then of each header
    for (const auto& [header, section] : statements_) {
      if (header.kind != Kind::section) continue;
      int& sheet = sheets.emplace_back(-1);
      const std::string name = unquoted(header.body);
      if (name.empty()) file_.fail(header, header.body, "a sheet needs a name");
      file_.attempt(header.line, header.text, [&] { sheet = workbook_.add_sheet(name); });
      if (sheet < 0) throw FileError(std::move(file_.faults));  // its statements would only raise false ones
    }
    if (workbook_.sheet_count() == 0) workbook_.add_sheet("Sheet1");
    sheets[0] = first_section.value_or(workbook_.find_sheet("Sheet1").value_or(0));

    for (Single& single : singles_) single.cell.sheet = sheets[single.cell.sheet + 1];
    for (auto& [statement, sheet] : statements_) {
      const bool has_section = sheet != kBeforeHeaders || first_section;
      sheet = sheets[sheet + 1];
      const auto named = statement.sheet.empty() ? sheet : workbook_.find_sheet(statement.sheet);
      if (!named) file_.fail(statement, statement.subject, fmt::format("there is no sheet \"{}\"", statement.sheet));
      statement.cells.sheet = named.value_or(kNoSheet);
      if (statement.kind != Kind::name || !has_section) sheet = statement.cells.sheet;
    }
    // Nothing is written to a sheet that was not meant.
    std::erase_if(statements_, [](const Placed& placed) { return placed.statement.cells.sheet == kNoSheet; });
    return sheets.back();
  }

  void include(const Statement& statement, int /*sheet*/) {
    const std::string path = resolve_path(statement.body, file_.source.path);
    // Neither a CSV file nor an export has a locale of its own.
    if (file_type(path) != FileType::sheet)
      for (const auto& [setting, sheet] : statements_)
        if (setting.kind == Kind::set && equal_ignoring_case(setting.subject, "locale"))
          file_.loading.set_locale(unquoted(setting.body));
    const size_t expectations = document_.expectations.size();
    file_.loading.add_file(file_.loading.read(path), path);
    document_.expectations.resize(expectations);
    document_.saved_results.clear();
  }

  // False, with a fault, if an earlier statement has the same key.
  bool claim(const std::string& key, const Statement& statement, string_view verb) {
    const auto [found, is_new] = claimed_.try_emplace(fmt::format("{} {}", int(statement.kind), key), &statement);
    if (!is_new)
      file_.fail_twice(fmt::format("{} is {}", statement.subject, verb), statement.line, statement.subject,
                       found->second->line, found->second->subject);
    return is_new;
  }

  void set(const Statement& statement, int sheet) {
    const std::string key = fold_case(statement.subject);
    const std::string value = unquoted(statement.body);
    if (!claim(is_per_sheet(key) ? fmt::format("{} {}", key, sheet) : key, statement, "set")) return;
    const auto refuse = [&](string_view wanted) {
      throw FileError({file_.source.fault(statement, statement.body, fmt::format("expected {}", wanted))});
    };
    const auto whole = [&](int least, int most) {
      const double number = value.find(',') == string_view::npos ? non_negative(value).value_or(-1) : -1;
      if (number < least || number > most || number != std::floor(number))
        refuse(fmt::format("a whole number from {} to {}", least, most));
      return int(number);
    };
    const Size size = workbook_.declared_size(sheet);
    const Iteration iteration = workbook_.iteration();
    if (key == "rows") {
      workbook_.declare_size(sheet, {whole(1, kMaxRows), size.columns});
    } else if (key == "columns") {
      workbook_.declare_size(sheet, {size.rows, whole(1, kMaxColumns)});
    } else if (key == "hidden" || key == "filtered") {
      const bool are_filtered = key == "filtered";
      auto rows = parse_hidden_rows(value, are_filtered);
      if (!rows) refuse("rows such as `3:5 9`, or `none`");
      std::ranges::copy_if(workbook_.hidden_rows(sheet), std::back_inserter(*rows),
                           [&](const HiddenRows& old) { return old.is_filtered != are_filtered; });
      workbook_.set_hidden_rows(sheet, std::move(*rows));
    } else if (key == "locale") {
      file_.loading.set_locale(value);
      if (file_.loading.options.locale) file_.own_conventions.emplace().set_locale(value);
    } else if (key == "timezone") {
      if (!workbook_.set_timezone(value)) refuse("a time zone, such as UTC or Europe/Paris");
    } else if (key == "iterations") {
      workbook_.set_iteration({whole(0, kMaxIterations), iteration.threshold});
    } else if (key == "threshold") {
      if (!non_negative(value)) refuse("a number that is not negative");
      workbook_.set_iteration({iteration.count, *non_negative(value)});
    } else {
      file_.fail(statement, statement.subject,
                 "expected rows, columns, hidden, filtered, locale, timezone, iterations or threshold");
    }
  }

  void name(const Statement& statement, int sheet) {
    const string_view name = statement.subject.substr(statement.subject.rfind('!') + 1);
    const int scope = statement.sheet.empty() ? kNoSheet : statement.cells.sheet;
    const FormulaPtr target = file_.formula(statement, statement.body, conventions());
    if (file_.check_name(statement, name) && claim(fmt::format("{} {}", fold_case(name), scope), statement, "defined"))
      workbook_.define(NamedRange{std::string(name), target, sheet, scope, !statement.option.empty(),
                                  parse_layout(statement.option).value_or(TableLayout())});
  }

  // What a statement covers is noted before any cell is written, as a file of overlapping fills could take hours.
  void measure(const Statement& statement) {
    const bool is_fill =
        (statement.kind == Kind::input || statement.kind == Kind::formula) && !statement.cells.is_cell();
    if (is_fill) blocks_.push_back({statement.cells, &statement});
    if (statement.kind != Kind::table) return;
    if (const Range cells = table_cells(statement); cells.columns() > 0) blocks_.push_back({cells, &statement});
  }

  static Range table_cells(const Statement& table) {
    Size size;
    for (const TableRow& row : table.rows) {
      size.rows += !row.is_rule;
      if (!row.is_rule) size.columns = std::max(size.columns, int(row.fields.size()));
    }
    return Range::of(table.cells.corner(), size);
  }

  void set_formula(const Range& cells, int line, string_view part, string_view text, bool fills = true) {
    const FormulaPtr formula = file_.formula(line, part, text, {cells.top, cells.left}, conventions());
    if (fills) workbook_.set_formula(cells, formula);
  }

  void fill(const Statement& statement, int /*sheet*/) {
    const Range& cells = statement.cells;
    const int line = line_of(statement.body, statement.text, statement.line);
    const bool is_formula = statement.kind == Kind::formula;
    if (cells.is_cell())
      return singles_.push_back(
          {cells.corner(), statement.line, statement.text.data(), statement.body, is_formula, statement.overrides});
    const bool fills = !overlapping_.contains(&statement);
    auto fields = fills && !statement.overrides ? fields_under(cells, statement.line, statement.text)
                                                : std::vector<OverriddenField>();
    if (is_formula) {
      set_formula(cells, line, statement.body, statement.body, fills);
    } else if (fills) {
      workbook_.fill(cells, read_input(statement.body, conventions()));
    }
    note_overridden(std::move(fields), is_formula);
  }

  // The filled fields of tables from files that a statement for these cells would replace.
  std::vector<OverriddenField> fields_under(const Range& cells, int line, string_view start) {
    std::vector<OverriddenField> fields;
    for (const auto& [table, path] : file_.loading.file_tables) {
      if (!table.overlaps(cells)) continue;
      const SourcePlace place = file_.source.place(line, start);
      for (int column = std::max(cells.left, table.left); column <= std::min(cells.right, table.right); ++column) {
        for (int row = std::max(cells.top, table.top); row <= std::min(cells.bottom, table.bottom); ++row) {
          const Cell cell{cells.sheet, row, column};
          if (Value field = workbook_.input(cell); !field.is_blank())
            fields.push_back({place, cell, path, std::move(field)});
        }
      }
    }
    return fields;
  }

  // A total under a table would swallow a record once the file grows, so it is blocked as a spill would be.
  void note_overridden(std::vector<OverriddenField> fields, bool is_formula) {
    for (OverriddenField& field : fields) {
      field.is_formula = is_formula;
      if (&field == &fields.front()) document_.overridden.push_back(field);
      if (!is_formula) break;
      const std::string message = fmt::format(
          "the formula at {}:{} would replace a field of {} in {}; move it, or put `override` before it if that is "
          "meant",
          field.place.file, field.place.line, field.file, cell_name(field.cell.row, field.cell.column));
      workbook_.set_value(field.cell, located(attributed(ref_error(message)), field.cell));
      file_.loading.leave_out(fmt::format("both the formula at {}:{} and what it would replace of {}", field.place.file,
                                          field.place.line, field.file));
    }
  }

  void table(const Statement& statement, int /*sheet*/) {
    const Range cells = table_cells(statement);
    if (cells.columns() == 0) return;
    if (cells.bottom >= kMaxRows || cells.right >= kMaxColumns) throw LimitError("the table runs off the sheet");
    Cell cell = cells.corner();
    for (const TableRow& row : statement.rows) {
      if (row.is_rule) continue;
      poll_loading(workbook_);
      cell.column = cells.left;
      for (const string_view field : row.fields) {
        const std::string input = is_pasted(statement) ? pasted_input(field) : field_input(field);
        if (is_formula_input(input))
          set_formula(Range::of(cell), row.line, field.substr(1), string_view(input).substr(1));
        else if (!input.empty())
          workbook_.set_value(cell, read_input(input, conventions()));
        ++cell.column;
      }
      ++cell.row;
    }
  }

  void table_from(const Statement& statement, int /*sheet*/) {
    const std::string path = resolve_path(statement.body, file_.source.path);
    const Loading::Entry entry(file_.loading, path);
    const std::string bytes = file_.loading.read(path);
    const auto encoding = statement.option.empty() ? file_.loading.options.encoding : unquoted(statement.option);
    std::string storage;
    const Range cells = file_.loading.add_table(decode(bytes, encoding, path, storage), path, statement.cells.corner());
    if (cells.size().count() > 0) blocks_.push_back({cells, &statement});
  }

  // Sweeps down each sheet. The blocks kept do not overlap, so they are ordered by their columns.
  void check_overlaps() {
    std::stable_sort(blocks_.begin(), blocks_.end(), [](const Block& a, const Block& b) { return a.cells < b.cells; });
    std::map<std::pair<int, int>, const Block*> latest;  // by sheet and last column
    for (const Block& block : blocks_) {
      const Range& cells = block.cells;
      if (overlapping_.contains(block.statement)) continue;
      auto other = latest.lower_bound({cells.sheet, cells.left});
      const auto shares_columns = [&] {
        return other != latest.end() && other->first.first == cells.sheet && other->second->cells.left <= cells.right;
      };
      while (shares_columns() && !other->second->cells.overlaps(cells)) other = latest.erase(other);
      if (!shares_columns()) {
        latest[{cells.sheet, cells.right}] = &block;
        continue;
      }
      overlapping_.insert(block.statement);
      const auto [first, second] = std::minmax(other->second->statement, block.statement);
      file_.fail_twice(cell_name(cells.top, std::max(cells.left, other->second->cells.left)) + " is filled",
                       second->line, second->subject, first->line, first->subject);
    }
  }

  // Column by column, which is how the grid stores cells and finds runs.
  void apply_singles() {
    const auto key = [](const Single& s) { return std::tuple(s.cell.sheet, s.cell.column, s.cell.row, s.line); };
    std::sort(singles_.begin(), singles_.end(), [&](const Single& a, const Single& b) { return key(a) < key(b); });
    const Single* previous = nullptr;
    for (const Single& single : singles_) {
      poll_loading(workbook_);
      const string_view start = single.head();
      if (previous && previous->cell == single.cell)
        file_.fail_twice(cell_name(single.cell.row, single.cell.column) + " is set", single.line, start, previous->line,
                         previous->head());
      previous = &single;
      file_.attempt(single.line, start, [this, &single] {
        const Range cell = Range::of(single.cell);
        auto fields =
            !single.overrides ? fields_under(cell, single.line, single.head()) : std::vector<OverriddenField>();
        if (single.is_formula) {
          set_formula(cell, line_of(single.body, single.head(), single.line), single.body, single.body);
        } else {
          workbook_.set_value(single.cell, read_input(single.body, conventions()));
        }
        note_overridden(std::move(fields), single.is_formula);
      });
    }
  }

  void format(const Statement& statement, int /*sheet*/) {
    workbook_.set_format(statement.cells, conventions().format_for(statement.body));
  }

  void stored(const Statement& statement, int /*sheet*/) {
    if (!statement.cells.is_cell()) return file_.fail(statement, statement.subject, "a stored result is for one cell");
    if (!claim(workbook_.address(statement.cells), statement, "stored")) return;
    std::vector<const TableRow*> rows;
    for (const TableRow& row : statement.rows)
      if (!row.is_rule) rows.push_back(&row);
    const auto field = [&](int row, int column) {
      const std::vector<string_view>& fields = rows[row]->fields;
      return size_t(column) < fields.size() ? read_input(field_input(fields[column]), conventions()) : Value();
    };
    const int columns = table_cells(statement).columns();
    workbook_.set_stored(statement.cells.corner(), columns > 0 ? make_array(std::ssize(rows), columns, field)
                                                               : read_input(statement.body, conventions()));
  }

  void expect(const Statement& statement, int sheet) {
    if (statement.is_broken) return;
    const size_t faults = file_.faults.size();
    Expectation expectation{file_.source.place(statement, statement.text), sheet,
                            file_.formula(statement, statement.subject, conventions())};
    if (!statement.body.empty()) expectation.expected = file_.formula(statement, statement.body, conventions());
    expectation.tolerance = non_negative(statement.option);
    if (!statement.option.empty() && !expectation.tolerance)
      file_.fail(statement, statement.option, "expected a tolerance that is not negative, such as 1e-9");
    if (file_.faults.size() == faults) document_.expectations.push_back(std::move(expectation));
  }

  SheetFile file_;
  Document& document_;
  Workbook& workbook_;
  std::vector<Placed> statements_;
  std::vector<Single> singles_;
  std::vector<Block> blocks_;
  std::map<std::string, const Statement*> claimed_;
  bool holds_cells_before_headers_ = false;
  std::set<const Statement*> overlapping_;  // these are read for their faults, but fill no cell
};

}  // namespace

int read_sheet(Loading& loading, const Source& source, std::optional<int> first_section) {
  return SheetReader(loading, source).read(first_section);
}

}  // namespace sheaf
