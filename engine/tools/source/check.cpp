#include "engine/tools/source/check.h"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/builtin/registry.h"
#include "engine/edit/file_text.h"
#include "engine/edit/outline.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/spelling.h"
#include "engine/tools/source/formula_check.h"
#include "engine/tools/source/input_check.h"
#include "engine/tools/source/lines.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;
constexpr size_t kMostFindings = 1'000;
constexpr int kMostAdvised = 100;

bool is_r1c1(string_view name) {
  for (const char letter : {'r', 'c'}) {
    if (name.empty() || (scan::take(name, 1)[0] | 32) != letter || scan::take_while(name, is_ascii_digit).empty())
      return false;
  }
  return name.empty();
}

// Why Sheets would not take the name for a function, a parameter or a range. Empty if it would.
string_view refusal(string_view name, size_t longest, bool allows_dots = false) {
  if (is_ascii_digit(name.back()) && (parse_address(name) || is_r1c1(name))) return "it looks like a cell's address";
  if (!allows_dots && name.find('.') != string_view::npos) return "it may hold only letters, digits and _";
  return text_length(name) > longest ? "it is too long" : "";
}

// The cells of each formula, in the order of the sheets. A fill may be cut into many runs.
std::vector<FormulaRun> fills_of(const Workbook& workbook) {
  std::vector<FormulaRun> fills;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    boost::unordered_flat_map<const Formula*, size_t> index_of;
    for (const FormulaRun& run : workbook.formula_runs(sheet)) {
      const auto [entry, is_new] = index_of.try_emplace(run.formula.get(), fills.size());
      if (is_new) fills.push_back(run);
      fills[entry->second].cells = fills[entry->second].cells.joined(run.cells);
    }
  }
  return fills;
}

// A workbook without lines, in which each finding names its cell or its definition.
std::vector<Finding> check_workbook(const Workbook& workbook, const std::string& path) {
  std::vector<Finding> findings;
  std::set<std::string> seen;
  std::string context;
  int advice_left = kMostAdvised;
  const FormulaReport report = [&](const Rule& rule, Span /*span*/, const std::string& message) {
    std::string text = context + ": " + message;
    if (findings.size() < kMostFindings && seen.insert(text).second)
      findings.push_back({{{path}, std::move(text)}, 0, 0, rule.severity, rule.code});
  };
  ShapeChecker shapes(workbook, [&](const Formula& /*formula*/, const SyntaxNode& node, const std::string& message) {
    report(rules::kCutArray, node.span, message);
  });
  const auto check_one = [&](std::string name, const BoundFormula& bound) {
    context = std::move(name);
    if (!bound.formula().fault.empty()) report(rules::kDoesNotParse, {}, bound.formula().fault);
    if (findings.size() < kMostFindings) check_formula(workbook, bound, advice_left, report);
  };
  for (const auto& [cells, formula] : fills_of(workbook)) {
    const BoundFormula bound(workbook.scope(), *formula, cells.sheet);
    check_one(workbook.address(cells), bound);
    shapes.check(bound, cells, false);
  }
  for (const NamedRange* range : workbook.names()) check_one(range->name, {workbook.scope(), *range});
  for (const NamedFunction* function : workbook.functions()) {
    if (!function->library.empty()) continue;
    check_one(function->name, {workbook.scope(), *function});
    shapes.check_if_uncalled(*function);
  }
  return findings;
}

// A .sheet file, statement by statement.
class FileChecker {
 public:
  FileChecker(const Document& document, const Source& source)
      : document_(document),
        workbook_(document.workbook),
        source_(source),
        lines_(source.text),
        shapes_(workbook_, [this](const Formula& formula, const SyntaxNode& node, std::string message) {
          report_shape(formula, node.span, std::move(message));
        }) {
    if (const auto locale = document.locale_is_stated ? stated_locale(source) : std::nullopt)
      spelling_.emplace().set_locale(locale->name);
    for (const auto& [cells, formula] : fills_of(workbook_)) fills_[{cells.sheet, formula.get()}] = cells;
  }

  // A function is checked as its callers use it, and an input as formulas read it, so those findings come last.
  std::vector<Finding> run() {
    for_each_statement(workbook_, source_, [&](const PlacedStatement& statement) { check_statement(statement); });
    for (const NamedFunction* function : own_functions_) shapes_.check_if_uncalled(*function);
    for (auto& [formula, span, message] : cut_in_functions_) {
      if (const auto body = bodies_.find(formula); body != bodies_.end())
        report(rules::kCutArray, body->second.substr(span.begin, span.end - span.begin), std::move(message));
    }
    for (const auto& [function, parameter] : unused_parameters_) {
      if (!is_full() && !is_callback(*function))
        report(rules::kUnusedParameter, parameter,
               fmt::format("{0} is never used; name it _{0} if that is meant", parameter));
    }
    for (const auto& [input, cell] : inputs_) {
      if (auto fault = check_input(workbook_, shapes_, input, cell))
        report(fault->rule, fault->part, std::move(fault->message));
    }
    for (const OverriddenField& overridden : document_.overridden) check_override(overridden);

    std::vector<Finding> findings;
    findings.reserve(findings_.size());
    for (auto& [key, finding] : findings_) findings.push_back(std::move(finding));
    return findings;
  }

