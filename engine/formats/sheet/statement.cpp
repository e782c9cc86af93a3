#include "engine/formats/sheet/statement.h"

#include <fmt/format.h>

#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/formats/table_layout.h"
#include "engine/syntax/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using namespace scan;
using std::string_view;
using Kind = StatementKind;
constexpr size_t kNone = string_view::npos;

constexpr std::pair<string_view, Kind> kKeywords[] = {
    {"sheaf", Kind::version},     {"use", Kind::use},      {"include", Kind::include}, {"table", Kind::table},
    {"function", Kind::function}, {"name", Kind::name},    {"format", Kind::format},   {"stored", Kind::stored},
    {"set", Kind::set},           {"expect", Kind::expect}};

struct Malformed {
  string_view at;
  std::string message;
};

// Takes `Data!` or `'Q1 [draft]'!`, if the text starts so.
string_view take_sheet_prefix(string_view& text) {
  const size_t length = scan_sheet(text);
  return take(text, length > 0 ? length + 1 : 0);
}

string_view take_address(string_view& text) {
  const auto is_part = [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '$'; };
  const string_view prefix = take_sheet_prefix(text);
  string_view last = take_while(text, is_part);
  if (text.size() > 1 && text[0] == ':' && is_part(text[1])) {
    skip(text, ":");
    last = take_while(text, is_part);
  }
  return spanning(prefix, last);
}

std::optional<Kind> take_keyword(string_view& line) {
  string_view rest = line;
  const string_view word = take_while(rest, is_ascii_letter);
  if (!rest.empty() && !is_space(rest[0])) return {};
  for (const auto& [keyword, kind] : kKeywords) {
    if (word.size() != keyword.size() || !equal_ignoring_case(word, keyword)) continue;
    line = trim(rest);
    return kind;
  }
  return {};
}

// Takes the mark that lets the statement for a cell stand over a field of a table from a file.
bool take_override(string_view& line) {
  string_view rest = line;
  if (!equal_ignoring_case(take(rest, 8), "override") || take_while(rest, is_blank).empty()) return false;
  line = rest;
  return true;
}

// The formula that `text` starts with. If it never closes, it ends where the next statement seems to start, so that
// those below are still read.
string_view delimit_formula(string_view text, Nesting& nesting) {
  string_view formula = take_line(text);
  nesting.read(formula);
  std::optional<string_view> if_unclosed;
  while (!text.empty() && (nesting.is_open() || is_space(text[0]) || text[0] == '#')) {
    const string_view line = take_line(text);
    if (!nesting.in_text() && (trim(line).empty() || is_comment_in_formula(line))) continue;
    if (!nesting.is_open() && trim(line).starts_with('#') && (line[0] == '#' || trim(formula).ends_with(')'))) continue;
    if (string_view rest = line; !line.empty() && !is_blank(line[0]) && starts_statement(line)) {
      if (!if_unclosed) if_unclosed = formula;
      take_address(rest);
      if (!nesting.in_text() && !trim(rest).starts_with('=')) break;  // A2 = 1 alone could be a comparison
    }
    nesting.read(line);
    formula = spanning(formula, line);
  }
  return trim(nesting.is_open() ? if_unclosed.value_or(formula) : formula);
}

// Reads the statement that `text` starts with, and throws Malformed if it cannot.
class Parser {
 public:
  Parser(string_view text, Statement& statement) : text_(text), line_(trim(take_line(text))), statement_(statement) {
    statement_.text = line_;
  }

  // A bracket that is never closed is the statement's fault, but the parts before it are still read.
  void parse() {
    try {
      parse_parts();
    } catch (const Malformed&) {
      if (!unclosed_) throw;
    }
    if (unclosed_) throw Malformed(*unclosed_);
  }

 private:
  void parse_parts() {
    if (line_.starts_with('[')) return section();
    if (line_.starts_with('|')) throw Malformed{line_, "a row needs a `table A1` line above it"};
    if (scan_stray_comment(line_) > 0) stray_comment();
    statement_.overrides = take_override(line_);
    if (statement_.overrides) return cells();
    const auto keyword = take_keyword(line_);
    if (!keyword) return cells();
    statement_.kind = *keyword;
    switch (*keyword) {
      case Kind::table:
        return table();
      case Kind::function:
        return function();
      case Kind::name:
        return name();
      case Kind::expect:
        return expect();
      case Kind::stored:
        address();
        return trim(line_).empty() ? rows("`:` and an input, or rows between bars below this line") : input();
      case Kind::format:
        address(/*may_be_open=*/true);
        return rest("a number format, as in `format A1:A9 0.00`");
      case Kind::set:
        statement_.subject = word("a setting, as in `set rows 5000`");
        return rest("a value for the setting");
      case Kind::version:
        return rest("the format's version, as in `sheaf 1`");
      default:
        return rest("the name of a library, or a path in double quotes");
    }
  }

