#include "engine/tools/fit/wide_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "engine/tools/fit/roughness.h"

namespace sheaf {
namespace {

constexpr double kAgreement = 1e-3;  // the share of the cost by which two searches may differ and still agree
constexpr int kWitnesses = 3;        // searches that must agree
constexpr int kMostRounds = 12;
constexpr int kMostQuietRounds = 4;

// Ends the search from any depth, once the best point cannot be bettered.
struct Exact {};

class WideSearch {
 public:
  WideSearch(Search& search, bool has_residuals, const std::function<bool()>& is_exact)
      : search_(search), has_residuals_(has_residuals), is_exact_(is_exact) {}

  WideResult run() {
    for (int round = 0, quiet = 0; round < kMostRounds && quiet < kMostQuietRounds; ++round) {
      const double before = search_.best().cost;
      if (has_residuals_) follow_long_slopes();
      for (const double spread : {0.3, 10.0, 1e4, 0.03, 300.0, 2.0}) {
        // Every other one starts where the fit did, so that not all of them owe their end to the same best point.
        const Point centre = (ends_.size() + size_t(round)) % 2 == 0 ? search_.best().point : search_.start();
        ends_.push_back(explore([&](Search& run) {
          evolve(run, centre, {spread, 1 << std::min(quiet, 2), search_.best().cost}, draws_);
        }));
      }
      for (size_t i = 0; i < search_.size(); ++i) scan(i);
      for (size_t i = 0; i < search_.size() && search_.size() > 1; ++i) profile(i);
      result_.tolerance = tolerance();
      const double near_enough = search_.best().cost + result_.tolerance;
      quiet = before <= near_enough ? quiet + 1 : 0;
      const auto witnesses = std::ranges::count_if(ends_, [&](double cost) { return cost <= near_enough; });
      // No witness is needed where the scans have seen all that there is, or where slopes vouch for the point.
      result_.is_confirmed = (quiet > (round == 0) && witnesses >= (quiet > 2 ? 1 : kWitnesses)) ||
                             (quiet > 1 && (search_.size() == 1 || !is_rough_here(search_)));
      if (result_.is_confirmed) break;
    }
    return result_;
  }

 private:
  // Runs a method apart from the best point so far, and gives the least cost that it came to.
  template <class Method>
  double explore(Method method) {
    Search run = search_.branch();
    try {
      method(run);
    } catch (...) {
      search_.keep(run.best());  // a fit that is stopped gives the best point of all
      throw;
    }
    const Trial& end = run.best();
    if (end.cost >= search_.best().cost) return end.cost;
    if (is_runaway(end)) {
      result_.has_runaways = result_.has_runaways || !has_drifted(end);
      return INFINITY;
    }
    if (has_drifted(end)) return search_.best().cost;
    search_.keep(end);
    if (is_exact_()) throw Exact{};
    return end.cost;
  }

  // The rounding of arithmetic passes for a slight gain at a twin of the optimum, and more so far along a level valley.
  bool has_drifted(const Trial& end) const {
    const Trial& best = search_.best();
    if (best.cost - end.cost > std::abs(best.cost) * kAgreement) return false;
    if (best.cost - end.cost < std::abs(best.cost) * 1e-11) return true;
    for (size_t i = 0; i < search_.size(); ++i) {
      if (std::abs(end.point[i]) > 1e5 * search_.reach(i, best.point[i])) return true;
    }
    return false;
  }

  // As in a smooth fit, a valley stays an optimum though the cost falls without end beyond its rim.
  bool is_runaway(const Trial& end) {
    for (size_t i = 0; i < search_.size(); ++i) {
      if (std::abs(end.point[i]) > 1e12 * search_.reach(i, search_.best().point[i])) return true;
    }
    return is_at_pole(search_, end);
  }

  // How far above the best cost another may be and count as the same. A cost with a large constant part is held to the
  // part that varies, and one near 0 to what the ninth digit of a variable does.
  double tolerance() {
    const Trial best = search_.best();
    double far_rise = 0;
    double near_rise = 0;
    for (size_t i = 0; i < search_.size(); ++i) {
      const auto rise = [&](double share) {
        const double least = std::min(search_.cost_beside(best, i, share), search_.cost_beside(best, i, -share));
        return least < INFINITY ? least - best.cost : 0;
      };
      far_rise = std::max(far_rise, rise(0.1));
      near_rise = std::max(near_rise, rise(1e-9));
    }
    return std::max({kAgreement * std::min(std::abs(best.cost), far_rise), near_rise, std::abs(best.cost) * 1e-12});
  }

  // Over a long enough distance, a staircase has the slope of the curve that was rounded.
  void follow_long_slopes() {
    explore([&](Search& run) {
      run.keep(search_.best());
      for (const double share : {0.3, 0.03, 3e-3, 3e-4, 0.0}) {
        run.set_least_difference(share);
        levenberg_marquardt(run, Trial(run.best()), StepMeasure::effect);
      }
    });
  }

