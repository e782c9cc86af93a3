#include "engine/formats/spelling.h"

#include <set>

#include "engine/formats/scan.h"
#include "engine/syntax/scan.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// Takes a text, a sheet's name or the brackets of a structured reference.
std::string_view take_enclosed(std::string_view& text) {
  if (text[0] != '[') return scan::take(text, std::min(text.find(text[0], 1), text.size()) + 1);
  size_t end = 0;
  int depth = 0;
  do {
    depth += int(text[end] == '[') - int(text[end] == ']');
    end += text[end] == '\'' ? 2 : 1;
  } while (depth > 0 && end < text.size());
  return scan::take(text, end);
}

}  // namespace

std::string spell(const Formula& formula, Position cell, Spelling spelling) {
  std::string source = source_at(formula, cell);
  const bool to_comma = spelling == Spelling::decimal_comma;
  if (!formula.fault.empty() || (spelling != Spelling::strict && to_comma == formula.decimal_comma)) return source;

  std::string text;
  std::string open = "(";  // brackets
  for (std::string_view rest = source; !rest.empty();) {
    const char c = rest[0];
    if (const std::string_view blank = scan::take(rest, scan_blank(rest)); !blank.empty()) {
      const bool is_plain = std::all_of(blank.begin(), blank.end(), scan::is_space);
      text += is_plain || spelling != Spelling::strict ? blank : " ";
    } else if (c == '"' || c == '\'' || c == '[') {
      text += take_enclosed(rest);
    } else if (!is_ascii_digit(c) && c != '.' && scan_word(rest) > 0) {
      text += scan::take(rest, scan_word(rest));
    } else {
      rest.remove_prefix(1);
      if (c == '(' || c == '{') open += c;
      if ((c == ')' || c == '}') && open.size() > 1) open.pop_back();
      const bool in_array = open.back() == '{';
      if (c == '.' && to_comma && (rest.empty() || !is_ascii_digit(rest[0]))) continue;  // 5. is a number, and 5, none
      if (c == '.' || (c == ',' && formula.decimal_comma))
        text += to_comma ? ',' : '.';
      else if (c == ',' || c == '\\' || (c == ';' && !in_array))
        text += !to_comma ? ',' : in_array ? '\\' : ';';
      else
        text += c;
    }
  }
  return text;
}

Spelling spelling_of(const Conventions& conventions) {
  return conventions.locale().decimal_mark == ',' ? Spelling::decimal_comma : Spelling::decimal_point;
}

std::vector<const NamedFunction*> functions_in_use(const Workbook& workbook, std::span<const FormulaPtr> others) {
  std::vector<const NamedFunction*> functions = workbook.functions();
  std::set<const NamedFunction*> reached;
  std::vector<FormulaPtr> to_read(others.begin(), others.end());
  const auto reach = [&](const NamedFunction* function) {
    if (function && reached.insert(function).second) to_read.push_back(function->body);
  };
  for (const NamedFunction* function : functions)
    if (function->library.empty()) reach(function);
  if (reached.size() == functions.size()) return functions;

  for (const NamedRange* name : workbook.names()) to_read.push_back(name->target);
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet)
    for (const FormulaRun& run : workbook.formula_runs(sheet)) to_read.push_back(run.formula);
  while (!to_read.empty()) {
    const FormulaPtr formula = std::move(to_read.back());
    to_read.pop_back();
    for (const SyntaxNode& node : formula->nodes)
      if (node.kind == SyntaxKind::call || node.kind == SyntaxKind::name)
        reach(workbook.find_function(formula->text(node.name)));
  }
  std::erase_if(functions, [&](const NamedFunction* function) { return !reached.contains(function); });
  return functions;
}

std::string help_text(const NamedFunction& function) {
  std::string text = function.help;
  for (size_t i = 0; i < function.parameter_help.size(); ++i)
    if (!function.parameter_help[i].empty())
      text.append(text.empty() ? "" : "\n")
          .append(function.parameters[i])
          .append(": ")
          .append(function.parameter_help[i]);
  return text;
}

void read_help(std::string_view text, NamedFunction& function) {
  while (!text.empty()) {
    std::string_view line = scan::trim(scan::take_line(text));
    if (scan::skip(line, "#")) line = scan::trim(line);
    const size_t colon = line.find(':');
    const auto& parameters = function.parameters;
    const auto described = std::find_if(parameters.begin(), parameters.end(), [&](const std::string& parameter) {
      return colon != std::string_view::npos && equal_ignoring_case(parameter, line.substr(0, colon));
    });
    if (described == parameters.end()) {
      function.help.append(line) += '\n';
      continue;
    }
    function.parameter_help.resize(parameters.size());
    function.parameter_help[described - parameters.begin()] = scan::trim(line.substr(colon + 1));
  }
  function.help = std::string(scan::trim(function.help));
}

}  // namespace sheaf