  [[noreturn]] void expected(string_view what) const { throw Malformed{line_, fmt::format("expected {}", what)}; }

  // One between /* and */ is one fault, however many lines it has.
  [[noreturn]] void stray_comment() {
    const string_view rest = spanning(line_, text_);
    if (const size_t end = line_.starts_with("/*") ? rest.find("*/") : kNone; end != kNone && end > line_.size())
      statement_.text = rest.substr(0, end + 2);
    throw Malformed{line_, std::string(kStrayComment)};
  }

  bool accept(string_view mark) {
    take_while(line_, is_blank);
    return skip(line_, mark);
  }

  bool accept_word(string_view wanted) {
    string_view rest = trim(line_);
    if (!equal_ignoring_case(take_while(rest, is_word), wanted)) return false;
    line_ = trim(rest);
    return true;
  }

  string_view word(string_view what) {
    take_while(line_, is_space);
    if (line_.empty() || !is_word(line_[0])) expected(what);
    return take_while(line_, is_word);
  }

  void rest(string_view what) {
    statement_.body = trim(line_);
    if (statement_.body.empty()) expected(what);
  }

  // The rest of the line, and the lines that continue it.
  void extend() {
    Nesting nesting;
    line_ = delimit_formula(spanning(line_, text_), nesting);
    if (!line_.empty()) statement_.text = spanning(statement_.text, line_);
    if (!nesting.is_open()) return;
    nesting = {};  // it may have read on into other statements
    nesting.read(line_);
    unclosed_ = nesting.stray_comment().empty()
                    ? Malformed{nesting.innermost(), fmt::format("this {} is never closed", nesting.innermost())}
                    : Malformed{nesting.stray_comment(), std::string(kStrayComment)};
  }

  void formula() {
    if (!accept("=")) expected("`=` and a formula");
    extend();
    rest("a formula");
  }

  void section() {
    statement_.kind = Kind::section;
    statement_.body = trim(line_.substr(1, line_.find(']') - 1));  // in case it is broken
    if (!line_.ends_with(']')) throw Malformed{line_, "a sheet's header must end with `]`"};
    line_ = line_.substr(1, line_.size() - 2);
    rest("the name of a sheet");
  }

  void address(bool may_be_open = false) {
    const string_view written = statement_.subject = take_address(line_);
    auto parsed = parse_address(written);
    const auto range = parsed ? parsed->reference.resolve(0, {}, {kMaxRows, kMaxColumns}) : std::nullopt;
    if (!range) throw Malformed{written, "expected a cell or a range from A1 to ZZZ10000000"};
    if (parsed->reference.is_open() && !may_be_open)
      throw Malformed{written, "a range to fill needs a last row and column, as in A2:A100"};
    statement_.sheet = std::move(parsed->sheet);
    statement_.cells = *range;
    statement_.cells.sheet = kNoSheet;
  }

  void input() {
    if (!accept(":")) expected("`:` and an input");
    if (!line_.empty() && !is_blank(line_[0]) && line_[0] != '=') expected("a space after the colon");
    statement_.body = line_ = trim(line_);
  }

  void cells() {
    if (!starts_statement(line_)) unknown();
    address();
    if (!trim(line_).starts_with('=')) {
      input();
      if (line_.size() < 2 || line_[0] != '=') return;
    }
    statement_.kind = Kind::formula;
    formula();
  }

  [[noreturn]] void unknown() const {
    const size_t colon = line_.find(':');
    if (colon != kNone && parse_address(line_.substr(0, colon)))
      throw Malformed{line_.substr(colon + 1), "expected a space after the colon, or `:` or `=` after a range"};
    expected("a statement, such as `A1: 12`, `A1 = B1 + 1` or `name rate = B1`");
  }

  void table() {
    address();
    if (!statement_.cells.is_cell()) throw Malformed{statement_.subject, "a table is placed by its first cell alone"};
    if (trim(line_).empty()) return rows("rows between bars or with tabs below this line, or `from \"file.csv\"`");
    statement_.kind = Kind::table_from;
    if (!accept_word("from")) expected("`from \"file.csv\"` or the end of the line");
    statement_.body = take(line_, line_.starts_with('"') ? quoted_length(line_, true) : 0);
    if (statement_.body.empty()) expected("a path in double quotes");
    if (line_.empty()) return;
    if (!accept_word("encoding") || line_.empty()) expected("`encoding NAME` or the end of the line");
    statement_.option = line_;
  }

