#include "engine/tools/source/describe.h"

#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/formats/literal.h"
#include "engine/tools/debug/preview.h"
#include "engine/value/error.h"

namespace sheaf {

Description description_of(const Builtin& builtin) {
  Description description{std::string(builtin.usage), std::string(builtin.help)};
  if (!builtin.example.formula.empty())
    description.help += fmt::format("\n{} gives {}", builtin.example.formula, builtin.example.result);
  const std::string_view usage = builtin.usage;
  for (size_t begin = usage.find('(') + 1; begin + 1 < usage.size();) {
    const size_t end = std::min(usage.find(',', begin), usage.size() - 1);
    description.parameters.push_back({{uint32_t(begin), uint32_t(end)}});
    begin = end + 2;
  }
  return description;
}

Description description_of(std::string_view name, std::span<const std::string> parameters) {
  Description description{std::string(name) + '('};
  std::string& usage = description.usage;
  for (const std::string& parameter : parameters) {
    if (!description.parameters.empty()) usage += ", ";
    description.parameters.push_back({{uint32_t(usage.size()), uint32_t(usage.size() + parameter.size())}});
    usage += parameter;
  }
  usage += ')';
  return description;
}

Description description_of(const NamedFunction& function) {
  Description description = description_of(function.name, function.parameters);
  description.help = function.help;
  if (!function.library.empty())
    description.help += fmt::format("{}From {}.", function.help.empty() ? "" : "\n", function.library);
  for (size_t i = 0; i < function.parameter_help.size(); ++i)
    description.parameters[i].help = function.parameter_help[i];
  return description;
}

Description description_of(const NamedRange& range) {
  return {fmt::format("name {} = {}{}", range.name, brief(*range.target, range.target->root()),
                      range.is_table ? " as table" : "")};
}

Description description_of(const Workbook& workbook, const Occurrence& symbol) {
  constexpr size_t kLongestValue = 400;
  switch (symbol.kind) {
    case SymbolKind::variable:
      return {fmt::format("{} = {}", symbol.declaration, shortened(symbol.value, kLongestValue))};
    case SymbolKind::parameter:
      return {std::string(symbol.declaration), "A parameter."};
    case SymbolKind::function:
      return description_of(*symbol.meaning.function);
    case SymbolKind::builtin:
      return description_of(*symbol.meaning.builtin);
    case SymbolKind::range:
      return description_of(*symbol.meaning.range);
    case SymbolKind::sheet: {
      const Size size = workbook.sheet_size(symbol.cells.sheet);
      return {fmt::format("[{}]", workbook.sheet_name(symbol.cells.sheet)),
              fmt::format("A sheet of {} rows and {} columns.", grouped(size.rows), grouped(size.columns))};
    }
    default:
      return {workbook.address(symbol.cells)};
  }
}

}  // namespace sheaf
