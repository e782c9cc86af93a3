// What the page may ask. Each route takes and gives JSON, as page/protocol.ts describes.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "apps/web/workbench.h"

namespace sheaf::web {

using Json = nlohmann::json;

enum class RouteKind : uint8_t {
  immediate,  // uses only what any thread may, and so is answered during a calculation too
  in_order,   // runs on the worker
  edit,       // the same, and is followed by a calculation
  yielding,   // runs on the worker when nothing else does, and is dropped for an edit or a later one of its route
};

struct Route {
  std::string_view name;
  RouteKind kind;
  Json (*answer)(Workbench& bench, const Json& asked);  // throws for bad input
};

std::span<const Route> grid_routes();
std::span<const Route> edit_routes();
std::span<const Route> panel_routes();

// These throw FileError for a place that the workbook does not have, or a number outside its bounds.
int integer_in(const Json& asked, const char* key, int least, int most);
int sheet_in(const Json& asked, const Workbook& workbook);
Cell cell_in(const Json& asked, const Workbook& workbook);
Range range_in(const Json& asked, const Workbook& workbook);

Json range_json(const Range& range, const Workbook& workbook);

// The entry of a list that the text under `key` names.
template <class Choice>
Choice choice_in(const Json& asked, const char* key,
                 std::initializer_list<std::pair<std::string_view, Choice>> choices) {
  for (const auto& [name, choice] : choices) {
    if (asked.at(key).get_ref<const std::string&>() == name) return choice;
  }
  throw FileError("", std::string("there is no such ") + key);
}

inline const std::string& text_in(const Json& asked, const char* key) {
  return asked.at(key).get_ref<const std::string&>();
}

}  // namespace sheaf::web
