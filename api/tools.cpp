// The command's tools, with plain data in and out.
#include <fmt/format.h>

#include "api/state.h"
#include "engine/tools/debug/trace.h"
#include "engine/tools/debug/why.h"
#include "engine/tools/fit/fit.h"
#include "engine/tools/source/check.h"
#include "engine/tools/sweep.h"
#include "engine/tools/test/saved_results.h"

namespace sheaf::api {
namespace {

TestResult to_test_result(const sheaf::TestResult& result) {
  const auto outcome = result.outcome == Outcome::passed   ? TestResult::Outcome::passed
                       : result.outcome == Outcome::failed ? TestResult::Outcome::failed
                                                           : TestResult::Outcome::skipped;
  return {{to_place(result.place), result.name}, outcome, result.detail, result.count};
}

std::vector<TraceStep> to_steps(const std::vector<sheaf::TraceStep>& steps) {
  std::vector<TraceStep> converted;
  converted.reserve(steps.size());
  for (const sheaf::TraceStep& step : steps) {
    converted.push_back({step.name, step.expression, to_place(step.place), step.call, step.calls_left_out, step.value,
                         step.holds_error, to_steps(step.steps)});
  }
  return converted;
}

sheaf::FitRequest to_engine(const FitRequest& request, sheaf::Workbook& workbook) {
  constexpr FitGoal kGoals[] = {FitGoal::minimize, FitGoal::maximize, FitGoal::residuals, FitGoal::seek};
  if (request.vary.empty()) throw Failure("a fit needs cells to vary");
  if (!std::isfinite(request.target) || !(request.tolerance.value_or(0) >= 0)) {
    throw Failure("the target must be finite, and the tolerance must not be negative");
  }
  if (!(request.rate.value_or(1) > 0) || request.restart.value_or(1) < 1 || request.max_evaluations.value_or(1) < 1) {
    throw Failure("rate, restart and max_evaluations must be above 0");
  }
  sheaf::FitRequest converted;
  for (const std::string& cells : request.vary) converted.vary.push_back(cells_from(cells, workbook));
  for (const auto& [cells, low, high] : request.bounds) {
    if (std::isnan(low) || std::isnan(high)) throw Failure("a bound must be a number");
    converted.bounds.push_back({cells.empty() ? std::nullopt : std::optional(cells_from(cells, workbook)), low, high});
  }
  converted.goal = kGoals[size_t(request.goal)];
  converted.formula = formula_from(request.formula, workbook);
  converted.target = request.target;
  converted.tolerance = request.tolerance;
  converted.method = request.uses_adam ? FitMethod::adam : FitMethod::automatic;
  converted.adam = {request.rate.value_or(converted.adam.rate), request.restart.value_or(converted.adam.restart)};
  converted.max_evaluations = request.max_evaluations;
  return converted;
}

}  // namespace

std::vector<TestResult> Workbook::test() {
  return state().read([&](sheaf::Workbook& /*book*/) {
    Session& session = *state().session;
    Document& document = session.document();
    std::vector<sheaf::TestResult> all = run_expectations(document);
    if (all.empty() && !document.saved_results.empty()) all = compare_with_saved(document, session.opened_path());
    std::vector<TestResult> results;
    std::ranges::transform(all, std::back_inserter(results), to_test_result);
    return results;
  });
}

std::vector<Test> Workbook::expectations() {
  return state().run([&](Session& session) {
    std::vector<Test> tests;
    for (const Expectation& one : session.document().expectations)
      tests.push_back({to_place(one.place), "expect " + one.actual->source});
    return tests;
  });
}

TestResult Workbook::test(size_t expectation) {
  return state().read([&](sheaf::Workbook& book) {
    const std::vector<Expectation>& all = state().session->document().expectations;
    if (expectation >= all.size()) throw Failure(fmt::format("there are only {} expectations", all.size()));
    return to_test_result(run_expectation(book, all[expectation]));
  });
}

std::vector<Finding> Workbook::check() {
  return state().run([&](Session& session) {
    const bool has_lines = file_type(session.opened_path()) == FileType::sheet;
    std::vector<Finding> findings;
    for (const sheaf::Finding& found : has_lines
                                           ? sheaf::check(session.load_text(), {session.source_path(), session.text()})
                                           : sheaf::check(session.document(), {session.opened_path(), ""})) {
      findings.push_back({to_place(found.place), found.end_line, found.end_column,
                          std::string(severity_name(found.severity)), std::string(found.code), found.message});
    }
    return findings;
  });
}

Trace Workbook::trace(Expression formula, const TraceOptions& options) {
  return state().read([&](sheaf::Workbook& book) {
    if (options.depth.value_or(0) < 0 || options.calls < 0) throw Failure("depth and calls must not be negative");
    const sheaf::TraceOptions converted{options.depth, options.calls, book.find_function(checked(options.function))};
    if (!converted.function && !options.function.empty())
      throw Failure("there is no named function " + options.function);
    const sheaf::Trace tree = sheaf::trace(book, find_target(book, state().compiled(formula).formula, 0), converted);
    return Trace{to_steps(tree.steps), report(tree)};
  });
}

std::string Workbook::why(Expression formula) {
  return state().read([&](sheaf::Workbook& book) {
    return report(sheaf::why(book, find_target(book, state().compiled(formula).formula, 0)));
  });
}

FitResult Workbook::fit(const FitRequest& request) {
  return state().read([&](sheaf::Workbook& book) {
    const sheaf::FitResult found = sheaf::fit(book, to_engine(request, book));
    FitResult result{found.outcome == FitOutcome::converged, state().supervisor->control()->stop, found.remark,
                     to_value(found.objective, book.conventions()), found.evaluations};
    if (result.was_stopped) state().supervisor->resume();
    std::vector<std::pair<sheaf::Cell, sheaf::Value>> inputs;
    for (const auto& [cell, value] : found.values) {
      result.values.emplace_back(book.address(Range::of(cell)), to_value(value, book.conventions()));
      inputs.emplace_back(cell, value);
    }
    if (request.sets_cells && found.outcome != FitOutcome::failed) state().session->set(inputs);
    return result;
  });
}

std::vector<Result> Workbook::sweep(const SweepRequest& request) {
  return state().read([&](sheaf::Workbook& book) {
    if (request.columns.empty() || request.rows.size() % request.columns.size() != 0) {
      throw Failure(fmt::format("{} values do not fill rows of {}", request.rows.size(), request.columns.size()));
    }
    SweepOptions options{.labels = request.labels};
    for (const std::string& label : request.labels) checked(label);
    for (const std::string& column : request.columns) checked(column);
    for (const std::string& formula : request.formulas) options.shown.push_back({formula, formula_from(formula, book)});
    options.on_notice = [&](const std::string& notice) { state().notices.push_back(notice); };
    std::vector<sheaf::Value> rows;
    rows.reserve(request.rows.size());
    for (const Value& value : request.rows) rows.push_back(to_engine(value, book.conventions()));
    std::vector<Result> results;
    for (const sheaf::Value& value : sweep_values(book, request.columns, rows, options)) {
      results.push_back(to_result(value, book.conventions()));
    }
    return results;
  });
}

}  // namespace sheaf::api
