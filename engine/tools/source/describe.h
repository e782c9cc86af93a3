// What an editor shows about a function or a name.
#pragma once

#include <string>
#include <vector>

#include "engine/tools/source/symbols.h"

namespace sheaf {

struct Description {
  struct Parameter {
    Span name;  // in the usage
    std::string help;
  };

  std::string usage;  // such as "ROUND(value, [places])" or "name rate = B1"
  std::string help;
  std::vector<Parameter> parameters;
};

Description description_of(const Builtin& builtin);
Description description_of(const NamedFunction& function);
Description description_of(const NamedRange& range);
// Of a lambda that is bound to a name.
Description description_of(std::string_view name, std::span<const std::string> parameters);
Description description_of(const Workbook& workbook, const Occurrence& symbol);

}  // namespace sheaf
