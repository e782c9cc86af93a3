#include "engine/tools/fit/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/tools/fit/roughness.h"
#include "engine/tools/fit/wide_search.h"

namespace sheaf {
namespace {

// A round has made no progress if it moves no variable by this share of its size, or lowers the cost by this share.
constexpr double kLeastMove = 1e-8;
constexpr double kLeastGain = 1e-13;
constexpr double kRunaway = 1e100;
constexpr double kMaxJacobianSize = 5e7;
constexpr size_t kMostToEvolveIfSmooth = 12;  // variables
constexpr const char* kFallsFarAway = "beyond this valley, the objective improves without limit";
constexpr const char* kWithoutLimit = "the objective keeps improving without limit; give the varied cells bounds";

bool is_least_squares(const FitRequest& request) {
  return request.goal == FitGoal::residuals || request.goal == FitGoal::seek;
}

// This is what is found on trying one variable at both near and far values, with the others held.
struct Surroundings {
  int level_sides = 0;  // on which the cost never changes
  bool borders_error = false;
  std::optional<double> uneven;  // a value at which the cost differs
};

Surroundings probe(Search& search, const Trial& at, size_t variable) {
  static constexpr double kShares[] = {1e-7, 1e-5, 1e-3, 1e-2, 0.1, 0.5, 2, 10, 1e3, 1e6};
  const double value = at.point[variable];
  Surroundings found;
  for (const double direction : {1, -1}) {
    bool is_level = true;
    double previous = value;
    for (const double share : kShares) {
      const double moved = search.within_bounds(variable, value + direction * share * search.scale(variable, value));
      // Far values are only for getting off a plateau: a fit is to stay in the valley where it started.
      if (moved == previous || (share > 0.1 && !is_level && at.is_valid())) break;
      const Trial trial = search.attempt_with(at.point, variable, moved);
      if (previous == value && !trial.is_valid()) found.borders_error = true;
      if (is_level && !is_level_with(trial.cost, at.cost)) {
        is_level = false;
        found.uneven = moved;
      }
      previous = moved;
    }
    found.level_sides += previous != value && is_level;
  }
  return found;
}

std::vector<Surroundings> probe_best(Search& search) {
  std::vector<Surroundings> all;
  for (size_t i = 0; i < search.size(); ++i) all.push_back(probe(search, Trial(search.best()), i));
  return all;
}

bool has_progressed(const Search& search, const Trial& before) {
  const Trial& now = search.best();
  if (before.cost - now.cost <= std::abs(now.cost) * kLeastGain) return false;
  for (size_t i = 0; i < search.size(); ++i) {
    if (std::abs(now.point[i] - before.point[i]) > search.scale(i, now.point[i]) * kLeastMove) return true;
  }
  return false;
}

class Solver {
 public:
  Solver(Search& search, const FitRequest& request) : search_(search), request_(request), adam_(request.adam) {}

  Verdict solve() {
    if (!find_valid_start()) return {FitOutcome::failed, "the formula gives no number at the start or near it"};
    start_ = search_.best();
    if (uses_residuals()) {
      if (double(search_.size()) * double(std::max(search_.size(), start_.outputs.size())) > kMaxJacobianSize) {
        throw FitError("there are too many residuals and variables for least squares; minimize their SUMSQ instead");
      }
      // Each way of measuring steps loses its way from some starts where the other does not.
      levenberg_marquardt(search_, start_, StepMeasure::size);
      if (!is_exact()) levenberg_marquardt(search_, start_, StepMeasure::effect);
    }
    Verdict verdict = settle();
    if (!is_repeatable()) return {FitOutcome::failed, "the same inputs give different results, as with RAND or NOW"};
    if (request_.goal == FitGoal::seek) return finish_seeking();
    if (is_exact()) return verdict;
    if (has_run_away()) {
      // A step can feign a steep slope, which throws a method out of its valley.
      const Trial far_away = search_.best();
      search_.restart_from(start_);
      if (is_rough_here(search_) && confirm(verdict).outcome == FitOutcome::converged) {
        return {FitOutcome::converged, kFallsFarAway};
      }
      search_.keep(far_away);
      return {FitOutcome::failed, kWithoutLimit};
    }
    return confirm(std::move(verdict));
  }

 private:
  bool uses_residuals() const { return is_least_squares(request_) && request_.method == FitMethod::automatic; }
  bool is_exact() {
    return request_.goal == FitGoal::seek ? is_on_target() : is_least_squares(request_) && search_.best().cost == 0;
  }

  Point nudged(Point point) const {
    for (size_t i = 0; i < point.size(); ++i) point[i] += search_.scale(i, point[i]) / 10;
    return point;
  }

  // Blank cells start at 0, where many models divide by zero.
  bool find_valid_start() {
    const Trial given = search_.attempt(search_.start());
    if (given.is_valid()) return true;
    search_.attempt(nudged(given.point));
    for (size_t i = 0; i < search_.size() && !search_.best().is_valid(); ++i) probe(search_, given, i);
    return search_.best().is_valid();
  }

