#include "engine/edit/libraries.h"

#include <fmt/format.h>

#include "engine/builtin/registry.h"
#include "engine/compile/binder.h"
#include "engine/formats/load.h"

namespace sheaf {
namespace {

const Workbook& all_libraries() {
  static const BuiltinRegistry no_builtins;  // nothing is calculated here
  static const Document document = [] {
    std::string lines;
    for (const Library& library : bundled_libraries()) lines += fmt::format("use {}\n", library.name);
    return load_bytes(lines, "libraries.sheet", no_builtins, {});
  }();
  return document.workbook;
}

}  // namespace

const NamedFunction* find_library_function(std::string_view name) { return all_libraries().find_function(name); }

std::string use_line_for(std::string_view name) {
  const NamedFunction* function = find_library_function(name);
  return function ? fmt::format("the line `use {}` would define it", function->library) : "";
}

void lend_libraries(Workbook& workbook) {
  for (const NamedFunction* function : all_libraries().functions()) {
    if (!workbook.find_function(function->name)) workbook.define(*function);
  }
}

std::set<std::string> libraries_in_use(const Document& document) {
  const Workbook& workbook = document.workbook;
  std::set<std::string> libraries;
  const auto read = [&](const BoundFormula& bound) {
    for (const SyntaxNode& node : bound.formula().nodes) {
      const NamedFunction* function = bound.meaning(node).function;
      const NamedFunction* bundled = function ? find_library_function(function->name) : nullptr;
      if (bundled && bundled->library == function->library) libraries.insert(function->library);
    }
  };
  const Scope& scope = workbook.scope();
  for (const NamedFunction* function : workbook.functions()) {
    if (function->library.empty()) read({scope, *function});
  }
  for (const NamedRange* name : workbook.names()) read({scope, *name});
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    for (const FormulaRun& run : workbook.formula_runs(sheet)) read({scope, *run.formula, sheet});
  }
  for (const Expectation& expectation : document.expectations) {
    read({scope, *expectation.actual, expectation.sheet});
    if (expectation.expected) read({scope, *expectation.expected, expectation.sheet});
  }
  return libraries;
}

}  // namespace sheaf
