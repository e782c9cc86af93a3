// A fit as the numerical methods see it: variables with bounds, and a cost to bring down. Every trial goes through
// here, which keeps the best point, so a method returns nothing and may be cut off by an exception at any time.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace sheaf {

using Point = std::vector<double>;

struct Unknown {
  std::string name;
  double start;
  double low;
  double high;
};

struct Trial {
  bool is_valid() const { return cost < std::numeric_limits<double>::infinity(); }

  Point point;
  std::vector<double> outputs;                            // the residuals, or just the cost
  double cost = std::numeric_limits<double>::infinity();  // stays so if the formula gave an error
  double objective = 0;                                   // the number that the user is shown
};

// A fit draws the same numbers each time, so that its result can be repeated.
class Draws {
 public:
  explicit Draws(uint64_t seed) : bits_(seed) {}
  double uniform() { return double(bits_() >> 11) * 0x1p-53; }  // from 0 up to 1
  double normal();

 private:
  std::mt19937_64 bits_;
};

struct OutOfEvaluations {};

class Search {
 public:
  // Fills in the outputs and the cost at the trial's point. All valid trials have as many outputs.
  using Model = std::function<void(Trial& trial)>;

  Search(std::vector<Unknown> variables, Model model, int64_t max_evaluations)
      : variables_(std::move(variables)), model_(std::move(model)), max_evaluations_(max_evaluations) {}

  // A search whose trials count as this one's, but which keeps a best point of its own. It starts with none.
  Search branch();
  // Makes a variable keep one value from now on.
  void hold(size_t variable, double value) { variables_[variable].low = variables_[variable].high = value; }
  // Slopes are measured over at least this share of a variable's size.
  void set_least_difference(double share) { least_difference_ = share; }

  const std::vector<Unknown>& variables() const { return variables_; }
  size_t size() const { return variables_.size(); }
  Point start() const;
  const Trial& best() const { return best_; }
  int64_t evaluations() const { return evaluations_; }

  // The size of a variable, by which its steps are measured. It is never 0.
  double scale(size_t variable, double value) const;
  // The power of 2 near that size, by which a variable can be divided exactly.
  double unit(size_t variable, double value) const;
  // The size, but no less than at the start: for long steps.
  double reach(size_t variable, double value) const;
  double within_bounds(size_t variable, double value) const;
  // Folds a value back at the bounds. A method that would flatten itself against a bound sees a valley there instead.
  double mirrored(size_t variable, double value) const;

  // Tries the nearest point within the bounds. Throws OutOfEvaluations, and whatever the model throws.
  Trial evaluate(Point point);
  // Makes the trial the best one, unless it is worse.
  void keep(const Trial& trial);
  void restart_from(const Trial& trial) { best_ = trial; }
  // These evaluate a point, and keep it if it is better.
  Trial attempt(Point point);
  Trial attempt_with(Point point, size_t variable, double value);
  // The cost once one variable has moved by a share of its reach. Beyond a bound it is infinite.
  double cost_beside(const Trial& at, size_t variable, double share);
  // Of each output along one variable: a central difference, or a one-sided one beside a bound or an error.
  std::vector<double> slopes(const Trial& at, size_t variable);
  double cost_slope(const Trial& at, size_t variable);

 private:
  std::pair<Trial, Trial> neighbours(const Trial& at, size_t variable);

  std::vector<Unknown> variables_;
  Model model_;
  int64_t max_evaluations_;
  int64_t evaluations_ = 0;
  double least_difference_ = 0;
  Trial best_;
};

// Whether two costs differ by no more than the rounding of arithmetic.
inline bool is_level_with(double cost, double other) { return std::abs(cost - other) <= std::abs(other) * 1e-14; }

// The value of one variable, between `near` and `far`, from which on `holds` is true of a trial.
template <class Holds>
double bisect(Search& search, const Point& point, size_t variable, double near, double far, Holds holds) {
  for (int halvings = 0; halvings < 80; ++halvings) {
    const double middle = near / 2 + far / 2;
    if (middle == near || middle == far) break;
    (holds(search.attempt_with(point, variable, middle)) ? far : near) = middle;
  }
  return far;
}

// The methods. Each starts from a valid trial, and returns when it makes no more progress.

// How Levenberg-Marquardt limits its steps: by each variable's size, or by its effect on the residuals.
enum class StepMeasure { size, effect };
void levenberg_marquardt(Search& search, const Trial& from, StepMeasure measure);

void quasi_newton(Search& search);
void simplex(Search& search);

// An evolution strategy needs no slopes, and sees through steps and kinks that are smaller than its own strides.
struct EvolutionSettings {
  double spread;              // the first strides, as a share of each variable's reach
  int effort = 1;             // a multiple of the usual population; a larger one sees through more
  double to_beat = INFINITY;  // an end well above this cost is not worth refining
  bool is_hasty = false;      // whether to give up as soon as it seems to be heading for such an end
};
void evolve(Search& search, const Point& centre, EvolutionSettings settings, Draws& draws);

// Gives the rate for the next cycle.
double adam_cycle(Search& search, double rate, int64_t steps);

}  // namespace sheaf