  bool is_repeatable() {
    const Trial& best = search_.best();
    return std::abs(search_.evaluate(best.point).cost - best.cost) <= std::abs(best.cost) * 1e-6;
  }

  bool has_run_away() {
    const Trial& best = search_.best();
    for (size_t i = 0; i < search_.size(); ++i) {
      if (std::abs(best.point[i]) > kRunaway * search_.scale(i, 0)) return true;
    }
    return best.cost < -kRunaway * kRunaway || is_at_pole(search_, best);
  }

  // Slopes and short steps are proof only where the objective is smooth. Steps, kinks and plateaus stop them anywhere.
  Verdict confirm(Verdict local) {
    if (search_.size() > kMostToSearchWidely) {
      if (local.outcome != FitOutcome::converged || !is_rough_here(search_)) return local;
      return {FitOutcome::unfinished,
              fmt::format("the objective has steps or kinks, and with over {} numbers no optimum can be confirmed",
                          kMostToSearchWidely)};
    }
    if (!is_in_doubt_ && !is_rough_anywhere(search_) && !was_rough_at_start()) return local;
    WideResult found;
    Trial widest;
    Verdict verdict;
    do {
      found = search_widely();
      widest = search_.best();
      verdict = settle();
    } while (search_.best().cost < widest.cost - found.tolerance && !is_exact() && !has_run_away());
    if (found.is_confirmed && has_run_away()) {
      search_.restart_from(widest);
      verdict = {FitOutcome::converged, kFallsFarAway};
    }
    if (verdict.outcome != FitOutcome::converged) return verdict;
    const bool is_confirmed = is_exact() || found.is_confirmed;
    simplify_best(search_);
    if (!is_confirmed && found.has_runaways) return {FitOutcome::failed, kWithoutLimit};
    if (!is_confirmed) {
      return {FitOutcome::unfinished,
              "the objective has steps or kinks, and searches from different points do not agree on its optimum; "
              "bounds would narrow them"};
    }
    if (found.has_runaways && verdict.remark.empty()) verdict.remark = kFallsFarAway;
    return verdict;
  }

  // The methods may have come to rest far beyond the last kink. At the start itself, a factor of 0 may hide it.
  bool was_rough_at_start() {
    Search from_start = search_.branch();
    if (!from_start.attempt(nudged(start_.point)).is_valid()) from_start.keep(start_);
    return is_rough_anywhere(from_start);
  }

  WideResult search_widely() {
    return sheaf::search_widely(search_, uses_residuals(), [this] { return is_exact(); });
  }

  Verdict finish_seeking() {
    for (size_t i = 0; i < search_.size() && !is_on_target(); ++i) cross_target(i);
    if (!is_on_target() && search_.size() <= kMostToSearchWidely && is_rough_anywhere(search_)) {
      search_widely();
    }
    if (is_on_target()) return {FitOutcome::converged};
    return {FitOutcome::failed,
            fmt::format("the nearest result found misses the target by {:.3g}, which is beyond the tolerance",
                        search_.best().cost)};
  }

  // Repeats the local methods until they make no progress.
  Verdict settle() {
    for (int round = 0; !is_exact(); ++round) {
      if (has_run_away()) return {FitOutcome::failed, kWithoutLimit};
      // From kink to kink they can creep on for long, and the wide search does better.
      if (round == 3 && search_.size() <= kMostToSearchWidely && is_rough_here(search_)) {
        is_in_doubt_ = true;
        return judge(probe_best(search_));
      }
      const Trial before = search_.best();
      descend();
      if (request_.method == FitMethod::automatic && !uses_residuals()) descend_without_slopes(before);
      if (has_progressed(search_, before)) continue;
      const std::vector<Surroundings> surroundings = probe_best(search_);
      if (!has_progressed(search_, before) && !is_exact() && !has_run_away()) return judge(surroundings);
    }
    return {FitOutcome::converged};
  }

  void descend() {
    if (uses_residuals()) {
      levenberg_marquardt(search_, Trial(search_.best()), StepMeasure::effect);
    } else if (request_.method == FitMethod::automatic) {
      quasi_newton(search_);
    } else {
      adam_.rate = adam_cycle(search_, adam_.rate, adam_.restart);
      // Longer cycles travel further along a narrow valley.
      if (adam_.restart < 8 * request_.adam.restart) adam_.restart *= 2;
    }
  }

  // Slopes that have gained little since `before` may have lost their way in a narrow valley.
  void descend_without_slopes(const Trial& before) {
    if (has_progressed(search_, before) && before.cost - search_.best().cost > std::abs(before.cost) / 100) return;
    simplex(search_);
    if (has_progressed(search_, before) || search_.size() == 1 || search_.size() > kMostToEvolveIfSmooth) return;
    Draws draws(search_.evaluations());
    Search run = search_.branch();
    evolve(run, search_.best().point, {.spread = 1e-3}, draws);
    if (run.best().cost < search_.best().cost - std::abs(search_.best().cost) * 1e-9) search_.keep(run.best());
  }

