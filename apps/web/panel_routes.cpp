// What the side panels show, and the fit that one of them runs.
#include <fmt/format.h>

#include "apps/web/routes.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/spelling.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/debug/trace.h"
#include "engine/tools/debug/why.h"
#include "engine/tools/fit/fit.h"
#include "engine/tools/plot/plot.h"
#include "engine/tools/source/describe.h"
#include "engine/tools/test/test.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf::web {
namespace {

Json steps_json(const std::vector<TraceStep>& steps) {
  Json list = Json::array();
  for (const TraceStep& step : steps) {
    list.push_back({{"id", step.id},
                    {"name", step.name},
                    {"expression", step.expression},
                    {"call", step.call},
                    {"callsLeftOut", step.calls_left_out},
                    {"value", step.value},
                    {"holdsError", step.holds_error},
                    {"isCut", step.is_cut},
                    {"steps", steps_json(step.steps)}});
  }
  return list;
}

Json trace_steps(Workbench& bench, const Json& asked) {
  constexpr int64_t kCallsOnRequest = 20;
  Workbook& workbook = bench.workbook();
  const Cell cell = cell_in(asked, workbook);
  const Cell holder = workbook.spill_at(cell).value_or(Range::of(cell)).corner();
  if (!workbook.formula(holder)) return {{"steps", Json::array()}};
  TraceOptions options{.root = asked.value("root", int64_t{0})};
  if (asked.contains("firstCall")) {
    options.first_call = integer_in(asked, "firstCall", 1, INT32_MAX);
    options.calls = kCallsOnRequest;
  }
  return {{"steps", steps_json(trace(workbook, target_in(workbook, holder), options).steps)}};
}

Json reasons_json(const std::vector<Reason>& reasons, const Workbook& workbook) {
  constexpr const char* kKindNames[] = {"result",     "formula",    "call",  "origin", "operand",
                                        "precedents", "dependents", "cells", "remark"};
  static_assert(std::size(kKindNames) == size_t(Reason::Kind::remark) + 1);
  Json list = Json::array();
  for (const Reason& reason : reasons) {
    list.push_back({{"kind", kKindNames[int(reason.kind)]},
                    {"subject", reason.subject},
                    {"formula", reason.formula},
                    {"value", reason.value},
                    {"reasons", reasons_json(reason.reasons, workbook)}});
    if (reason.cells) list.back()["cells"] = range_json(*reason.cells, workbook);
  }
  return list;
}

Json explain(Workbench& bench, const Json& asked) {
  Workbook& workbook = bench.workbook();
  const Cell cell = cell_in(asked, workbook);
  const Value value = workbook.value(cell);
  Json answer = {{"links", reasons_json(links_of(workbook, cell), workbook)}, {"cause", Json::array()}};
  answer["value"] = value.is_error() ? explain_error(workbook, value, cell) : ValuePreview(value).text(workbook);
  if (value.is_error()) {
    const FormulaPtr address = formula_from(cell_name(cell.row, cell.column), workbook);
    answer["cause"] = reasons_json(why(workbook, find_target(workbook, address, cell.sheet)).reasons, workbook);
  }
  return answer;
}

Json functions(Workbench& bench, const Json& /*asked*/) {
  const std::shared_ptr<const Workbook> workbook = bench.summary().definitions;
  Json list = Json::array();
  for (const NamedFunction* function : workbook->functions()) {
    const Description description = description_of(*function);
    const std::string body = spell(*function->body, function->body->origin, spelling_of(workbook->conventions()));
    list.push_back({{"name", function->name},
                    {"usage", description.usage},
                    {"help", function->help},
                    {"library", function->library},
                    {"sheet", workbook->sheet_name(function->sheet)},
                    {"text", fmt::format("function {} = {}", description.usage, indent_continuations(body))}});
  }
  return {{"functions", list}};
}

Json expectations(Workbench& bench, const Json& /*asked*/) {
  Json list = Json::array();
  for (const Expectation& expectation : bench.session().document().expectations) {
    const TestResult result = run_expectation(bench.workbook(), expectation);
    const FormulaPtr& expected = expectation.expected;
    list.push_back(
        {{"name", expected ? fmt::format("{} is {}", result.name, brief(*expected, expected->root())) : result.name},
         {"passed", result.outcome == Outcome::passed},
         {"detail", result.detail}});
  }
  return {{"expectations", list}};
}

Json chart(Workbench& bench, const Json& asked) {
  constexpr int kLeastPixels = 200;
  constexpr int kMostPixels = 4000;
  Workbook& workbook = bench.workbook();
  const Value data = workbook.evaluate(formula_from(text_in(asked, "range"), workbook), {.array_mode = true});
  const ChartOptions options{
      .type = choice_in<ChartType>(
          asked, "type", {{"line", ChartType::line}, {"scatter", ChartType::scatter}, {"bar", ChartType::bar}}),
      .log_y = asked.at("log"),
      .first_column_is_x = asked.at("firstIsX")};
  const Chart drawn = make_chart(data, options, workbook.conventions());
  const SvgOptions picture{integer_in(asked, "width", kLeastPixels, kMostPixels),
                           integer_in(asked, "height", kLeastPixels, kMostPixels), asked.at("dark")};
  return {{"svg", chart_svg(drawn, picture)}, {"leftOut", drawn.left_out}};
}

// As it would be typed into a cell, so that 5% is a number.
double number_in(const Json& asked, const char* key, const Workbook& workbook, std::optional<double> if_empty = {}) {
  const std::string& text = text_in(asked, key);
  if (text.empty() && if_empty) return *if_empty;
  if (const std::optional<Value> number = parse_number(text, workbook.conventions())) return number->number();
  throw FitError(fmt::format("the {} value must be a number, not \"{}\"", key, text));
}

// A fit that is stopped keeps its best point, as one edit.
Json fit_cells(Workbench& bench, const Json& asked) {
  Workbook& workbook = bench.workbook();
  FitRequest request{.sheet = sheet_in(asked, workbook)};
  request.vary = {cells_from(text_in(asked, "vary"), workbook, request.sheet)};
  request.bounds = {{std::nullopt, number_in(asked, "least", workbook, FitBounds().low),
                     number_in(asked, "greatest", workbook, FitBounds().high)}};
  request.goal = choice_in<FitGoal>(asked, "goal",
                                    {{"minimize", FitGoal::minimize},
                                     {"maximize", FitGoal::maximize},
                                     {"residuals", FitGoal::residuals},
                                     {"seek", FitGoal::seek}});
  request.formula = formula_from(text_in(asked, "formula"), workbook);
  if (request.goal == FitGoal::seek) request.target = number_in(asked, "target", workbook);
  request.on_progress = [&](int64_t evaluations, double best) {
    bench.set_progress(fmt::format("best {:.6g} after {} evaluations", best, grouped(evaluations)));
  };
  const FitResult result = fit(workbook, request);
  bench.supervisor().resume();
  const std::string objective = ValuePreview(result.objective).text(workbook);
  std::vector<std::pair<Cell, Value>> inputs;
  inputs.reserve(result.values.size());
  for (const auto& [cell, value] : result.values) inputs.emplace_back(cell, value);
  if (result.outcome != FitOutcome::failed) bench.session().set(inputs);
  return {{"converged", result.outcome == FitOutcome::converged},
          {"changed", result.outcome != FitOutcome::failed},
          {"remark", result.remark},
          {"objective", objective},
          {"evaluations", result.evaluations}};
}

constexpr Route kPanelRoutes[] = {
    {"trace", RouteKind::yielding, trace_steps},    {"explain", RouteKind::yielding, explain},
    {"functions", RouteKind::immediate, functions}, {"expectations", RouteKind::yielding, expectations},
    {"chart", RouteKind::yielding, chart},          {"fit", RouteKind::edit, fit_cells},
};

}  // namespace

std::span<const Route> panel_routes() { return kPanelRoutes; }

}  // namespace sheaf::web
