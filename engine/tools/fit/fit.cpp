#include "engine/tools/fit/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/builtin/context.h"
#include "engine/formats/cell_set.h"
#include "engine/grid/reach.h"
#include "engine/tools/fit/solve.h"
#include "engine/tools/fit/varied_cells.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

// Turns the formula's result into the outputs and the cost of a trial.
class Objective {
 public:
  Objective(Workbook& workbook, const FitRequest& request) : workbook_(workbook), request_(request) {}

  // Gives what the user is shown: the formula's number, the sum of its squares, or the error that makes the trial
  // invalid.
  Value measure(Trial& trial) {
    if (workbook_.options().control->stop) throw Interrupted{};
    const bool wants_residuals = request_.goal == FitGoal::residuals;
    const Value result = workbook_.evaluate(request_.formula, {request_.sheet, wants_residuals});
    refuse_outdated_results();
    const size_t count = result.is_array() ? result.array().count() : 1;
    if (count > 1 && !wants_residuals) {
      throw FitError(fmt::format("the formula gives {} values, but the objective must be one number", count));
    }
    // As in SUMSQ, headers and blanks among the residuals are passed over.
    for (size_t i = 0; i < count; ++i) {
      Value element = result.is_array() ? result.array().at(i) : result;
      if (element.is_error()) return element;
      if (element.is_number()) trial.outputs.push_back(element.number());
    }
    if (trial.outputs.empty()) return value_error("the result is not a number");
    if (residual_count_.value_or(trial.outputs.size()) != trial.outputs.size()) {
      return value_error("the number of residuals has changed");
    }
    residual_count_ = trial.outputs.size();

    const double number = trial.outputs[0];
    if (request_.goal == FitGoal::minimize || request_.goal == FitGoal::maximize) {
      trial.cost = trial.outputs[0] = request_.goal == FitGoal::minimize ? number : -number;
    } else if (request_.goal == FitGoal::seek) {
      trial.outputs[0] -= request_.target;
      trial.cost = std::abs(trial.outputs[0]);
    } else {
      trial.cost = std::inner_product(trial.outputs.begin(), trial.outputs.end(), trial.outputs.begin(), 0.0);
      return trial.is_valid() ? Value(trial.cost) : num_error("the sum of squares is too large");
    }
    return number;
  }

 private:
  // The search would take such errors for the edge of the model, and report its start as the best point.
  void refuse_outdated_results() {
    for (const Cell cell : workbook_.cells_with_outdated_values()) {
      if (!harmless_.insert(cell).second) continue;
      const CellSet effects = downstream(workbook_, {Range::of(cell)}, true);
      const auto is_affected = [&](const Range& read) { return effects.overlaps(read); };
      if (std::ranges::any_of(ranges_read(workbook_, *request_.formula, request_.sheet), is_affected)) {
        throw FitError(fmt::format("the formula depends on {}, where {}", workbook_.address(Range::of(cell)),
                                   workbook_.value(cell).error().message()));
      }
    }
  }

  std::set<Cell> harmless_;  // the cells with outdated results that the formula does not depend on
  Workbook& workbook_;
  const FitRequest& request_;
  std::optional<size_t> residual_count_;
};

int64_t default_max_evaluations(FitMethod method, size_t variables) {
  return (method == FitMethod::adam ? 300'000 : 100'000) * int64_t(variables + 1);
}

}  // namespace

FitResult fit(Workbook& workbook, const FitRequest& request) {
  VariedCells cells(workbook, request);
  Objective objective(workbook, request);
  const int64_t limit =
      request.max_evaluations.value_or(default_max_evaluations(request.method, cells.variables().size()));
  FitResult result;
  Trial best_seen;
  int64_t failures = 0;
  Value last_error;
  const auto model = [&](Trial& trial) {
    cells.move_to(trial.point);
    Value objective_value = objective.measure(trial);
    if (objective_value.is_number()) trial.objective = objective_value.number();
    if (objective_value.is_error()) std::tie(failures, last_error) = std::pair(failures + 1, objective_value);
    if (++result.evaluations == 1) result.objective = std::move(objective_value);
    if (trial.cost < best_seen.cost) best_seen = {.cost = trial.cost, .objective = trial.objective};
    if (request.on_progress && best_seen.is_valid()) request.on_progress(result.evaluations, best_seen.objective);
  };
  Search search(cells.variables(), model, limit);

  Verdict verdict;
  try {
    verdict = solve(search, request);
  } catch (const OutOfEvaluations&) {
    verdict = {FitOutcome::unfinished, "the limit on evaluations was reached"};
  } catch (const Interrupted&) {
    if (!search.best().is_valid()) throw;
    verdict = {FitOutcome::unfinished, "it was stopped"};
  }
  const bool has_point = search.best().is_valid();
  if (has_point) result.objective = search.best().objective;
  result.outcome = has_point ? verdict.outcome : FitOutcome::failed;
  result.remark = std::move(verdict.remark);
  if (has_point && result.outcome == FitOutcome::failed && failures > result.evaluations / 2) {
    const Error& error = last_error.error();
    result.remark += fmt::format("; most trials gave an error, such as {} {}", error_code(error.kind), error.message());
  }
  result.values = cells.inputs_at(has_point ? search.best().point : search.start());
  return result;
}

std::vector<CellInput> varied_inputs(Workbook& workbook, const FitRequest& request) {
  const VariedCells cells(workbook, request);
  Point start;
  for (const Unknown& variable : cells.variables()) start.push_back(variable.start);
  return cells.inputs_at(start);
}

void require_same_fit(const Workbook& file, const Workbook& fitted, const FitRequest& request,
                      std::span<const CellInput> values) {
  for (const CellInput& input : values) {
    if (!file.formula(input.cell)) continue;
    throw FitError(fmt::format("cannot write {}: in the file it holds a formula", file.address(Range::of(input.cell))));
  }
  const auto numbers_in = [&](Workbook workbook) {
    for (const CellInput& input : values) workbook.set_value(input.cell, input.value);
    Trial trial;
    Objective(workbook, request).measure(trial);
    return trial.outputs;
  };
  if (numbers_in(file) != numbers_in(fitted)) {
    throw FitError(
        "the file would not give the fitted result, which depends on --set or --locale; put those into the "
        "file first, or leave out --write");
  }
}

}  // namespace sheaf
