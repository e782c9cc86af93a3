#include "engine/tools/source/inline.h"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <set>

#include "engine/grid/reach.h"
#include "engine/syntax/printer.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

bool has_decimal_comma(const Workbook& workbook) { return workbook.conventions().locale().decimal_mark == ','; }

// A reference or a sheet's own name, written so that it means the same on any sheet, and if `pinned` in any cell.
std::optional<std::string> anchored(const Workbook& workbook, const BoundFormula& bound, const SyntaxNode& node,
                                    bool pinned) {
  const Formula& formula = bound.formula();
  const NamedRange* range = node.kind == SyntaxKind::name ? bound.meaning(node).range : nullptr;
  if (node.kind != SyntaxKind::reference && (!range || range->scope == kNoSheet)) return std::nullopt;
  if (has_sheet(node) && (range || !pinned)) return std::nullopt;
  std::string text(has_sheet(node) ? formula.text(node.sheet) : quote_sheet(workbook.sheet_name(bound.sheet())));
  text += '!';
  if (range || !pinned) return text.append(formula.text(node.span));
  return text + absolute_text(formula.references[node.payload], formula.origin);
}

// The formula that was asked for, a named function, or a name that cannot stay one. The last takes no arguments.
struct Unit {
  std::string_view name;
  std::span<const std::string> parameters;
  BoundFormula bound;
  std::vector<size_t> callees;
  std::string variable;
  const std::vector<size_t>* circle = nullptr;  // the units that it recurs with, itself included, if it recurs
};

class Inliner {
 public:
  Inliner(const Workbook& workbook, const Target& target, int sheet) : workbook_(workbook), sheet_(sheet) {
    units_.push_back({"", {}, BoundFormula(workbook.scope(), *target.formula, target.placement.sheet)});
    for (size_t next = 0; next < units_.size(); ++next) gather(units_[next]);
    for (Unit& unit : units_) unit.variable = fresh_name(to_lower(unit.name) + "_fn");
    lambda_variable_ = fresh_name("lambda_");
    for (const Unit& unit : units_) rename_passed_over(unit);
    order();
    check_size();
  }

  std::string write(bool spaced) const {
    const PrintStyle style{has_decimal_comma(workbook_), spaced};
    if (units_.size() == 1) return body(units_[0], style);
    const std::string_view comma = style.separator(SyntaxKind::call);
    std::string text = "LET(";
    for (const std::vector<size_t>& group : groups_) {
      for (const size_t index : group) {
        const Unit& unit = units_[index];
        if (index == 0) continue;
        text += fmt::format("{0}{1}LAMBDA({2}{3}){1}", unit.variable, comma, arguments(unit, true, comma, true),
                            body(unit, style));
      }
    }
    return text + body(units_[0], style) + ')';
  }

 private:
  // Sheets has no names for formulas, and a sheet's own name may hide the workbook's where the result will stand.
  bool must_replace(const NamedRange& range, const SyntaxNode& node) const {
    if (node.kind == SyntaxKind::column) return false;
    return range.target->root().kind != SyntaxKind::reference ||
           (range.scope == kNoSheet && workbook_.find_name(range.name, sheet_) != &range);
  }

  const void* definition_of(const Meaning& meaning, const SyntaxNode& node) const {
    if (meaning.range && must_replace(*meaning.range, node)) return meaning.range;
    return meaning.function;
  }

  void gather(Unit& unit) {
    const Formula& formula = unit.bound.formula();
    for (const std::string& parameter : unit.parameters) taken_.insert(fold_case(parameter));
    for (const SyntaxNode& node : formula.nodes) {
      taken_.insert(fold_case(formula.text(node.name)));
      const Meaning& meaning = unit.bound.meaning(node);
      const void* definition = definition_of(meaning, node);
      if (!definition) continue;
      const auto [entry, is_new] = unit_of_.try_emplace(definition, units_.size());
      unit.callees.push_back(entry->second);
      if (!is_new) continue;
      if (const NamedFunction* function = meaning.function) {
        units_.push_back({function->name, function->parameters, BoundFormula(workbook_.scope(), *function)});
      } else {
        units_.push_back({meaning.range->name, {}, BoundFormula(workbook_.scope(), *meaning.range)});
      }
    }
  }

  // One that no formula here uses for anything, so that it neither captures nor is captured.
  std::string fresh_name(const std::string& stem) {
    std::string name = stem;
    for (int number = 2; workbook_.find_function(name) || !taken_.insert(fold_case(name)).second; ++number) {
      name = stem + std::to_string(number);
    }
    return name;
  }

  // A call passes over a variable that is no lambda. Once that variable's value is inlined it looks as if it might be
  // one, and would capture the call.
  void rename_passed_over(const Unit& unit) {
    for (const Binding& binding : unit.bound.bindings()) {
      if (!binding.is_passed_over) continue;
      const SyntaxNode& value = without_parentheses(unit.bound.formula(), *binding.value);
      if (definition_of(unit.bound.meaning(value), value))
        renamed_[&binding] = fresh_name(std::string(binding.name) + '_');
    }
  }