  // No step from the best point improves on it. That makes it an optimum unless it is on a plateau or a cliff.
  Verdict judge(const std::vector<Surroundings>& surroundings) {
    is_in_doubt_ |= std::ranges::any_of(surroundings, [](const auto& around) { return around.level_sides > 0; });
    std::vector<std::string> idle;
    for (size_t i = 0; i < search_.size(); ++i) {
      const std::string& name = search_.variables()[i].name;
      const Surroundings& around = surroundings[i];
      if (around.borders_error) {
        return {FitOutcome::failed, fmt::format("{} has reached values at which the formula gives an error; give it "
                                                "bounds that keep it from them",
                                                name)};
      }
      if (around.level_sides == 0) continue;
      if (!around.uneven && !probe(search_, start_, i).uneven) {
        idle.push_back(name);
      } else if (!has_sharp_edge(i, around.uneven.value_or(start_.point[i]))) {
        return {FitOutcome::failed,
                fmt::format("{} has reached a plateau, where it has no effect; try another start or bounds", name)};
      }
    }
    if (idle.empty()) return {FitOutcome::converged};
    if (idle.size() == search_.size()) return {FitOutcome::failed, "the varied cells have no effect on the objective"};
    const std::string others = idle.size() > 1 ? fmt::format(", nor have {} more", idle.size() - 1) : "";
    return {FitOutcome::converged, fmt::format("{} has no effect on the objective{}", idle[0], others)};
  }

  // Tells a floor, as of MAX(0, x), from a slope that has only faded, as of EXP(-x), by the rise just past its edge.
  bool has_sharp_edge(size_t variable, double outside) {
    const Trial at = search_.best();
    const auto is_off = [&](const Trial& trial) { return !is_level_with(trial.cost, at.cost); };
    const double edge = bisect(search_, at.point, variable, at.point[variable], outside, is_off);
    const double step = std::copysign(search_.scale(variable, edge) / 100, outside - at.point[variable]);
    const double rise = search_.attempt_with(at.point, variable, edge + step).cost - at.cost;
    return rise > std::max(std::abs(at.cost), start_.cost - at.cost) * 1e-11;
  }

  // By default the miss must be tiny beside the target, or else within the tenth digit of a variable.
  bool is_on_target() {
    const Trial at = search_.best();
    if (at.cost <= request_.tolerance.value_or(std::abs(request_.target) * 1e-12)) return true;
    for (size_t i = 0; i < search_.size() && !request_.tolerance; ++i) {
      if (at.cost <= steady_change(at, i) * 1e-4) return true;
    }
    return false;
  }

  // How much the result changes over a millionth of a variable, on the gentler side. A jump does not count: it is told
  // from a slope in that a longer step adds little to it.
  double steady_change(const Trial& at, size_t variable) {
    std::optional<double> least;
    for (const double direction : {1, -1}) {
      const auto change = [&](double share) -> std::optional<double> {
        Point point = at.point;
        point[variable] += direction * share * search_.scale(variable, point[variable]);
        const Trial beside = search_.evaluate(point);
        if (!beside.is_valid() || beside.point != point) return std::nullopt;
        return std::abs(beside.outputs[0] - at.outputs[0]);
      };
      const std::optional<double> near = change(1e-6), far = change(1e-4);
      if (near && far) least = std::min(least.value_or(INFINITY), *far >= 10 * *near ? *near : 0);
    }
    return least.value_or(0);
  }

  // Where slopes lead nowhere, this strides out along a variable until the result passes the target, and then bisects.
  void cross_target(size_t variable) {
    const auto is_across = [&](const Trial& trial) {
      return trial.is_valid() && (trial.outputs[0] < 0) != (start_.outputs[0] < 0);
    };
    const double value = start_.point[variable];
    for (const double direction : {1, -1}) {
      double near = value;
      for (int doublings = -10; doublings < 60; ++doublings) {
        const double far =
            search_.within_bounds(variable, value + std::ldexp(direction * search_.scale(variable, value), doublings));
        if (far == near) break;
        if (!is_across(search_.attempt_with(start_.point, variable, far))) {
          near = far;
          continue;
        }
        bisect(search_, start_.point, variable, near, far, is_across);
        if (is_on_target()) return;
        break;
      }
    }
  }

  Search& search_;
  const FitRequest& request_;
  AdamSettings adam_;
  Trial start_;
  bool is_in_doubt_ = false;  // whether the local methods have met a plateau, or were cut short
};

}  // namespace

Verdict solve(Search& search, const FitRequest& request) { return Solver(search, request).solve(); }

}  // namespace sheaf