  // Samples one variable, densely nearby and thinly far away, and follows the deepest dips to their ends. The best
  // point of another tier of a lookup is often at its very edge.
  void scan(size_t variable) {
    constexpr int kSamples = 100;  // of each of four kinds
    constexpr size_t kDips = 6;
    Point point = search_.best().point;
    const double value = point[variable];
    const double reach = search_.reach(variable, value);
    const Unknown& bounds = search_.variables()[variable];
    const bool is_bounded = std::isfinite(bounds.high - bounds.low);
    std::vector<double> values{value};
    for (int i = 0; i < kSamples; ++i) {
      const double share = (i + draws_.uniform()) / kSamples;
      const double distance = reach * std::pow(10, 6 * share - 3);
      for (const double other :
           {value - distance, value + distance, value + reach * (3 * share - 1.5),
            is_bounded ? std::lerp(bounds.low, bounds.high, share) : value * std::pow(30, 2 * share - 1)}) {
        values.push_back(search_.within_bounds(variable, other));
      }
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());

    std::vector<double> costs;
    for (const double other : values) {
      point[variable] = other;
      costs.push_back(search_.evaluate(point).cost);
    }
    std::vector<size_t> dips;
    const size_t last = values.size() - 1;
    for (size_t i = 0; i <= last; ++i) {
      const bool is_below_left = i == 0 ? values[i] == bounds.low : costs[i] < costs[i - 1];
      if (is_below_left && (i == last ? values[i] == bounds.high : costs[i] <= costs[i + 1])) dips.push_back(i);
    }
    std::ranges::stable_sort(dips, {}, [&](size_t i) { return costs[i]; });
    dips.resize(std::min(dips.size(), kDips));
    for (const size_t i : dips) {
      explore([&](Search& run) {
        run.attempt_with(point, variable, values[i]);
        close_in(run, variable, values[i - (i > 0)], values[i + (i < last)]);
      });
    }
  }

  // A golden-section search around the best point, which lies between the two values.
  static void close_in(Search& run, size_t variable, double low, double high) {
    while (run.best().is_valid()) {
      const double middle = run.best().point[variable];
      if (high - low <= run.scale(variable, middle) * 1e-13) return;
      const double next = std::lerp(middle, high - middle > middle - low ? high : low, 0.382);
      run.attempt_with(run.best().point, variable, next);
      const bool has_moved = run.best().point[variable] == next;
      ((next > middle) == has_moved ? low : high) = has_moved ? middle : next;
    }
  }

  // A variable may gain from a move only once the others have moved to suit it: to its next step under INT, to another
  // tier, or along a valley whose slope is hidden by rounding. So it is held at other values while they are fitted.
  void profile(size_t variable) {
    for (const double direction : {1, -1}) {
      if (const std::optional<double> edge = next_edge(variable, direction)) stride_on(variable, *edge);
      static constexpr double kShares[] = {0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 4, 10, 30, 100, 1e3, 1e4};
      for (size_t i = 1; i < std::size(kShares); ++i) {
        if (draws_.uniform() * double(search_.size()) > 3) continue;  // many variables share the trials of three
        const double value = search_.best().point[variable];
        const double distance =
            std::lerp(kShares[i - 1], kShares[i], draws_.uniform()) * search_.reach(variable, value);
        stride_on(variable, search_.mirrored(variable, value + direction * distance));
      }
    }
    stride_on(variable, search_.variables()[variable].start);
  }

  // Fits the others to one value of a variable. While that gains, it goes on in longer strides.
  void stride_on(size_t variable, double value) {
    for (Trial from = search_.best(); value != from.point[variable]; from = search_.best()) {
      const double distance = value - from.point[variable];
      const double spread = std::max(0.1, std::abs(distance) / search_.reach(variable, from.point[variable]));
      const double cost = explore([&](Search& run) {
        run.hold(variable, value);
        if (!run.attempt(from.point).is_valid()) return;
        if (has_residuals_) levenberg_marquardt(run, Trial(run.best()), StepMeasure::effect);
        evolve(run, Point(run.best().point), {.spread = spread, .to_beat = from.cost, .is_hasty = true}, draws_);
      });
      if (cost >= from.cost - tolerance()) return;
      value = search_.within_bounds(variable, value + 2 * distance);
    }
  }

  // The first value past the level stretch on which the best point lies, if it lies on one.
  std::optional<double> next_edge(size_t variable, double direction) {
    const Trial at = search_.best();
    const auto is_off = [&](const Trial& trial) { return !is_level_with(trial.cost, at.cost); };
    const auto is_off_at = [&](double share) {
      return !is_level_with(search_.cost_beside(at, variable, share), at.cost);
    };
    if (is_off_at(1e-5) && is_off_at(-1e-5)) return std::nullopt;
    const double value = at.point[variable];
    Search run = search_.branch();
    for (double share = 1e-5; share < 1e3; share *= 2) {
      const double far = value + direction * share * search_.reach(variable, value);
      if (is_off(run.attempt_with(at.point, variable, far))) return bisect(run, at.point, variable, value, far, is_off);
    }
    return std::nullopt;
  }

  Search& search_;
  bool has_residuals_;
  const std::function<bool()>& is_exact_;
  Draws draws_{1};
  std::vector<double> ends_;  // the costs at which the independent searches ended
  WideResult result_;
};

double with_digits(double value, int digits) {
  const std::string text = fmt::format("{:.{}e}", value, digits - 1);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

WideResult search_widely(Search& search, bool has_residuals, const std::function<bool()>& is_exact) {
  try {
    return WideSearch(search, has_residuals, is_exact).run();
  } catch (const Exact&) {
    return {.is_confirmed = true};
  }
}

void simplify_best(Search& search) {
  for (size_t i = 0; i < search.size(); ++i) {
    Point point = search.best().point;
    const double value = point[i];
    for (int digits = 0; digits < 15; ++digits) {
      point[i] = digits == 0 ? search.variables()[i].start : with_digits(value, digits);
      const Trial trial = search.evaluate(point);
      search.keep(trial);
      if (trial.cost == search.best().cost) break;
    }
  }
}

}  // namespace sheaf