  // Tarjan's algorithm: groups of units that call one another, each after all that it calls.
  void order() {
    constexpr size_t kUnseen = SIZE_MAX;
    constexpr size_t kGrouped = SIZE_MAX - 1;
    struct Visit {
      size_t unit;
      size_t position;  // in `open`
      size_t next_callee = 0;
    };
    std::vector<size_t> lowest(units_.size(), kUnseen);
    std::vector<size_t> open{0};
    std::vector<Visit> path{{0, lowest[0] = 0}};
    while (!path.empty()) {
      Visit& visit = path.back();
      const std::vector<size_t>& callees = units_[visit.unit].callees;
      if (visit.next_callee < callees.size()) {
        const size_t callee = callees[visit.next_callee];
        if (lowest[callee] == kUnseen) {
          path.push_back({callee, lowest[callee] = open.size()});
          open.push_back(callee);
        } else {
          lowest[visit.unit] = std::min(lowest[visit.unit], lowest[callee]);
          ++visit.next_callee;
        }
        continue;
      }
      if (lowest[visit.unit] == visit.position) {
        const std::vector<size_t>& group = groups_.emplace_back(open.begin() + ptrdiff_t(visit.position), open.end());
        const bool recurs = group.size() > 1 || std::count(callees.begin(), callees.end(), visit.unit) > 0;
        for (const size_t member : group) {
          lowest[member] = kGrouped;
          units_[member].circle = recurs ? &group : nullptr;
        }
        open.resize(visit.position);
      }
      path.pop_back();
    }
  }

  // Each call hands on the callee's whole circle, so the result grows with the square of a circle's size.
  void check_size() const {
    constexpr size_t kMostHandedOn = 1'000'000;
    size_t handed_on = 0;
    for (const Unit& unit : units_) {
      for (const size_t callee : unit.callees) handed_on += units_[callee].circle ? units_[callee].circle->size() : 0;
    }
    if (handed_on > kMostHandedOn) {
      throw LimitError("too many functions recur through one another to inline; `sheaf functions` prints them singly");
    }
  }

  // A variable named lambda would hide the LAMBDAs that are written here.
  std::string variable_name(std::string_view name) const {
    return equal_ignoring_case(name, "LAMBDA") ? lambda_variable_ : std::string(name);
  }

  // The unit's circle, and then perhaps its own parameters. If `more` follows, so does a comma.
  std::string arguments(const Unit& unit, bool with_parameters, std::string_view comma, bool more) const {
    std::string text;
    for (size_t i = 0; unit.circle && i < unit.circle->size(); ++i)
      text += units_[(*unit.circle)[i]].variable + std::string(comma);
    if (with_parameters) text += parameters(unit, comma);
    if (!more && !text.empty()) text.resize(text.size() - comma.size());
    return text;
  }

  std::string parameters(const Unit& unit, std::string_view comma) const {
    std::string text;
    for (const std::string& parameter : unit.parameters) text.append(variable_name(parameter)).append(comma);
    return text;
  }

  std::optional<std::string> rewrite(const Unit& unit, const SyntaxNode& node, std::string_view comma) const {
    const Meaning& meaning = unit.bound.meaning(node);
    const char* bracket = node.kind == SyntaxKind::call ? "(" : "";
    if (meaning.is_variable()) {
      const Binding& binding = unit.bound.bindings()[meaning.binding];
      const auto renamed = renamed_.find(&binding);
      return (renamed != renamed_.end() ? renamed->second : variable_name(unit.bound.formula().text(node.name))) +
             bracket;
    }
    if (const void* definition = definition_of(meaning, node)) {
      const Unit& callee = units_[unit_of_.at(definition)];
      if (meaning.range)
        return fmt::format("{}({}){}", callee.variable, arguments(callee, false, comma, false), bracket);
      if (*bracket) return fmt::format("{}({}", callee.variable, arguments(callee, false, comma, node.child_count > 0));
      if (!callee.circle) return callee.variable;
      return fmt::format("LAMBDA({}{}({}))", parameters(callee, comma), callee.variable,
                         arguments(callee, true, comma, false));
    }
    const bool is_definition = &unit != &units_[0];
    if (!is_definition && unit.bound.sheet() == sheet_) return std::nullopt;
    return anchored(workbook_, unit.bound, node, is_definition);
  }

  std::string body(const Unit& unit, PrintStyle style) const {
    const std::string_view comma = style.separator(SyntaxKind::call);
    style.rewrite = [&](const SyntaxNode& node) { return rewrite(unit, node, comma); };
    return print_flat(unit.bound.formula(), unit.bound.formula().root(), style);
  }

  const Workbook& workbook_;
  int sheet_;
  std::deque<Unit> units_;
  std::map<const void*, size_t> unit_of_;
  std::deque<std::vector<size_t>> groups_;
  std::set<std::string> taken_;
  std::string lambda_variable_;
  std::map<const Binding*, std::string> renamed_;
};

}  // namespace

std::string inline_functions(const Workbook& workbook, const Target& target, int sheet) {
  const Inliner inliner(workbook, target, sheet);
  std::string text = inliner.write(true);
  return text_length(text) < kSheetsFormulaLength ? text : inliner.write(false);
}

std::string describe_for_sheets(const Workbook& workbook, const NamedFunction& function) {
  std::string text;
  const auto field = [&](std::string_view label, std::string_view content) {
    text += content.empty() ? fmt::format("{}\n", label) : fmt::format("{:<14}{}\n", label, content);
  };
  std::string help = function.help;
  std::replace(help.begin(), help.end(), '\n', ' ');
  std::string parameters;
  for (const std::string& parameter : function.parameters) parameters += (parameters.empty() ? "" : ", ") + parameter;
  const BoundFormula bound(workbook.scope(), function);
  const PrintStyle style{has_decimal_comma(workbook), true,
                         [&](const SyntaxNode& node) { return anchored(workbook, bound, node, true); }};

  field("Name:", function.name);
  field("Description:", help);
  field("Parameters:", parameters);
  for (size_t i = 0; i < function.parameter_help.size(); ++i) {
    if (!function.parameter_help[i].empty()) field("", function.parameters[i] + ": " + function.parameter_help[i]);
  }
  field("Formula:", "=" + print_flat(*function.body, function.body->root(), style));
  return text;
}

}  // namespace sheaf
