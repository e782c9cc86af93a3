#include "engine/tools/source/fmt.h"

#include "engine/edit/file_text.h"
#include "engine/formats/input.h"
#include "engine/formats/loading.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/formula_layout.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/formats/sheet/statement_layout.h"
#include "engine/formats/table_layout.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

class SheetFormatter {
 public:
  SheetFormatter(const Source& source, const Conventions& conventions, const BuiltinRegistry& builtins, size_t width)
      : source_(source), conventions_(conventions), builtins_(builtins), width_(width), rest_(source.text) {}

  std::string format(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) {
      if (!statement.rows.empty()) {
        align(statement);
        continue;
      }
      has_failed_ = false;
      const std::string text = formatted(statement);
      if (!text.empty() && text.size() <= kMaxFormulaBytes && !has_failed_) replace(statement.text, text);
    }
    replace(rest_.substr(rest_.size()), "");
    while (text_.ends_with('\n')) text_.pop_back();
    return text_.empty() ? text_ : text_ + '\n';
  }

  const std::vector<Diagnostic>& faults() const { return faults_; }

 private:
  // Copies the lines before `part` without their trailing spaces, and puts the text for the part and its indentation.
  void replace(string_view part, string_view text) {
    string_view before = scan::take(rest_, part.data() - rest_.data());
    scan::take(rest_, part.size());
    while (!before.empty()) {
      const bool has_end = before.find('\n') != string_view::npos;
      const string_view line = scan::take_line(before);
      text_.append(line.substr(0, line.find_last_not_of(" \t") + 1)).append(has_end ? "\n" : "");
    }
    text_ += text;
  }

  FormulaPtr read(const Statement& statement, string_view part) {
    auto parsed = read_formula(part, conventions_);
    if (const auto* formula = std::get_if<FormulaPtr>(&parsed)) return *formula;
    auto& error = std::get<SyntaxError>(parsed);
    has_failed_ = true;
    if (faults_.size() < kMaxFaults) {
      faults_.push_back(source_.fault(statement, part.substr(error.offset), std::move(error.message)));
    }
    return parse_or_spoil("0");
  }

  std::string expectation(const Statement& statement) {
    const FormulaPtr actual = read(statement, statement.subject);
    const FormulaPtr expected = statement.body.empty() ? nullptr : read(statement, statement.body);
    return lay_out_expectation(*actual, expected.get(), statement.option, builtins_, width_);
  }

  // Empty for a statement that holds no formula.
  std::string formatted(const Statement& statement) {
    if (statement.kind == Kind::expect) return expectation(statement);
    std::string text = (statement.overrides ? "override " : "") + std::string(statement.subject);
    if (statement.kind == Kind::function) {
      text = "function " + text + '(';
      for (const string_view parameter : statement.parameters)
        text.append(text.ends_with('(') ? "" : ", ") += parameter;
      text += ')';
    } else if (statement.kind == Kind::name) {
      text = "name " + text;
    } else if (statement.kind != Kind::formula) {
      return "";
    }
    lay_out(*read(statement, statement.body), builtins_, width_, text += " = ");
    if (statement.option.empty()) return text;
    const std::string layout = layout_text(parse_layout(statement.option).value_or(TableLayout()));
    add_keyword(text, "as table" + (layout.empty() ? "" : ' ' + layout), 0, width_);
    return text;
  }

  void align(const Statement& table) {
    std::vector<size_t> widths;
    for (const TableRow& row : table.rows) {
      widths.resize(std::max(widths.size(), row.fields.size()));
      for (size_t i = 0; i < row.fields.size(); ++i) {
        const size_t width = row.is_rule ? std::min<size_t>(row.fields[i].size(), 3) : display_width(row.fields[i]);
        if (width <= kWidestPadding) widths[i] = std::max(widths[i], width);
      }
    }
    for (const TableRow& row : table.rows) {
      std::string line = "  |";
      for (size_t i = 0; i < row.fields.size(); ++i) {
        const string_view field = row.fields[i];
        if (row.is_rule) {
          const size_t colons = field.starts_with(':') + field.ends_with(':');
          line.append(field.starts_with(':') ? " :" : " ").append(std::max<size_t>(widths[i] - colons, 3), '-');
          line += field.ends_with(':') ? ": |" : " |";
        } else {
          line.append(" ").append(field).append(widths[i] - std::min(widths[i], display_width(field)), ' ') += " |";
        }
      }
      replace(row.text, line);
    }
  }

  const Source& source_;
  const Conventions& conventions_;
  const BuiltinRegistry& builtins_;
  size_t width_;
  string_view rest_;
  std::string text_;
  std::vector<Diagnostic> faults_;
  bool has_failed_ = false;  // whether a formula of the present statement does not parse
};

// Whether 1,5 is one number or two depends on the locale, which may also come from an included file.
Conventions conventions_of(const Source& source, const std::vector<Statement>& statements,
                           const BuiltinRegistry& functions, LoadOptions options) {
  if (stated_locale(source)) options.locale.reset();
  std::string settings;
  for (const Statement& statement : statements) {
    const bool is_locale = statement.kind == Kind::set && equal_ignoring_case(statement.subject, "locale");
    if (!is_locale && statement.kind != Kind::include) continue;
    const auto lines = size_t(std::count(settings.begin(), settings.end(), '\n'));
    settings.append(statement.line - 1 - lines, '\n').append(statement.text);  // so that a fault names the right line
  }
  return load_bytes(settings, source.path, functions, options).workbook.conventions();
}

}  // namespace

std::string format_sheet(string_view bytes, const std::string& path, size_t width, const BuiltinRegistry& functions,
                         const LoadOptions& options) {
  if (file_type(path) != FileType::sheet) throw FileError(path, "only a .sheet file can be formatted");
  std::string storage;
  const std::string text = with_bars(sheet_text(bytes, path, options, storage));
  const Source source{path, text};
  const std::vector<Statement> statements = parse_statements(source);
  const Conventions conventions = conventions_of(source, statements, functions, options);
  SheetFormatter formatter(source, conventions, functions, width);
  const std::string formatted = formatter.format(statements);
  if (!formatter.faults().empty()) throw FileError(formatter.faults());
  return in_style_of(bytes, formatted);
}

std::string format_what_parses(const Source& written, const Workbook& workbook, size_t width) {
  const std::string text = with_bars(written.text);
  const Source source{written.path, text};
  std::vector<Statement> statements;
  std::vector<Diagnostic> faults;
  StatementReader reader(source, faults);
  while (auto statement = reader.next()) statements.push_back(std::move(*statement));
  return SheetFormatter(source, workbook.conventions(), workbook.builtins(), width).format(statements);
}

}  // namespace sheaf
