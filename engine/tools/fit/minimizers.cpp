// The methods that need only the cost: two from NLopt, and Adam.
#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <numeric>

#include "engine/tools/fit/search.h"

namespace sheaf {
namespace {

// One run of an NLopt method. It sees unknowns and a cost that are all about 1 in size.
class NloptRun {
 public:
  using Placement = std::function<Point(std::span<const double> unknowns)>;

  NloptRun(Search& search, nlopt_algorithm algorithm, Placement place)
      : search_(search),
        method_(nlopt_create(algorithm, unsigned(search.size())), nlopt_destroy),
        place_(std::move(place)),
        cost_unit_(search.best().cost == 0 ? 1 : std::abs(search.best().cost)) {
    if (!method_) throw std::bad_alloc();
  }

  nlopt_opt method() const { return method_.get(); }

  void run(Point unknowns, int max_trials) {
    nlopt_set_min_objective(method(), cost, this);
    nlopt_set_xtol_abs1(method(), 1e-11);
    nlopt_set_maxeval(method(), max_trials);
    double least = 0;
    nlopt_optimize(method(), unknowns.data(), &least);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // No exception may pass through NLopt's C code.
  static double cost(unsigned /*count*/, const double* unknowns, double* gradient, void* self) {
    auto& run = *static_cast<NloptRun*>(self);
    try {
      return run.scaled_cost(unknowns, gradient);
    } catch (...) {
      run.failure_ = std::current_exception();
      nlopt_force_stop(run.method_.get());
      return kHuge;
    }
  }

  // A method that asks for the gradient must place each variable at a multiple of its unknown.
  double scaled_cost(const double* unknowns, double* gradient) {
    const Trial trial = search_.attempt(place_({unknowns, search_.size()}));
    const double cost = std::clamp(trial.cost / cost_unit_, -kHuge, kHuge);
    if (!gradient) return cost;
    const Point units = place_(Point(search_.size(), 1));
    for (size_t i = 0; i < units.size(); ++i) {
      const double slope = std::abs(cost) < kHuge ? search_.cost_slope(trial, i) : 0;
      gradient[i] = std::clamp(slope * units[i] / cost_unit_, -kHuge, kHuge);
    }
    return cost;
  }

  static constexpr double kHuge = 1e30;  // stands for an error, and keeps NLopt's own arithmetic finite

  Search& search_;
  std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> method_;
  Placement place_;
  double cost_unit_;
  std::exception_ptr failure_;
};

}  // namespace

void quasi_newton(Search& search) {
  constexpr size_t kMostForDenseMatrix = 100;
  Point units;
  Point unknowns;
  Point lows;
  Point highs;
  for (size_t i = 0; i < search.size(); ++i) {
    const double value = search.best().point[i];
    const double unit = units.emplace_back(search.unit(i, value));
    unknowns.push_back(value / unit);
    lows.push_back(search.variables()[i].low / unit);
    highs.push_back(search.variables()[i].high / unit);
  }
  const auto place = [&](std::span<const double> scaled) {
    Point point = units;
    for (size_t i = 0; i < point.size(); ++i) point[i] *= scaled[i];
    return point;
  };
  NloptRun run(search, search.size() <= kMostForDenseMatrix ? NLOPT_LD_SLSQP : NLOPT_LD_LBFGS, place);
  nlopt_set_lower_bounds(run.method(), lows.data());
  nlopt_set_upper_bounds(run.method(), highs.data());
  run.run(unknowns, 1000);
}

// A simplex jams at a kink, and flattens itself against a bound. So each run has a size and axes of its own, made by a
// reflection in a random plane, and a point beyond a bound is mirrored back.
void simplex(Search& search) {
  constexpr size_t kMostForOneSimplex = 12;
  const size_t count = search.size();
  const Point centre = search.best().point;
  Draws draws(search.evaluations());
  Point normal(count);
  for (double& part : normal) part = draws.uniform() - 0.5;
  const double length_squared = std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0);

  const auto place = [&](std::span<const double> unknowns) {
    const double along = std::inner_product(normal.begin(), normal.end(), unknowns.begin(), 0.0) / length_squared;
    Point point(count);
    for (size_t i = 0; i < count; ++i) {
      point[i] = search.mirrored(i, centre[i] + (unknowns[i] - 2 * along * normal[i]) * search.reach(i, centre[i]));
    }
    return point;
  };
  NloptRun run(search, count <= kMostForOneSimplex ? NLOPT_LN_NELDERMEAD : NLOPT_LN_SBPLX, place);
  nlopt_set_initial_step1(run.method(), std::pow(10, -3 * draws.uniform()));
  run.run(Point(count), 500 * int(count));
}

// Kingma and Ba's steps, with momentum and velocity starting afresh and a rate that decays along a half cosine.
double adam_cycle(Search& search, double rate, int64_t steps) {
  constexpr double kBeta1 = 0.98;
  constexpr double kBeta2 = 0.999;
  const size_t count = search.size();
  const Trial from = search.best();
  Trial here = from;
  Point momentum(count);
  Point velocity(count);
  Point units(count);
  for (size_t i = 0; i < count; ++i) {
    units[i] = search.reach(i, from.point[i]);
  }

  double caution = 1;  // halved at each step that meets an error
  for (int64_t step = 1; step <= steps; ++step) {
    const double decay = (1 + std::cos(M_PI * double(step - 1) / double(steps))) / 2;
    const double momentum_bias = 1 - std::pow(kBeta1, step);
    const double velocity_bias = 1 - std::pow(kBeta2, step);
    Point next = here.point;
    for (size_t i = 0; i < count; ++i) {
      const double gradient = search.cost_slope(here, i);
      momentum[i] = kBeta1 * momentum[i] + (1 - kBeta1) * gradient;
      velocity[i] = kBeta2 * velocity[i] + (1 - kBeta2) * gradient * gradient;
      if (velocity[i] == 0) continue;
      next[i] -=
          rate * decay * caution * units[i] * (momentum[i] / momentum_bias) / std::sqrt(velocity[i] / velocity_bias);
    }
    Trial trial = search.attempt(std::move(next));
    caution = trial.is_valid() ? std::min(1.0, caution * 1.1) : caution / 2;
    if (trial.is_valid()) here = std::move(trial);
  }

  // The next cycle starts with steps in proportion to the way that this one has come.
  double distance = 0;
  for (size_t i = 0; i < count; ++i) {
    distance = std::max(distance, std::abs(search.best().point[i] - from.point[i]) / units[i]);
  }
  return std::clamp(distance / 10, rate / 100, rate);
}

}  // namespace sheaf