  void rows(string_view otherwise) {
    string_view below = text_;
    take_line(below);
    for (int line = statement_.line + 1; !below.empty(); ++line) {
      const string_view row = trim(take_line(below));
      if (row.empty() || row[0] == '#') continue;
      if (row[0] != '|') break;
      statement_.rows.push_back(read_row(line, row, /*may_be_rule=*/statement_.rows.size() == 1));
      statement_.text = spanning(statement_.text, row);
    }
    if (statement_.rows.empty() && statement_.kind == Kind::table) {
      take_line(below = text_);
      statement_.rows = read_pasted_rows(below, statement_.line + 1).rows;
      if (!statement_.rows.empty()) statement_.text = spanning(statement_.text, statement_.rows.back().text);
    }
    if (statement_.rows.empty()) expected(otherwise);
  }

  void function() {
    extend();
    statement_.subject = word("the function's name");
    if (!accept("(")) expected("`(` and the parameters");
    statement_.parameters.reserve(4);
    while (!accept(")")) {
      if (!statement_.parameters.empty() && !accept(",") && !accept(";")) expected("`,` or `)`");
      statement_.parameters.push_back(word("the name of a parameter"));
      take_while(line_, is_space);
    }
    take_while(line_, is_space);
    if (!accept("=")) expected("`=` and a formula");
    rest("a formula");
  }

  void name() {
    const string_view prefix = take_sheet_prefix(line_);
    if (!prefix.empty()) {
      const auto parsed = parse_address(std::string(prefix) + "A1");
      if (!parsed) throw Malformed{prefix, "expected the name of a sheet"};
      statement_.sheet = parsed->sheet;
    }
    statement_.subject = spanning(prefix, word("a name, as in `name rate = B1`"));
    formula();
    const string_view as = find_outside_brackets(statement_.body, "as");
    if (as.empty()) return;
    line_ = trim(spanning(as, statement_.body).substr(as.size()));
    statement_.option = spanning(as, line_);
    if (!accept_word("table")) expected("`as table`");
    if (!parse_layout(line_))
      expected("`with totals`, `without headers`, or `columns` and their names in double quotes");
    statement_.body = trim(spanning(statement_.body, as.substr(0, 0)));
  }

  void expect() {
    extend();
    if (line_.empty()) expected("a formula to test");
    statement_.subject = line_;
    statement_.body = split_off(statement_.subject, "is");
    statement_.option = split_off(statement_.body, "within");
    for (string_view* part : {&statement_.subject, &statement_.body}) skip(*part, "=");
  }

  // Cuts `formula` before the keyword, and gives what follows that.
  static string_view split_off(string_view& formula, string_view keyword) {
    const string_view found = find_outside_brackets(formula, keyword);
    if (found.empty()) return {};
    const string_view after = trim(spanning(found, formula).substr(found.size()));
    if (after.empty()) throw Malformed{found, fmt::format("expected a value after `{}`", keyword)};
    formula = trim(spanning(formula, found.substr(0, 0)));
    return after;
  }

  string_view text_;  // to the end of the file
  string_view line_;  // what is left of the first line, or of all the lines after extend()
  Statement& statement_;
  std::optional<Malformed> unclosed_;
};

// Web pages and word processors put these for the plain characters, and they look the same.
string_view advice(string_view line) {
  if (line.find("\u00a0") != kNone) return "; this line has a no-break space, which is not a plain space";
  return line.find("“") != kNone ? "; this line has curly quotes, which are not plain ones" : "";
}

// Whether a broken statement still says something that the others rely on, or holds a formula.
bool has_use(const Statement& broken) {
  const Kind kind = broken.kind;
  if (kind == Kind::section) return !broken.body.empty();
  return !broken.subject.empty() &&
         (kind == Kind::formula || kind == Kind::function || kind == Kind::name || kind == Kind::expect);
}

// The start of the line on which `part` begins.
size_t line_start(string_view text, string_view part) {
  return text.substr(0, part.data() - text.data()).rfind('\n') + 1;
}

}  // namespace

int line_of(string_view part, string_view start, int line) {
  return line + int(std::count(start.data(), part.data(), '\n'));
}

int Source::column_of(string_view part) const {
  return 1 + int(text_length(spanning(text.substr(line_start(text, part)), part.substr(0, 0))));
}

