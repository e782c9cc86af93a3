// Functions of two tables whose elements pair up: correlation, the straight line, sums of squares.
#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "functions/statistics/samples.h"

namespace sheaf {
namespace {

// The sums behind correlation and the least-squares line.
struct Scatter {
  explicit Scatter(const Pairs& pairs) : y(pairs.first), x(pairs.second), error(pairs.error) {
    for (size_t i = 0; i < pairs.size(); ++i) products += (pairs.first[i] - y.mean) * (pairs.second[i] - x.mean);
  }

  double slope() const { return products / x.squares; }
  double prediction(double at) const { return y.mean + slope() * (at - x.mean); }
  double correlation() const {
    // One root is exact for points on a line, but the product under it may overflow or vanish.
    const double product = x.squares * y.squares;
    const double scale = std::isnormal(product) ? std::sqrt(product) : std::sqrt(x.squares) * std::sqrt(y.squares);
    return std::clamp(products / scale, -1.0, 1.0);
  }

  Spread y;
  Spread x;
  double products = 0;  // of the deviations from the means
  Value error;          // blank if the tables could be read
};

// What a statistic needs in order to exist.
struct Needs {
  int pairs = 2;
  bool varied_x = true;
  bool varied_y = false;
  ErrorKind with_no_pairs = ErrorKind::na;
};

Value refusal(const Scatter& scatter, const Needs& needs) {
  if (scatter.error.is_error()) return scatter.error;
  if (scatter.x.count == 0) return make_error(needs.with_no_pairs, "there is no pair of numbers");
  if (scatter.x.count < needs.pairs) return div0_error("there are too few pairs of numbers");
  if ((needs.varied_x && scatter.x.squares == 0) || (needs.varied_y && scatter.y.squares == 0)) {
    return div0_error("the numbers of one range are all the same");
  }
  if (needs.varied_x && !std::isfinite(scatter.x.squares + scatter.y.squares)) {
    return num_error("the numbers are too large");
  }
  return {};
}

template <class Statistic>
Value answer(const Scatter& scatter, const Needs& needs, Statistic statistic) {
  if (Value error = refusal(scatter, needs); error.is_error()) return error;
  return statistic(scatter);
}

template <class Statistic>
Value of_scatter(const Table& y, const Table& x, const Needs& needs, Statistic statistic) {
  return answer(Scatter(Pairs(y, x)), needs, statistic);
}

// The sums are kept, as one line is usually asked for many values.
Value forecast(Context& context, double at, const Table& y, const Table& x) {
  const Table tables[] = {y, x};
  const auto scatter = context.cached<std::optional<Scatter>>(tables);
  if (!*scatter) scatter->emplace(Pairs(y, x));
  return answer(**scatter, {}, [=](const Scatter& s) { return s.prediction(at); });
}

// Divides by the count of pairs less `lost_degrees`, so a sample of one pair has no result.
Value covariance(const Table& y, const Table& x, int lost_degrees) {
  return of_scatter(y, x, {.pairs = 1, .varied_x = false, .with_no_pairs = ErrorKind::div0},
                    [=](const Scatter& s) { return s.products / (s.x.count - lost_degrees); });
}

Value probability_between(const Table& data, const Table& probabilities, double low, double high) {
  const Pairs pairs(data, probabilities);
  if (pairs.error.is_error()) return pairs.error;
  if (!(std::abs(sum_of(pairs.second) - 1) <= 1e-9)) return value_error("the probabilities must add up to 1");
  double sum = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (low <= pairs.first[i] && pairs.first[i] <= high) sum += pairs.second[i];
  }
  return sum;
}

template <class Term>
Value sum_over_pairs(const Table& x, const Table& y, Term term) {
  const Pairs pairs(x, y);
  if (pairs.error.is_error()) return pairs.error;
  double sum = 0;
  for (size_t i = 0; i < pairs.size(); ++i) sum += term(pairs.first[i], pairs.second[i]);
  return sum;
}

constexpr Builtin kFunctions[] = {
    {"CORREL(data_y, data_x)",
     "Pearson's correlation coefficient.",
     {"CORREL({1, 3, 2}, {1, 2, 3})", "0.5"},
     [](const Table& y, const Table& x) {
       return of_scatter(y, x, {.varied_y = true, .with_no_pairs = ErrorKind::div0},
                         [](const Scatter& s) { return s.correlation(); });
     },
     {.aliases = "PEARSON"}},
    {"RSQ(data_y, data_x)",
     "The square of the correlation coefficient.",
     {"RSQ({1, 3, 2}, {1, 2, 3})", "0.25"},
     [](const Table& y, const Table& x) {
       return of_scatter(y, x, {.varied_y = true}, [](const Scatter& s) { return s.correlation() * s.correlation(); });
     }},
    {"COVAR(data_y, data_x)",
     "The covariance of a whole population.",
     {"COVAR({0, 4}, {1, 7})", "6"},
     [](const Table& y, const Table& x) { return covariance(y, x, 0); },
     {.aliases = "COVARIANCE.P"}},
    {"COVARIANCE.S(data_y, data_x)",
     "The covariance of a sample.",
     {"COVARIANCE.S({0, 4}, {1, 7})", "12"},
     [](const Table& y, const Table& x) { return covariance(y, x, 1); }},

    {"SLOPE(data_y, data_x)",
     "The slope of the least-squares line.",
     {"SLOPE({1, 3, 2}, {1, 2, 3})", "0.5"},
     [](const Table& y, const Table& x) { return of_scatter(y, x, {}, [](const Scatter& s) { return s.slope(); }); }},
    {"INTERCEPT(data_y, data_x)",
     "Where the least-squares line meets the y axis.",
     {"INTERCEPT({1, 3, 2}, {1, 2, 3})", "1"},
     [](const Table& y, const Table& x) {
       return of_scatter(y, x, {}, [](const Scatter& s) { return s.prediction(0); });
     }},
    {"FORECAST(x, data_y, data_x)",
     "The least-squares line's value at x.",
     {"FORECAST(8, {1, 3, 2}, {1, 2, 3})", "5"},
     [](Context& context, double at, const Table& y, const Table& x) { return forecast(context, at, y, x); },
     {.aliases = "FORECAST.LINEAR"}},
    {"STEYX(data_y, data_x)",
     "The standard error of the least-squares line's predictions.",
     {"STEYX({1, 3, 2}, {1, 2, 3})", "1.224744871"},
     [](const Table& y, const Table& x) {
       return of_scatter(y, x, {.pairs = 3}, [](const Scatter& s) {
         return std::sqrt(std::max(s.y.squares - s.slope() * s.products, 0.0) / (s.x.count - 2));
       });
     }},

    {"PROB(data, probabilities, low_limit, [high_limit])",
     "The chance of a value, or of one between two limits.",
     {"PROB({1, 2, 3}, {0.5, 0.25, 0.25}, 1, 2)", "0.75"},
     [](const Table& data, const Table& probabilities, double low, Opt<double> high) {
       return probability_between(data, probabilities, low, high.value_or(low));
     }},
};

constexpr Builtin kArrayFunctions[] = {
    {"SUMX2MY2(array_x, array_y)",
     "The sum of the differences of squares.",
     {"SUMX2MY2({3, 5}, {1, 4})", "17"},
     [](const Table& xs, const Table& ys) {
       return sum_over_pairs(xs, ys, [](double x, double y) { return x * x - y * y; });
     }},
    {"SUMX2PY2(array_x, array_y)",
     "The sum of the sums of squares.",
     {"SUMX2PY2({3, 5}, {1, 4})", "51"},
     [](const Table& xs, const Table& ys) {
       return sum_over_pairs(xs, ys, [](double x, double y) { return x * x + y * y; });
     }},
    {"SUMXMY2(array_x, array_y)",
     "The sum of the squares of differences.",
     {"SUMXMY2({3, 5}, {1, 4})", "5"},
     [](const Table& xs, const Table& ys) {
       return sum_over_pairs(xs, ys, [](double x, double y) { return (x - y) * (x - y); });
     },
     {.primitive = Primitive::sum_of_squared_differences}},
};

}  // namespace

Family paired_functions() { return {"statistical", kFunctions}; }
Family paired_sum_functions() { return {"array", kArrayFunctions}; }

}  // namespace sheaf
