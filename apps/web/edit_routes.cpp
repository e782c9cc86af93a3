// What changes the workbook or its file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "apps/web/http.h"
#include "apps/web/routes.h"
#include "engine/edit/file_text.h"
#include "engine/tools/grid/clipboard.h"
#include "engine/tools/grid/typing.h"

namespace sheaf::web {
namespace {

namespace fs = std::filesystem;

Json type(Workbench& bench, const Json& asked) {
  const Cell active = cell_in(asked, bench.workbook());
  type_as_in_sheets(bench.session(), range_in(asked, bench.workbook()), {active.row, active.column},
                    text_in(asked, "text"));
  return {};
}

Json fill(Workbench& bench, const Json& asked) {
  fill_cells(
      bench.session(), range_in(asked, bench.workbook()),
      choice_in<FillDirection>(asked, "direction", {{"down", FillDirection::down}, {"right", FillDirection::right}}));
  return {};
}

// The clipboard gets the values, as from Sheets. If that text comes back, the cells themselves are pasted.
Json take_cells(Workbench& bench, const Range& cells, const std::function<Clip()>& take) {
  std::string text;
  write_values_for_pasting(bench.workbook(), cells, [&](std::string_view piece) {
    text += piece;
    if (text.size() > kLargestBody / 2) throw LimitError("these cells are too many for the clipboard");
  });
  text.pop_back();
  bench.copied.emplace(take(), text);
  return {{"text", text}};
}

Json copy(Workbench& bench, const Json& asked) {
  const Range cells = range_in(asked, bench.workbook());
  return take_cells(bench, cells, [&] { return Clip::copy(bench.workbook(), cells); });
}

Json cut(Workbench& bench, const Json& asked) {
  const Range cells = range_in(asked, bench.workbook());
  return take_cells(bench, cells, [&] { return Clip::cut(bench.session(), cells); });
}

Json copy_formulas(Workbench& bench, const Json& asked) {
  std::string text;
  write_for_pasting(bench.workbook(), range_in(asked, bench.workbook()), /*inlines=*/true,
                    [&](std::string_view piece) { text += piece; });
  text.pop_back();
  return {{"text", text}};
}

Json paste(Workbench& bench, const Json& asked) {
  const Range target = range_in(asked, bench.workbook());
  const std::string& text = text_in(asked, "text");
  const bool is_own = bench.copied && bench.copied->second == text && !asked.value("valuesOnly", false);
  const Range covered = is_own ? bench.copied->first.paste(bench.session(), target)
                               : Clip::read(text, bench.workbook(), target.corner()).paste(bench.session(), target);
  return range_json(covered, bench.workbook());
}

// As "Data!5:6" or "Data!C:C".
std::string lines_in(const Json& asked, const Workbook& workbook) {
  const Range cells = range_in(asked, workbook);
  const std::string sheet = quote_sheet(workbook.sheet_name(cells.sheet));
  if (choice_in<bool>(asked, "lines", {{"rows", true}, {"columns", false}}))
    return fmt::format("{}!{}:{}", sheet, cells.top + 1, cells.bottom + 1);
  return fmt::format("{}!{}:{}", sheet, column_name(cells.left), column_name(cells.right));
}

Json insert(Workbench& bench, const Json& asked) {
  bench.session().insert(lines_in(asked, bench.workbook()));
  return {};
}

Json remove(Workbench& bench, const Json& asked) {
  bench.session().remove(lines_in(asked, bench.workbook()));
  return {};
}

Json add_sheet(Workbench& bench, const Json& /*asked*/) {
  std::string name;
  for (int number = bench.workbook().sheet_count() + 1; name.empty() || bench.workbook().find_sheet(name); ++number)
    name = fmt::format("Sheet{}", number);
  bench.session().apply(header_for(name));
  return {{"name", name}};
}

Json rename_sheet(Workbench& bench, const Json& asked) {
  const int sheet = sheet_in(asked, bench.workbook());
  bench.session().rename("sheet " + quote_sheet(bench.workbook().sheet_name(sheet)), text_in(asked, "name"));
  return {};
}

// The other statements could name files, which the page has no business with.
Json define(Workbench& bench, const Json& asked) {
  const std::string& text = text_in(asked, "text");
  for (const Statement& statement : parse_statements({"", text})) {
    if (statement.kind != StatementKind::function && statement.kind != StatementKind::name &&
        statement.kind != StatementKind::expect)
      throw FileError("", "only `function`, `name` and `expect` statements can be entered here");
  }
  bench.session().enter(header_for(bench.workbook().sheet_name(sheet_in(asked, bench.workbook()))) + text);
  return {};
}

Json undo(Workbench& bench, const Json& /*asked*/) {
  bench.session().undo();
  return {};
}

Json redo(Workbench& bench, const Json& /*asked*/) {
  bench.session().redo();
  return {};
}

Json calculate(Workbench& /*bench*/, const Json& /*asked*/) { return {}; }

Json reopen(Workbench& bench, const Json& /*asked*/) {
  bench.session().reopen();
  bench.note_saved();
  return {};
}

struct WouldLose {
  std::vector<std::string> notices;
};

// It answers with a question, and writes nothing, where the user must first agree. The page never names a path: it is
// that of the workbook, or the same with the ending .sheet.
Json save(Workbench& bench, const Json& asked) {
  Session& session = bench.session();
  fs::path path = bench.path();
  if (asked.value("asSheet", false)) path.replace_extension(".sheet");
  const bool overwrites = asked.value("overwrite", false);
  if (!overwrites && session.would_overwrite(path)) {
    const char* why = path == bench.path() ? "has changed on disk" : "exists";
    return {{"question", "overwrite"}, {"text", fmt::format("{} {}.", path.filename().string(), why)}};
  }
  const Overwrite overwrite = overwrites || !fs::exists(path) ? Overwrite::anything : Overwrite::own_file;
  const auto approve = [&](const std::vector<std::string>& notices) {
    if (!notices.empty() && !asked.value("lose", false)) throw WouldLose{notices};
  };
  try {
    const std::vector<std::string> notices = file_type(path.string()) == FileType::sheet
                                                 ? session.save_source(path, overwrite)
                                                 : session.save(path, overwrite, approve);
    bench.note_saved();
    return {{"text", fmt::format("{}", fmt::join(notices, "\n"))}};
  } catch (const WouldLose& loss) {
    return {{"question", "lose"},
            {"text", fmt::format("{}: {}", path.filename().string(), fmt::join(loss.notices, "\n"))}};
  }
}

constexpr Route kEditRoutes[] = {
    {"type", RouteKind::edit, type},
    {"fill", RouteKind::edit, fill},
    {"copy", RouteKind::in_order, copy},
    {"copyFormulas", RouteKind::in_order, copy_formulas},
    {"cut", RouteKind::edit, cut},
    {"paste", RouteKind::edit, paste},
    {"insert", RouteKind::edit, insert},
    {"remove", RouteKind::edit, remove},
    {"addSheet", RouteKind::edit, add_sheet},
    {"renameSheet", RouteKind::edit, rename_sheet},
    {"define", RouteKind::edit, define},
    {"undo", RouteKind::edit, undo},
    {"redo", RouteKind::edit, redo},
    {"calculate", RouteKind::edit, calculate},
    {"reopen", RouteKind::edit, reopen},
    {"save", RouteKind::in_order, save},
};

}  // namespace

std::span<const Route> edit_routes() { return kEditRoutes; }

}  // namespace sheaf::web
