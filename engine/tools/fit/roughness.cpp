#include "engine/tools/fit/roughness.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace sheaf {
namespace {

double fourth_difference(const double* costs) {
  return std::abs(costs[0] + costs[4] - 4 * (costs[1] + costs[3]) + 6 * costs[2]);
}

// Closes in on the place between two values of a variable where the cost is least like a cubic. Each time the spacing
// is halved, a fourth difference falls to a sixteenth on a smooth curve, but only to a half at a kink. At a step it
// stays.
bool is_rough_between(Search& search, size_t variable, double from, double to) {
  constexpr int kHalvings = 16;
  from = search.within_bounds(variable, from);
  double spacing = (search.within_bounds(variable, to) - from) / 8;
  if (spacing == 0) return false;
  Point point = search.best().point;
  const auto cost_at = [&](int index) {
    point[variable] = from + index * spacing;
    return search.evaluate(point).cost;
  };
  std::array<double, 9> costs{};
  for (int i = 0; i < 9; ++i) costs[i] = cost_at(i);

  double noise = 0;
  double halfway = 0;
  double largest = 0;
  for (int halvings = 0;; ++halvings) {
    int first = 0;
    largest = 0;
    for (int i = 0; i < 5; ++i) {
      const double difference = fourth_difference(&costs[i]);
      if (std::isfinite(difference) && difference > largest) std::tie(largest, first) = std::pair(difference, i);
    }
    const auto [least, most] = std::minmax_element(&costs[first], &costs[first] + 5);
    noise = std::max({noise, (*most - *least) * 1e-10, std::abs(*most) * 1e-11});
    if (!(largest > noise)) return false;
    if (halvings == kHalvings / 2) halfway = largest;
    from += first * spacing;
    if (halvings == kHalvings) break;
    spacing /= 2;
    const std::array<double, 9> wider = costs;
    for (int i = 0; i < 9; ++i) costs[i] = i % 2 == 0 ? wider[first + i / 2] : cost_at(i);
  }

  // Unlike the noise of arithmetic, a step or a kink has a smooth curve on either side. Unlike a pole, it is no more
  // than the gap between those curves, or between their slopes.
  std::array<double, 6> left{}, right{};
  for (int i = 0; i < 6; ++i) std::tie(left[i], right[i]) = std::pair(cost_at(-1 - i), cost_at(5 + i));
  const auto is_smooth = [&](const auto& side) {
    return std::max(fourth_difference(side.data()), fourth_difference(&side[1])) < largest / 1000;
  };
  const double gaps = std::abs(left[0] - right[0]) + std::abs(left[0] - left[1]) + std::abs(right[0] - right[1]);
  return largest > halfway * 1e-4 && largest < 8 * gaps && is_smooth(left) && is_smooth(right);
}

// The shares are uneven, so that no trial falls on a pole at 0.
bool is_rough_within(Search& search, double from_share, double to_share) {
  for (size_t i = 0; i < search.size(); ++i) {
    const double value = search.best().point[i];
    const double reach = search.reach(i, value);
    if (is_rough_between(search, i, value + from_share * reach, value + to_share * reach)) return true;
  }
  return false;
}

}  // namespace

bool is_rough_here(Search& search) {
  return is_rough_within(search, -0.0093, 0.0107) || is_rough_within(search, -0.000093, 0.000107);
}

bool is_rough_anywhere(Search& search) {
  if (is_rough_here(search)) return true;
  static constexpr std::pair<double, double> kStretches[] = {{-0.31, 0.37}, {-0.93, -0.23}, {0.29, 3.1},
                                                             {-4.3, -0.83}, {2.3, 23},      {17, 190}};
  for (const auto& [from, to] : kStretches) {
    if (is_rough_within(search, from, to)) return true;
  }
  for (size_t i = 0; i < search.size(); ++i) {
    const Unknown& variable = search.variables()[i];
    if (std::isfinite(variable.high - variable.low) && is_rough_between(search, i, variable.low, variable.high)) {
      return true;
    }
  }
  return false;
}

bool is_at_pole(Search& search, const Trial& at) {
  for (size_t i = 0; i < search.size() && at.cost < 0; ++i) {
    for (const double direction : {1, -1}) {
      const double near = search.cost_beside(at, i, direction * 1e-7);
      if (near < 0 && at.cost < 10 * near && near < 10 * search.cost_beside(at, i, direction * 1e-4)) return true;
    }
  }
  return false;
}

}  // namespace sheaf
