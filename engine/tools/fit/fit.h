// Varies input cells until a formula is least, greatest or on target. Each trial is an ordinary edit of the workbook,
// so only what depends on those cells is calculated again.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

// A fit that makes no sense, such as one that would vary a formula.
struct FitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class FitGoal { minimize, maximize, residuals, seek };
enum class FitMethod { automatic, adam };

struct FitBounds {
  std::optional<Range> cells;  // all varied cells if unset
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

struct AdamSettings {
  double rate = 0.1;       // the first step, as a share of each variable's size
  int64_t restart = 1000;  // steps until the rate first jumps back up
};

struct FitRequest {
  std::vector<Range> vary;
  std::vector<FitBounds> bounds;
  FitGoal goal = FitGoal::minimize;
  FormulaPtr formula;
  int sheet = 0;                    // of the formula
  double target = 0;                // to seek
  std::optional<double> tolerance;  // how far from the target is near enough
  FitMethod method = FitMethod::automatic;
  AdamSettings adam;
  std::optional<int64_t> max_evaluations;
  std::function<void(int64_t evaluations, double best_objective)> on_progress;
};

// A fit that is `unfinished` was stopped, ran out of evaluations or could not confirm its point. It can go on from its
// values.
enum class FitOutcome { converged, unfinished, failed };

struct CellInput {
  Cell cell;
  Value value;
};

struct FitResult {
  FitOutcome outcome = FitOutcome::failed;
  std::string remark;  // why it did not converge, or what else the user should know
  Value objective;     // the formula's value, or the sum of its squares; an error if no trial had one
  int64_t evaluations = 0;
  std::vector<CellInput> values;  // the best point
};

// Leaves the workbook's inputs as they were. When the Control says to stop, gives the best point so far, or throws
// Interrupted if there is none yet.
FitResult fit(Workbook& workbook, const FitRequest& request);

// The inputs that the varied cells hold now.
std::vector<CellInput> varied_inputs(Workbook& workbook, const FitRequest& request);

// Throws FitError unless `file`, which is what `fitted` was before any edit or option, can take these values and then
// gives the same result.
void require_same_fit(const Workbook& file, const Workbook& fitted, const FitRequest& request,
                      std::span<const CellInput> values);

}  // namespace sheaf
