#include "apps/cli/libraries.h"

#include <fmt/core.h>

#include "engine/formats/load.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

const Workbook& all_libraries() {
  static const Document document = [] {
    std::string lines;
    for (const Library& library : bundled_libraries()) lines += fmt::format("use {}\n", library.name);
    return load_bytes(lines, "libraries.sheet", standard_functions(), {});
  }();
  return document.workbook;
}

}  // namespace

const NamedFunction* find_library_function(std::string_view name) { return all_libraries().find_function(name); }

void lend_libraries(Workbook& workbook) {
  for (const NamedFunction* function : all_libraries().functions()) {
    if (!workbook.find_function(function->name)) workbook.define(*function);
  }
}

}  // namespace sheaf::cli
