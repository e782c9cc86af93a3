#include "engine/tools/fit/search.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sheaf {

double Draws::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Search Search::branch() {
  return {variables_, [this](Trial& trial) { trial = evaluate(std::move(trial.point)); }, INT64_MAX};
}

Point Search::start() const {
  Point point;
  for (const Unknown& variable : variables_) point.push_back(variable.start);
  return point;
}

double Search::scale(size_t variable, double value) const {
  const double start = std::abs(variables_[variable].start);
  const double typical = start > 1e-100 ? start : 1;
  return value == 0 ? typical : std::max(std::abs(value), typical * 1e-3);
}

double Search::unit(size_t variable, double value) const { return std::exp2(std::ilogb(scale(variable, value))); }

double Search::reach(size_t variable, double value) const { return std::max(std::abs(value), scale(variable, 0)); }

double Search::within_bounds(size_t variable, double value) const {
  return std::clamp(value, variables_[variable].low, variables_[variable].high);
}

double Search::mirrored(size_t variable, double value) const {
  const double nearest = within_bounds(variable, value);
  if (nearest == value) return value;
  const double width = variables_[variable].high - variables_[variable].low;
  const double beyond = width > 0 ? std::abs(std::remainder(value - nearest, 2 * width)) : 0;
  return nearest + std::copysign(beyond, nearest - value);
}

Trial Search::evaluate(Point point) {
  if (evaluations_ >= max_evaluations_) throw OutOfEvaluations{};
  ++evaluations_;
  Trial trial{std::move(point)};
  for (size_t i = 0; i < size(); ++i) {
    trial.point[i] = within_bounds(i, trial.point[i]);
    if (!std::isfinite(trial.point[i])) return trial;
  }
  model_(trial);
  return trial;
}

void Search::keep(const Trial& trial) {
  if (trial.is_valid() && trial.cost <= best_.cost) best_ = trial;
}

Trial Search::attempt(Point point) {
  Trial trial = evaluate(std::move(point));
  if (trial.cost < best_.cost) best_ = trial;
  return trial;
}

Trial Search::attempt_with(Point point, size_t variable, double value) {
  point[variable] = value;
  return attempt(std::move(point));
}

double Search::cost_beside(const Trial& at, size_t variable, double share) {
  Point point = at.point;
  point[variable] += share * reach(variable, point[variable]);
  return point[variable] == within_bounds(variable, point[variable]) ? evaluate(point).cost : INFINITY;
}

std::pair<Trial, Trial> Search::neighbours(const Trial& at, size_t variable) {
  const double value = at.point[variable];
  const auto beside = [&](double share) {
    const double moved = within_bounds(variable, value + share * scale(variable, value));
    Trial trial = moved == value ? at : attempt_with(at.point, variable, moved);
    return trial.is_valid() ? trial : at;
  };
  // The first step balances rounding against curvature. A model that rounds its results needs a longer one.
  std::pair<Trial, Trial> pair;
  for (const double share : {6e-6, 1e-3, 0.1}) {
    const double step = std::max(share, least_difference_);
    pair = {beside(-step), beside(step)};
    if (pair.first.outputs != at.outputs || pair.second.outputs != at.outputs) break;
  }
  return pair;
}

namespace {

double slope(double rise, double run) { return std::isfinite(rise / run) ? rise / run : 0; }

}  // namespace

std::vector<double> Search::slopes(const Trial& at, size_t variable) {
  auto [below, above] = neighbours(at, variable);
  for (size_t i = 0; i < at.outputs.size(); ++i) {
    above.outputs[i] = slope(above.outputs[i] - below.outputs[i], above.point[variable] - below.point[variable]);
  }
  return above.outputs;
}

double Search::cost_slope(const Trial& at, size_t variable) {
  const auto [below, above] = neighbours(at, variable);
  return slope(above.cost - below.cost, above.point[variable] - below.point[variable]);
}

}  // namespace sheaf