 private:
  bool is_full() const { return findings_.size() >= kMostFindings; }

  void report(const Rule& rule, string_view part, std::string message) {
    if (is_full() || silenced_.contains({lines_.line_of(part.data()), rule.code})) return;
    const LineAndColumn begin = lines_.position_of(part.data());
    const LineAndColumn end = lines_.position_of(part.data() + part.size());
    const std::pair key(part.data(), message);
    findings_.try_emplace(
        key,
        Finding{{{source_.path, begin.line, begin.column}, std::move(message), std::string(lines_.line(begin.line))},
                end.line,
                end.column,
                rule.severity,
                rule.code});
  }

  void report_shape(const Formula& formula, Span span, std::string message) {
    if (parsed_ && &formula == &parsed_->formula())
      return report(rules::kCutArray, parsed_->in_file(span), std::move(message));
    cut_in_functions_.emplace_back(&formula, span, std::move(message));
  }

  void check_statement(const PlacedStatement& statement) {
    constexpr size_t kLongestName = 250;
    note_silenced(statement);
    const std::vector<Passage> passages = statement.passages();
    check_formulas(statement, passages);
    if (statement.is_broken) return;
    if (statement.kind == Kind::name && workbook_.find_name(statement.name(), statement.cells.sheet))
      refuse(statement.name(), refusal(statement.name(), kLongestName));
    for (const Passage& passage : passages) {
      if (!passage.is_formula && may_be_misread(passage.text))
        inputs_.emplace_back(passage.text, passage.cells->corner());
    }
  }

  void note_silenced(const PlacedStatement& statement) {
    const string_view whole =
        statement.comment.empty() ? statement.text : scan::spanning(statement.comment, statement.text);
    if (whole.find(kSilencer) == string_view::npos) return;
    const int last_line = lines_.line_of(whole.data() + whole.size());
    std::vector<string_view> codes;
    for (int line = lines_.line_of(whole.data()); line <= last_line; ++line) {
      if (const string_view text = scan::trim(lines_.line(line)); text.starts_with('#')) {
        read_codes(text, codes);
        continue;
      }
      for (const string_view code : std::exchange(codes, {})) {
        for (int below = line; below <= (line == statement.line ? last_line : line); ++below)
          silenced_.emplace(below, code);
      }
    }
  }

  void read_codes(string_view comment, std::vector<string_view>& codes) {
    comment = scan::trim(comment.substr(1));
    if (!comment.starts_with(kSilencer)) return;
    const string_view keyword = scan::take(comment, kSilencer.size());
    comment = comment.substr(0, comment.find(':'));  // a reason may follow
    const auto separates = [](char c) { return c == ',' || scan::is_space(c); };
    if (scan::trim(comment).empty())
      report(rules::kUnknownCode, keyword, "this silences nothing: name the codes of the findings");
    while (scan::take_while(comment, separates), !comment.empty()) {
      const string_view code = codes.emplace_back(scan::take_while(comment, [&](char c) { return !separates(c); }));
      if (std::ranges::find(rules::kSilenceable, code, &Rule::code) == std::end(rules::kSilenceable))
        report(rules::kUnknownCode, code, fmt::format("no finding that can be silenced has the code {}", code));
    }
  }

  // Cells that were typed one by one with the same formula count as one fill.
  std::optional<Range> fill_of(const Passage& passage) const {
    if (!passage.cells || !passage.cells->is_cell()) return passage.cells;
    const auto found = fills_.find({passage.cells->sheet, workbook_.formula(passage.cells->corner()).get()});
    return found == fills_.end() ? passage.cells : found->second;
  }

