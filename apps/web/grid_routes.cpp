// What the grid and its editor read.
#include <fmt/format.h>

#include "apps/web/routes.h"
#include "engine/formats/literal.h"
#include "engine/tools/grid/navigation.h"
#include "engine/tools/grid/text_format.h"
#include "engine/tools/grid/typing.h"
#include "engine/tools/source/entry_help.h"
#include "engine/tools/test/test.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "engine/value/sparkline.h"

namespace sheaf::web {
namespace {

constexpr int64_t kLargestTile = 1 << 14;
constexpr size_t kLongestShown = 500;
constexpr size_t kMostCompletions = 50;
constexpr int kLargestEntry = 1 << 18;

Json status(Workbench& bench, const Json& asked) {
  const Workbench::Summary summary = bench.summary();
  Json answer = {{"progress", bench.progress()}};
  if (summary.state->at("version") != asked.at("version")) answer["state"] = *summary.state;
  return answer;
}

Json shown(const Workbook& workbook, Cell cell, const std::optional<Value>& value) {
  if (!value) return {{"kind", "pending"}, {"text", "…"}};
  if (is_sparkline(*value)) return {{"kind", "sparkline"}, {"text", drawing_of(*value)}};
  const char* kind = value->is_number()    ? "number"
                     : value->is_boolean() ? "boolean"
                     : value->is_error()   ? "error"
                                           : "text";
  Json json = {{"kind", kind},
               {"text", shortened(display_text(with_text_format(workbook, cell, *value), workbook.conventions()),
                                  kLongestShown)}};
  if (value->is_error()) json["message"] = explain_error(workbook, *value, cell);
  return json;
}

Json tile(Workbench& bench, const Json& asked) {
  Workbook& workbook = bench.workbook();
  const Range range = range_in(asked, workbook);
  if (range.size().count() > kLargestTile)
    throw FileError("", fmt::format("a tile has {} cells at most", kLargestTile));
  Json cells = Json::array();
  std::vector<Range> spills;
  for (int i = 0; i < range.size().count(); ++i) {
    const Cell cell = range.at(i / range.columns(), i % range.columns());
    const std::optional<Value> value = workbook.finished_value(cell);
    const bool has_changed = bench.has_changed(cell);
    const std::optional<Range> spill = bench.is_calculated() ? workbook.spill_at(cell) : std::nullopt;
    if (spill && !spill->is_cell() && std::ranges::count(spills, *spill) == 0) spills.push_back(*spill);
    if (value && value->is_blank() && !has_changed) continue;
    Json& json = cells.emplace_back(shown(workbook, cell, value));
    json["index"] = i;
    if (has_changed) json["changed"] = true;
  }
  Json answer = {{"cells", std::move(cells)}, {"spills", Json::array()}};
  for (const Range& spill : spills) answer["spills"].push_back(range_json(spill, workbook));
  return answer;
}

Json input(Workbench& bench, const Json& asked) {
  return {{"text", typed_in(bench.workbook(), cell_in(asked, bench.workbook()))}};
}

Json edge(Workbench& bench, const Json& asked) {
  const Position step = choice_in<Position>(asked, "direction",
                                            {{"up", {-1, 0}}, {"down", {1, 0}}, {"left", {0, -1}}, {"right", {0, 1}}});
  const Cell cell = data_edge(bench.workbook(), cell_in(asked, bench.workbook()), step);
  return {{"row", cell.row}, {"column", cell.column}};
}

Json last_cell(Workbench& bench, const Json& asked) {
  const Size used = bench.workbook().used_size(sheet_in(asked, bench.workbook()));
  return {{"row", std::max(used.rows - 1, 0)}, {"column", std::max(used.columns - 1, 0)}};
}

Json locate(Workbench& bench, const Json& asked) {
  Workbook& workbook = bench.workbook();
  return range_json(cells_from(text_in(asked, "text"), workbook, sheet_in(asked, workbook)), workbook);
}

// CodeMirror counts from 0.
Json part_json(const EntryHelp::Part& part) {
  const auto place = [](LineAndColumn at) { return Json{{"line", at.line - 1}, {"ch", at.column - 1}}; };
  return {{"from", place(part.begin)}, {"to", place(part.end)}};
}

Json call_json(const OpenCall& call) {
  const auto& [usage, help, parameters] = call.function;
  const bool has_parameter = call.parameter < parameters.size();
  const auto [begin, end] = has_parameter ? parameters[call.parameter].name : Span();
  return {{"usage", Json::array({usage.substr(0, begin), usage.substr(begin, end - begin), usage.substr(end)})},
          {"help", help},
          {"parameterHelp", has_parameter ? parameters[call.parameter].help : ""}};
}

Json assist(Workbench& bench, const Json& asked) {
  constexpr const char* kRoleNames[] = {"variable", "parameter", "function", "builtin", "range",  "sheet",
                                        "cells",    "keyword",   "comment",  "text",    "number", "symbol"};
  static_assert(std::size(kRoleNames) == size_t(Role::symbol) + 1);
  const std::shared_ptr<const Workbook> definitions = bench.summary().definitions;
  const Json& cursor = asked.at("cursor");
  TypedEntry entry{text_in(asked, "text"),
                   {integer_in(cursor, "line", 0, kLargestEntry) + 1, integer_in(cursor, "ch", 0, kLargestEntry) + 1},
                   sheet_in(asked, *definitions)};
  if (std::ssize(entry.text) > kLargestEntry) throw FileError("", "the text is too long to be checked as it is typed");
  if (asked.contains("row")) {
    const Cell cell = cell_in(asked, *definitions);
    entry.cell = {cell.row, cell.column};
  }
  const EntryHelp help = help_with(entry, *definitions);
  Json answer = {{"highlights", Json::array()},
                 {"findings", Json::array()},
                 {"completions", Json::array()},
                 {"word", part_json(help.word)}};
  for (const auto& [part, role] : help.highlights)
    answer["highlights"].emplace_back(part_json(part))["role"] = kRoleNames[int(role)];
  for (const auto& [part, finding] : help.findings) {
    answer["findings"]
        .emplace_back(part_json(part))
        .update({{"severity", severity_name(finding.severity)}, {"message", finding.message}});
  }
  for (const auto& [kind, text, description] :
       std::span(help.completions).first(std::min(help.completions.size(), kMostCompletions))) {
    const bool is_call = kind == SymbolKind::function || kind == SymbolKind::builtin;
    answer["completions"].push_back({{"text", is_call ? text + '(' : text},
                                     {"label", description.usage.empty() ? text : description.usage},
                                     {"help", description.help}});
  }
  if (help.call) answer["call"] = call_json(*help.call);
  return answer;
}

constexpr Route kGridRoutes[] = {
    {"status", RouteKind::immediate, status}, {"assist", RouteKind::immediate, assist},
    {"tile", RouteKind::in_order, tile},      {"input", RouteKind::in_order, input},
    {"edge", RouteKind::in_order, edge},      {"lastCell", RouteKind::in_order, last_cell},
    {"locate", RouteKind::in_order, locate},
};

}  // namespace

std::span<const Route> grid_routes() { return kGridRoutes; }

}  // namespace sheaf::web
