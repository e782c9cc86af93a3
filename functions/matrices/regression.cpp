// LINEST and TREND, and LOGEST and GROWTH, which are the same on the logarithm of y.
#include <fmt/format.h>

#include <numeric>

#include "engine/builtin/builtin.h"
#include "engine/builtin/index_demand.h"
#include "functions/matrices/linear_algebra.h"
#include "functions/statistics/samples.h"

namespace sheaf {
namespace {

enum class Curve { linear, exponential };

// With one variable, x has the shape of y. With more, y is a column and so is each variable, or all are rows.
enum class Layout { like_y, columns, rows };

class Regression {
 public:
  explicit Regression(Curve curve) : curve_(curve) {}

  // Gives an error, or blank if the methods below may be used.
  Value fit(const Context& context, const Table& known_y, const Opt<Table>& known_x, bool has_constant) {
    has_constant_ = has_constant;
    if (Value error = read_y(known_y); error.is_error()) return error;
    if (Value error = read_x(known_x); error.is_error()) return error;
    if (const size_t needed = variables_ + has_constant; y_.size() < needed) {
      return na_error(fmt::format("needs at least {} points, but got {}", needed, y_.size()));
    }
    return solve(context);
  }

  // The coefficients from the last variable to the first and then the constant, above their statistics if `verbose`.
  Value parameters(bool verbose) const {
    const int columns = int(variables_) + 1;
    const auto coefficient = [&](int column) {
      return on_curve(column < int(variables_) ? solution_.coefficients[variables_ - 1 - column] : constant());
    };
    if (!verbose) return make_array(1, columns, [&](int /*row*/, int column) { return coefficient(column); });

    double explained = 0;
    double residual = 0;
    for (size_t i = 0; i < y_.size(); ++i) {
      const double fitted = centred_prediction(&x_[i * variables_]);
      explained += fitted * fitted;
      residual += (y_[i] - fitted) * (y_[i] - fitted);
    }
    const double degrees = double(y_.size() - variables_) - has_constant_;
    const double variance = degrees > 0 ? residual / degrees : 0;
    const double summary[3][2] = {
        {explained + residual > 0 ? explained / (explained + residual) : 1, std::sqrt(variance)},
        {explained / double(variables_) / variance, degrees},
        {explained, residual}};
    const Value absent = na_error("there is no statistic for this cell");
    return make_array(5, columns, [&](int row, int column) -> Value {
      if (row == 0) return coefficient(column);
      if (row > 1) return column < 2 ? summary[row - 2][column] : absent;
      if (column == int(variables_)) return has_constant_ ? std::sqrt(variance * constant_variance()) : absent;
      return std::sqrt(variance * solution_.covariance[(variables_ - 1 - column) * (variables_ + 1)]);
    });
  }

  // The curve at new points, or at the known ones.
  Value predictions(const Opt<Table>& new_x) const {
    if (!new_x) return predictions(x_, y_size_);
    Value numbers = all_numbers(*new_x);
    if (numbers.is_error()) return numbers;
    Size size = new_x->size();
    if (layout_ != Layout::like_y) {
      int& variables = layout_ == Layout::columns ? size.columns : size.rows;
      if (size_t(variables) != variables_) {
        return ref_error(fmt::format("the new x must have {} variables, but has {}", variables_, variables));
      }
      variables = 1;
    }
    return predictions(points_of(numbers.array()), size);
  }

 private:
  Value read_y(const Table& table) {
    Value numbers = all_numbers(table);
    if (numbers.is_error()) return numbers;
    y_size_ = table.size();
    y_.assign(numbers.array().numbers().begin(), numbers.array().numbers().end());
    if (curve_ == Curve::linear) return {};
    for (double& y : y_) {
      if (y <= 0) return num_error("every y must be above 0");
      y = std::log(y);
    }
    return {};
  }

  Value read_x(const Opt<Table>& table) {
    if (!table) {
      x_.resize(y_.size());
      std::iota(x_.begin(), x_.end(), 1.0);
      return {};
    }
    if (table->size() == y_size_) {
      layout_ = Layout::like_y;
    } else if (y_size_.columns == 1 && table->rows() == y_size_.rows) {
      layout_ = Layout::columns;
    } else if (y_size_.rows == 1 && table->columns() == y_size_.columns) {
      layout_ = Layout::rows;
    } else {
      return ref_error(fmt::format("y is {} by {}, which does not match x, {} by {}", y_size_.rows, y_size_.columns,
                                   table->rows(), table->columns()));
    }
    Value numbers = all_numbers(*table);
    if (numbers.is_error()) return numbers;
    variables_ = numbers.array().count() / y_.size();
    x_ = points_of(numbers.array());
    return {};
  }

  // The variables of one point after another.
  std::vector<double> points_of(const Array& x) const {
    std::vector<double> points(x.numbers().begin(), x.numbers().end());
    for (size_t i = 0; layout_ == Layout::rows && i < points.size(); ++i) {
      points[i] = x.numbers()[i % variables_ * x.columns() + i / variables_];
    }
    return points;
  }

