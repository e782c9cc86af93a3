#include "engine/tools/source/check.h"

#include <fmt/core.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/edit/file_text.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/source/excel_functions.h"
#include "engine/tools/source/shapes.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;
constexpr size_t kMostFindings = 1'000;

std::string counted(size_t count, string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool is_r1c1(string_view name) {
  for (const char letter : {'r', 'c'}) {
    if (name.empty() || (scan::take(name, 1)[0] | 32) != letter || scan::take_while(name, is_ascii_digit).empty())
      return false;
  }
  return name.empty();
}

// Why Sheets would not take the name for a function, a parameter or a range. Empty if it would.
string_view refusal(string_view name, size_t longest, bool allows_dots = false) {
  if (parse_address(name) || is_r1c1(name)) return "it looks like a cell's address";
  if (!allows_dots && name.find('.') != kNone) return "it may hold only letters, digits and _";
  return text_length(name) > longest ? "it is too long" : "";
}

class Checker {
 public:
  Checker(const Document& document, const Source& source)
      : document_(document),
        workbook_(document.workbook),
        source_(source),
        shapes_(workbook_, [this](auto&&... finding) { report(finding...); }) {
    for (string_view rest = source.text; !rest.empty();) lines_.push_back(scan::take_line(rest));
  }

  std::vector<Diagnostic> run() {
    check_cells();
    for (const Expectation& expectation : document_.expectations) check_expectation(expectation);
    for (const NamedRange* range : workbook_.names()) {
      context_ = range->name;
      check_formula(BoundFormula(workbook_.scope(), *range));
    }
    for (const NamedFunction* function : workbook_.functions()) {
      if (!function->library.empty()) continue;
      context_ = function->name;
      const BoundFormula bound(workbook_.scope(), *function);
      check_formula(bound);
      shapes_.check_if_uncalled(*function);
    }
    check_statements();

    std::vector<Diagnostic> findings;
    findings.reserve(findings_.size());
    for (const auto& [line, column, message] : findings_) {
      findings.push_back({{source_.path, line, column}, message, line > 0 ? std::string(lines_[line - 1]) : ""});
    }
    return findings;
  }

 private:
  // Asked before a place is found, which takes as long as its line is.
  bool is_full() const { return findings_.size() >= kMostFindings; }

  void add(const SourcePlace& place, std::string message) {
    if (!is_full()) findings_.emplace(place.line, place.column, std::move(message));
  }

  bool is_own(const Formula& formula) const { return source_.text.empty() || formula.place.file == source_.path; }

  void report(const Formula& formula, const SyntaxNode& node, const std::string& message) {
    if (source_.text.empty()) return add({}, context_ + ": " + message);
    if (is_own(formula) && !is_full()) add(formula.place_of(node.span.begin), message);
  }
  void report(const Statement& statement, string_view part, std::string message) {
    if (!is_full()) add(source_.place(statement, part), std::move(message));
  }

  void check_cells() {
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
      std::map<const Formula*, size_t> index_of;  // a fill may be cut into many runs
      std::vector<FormulaRun> fills;
      for (const FormulaRun& run : workbook_.formula_runs(sheet)) {
        const auto [entry, is_new] = index_of.try_emplace(run.formula.get(), fills.size());
        if (is_new) fills.push_back(run);
        fills[entry->second].cells = fills[entry->second].cells.joined(run.cells);
      }
      for (const auto& [cells, formula] : fills) {
        if (source_.text.empty()) context_ = workbook_.address(cells);
        const BoundFormula bound(workbook_.scope(), *formula, sheet);
        check_formula(bound);
        shapes_.check(bound, cells, false);
      }
    }
  }

  void check_expectation(const Expectation& expectation) {
    const FormulaPtr& expected = expectation.expected;
    const auto is_error = [](const Value& value) { return value.is_error(); };
    if (expected && std::any_of(expected->literals.begin(), expected->literals.end(), is_error)) return;  // on purpose
    for (const FormulaPtr& formula : {expectation.actual, expected}) {
      if (!formula) continue;
      const BoundFormula bound(workbook_.scope(), *formula, expectation.sheet);
      check_formula(bound);
      shapes_.check(bound, std::nullopt, !expected);
    }
  }

  void check_formula(const BoundFormula& bound) {
    const Formula& formula = bound.formula();
    if (!formula.fault.empty()) return report(formula, formula.root(), formula.fault);
    for (const SyntaxNode& node : formula.nodes) {
      if (node.kind == SyntaxKind::name) callbacks_.insert(bound.meaning(node).function);
      if (is_full() || !is_own(formula)) continue;
      if (has_sheet(node) && !bound.sheet_of(node)) {
        report(formula, node, fmt::format("there is no sheet {}", formula.text(node.sheet)));
      } else if (node.name.end > 0 && !bound.meaning(node).is_known()) {
        report(formula, node, unknown(bound, node));
      } else if (node.kind == SyntaxKind::call || node.kind == SyntaxKind::apply) {
        check_call(bound, node);
      }
    }
    for (const Binding& binding : bound.bindings()) {
      if (!binding.value || binding.is_used) continue;
      report(formula, *binding.declaration,
             fmt::format("{} is never used, so nothing that it computes or checks has any effect", binding.name));
    }
  }

  std::string unknown(const BoundFormula& bound, const SyntaxNode& node) const {
    const string_view name = bound.formula().text(node.name);
    const bool is_call = node.kind == SyntaxKind::call;
    if (const Builtin* builtin = workbook_.builtins().find(name); builtin && node.kind == SyntaxKind::name) {
      return fmt::format("{} is a built-in function: call it as {}", name, builtin->usage);
    }
    if (const string_view spelling = is_call ? sheets_spelling(name) : ""; !spelling.empty()) {
      return fmt::format("{} is Excel's; in Sheets, write {}", to_upper(name), spelling);
    }
    const auto& hint = workbook_.options().hint_for_unknown_name;
    std::string advice = hint ? hint(name) : "";
    if (advice.empty()) advice = suggestion(bound, name, is_call);
    const char* what = is_call ? "function" : node.kind == SyntaxKind::column ? "table" : "name";
    return fmt::format("unknown {} {}{}{}", what, name, advice.empty() ? "" : "; ", advice);
  }

  std::string suggestion(const BoundFormula& bound, string_view name, bool is_call) const {
    std::vector<string_view> names;
    for (const Binding& binding : bound.bindings()) {
      if (equal_ignoring_case(binding.name, name)) return "its LET or LAMBDA binds it only for what follows, inside";
      names.push_back(binding.name);
    }
    for (const NamedRange* range : workbook_.names()) names.emplace_back(range->name);
    for (const NamedFunction* function : workbook_.functions()) names.emplace_back(function->name);
    for (const auto& entry : workbook_.builtins().entries()) {
      if (is_call) names.push_back(entry.name);
    }
    const std::string closest = closest_name(name, names);
    return closest.empty() ? "" : fmt::format("did you mean {}?", closest);
  }

  // How many parameters the function has that an expression stands for, if that is known.
  static std::optional<size_t> parameter_count(const BoundFormula& bound, const SyntaxNode& written) {
    const SyntaxNode& node = without_parentheses(bound.formula(), written);
    if (bound.is_lambda(node) && node.child_count > 0) return node.child_count - 1;
    return node.kind == SyntaxKind::name ? parameter_count(bound, bound.meaning(node)) : std::nullopt;
  }
  static std::optional<size_t> parameter_count(const BoundFormula& bound, const Meaning& meaning) {
    if (meaning.function) return meaning.function->parameters.size();
    const SyntaxNode* value = meaning.is_variable() ? bound.bindings()[meaning.binding].value : nullptr;
    return value && bound.is_lambda(*value) ? parameter_count(bound, *value) : std::nullopt;
  }

  void check_call(const BoundFormula& bound, const SyntaxNode& node) {
    const Formula& formula = bound.formula();
    const Builtin* builtin = bound.meaning(node).builtin;
    if (!builtin) {
      const bool is_named = node.kind == SyntaxKind::call;
      const auto wanted =
          is_named ? parameter_count(bound, bound.meaning(node)) : parameter_count(bound, formula.child(node, 0));
      const size_t given = node.child_count - !is_named;
      if (!wanted || wanted == given) return;
      return report(formula, node,
                    fmt::format("{} takes {}, but got {}", is_named ? formula.text(node.name) : "the lambda",
                                counted(*wanted, "argument"), given));
    }
    if (!builtin->accepts(node.child_count))
      return report(formula, node, wrong_count_message(*builtin, node.child_count));
    if (builtin->has(Trait::special_form)) return check_bound_names(bound, node);
    if (const int declared = builtin->lambda_parameters) {
      const size_t given = declared == kOneForEachArray ? node.child_count - 1 : declared;
      const SyntaxNode& lambda = formula.child(node, node.child_count - 1);
      const auto wanted = parameter_count(bound, lambda);
      if (!wanted || wanted == given) return;
      report(formula, lambda,
             fmt::format("{} passes {}, but this function takes {}", builtin->name(), counted(given, "argument"),
                         *wanted));
    }
  }

  void check_bound_names(const BoundFormula& bound, const SyntaxNode& call) {
    const Formula& formula = bound.formula();
    std::set<std::string> seen;
    for (size_t i = 0; i < call.child_count; ++i) {
      if (!bound.wants_name(call, i)) continue;
      const SyntaxNode& name = formula.child(call, i);
      const std::string text = brief(formula, name);
      if (name.kind != SyntaxKind::name || has_sheet(name)) {
        const char* cause = name.kind == SyntaxKind::reference ? ": it looks like a cell's address" : "";
        report(formula, name, fmt::format("\"{}\" cannot be a name{}", text, cause));
      } else if (!seen.insert(fold_case(text)).second && bound.is_lambda(call)) {
        report(formula, name, fmt::format("there are two parameters named {}", text));
      }
    }
  }

  void check_statements() {
    std::vector<Diagnostic> faults;  // none, as the file has loaded
    StatementReader reader(source_, faults);
    int sheet = workbook_.find_sheet("Sheet1").value_or(0);
    while (const std::optional<Statement> statement = reader.next()) {
      Range cells = statement->cells;
      cells.sheet = workbook_.find_sheet(statement->sheet).value_or(sheet);
      switch (statement->kind) {
        case StatementKind::section:
          sheet = workbook_.find_sheet(unquoted_body(*statement)).value_or(sheet);
          break;
        case StatementKind::function:
          check_function(*statement);
          break;
        case StatementKind::name:
          check_name(*statement);
          break;
        case StatementKind::input:
          check_input(statement->line, statement->body, cells.corner());
          break;
        case StatementKind::table:
          check_table(*statement, cells.corner());
          break;
        default:
          break;
      }
    }
  }

  void refuse(const Statement& statement, string_view name, string_view cause) {
    if (!cause.empty()) report(statement, name, fmt::format("Sheets would refuse the name {}: {}", name, cause));
  }

  void check_function(const Statement& statement) {
    constexpr size_t kLongest = 254;
    const string_view name = statement.subject;
    refuse(statement, name, workbook_.builtins().find(name) ? "it is a built-in function's" : refusal(name, kLongest));
    const NamedFunction& function = *workbook_.find_function(name);
    const BoundFormula bound(workbook_.scope(), function);
    for (size_t i = 0; i < statement.parameters.size(); ++i) {
      const string_view parameter = statement.parameters[i];
      refuse(statement, parameter, refusal(parameter, kLongest, true));
      if (bound.bindings()[i].is_used || parameter.starts_with('_') || callbacks_.contains(&function)) continue;
      report(statement, parameter, fmt::format("{0} is never used; name it _{0} if that is meant", parameter));
    }
  }

  void check_name(const Statement& statement) {
    constexpr size_t kLongest = 250;
    const string_view name = statement.subject.substr(statement.subject.rfind('!') + 1);
    refuse(statement, name, refusal(name, kLongest));
  }

  void check_table(const Statement& table, Cell cell) {
    for (const TableRow& row : table.rows) {
      if (row.is_rule) continue;
      for (size_t i = 0; i < row.fields.size(); ++i)
        check_input(row.line, row.fields[i], {cell.sheet, cell.row, cell.column + int(i)});
      ++cell.row;
    }
  }

  void check_input(int line, string_view input, Cell cell) {
    if (is_full()) return;
    if (input.find_first_of("#/,.") == kNone || is_formula_input(input) || unquote(input) || input[0] == '\'') return;
    if (const string_view comment = trailing_comment(input); !comment.empty()) {
      add(source_.place(line, comment),
          "this is part of the input, as a comment needs a line of its own; put the input in quotes if it is meant");
    } else if (is_vector(input, cell)) {
      add(source_.place(line, input),
          fmt::format("{0} is read as one number; write \"{0}\" for a list, or leave out the commas", input));
    }
  }

  // After a number, anything that starts with # or //. After text, only `# ` and a word, as "Invoice #12" is no
  // comment.
  string_view trailing_comment(string_view input) const {
    for (size_t at = 1; at < input.size(); ++at) {
      const string_view rest = input.substr(at);
      if (!scan::is_space(input[at - 1]) || !(rest.starts_with('#') || rest.starts_with("//"))) continue;
      const string_view before = scan::trim(input.substr(0, at));
      const bool has_words = rest.size() > 2 && rest.starts_with("# ") && is_ascii_letter(rest[2]);
      const bool follows_value = unquote(before) || !read_input(before, workbook_.conventions()).is_text();
      return has_words || follows_value ? rest : "";
    }
    return "";
  }

  // 1,200 and 250,000 are amounts unless they are split. 120,250 and 1,2345 may as well be lists.
  bool is_vector(string_view input, Cell cell) {
    if (workbook_.conventions().locale().group_mark != "," || input.find(',') == kNone ||
        input.find_first_not_of("0123456789,.-") != kNone || !read_input(input, workbook_.conventions()).is_number()) {
      return false;
    }
    scan::skip(input, "-");
    const size_t lead = scan::take_while(input, is_ascii_digit).size();
    bool is_amount = lead < 3;
    while (scan::skip(input, ",")) {
      const string_view group = scan::take_while(input, is_ascii_digit);
      if (group.starts_with('0')) return false;
      is_amount = is_amount && group.size() == 3;
    }
    return !is_amount || shapes_.is_split(cell);
  }

  const Document& document_;
  const Workbook& workbook_;
  const Source& source_;
  std::vector<string_view> lines_;
  ShapeChecker shapes_;
  std::set<const NamedFunction*> callbacks_;  // passed by name, so that their parameters are not theirs to choose
  std::string context_;                       // what is being checked, for a file without lines
  std::set<std::tuple<int, int, std::string>> findings_;
};

}  // namespace

std::vector<Diagnostic> check(const Document& document, const Source& source) {
  return Checker(document, source).run();
}

}  // namespace sheaf