  void check_formulas(const PlacedStatement& statement, const std::vector<Passage>& passages) {
    // From the last, as an expectation that spells an error on its right side is wrong on purpose.
    for (auto passage = passages.rbegin(); passage != passages.rend(); ++passage) {
      if (!passage->is_formula) continue;
      const ParsedPassage& parsed = parsed_.emplace(workbook_, statement, *passage, spelling_ ? &*spelling_ : nullptr);
      const Formula& formula = parsed.formula();
      if (!formula.fault.empty()) continue;  // the loader has said why
      const bool is_expected = statement.kind == Kind::expect && passage->text.data() == statement.body.data();
      if (is_expected && std::ranges::any_of(formula.literals, &Value::is_error)) break;
      if (!is_full()) {
        check_formula(workbook_, parsed.bound(), advice_left_, [&](const Rule& rule, Span span, std::string message) {
          report(rule, parsed.in_file(span), std::move(message));
        });
      }
      for (const SyntaxNode& node : formula.nodes) {
        const NamedFunction* passed = node.kind == SyntaxKind::name ? parsed.bound().meaning(node).function : nullptr;
        if (passed) callbacks_.insert(passed);
      }
      if (statement.kind == Kind::function) check_function(statement, parsed.bound());
      if (passage->cells || statement.kind == Kind::expect)
        shapes_.check(parsed.bound(), fill_of(*passage), statement.kind == Kind::expect && statement.body.empty());
    }
    parsed_.reset();
  }

  void refuse(string_view name, string_view cause) {
    if (!cause.empty())
      report(rules::kRefusedName, name, fmt::format("Sheets would refuse the name {}: {}", name, cause));
  }

  void check_function(const Statement& statement, const BoundFormula& bound) {
    constexpr size_t kLongest = 254;
    const string_view name = statement.subject;
    refuse(name, workbook_.builtins().find(name) ? "it is a built-in function's" : refusal(name, kLongest));
    const NamedFunction* function = workbook_.find_function(name);
    if (!function || function->body.get() != &bound.formula()) return;  // another statement defines it too
    if (bodies_.try_emplace(function->body.get(), statement.body).second) own_functions_.push_back(function);
    for (size_t i = 0; i < statement.parameters.size(); ++i) {
      const string_view parameter = statement.parameters[i];
      refuse(parameter, refusal(parameter, kLongest, true));
      if (!bound.bindings()[i].is_used && !parameter.starts_with('_'))
        unused_parameters_.emplace_back(function, parameter);
    }
  }

  // The parameters of a function that is passed by name, or that replaces one that is, are not its own to choose.
  bool is_callback(const NamedFunction& function) {
    for (const NamedFunction* other : std::exchange(unsearched_, {})) {
      if (bodies_.contains(other->body.get())) continue;
      const BoundFormula bound(workbook_.scope(), *other);
      for (const SyntaxNode& node : other->body->nodes) {
        if (node.kind == SyntaxKind::name) callbacks_.insert(bound.meaning(node).function);
      }
    }
    return callbacks_.contains(&function);
  }

  void check_override(const OverriddenField& overridden) {
    if (overridden.place.file != source_.path || is_full()) return;
    const string_view line = scan::trim(lines_.line(overridden.place.line));
    const std::string field =
        fmt::format("the field {} of {} in {}", write_input(overridden.field, workbook_.conventions()), overridden.file,
                    cell_name(overridden.cell.row, overridden.cell.column));
    if (!overridden.is_formula) return report(rules::kCorrection, line, "this input replaces " + field);
    report(rules::kBlockedFormula, line,
           fmt::format("this formula would replace {}; move it, or put `override` before it if that is meant", field));
  }

  const Document& document_;
  const Workbook& workbook_;
  const Source& source_;
  const Lines lines_;
  std::optional<Conventions> spelling_;                                     // of the file's own `set locale`
  boost::unordered_flat_map<std::pair<int, const Formula*>, Range> fills_;  // by sheet and formula
  ShapeChecker shapes_;
  std::optional<ParsedPassage> parsed_;  // the formula that is being checked
  std::vector<const NamedFunction*> own_functions_;
  boost::unordered_flat_map<const Formula*, string_view> bodies_;  // of those, in the file
  std::vector<std::tuple<const Formula*, Span, std::string>> cut_in_functions_;
  std::vector<std::pair<const NamedFunction*, string_view>> unused_parameters_;
  std::vector<std::pair<string_view, Cell>> inputs_;  // that may be misread
  int advice_left_ = kMostAdvised;
  std::set<const NamedFunction*> callbacks_;
  std::vector<const NamedFunction*> unsearched_ = workbook_.functions();  // for more of those
  std::set<std::pair<int, string_view>> silenced_;                        // lines and codes
  std::map<std::pair<const char*, std::string>, Finding> findings_;       // by start and message
};

}  // namespace

std::vector<Finding> check(const Document& document, const Source& source) {
  std::vector<Finding> findings;
  // After so many faults the loader has given up, and what it has not read would seem to be missing.
  if (document.faults.size() < kMaxFaults)
    findings =
        source.text.empty() ? check_workbook(document.workbook, source.path) : FileChecker(document, source).run();
  for (const Diagnostic& fault : document.faults) findings.push_back(as_finding(fault));
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    return finding.place.file == source.path ? std::pair(finding.place.line, finding.place.column) : std::pair(0, 0);
  });
  return findings;
}

}  // namespace sheaf