  // Taking the means out fits the constant, and keeps the digits of an x far from 0, such as a date.
  Value solve(const Context& context) {
    x_means_.assign(variables_, 0);
    if (has_constant_) {
      std::vector<double> variable(y_.size());
      for (size_t v = 0; v < variables_; ++v) {
        for (size_t i = 0; i < y_.size(); ++i) variable[i] = x_[i * variables_ + v];
        x_means_[v] = Spread(variable).mean;
      }
      y_mean_ = Spread(y_).mean;
    }
    std::vector<double> centred(x_.size());
    for (size_t i = 0; i < x_.size(); ++i) centred[i] = x_[i] - x_means_[i % variables_];
    for (double& y : y_) y -= y_mean_;
    if (!std::isfinite(sum_of(centred) + sum_of(y_))) return num_error("the numbers are too large");
    solution_ = least_squares(context, centred, y_);
    if (size_t(solution_.rank) < variables_) return na_error("a variable is constant, or follows from the others");
    return {};
  }

  double centred_prediction(const double* point) const {
    double sum = 0;
    for (size_t v = 0; v < variables_; ++v) sum += solution_.coefficients[v] * (point[v] - x_means_[v]);
    return sum;
  }

  double constant() const { return y_mean_ + centred_prediction(std::vector<double>(variables_).data()); }

  // As a multiple of the variance of the residuals.
  double constant_variance() const {
    double sum = 1 / double(y_.size());
    for (size_t i = 0; i < solution_.covariance.size(); ++i) {
      sum += x_means_[i / variables_] * solution_.covariance[i] * x_means_[i % variables_];
    }
    return sum;
  }

  double on_curve(double linear) const { return curve_ == Curve::linear ? linear : std::exp(linear); }

  Value predictions(std::span<const double> points, Size size) const {
    return make_array(size.rows, size.columns, [&](int row, int column) {
      return on_curve(y_mean_ + centred_prediction(&points[(size_t(row) * size.columns + column) * variables_]));
    });
  }

  Curve curve_;
  Layout layout_ = Layout::like_y;
  bool has_constant_ = true;
  Size y_size_;
  size_t variables_ = 1;
  std::vector<double> x_;
  std::vector<double> y_;  // less its mean, once solved
  std::vector<double> x_means_;
  double y_mean_ = 0;
  LeastSquares solution_;
};

using Flag = Opt<Single<bool>>;

Value estimate(const Context& context, Curve curve, const Table& y, const Opt<Table>& x, Flag has_constant,
               Flag verbose) {
  Regression regression(curve);
  const Value error = regression.fit(context, y, x, !has_constant || **has_constant);
  return error.is_error() ? error : regression.parameters(verbose && **verbose);
}

// A fit is kept if it is asked for again and again, as by a formula filled down beside the new x.
Value predict(Context& context, Curve curve, const Table& y, const Opt<Table>& x, const Opt<Table>& new_x,
              Flag constant_flag) {
  struct Kept {
    IndexDemand<> demand;
    std::optional<Regression> regression;
  };
  const bool has_constant = !constant_flag || **constant_flag;
  const Table tables[] = {y, x.value_or(y)};
  const auto kept =
      context.cached<Kept>(std::span(tables).first(x ? 2 : 1), uint64_t(curve) << 1 | uint64_t{has_constant});
  if (kept->regression) return kept->regression->predictions(new_x);

  Regression regression(curve);
  if (Value error = regression.fit(context, y, x, has_constant); error.is_error()) return error;
  Value predictions = regression.predictions(new_x);
  if (kept->demand.is_due()) kept->regression = std::move(regression);
  return predictions;
}

constexpr Builtin kFunctions[] = {
    {"LINEST(known_data_y, [known_data_x], [calculate_b], [verbose])",
     "The least-squares coefficients of y = m x + b, from the last variable to b, and their statistics if verbose.",
     {"LINEST({8; 11; 14}, {1; 2; 3})", "{3, 5}"},
     [](Context& context, const Table& y, const Opt<Table>& x, Flag has_constant, Flag verbose) {
       return estimate(context, Curve::linear, y, x, has_constant, verbose);
     },
     {.traits = Trait::spills, .shape = ResultShape::array}},
    {"LOGEST(known_data_y, [known_data_x], [b], [verbose])",
     "As LINEST, for the curve y = b m^x.",
     {"LOGEST({15; 45; 135}, {1; 2; 3})", "{3, 5}"},
     [](Context& context, const Table& y, const Opt<Table>& x, Flag has_constant, Flag verbose) {
       return estimate(context, Curve::exponential, y, x, has_constant, verbose);
     },
     {.traits = Trait::spills, .shape = ResultShape::array}},
    {"TREND(known_data_y, [known_data_x], [new_data_x], [b])",
     "The values of the least-squares line at new points.",
     {"TREND({8; 11; 14}, {1; 2; 3}, {4; 10})", "{17; 35}"},
     [](Context& context, const Table& y, const Opt<Table>& x, const Opt<Table>& new_x, Flag has_constant) {
       return predict(context, Curve::linear, y, x, new_x, has_constant);
     },
     {Trait::spills}},
    {"GROWTH(known_data_y, [known_data_x], [new_data_x], [b])",
     "As TREND, for the curve y = b m^x.",
     {"GROWTH({15; 45; 135}, {1; 2; 3}, {0; 4})", "{5; 405}"},
     [](Context& context, const Table& y, const Opt<Table>& x, const Opt<Table>& new_x, Flag has_constant) {
       return predict(context, Curve::exponential, y, x, new_x, has_constant);
     },
     {Trait::spills}},
};

}  // namespace

Family regression_functions() { return {"array", kFunctions}; }

}  // namespace sheaf
