// SPARKLINE, which draws with block characters.
#include "engine/value/sparkline.h"

#include <fmt/format.h>

#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/unicode.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

constexpr size_t kWidestLine = 40;  // characters; more points than this share one
constexpr int kBarWidth = 20;

enum class Chart { line, column, winloss, bar };

struct Options {
  Chart chart = Chart::line;
  Opt<double> xmin, xmax, ymin, ymax, max;
  bool empty_is_zero = false;
  bool converts_text = false;
  bool right_to_left = false;
};

struct Point {
  double x;
  double y;
};

// Gives an error, or blank. As in Sheets, an unknown option does nothing.
Value set_option(Options& options, const std::string& name, const Value& value, Context& context) {
  const std::string word = value.is_text() ? to_lower(value.text()) : "";
  const std::pair<std::string_view, Opt<double>*> limits[] = {{"xmin", &options.xmin},
                                                              {"xmax", &options.xmax},
                                                              {"ymin", &options.ymin},
                                                              {"ymax", &options.ymax},
                                                              {"max", &options.max}};
  for (const auto& [limit_name, limit] : limits) {
    if (name != limit_name) continue;
    Value number = coerce_to_number(value, context);
    if (number.is_error()) return number;
    *limit = number.number();
    return {};
  }
  if (name == "charttype") {
    constexpr std::string_view kCharts[] = {"line", "column", "winloss", "bar"};
    const auto* found = std::find(std::begin(kCharts), std::end(kCharts), word);
    if (found == std::end(kCharts)) {
      return value_error(fmt::format("charttype must be line, column, winloss or bar, but is {}", describe(value)));
    }
    options.chart = Chart(found - kCharts);
  } else if (name == "empty") {
    options.empty_is_zero = word == "zero";
  } else if (name == "nan") {
    options.converts_text = word == "convert";
  } else if (name == "rtl") {
    Value flag = to_boolean(value);
    if (flag.is_error()) return flag;
    options.right_to_left = flag.boolean();
  }
  return {};
}

Value read_options(const Table& table, Options& options, Context& context) {
  if (table.is_single_value() && table.borrow(0, 0).is_blank()) return {};
  if (table.columns() != 2) return ref_error("the options must be two columns: names and values");
  for (int row = 0, rows = table.filled_size().rows; row < rows; ++row) {
    Value name = table.at(row, 0);
    Value value = table.at(row, 1);
    if (name.is_error() || value.is_error()) return name.is_error() ? name : value;
    if (name.is_blank() || value.is_blank()) continue;
    Value error = set_option(options, to_lower(plain_text(name, context.conventions())), value, context);
    if (error.is_error()) return error;
  }
  return {};
}

Opt<double> number_of(const Value& value, const Options& options, Context& context) {
  if (value.is_number()) return value.number();
  if (value.is_blank()) return options.empty_is_zero ? Opt<double>(0) : std::nullopt;
  if (!options.converts_text) return std::nullopt;
  const Value number = to_number(value, context.conventions());
  return number.is_number() ? number.number() : 0;
}

// One row or column holds the y values. Two hold x and then y.
std::vector<Point> points_of(const Table& data, const Options& options, Context& context) {
  const bool runs_down = data.columns() == 1 || (data.columns() == 2 && data.rows() > 1);
  const Size extent = options.empty_is_zero ? data.size() : data.filled_size();
  const auto number_at = [&](int index, int series) {
    return number_of(runs_down ? data.borrow(index, series) : data.borrow(series, index), options, context);
  };
  std::vector<Point> points;
  double position = 0;
  for (int i = 0; i < (runs_down ? extent.rows : extent.columns); ++i) {
    const Opt<double> y = number_at(i, data.is_vector() ? 0 : 1);
    if (!y) continue;
    const Opt<double> x = data.is_vector() ? ++position : number_at(i, 0);
    if (x && *x >= options.xmin.value_or(*x) && *x <= options.xmax.value_or(*x)) points.push_back({*x, *y});
  }
  std::stable_sort(points.begin(), points.end(), [](Point a, Point b) { return a.x < b.x; });
  return points;
}

// How far `value` lies from `low` to `high`, within 0 to 1. Halving keeps the differences finite.
double share_between(double value, double low, double high) {
  const double width = high / 2 - low / 2;
  return width > 0 ? std::clamp((value / 2 - low / 2) / width, 0.0, 1.0) : 0.5;
}

