#include "apps/cli/function_help.h"

#include <fmt/format.h>

#include <map>

#include "apps/cli/help.h"
#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/edit/libraries.h"
#include "engine/formats/scan.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

// Both sorted by name.
std::map<std::string_view, std::vector<const Builtin*>> by_family(const BuiltinRegistry& functions) {
  std::map<std::string_view, std::vector<const Builtin*>> families;
  for (const auto& entry : functions.entries()) {
    if (entry.name == entry.builtin->name()) families[entry.family].push_back(entry.builtin);
  }
  return families;
}

std::string description(const Builtin& builtin) {
  std::string text(builtin.help);
  if (builtin.aliases.empty()) return text;
  text += " Also named ";
  for (const char character : builtin.aliases) text += character == ' ' ? std::string(", ") : std::string(1, character);
  return text + ".";
}

std::string help_for(const Builtin& builtin) {
  return fmt::format("{}\n  {}\n  {} gives {}\n", builtin.usage, wrapped(description(builtin), 2),
                     builtin.example.formula, builtin.example.result);
}

std::string help_for(const NamedFunction& function) {
  std::string text = function.name + "(";
  std::vector<std::pair<std::string, std::string>> described;
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    text += (i > 0 ? ", " : "") + function.parameters[i];
    if (i < function.parameter_help.size() && !function.parameter_help[i].empty()) {
      described.emplace_back(function.parameters[i], function.parameter_help[i]);
    }
  }
  text += ")\n";
  for (std::string_view rest = function.help; !rest.empty();) text += "  " + wrapped(scan::take_line(rest), 2) + "\n";
  text += two_columns(described);
  if (!function.library.empty()) return text + fmt::format("  From {}.\n", function.library);
  return text + indented("= " + function.body->source) + "\n";
}

std::string in_table(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '|') escaped += '\\';
    escaped += character == '\n' ? ' ' : character;
  }
  return escaped;
}

std::string as_code(std::string_view text) {
  if (text.empty()) return "nothing";
  return text.find('`') == std::string_view::npos ? fmt::format("`{}`", in_table(text))
                                                  : fmt::format("`` {} ``", in_table(text));
}

}  // namespace

std::string help_for(std::string_view name, const Workbook& workbook) {
  name = scan::trim(name.substr(0, name.find('(')));
  const BuiltinRegistry& builtins = workbook.builtins();
  const auto families = by_family(builtins);
  // In lower case, date and text are families, and otherwise functions.
  auto family = families.find(name);
  if (family == families.end()) {
    if (const NamedRange* range = workbook.find_name(name, 0)) {
      return fmt::format("name {} = {}\n", range->name, range->target->source);
    }
    if (const NamedFunction* function = workbook.find_function(name)) return help_for(*function);
    if (const Builtin* builtin = builtins.find(name)) return help_for(*builtin);
    if (const NamedFunction* function = find_library_function(name)) {
      return help_for(*function) + fmt::format("  A file needs the line `use {}`.\n", function->library);
    }
    family = families.find(to_lower(name));
  }
  std::vector<std::pair<std::string, std::string>> rows;
  if (family != families.end()) {
    for (const Builtin* builtin : family->second) rows.emplace_back(builtin->name(), builtin->help);
    const Builtin* namesake = builtins.find(name);
    return two_columns(rows) + (namesake ? "\n" + help_for(*namesake) : "");
  }

  std::vector<std::string_view> names;
  for (const auto& entry : builtins.entries()) names.push_back(entry.name);
  for (const NamedFunction* function : workbook.functions()) names.push_back(function->name);
  const std::string closest = closest_name(name, names);
  throw UsageError(fmt::format("there is no function {}{}", name,
                               closest.empty() ? "" : fmt::format("; did you mean {}?", closest)));
}

std::string family_names(const BuiltinRegistry& functions) {
  std::string names;
  for (const auto& family : by_family(functions)) names += fmt::format("{}{}", names.empty() ? "" : ", ", family.first);
  return names;
}

std::string function_reference(const BuiltinRegistry& functions) {
  std::string contents;
  std::string sections;
  for (const auto& [family, builtins] : by_family(functions)) {
    contents += fmt::format("{0}[{1}](#{1})", contents.empty() ? "" : ", ", family);
    sections += fmt::format("\n## {}\n\n| Function | Does | Example | Gives |\n| --- | --- | --- | --- |\n", family);
    for (const Builtin* builtin : builtins) {
      sections += fmt::format("| {} | {} | {} | {} |\n", as_code(builtin->usage), in_table(description(*builtin)),
                              as_code(builtin->example.formula), as_code(builtin->example.result));
    }
  }
  return fmt::format(
      "# Functions\n\n"
      "<!-- Made from the declarations in functions/ by `sheaf manual markdown > docs/functions.md`. -->\n\n"
      "sheaf has {} built-in functions, counting old and new names. `sheaf help NAME` and the REPL's `:help NAME` "
      "show\n"
      "one. A parameter in brackets may be left out, and one followed by `...` repeats. Results appear as cells show\n"
      "them, with an array written `{{1, 2; 3, 4}}`.\n\nFamilies: {}.\n{}",
      functions.entries().size(), contents, sections);
}

}  // namespace sheaf::cli
