// Beyer and Sendhoff's matrix adaptation evolution strategy. Each generation is drawn from a normal distribution, which
// then moves and stretches towards the better half. Only the order of the costs counts, and the distribution learns the
// shape of a narrow valley, whichever way it runs.
#include <algorithm>
#include <numeric>

#include "engine/tools/fit/search.h"

namespace sheaf {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

void add_scaled(Vector& sum, double factor, const Vector& part) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * part[i];
}

struct Offspring {
  Vector draw;  // of the standard normal distribution
  Vector step;  // the draw, stretched by the shape
  double cost = 0;
};

class Evolution {
 public:
  Evolution(Search& search, const Point& centre, EvolutionSettings settings, Draws& draws)
      : search_(search), draws_(draws), mean_(centre), settings_(settings) {
    for (size_t i = 0; i < search.size(); ++i) {
      if (search.variables()[i].low < search.variables()[i].high) free_.push_back(i);
    }
    path_.resize(free_.size());
    for (const size_t i : free_) {
      const double width = search.variables()[i].high - search.variables()[i].low;
      Vector& row = shape_.emplace_back(free_.size());
      row[shape_.size() - 1] = std::min(settings.spread * search.reach(i, centre[i]), width / 3);
    }
    offspring_.resize(size_t(settings.effort) * size_t(6 + 3 * std::log(double(free_.size()) + 0.5)));
    const size_t parents = offspring_.size() / 2;
    for (size_t i = 1; i <= parents; ++i) weights_.push_back(std::log((double(parents) + 0.5) / double(i)));
    const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    for (double& weight : weights_) weight /= total;
  }

  void run() {
    if (free_.empty()) return void(search_.attempt(mean_));
    const size_t patience = 30 + 100 * free_.size() / offspring_.size();
    double least_median = INFINITY;
    // Along the edge of a step it can creep on for ever.
    const auto most_trials =
        int64_t(500 * free_.size() * (free_.size() + 2)) * settings_.effort + search_.evaluations();
    for (size_t idle = 0, level = 0; idle < patience && level < 3 && search_.evaluations() < most_trials; ++idle) {
      breed();
      const double median = offspring_[offspring_.size() / 2].cost;
      if (median < least_median && !is_level_with(least_median, median))
        std::tie(least_median, idle) = std::pair(median, 0);
      level = is_level_with(median, offspring_.front().cost) ? level + 1 : 0;
      const double rise = offspring_[offspring_.size() * 3 / 4].cost - search_.best().cost;
      if (settings_.is_hasty && search_.best().cost - settings_.to_beat > 30 * rise) return;
      if (offspring_[weights_.size() / 2].cost < INFINITY) {
        adapt();
      } else {
        stride_ /= 3;  // most of them met an error
        if (search_.best().is_valid()) mean_ = search_.best().point;
      }
      if (const double size = largest_step(); size < 1e-13 || !(size < 1e14)) return;
    }
    const bool is_promising = search_.best().cost < settings_.to_beat + std::abs(settings_.to_beat) / 10;
    if (is_promising && largest_step() > 1e-11) wander();
  }

 private:
  Vector stretched(const Vector& draw) const {
    Vector step(draw.size());
    for (size_t i = 0; i < step.size(); ++i) step[i] = dot(shape_[i], draw);
    return step;
  }

  void draw(Offspring& child) {
    child.draw.resize(free_.size());
    for (double& part : child.draw) part = draws_.normal();
    child.step = stretched(child.draw);
  }

  Trial attempt(Point from, double stride, const Vector& step) {
    for (size_t i = 0; i < free_.size(); ++i)
      from[free_[i]] = search_.mirrored(free_[i], from[free_[i]] + stride * step[i]);
    return search_.attempt(std::move(from));
  }

  // Leaves the offspring in order, the best first.
  void breed() {
    for (Offspring& child : offspring_) {
      draw(child);
      child.cost = attempt(mean_, stride_, child.step).cost;
    }
    std::ranges::stable_sort(offspring_, {}, &Offspring::cost);
  }

  // The rates of learning are those of the paper.
  void adapt() {
    const auto count = double(free_.size());
    const double mass = 1 / dot(weights_, weights_);
    const double path_rate = (mass + 2) / (count + mass + 5);
    const double rank_one_rate = 2 / (std::pow(count + 1.3, 2) + mass);
    const double rank_all_rate =
        std::min(1 - rank_one_rate, 2 * (mass - 2 + 1 / mass) / (std::pow(count + 2, 2) + mass));

    for (double& part : path_) part *= 1 - path_rate;
    for (size_t k = 0; k < weights_.size(); ++k) {
      add_scaled(path_, weights_[k] * std::sqrt(mass * path_rate * (2 - path_rate)), offspring_[k].draw);
    }
    const Vector along_path = stretched(path_);
    for (size_t i = 0; i < free_.size(); ++i) {
      for (double& part : shape_[i]) part *= 1 - (rank_one_rate + rank_all_rate) / 2;
      add_scaled(shape_[i], rank_one_rate / 2 * along_path[i], path_);
      for (size_t k = 0; k < weights_.size(); ++k) {
        add_scaled(shape_[i], rank_all_rate / 2 * weights_[k] * offspring_[k].step[i], offspring_[k].draw);
        mean_[free_[i]] += stride_ * weights_[k] * offspring_[k].step[i];
      }
    }
    stride_ *= std::exp(std::min(1.0, path_rate / 2 * (dot(path_, path_) / count - 1)));
  }

  // The widest that the distribution is along any variable, as a share of that variable's size.
  double largest_step() const {
    double largest = 0;
    for (size_t i = 0; i < free_.size(); ++i) {
      const double size = search_.scale(free_[i], search_.best().is_valid() ? search_.best().point[free_[i]] : 0);
      largest = std::max(largest, stride_ * std::sqrt(dot(shape_[i], shape_[i])) / size);
    }
    return largest;
  }

  // The generations have ended on one step of a staircase. A lower step may be small and lie beside any part of this
  // one, so walk about on it, with strides of many lengths.
  void wander() {
    Trial here = search_.best();
    Offspring child;
    const size_t patience = (settings_.is_hasty ? 20 : 150) * free_.size();
    for (size_t idle = 0, trials = 0; idle < patience && trials < 4 * patience; ++idle, ++trials) {
      draw(child);
      Trial next = attempt(here.point, stride_ * std::pow(10, 3 * draws_.uniform() - 0.5), child.step);
      const bool is_level = is_level_with(next.cost, here.cost);
      if (next.cost < here.cost && !is_level) idle = 0;
      if (next.cost < here.cost || is_level) here = std::move(next);
    }
  }

  Search& search_;
  Draws& draws_;
  std::vector<size_t> free_;  // the variables that are not held
  Point mean_;
  EvolutionSettings settings_;
  double stride_ = 1;
  std::vector<Vector> shape_;  // by rows
  Vector path_;                // a fading sum of the draws that were chosen
  Vector weights_;             // of the better half
  std::vector<Offspring> offspring_;
};

}  // namespace

void evolve(Search& search, const Point& centre, EvolutionSettings settings, Draws& draws) {
  Evolution(search, centre, settings, draws).run();
}

}  // namespace sheaf