// One height for each character: the mean of its points, or the line between its neighbours if it has none.
std::vector<double> heights_of(const std::vector<Point>& points) {
  const size_t width = std::min(points.size(), kWidestLine);
  std::vector<double> heights(width);
  std::vector<double> counts(width);
  for (const Point& point : points) {
    const auto slot = std::min(size_t(share_between(point.x, points[0].x, points.back().x) * double(width)), width - 1);
    ++counts[slot];
    heights[slot] += point.y / counts[slot] - heights[slot] / counts[slot];
  }
  size_t last = 0;
  while (counts[last] == 0) ++last;
  if (points[0].x == points.back().x) return {heights[last]};
  for (size_t slot = last + 1; slot < width; ++slot) {
    if (counts[slot] == 0) continue;
    for (size_t gap = last + 1; gap < slot; ++gap) {
      heights[gap] = std::lerp(heights[last], heights[slot], double(gap - last) / double(slot - last));
    }
    last = slot;
  }
  return heights;
}

using Glyphs = std::vector<std::string_view>;

Glyphs draw_heights(const std::vector<double>& heights, const Options& options) {
  constexpr std::string_view kLevels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const auto [lowest, highest] = std::minmax_element(heights.begin(), heights.end());
  const bool from_zero = options.chart == Chart::column;
  const double low = options.ymin.value_or(from_zero ? std::min(*lowest, 0.0) : *lowest);
  const double high = options.ymax.value_or(from_zero ? std::max(*highest, 0.0) : *highest);
  Glyphs glyphs;
  for (const double height : heights) {
    if (options.chart == Chart::winloss) {
      glyphs.emplace_back(height > 0 ? "▀" : height < 0 ? "▄" : "─");
    } else if (low >= high) {
      glyphs.push_back(kLevels[height > high ? 7 : height < low || from_zero ? 0 : 3]);
    } else {
      glyphs.push_back(kLevels[std::lround(share_between(height, low, high) * 7)]);
    }
  }
  return glyphs;
}

// The values lie end to end, in two shades by turns.
Glyphs draw_bar(const std::vector<Point>& points, const Options& options) {
  double total = 0;
  for (const Point& point : points) total += std::abs(point.y) / double(points.size());
  const double full = options.max ? *options.max / double(points.size()) : total;
  Glyphs glyphs;
  double reached = 0;
  for (size_t i = 0; i < points.size() && full > 0; ++i) {
    reached += std::abs(points[i].y) / double(points.size());
    glyphs.resize(std::lround(std::min(1.0, reached / full) * kBarWidth), i % 2 == 0 ? "█" : "▒");
  }
  return glyphs;
}

Value sparkline(Context& context, const Table& data, const Opt<Table>& settings) {
  if (is_empty_literal(data)) return no_elements();
  Options options;
  if (Value error = settings ? read_options(*settings, options, context) : Value(); error.is_error()) return error;
  if (!data.is_vector() && data.rows() != 2 && data.columns() != 2) {
    return na_error("the data must be one or two rows or columns");
  }
  const std::vector<Point> points = points_of(data, options, context);
  if (points.empty()) return na_error("there are no numbers to draw");
  if (points.size() == 1 && options.chart == Chart::line) return na_error("a line needs at least two numbers");
  Glyphs glyphs = options.chart == Chart::bar ? draw_bar(points, options) : draw_heights(heights_of(points), options);
  if (options.right_to_left) std::reverse(glyphs.begin(), glyphs.end());
  std::string text;
  for (const std::string_view glyph : glyphs) text += glyph;
  return make_sparkline(text);
}

constexpr Builtin kFunctions[] = {
    {"SPARKLINE(data, [options])",
     "A small line, column, winloss or bar chart. A terminal draws it, and to files and the functions of text it is "
     "empty.",
     {"TYPE(SPARKLINE({0, 2, 7, 4}))", "128"},
     [](Context& context, const Table& data, const Opt<Table>& options) { return sparkline(context, data, options); },
     {Trait::only_in_sheets}},
};

}  // namespace

Family sparkline_functions() { return {"google", kFunctions}; }

}  // namespace sheaf