SourcePlace Source::place(int line, string_view part) const { return {path, line, column_of(part)}; }

SourcePlace Source::place(const Statement& statement, string_view part) const {
  return place(line_of(part, statement.text, statement.line), part);
}

Diagnostic Source::fault(int line, string_view part, std::string message) const {
  string_view rest = text.substr(line_start(text, part));
  return {place(line, part), std::move(message), std::string(take(rest, rest.find_first_of("\r\n")))};
}

Diagnostic Source::fault(const Statement& statement, string_view part, std::string message) const {
  return fault(line_of(part, statement.text, statement.line), part, std::move(message));
}

StatementReader::StatementReader(const Source& source, std::vector<Diagnostic>& faults, bool keeps_broken)
    : source_(source), faults_(faults), rest_(source.text), keeps_broken_(keeps_broken) {
  skip_byte_order_marks(rest_);
}

std::optional<Statement> StatementReader::next() {
  string_view comment;
  for (; !rest_.empty() && faults_.size() < kMaxFaults; ++line_) {
    const string_view text = rest_;
    const string_view line = trim(take_line(rest_));
    if (line.starts_with('#')) {
      comment = comment.empty() ? line : spanning(comment, line);
      continue;
    }
    Statement statement{.line = line_, .comment = std::exchange(comment, {})};
    // What may well belong to a malformed statement is no further fault.
    if (line.empty() || (after_fault_ && string_view(" \t|)}").find(text[0]) != kNone)) continue;
    after_fault_ = false;
    try {
      Parser(text, statement).parse();
    } catch (const Malformed& malformed) {
      faults_.push_back(source_.fault(statement, malformed.at, malformed.message + std::string(advice(line))));
      after_fault_ = statement.is_broken = true;
    }
    if (statement.text.size() > line.size()) {
      rest_ = spanning(statement.text, text).substr(statement.text.size());
      line_ = line_of(rest_, statement.text, line_);
      take_line(rest_);
    }
    if (statement.is_broken && !(keeps_broken_ && has_use(statement))) continue;
    if (statement.is_broken && !statement.body.data()) statement.body = statement.text.substr(statement.text.size());
    ++line_;
    return statement;
  }
  return {};
}

std::vector<Statement> parse_statements(const Source& source) {
  std::vector<Statement> statements;
  std::vector<Diagnostic> faults;
  StatementReader reader(source, faults);
  while (auto statement = reader.next()) statements.push_back(std::move(*statement));
  if (!faults.empty()) throw FileError(std::move(faults));
  return statements;
}

std::vector<string_view> statement_keywords() {
  std::vector<string_view> words{"override"};
  for (const auto& keyword : kKeywords) words.push_back(keyword.first);
  return words;
}

bool starts_statement(string_view line) {
  line = trim(line);
  if (line.starts_with('[') || is_comment_in_formula(line)) return true;
  // A name may be spelt like a keyword: `table * 2` is a formula.
  if (const auto keyword = take_keyword(line))
    return !line.empty() && (keyword == Kind::expect || is_word(line[0]) || string_view("\"'$").find(line[0]) != kNone);
  take_override(line);
  string_view address = take_address(line);
  take_sheet_prefix(address);
  const bool is_range = address.find(':') != kNone;
  skip(address, "$");
  const size_t letters = take_while(address, is_ascii_letter).size();
  if (!is_range && (letters == 0 || letters > 3 || address.empty() || !is_ascii_digit(address.back()))) return false;
  line = trim(line);
  return line.starts_with('=') || (skip(line, ":") && (line.empty() || is_space(line[0]) || line[0] == '='));
}

bool is_unfinished(string_view text) {
  const bool ends_with_empty_line = text.ends_with("\n\n");
  string_view first = trim(take_line(text));
  if (starts_statement(first)) {
    take_override(first);
    const auto keyword = take_keyword(first);
    if (!keyword || keyword == Kind::table) take_address(first);
    if (keyword == Kind::table) {
      const bool has_bars = trim(text).starts_with('|');
      return first.empty() && (!ends_with_empty_line || (!has_bars && read_pasted_rows(text, 0).has_open_quote));
    }
    if (!keyword) skip(first = trim(first), ":");
    const bool has_formula = keyword ? keyword == Kind::function || keyword == Kind::name || keyword == Kind::expect
                                     : trim(first).starts_with('=');
    if (!has_formula) return false;
  }
  Nesting nesting;
  nesting.read(first);
  nesting.read(text);
  return nesting.is_open();
}

}  // namespace sheaf
