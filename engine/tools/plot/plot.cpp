// From an array to a Chart: which cells are names and which are data, and where the ticks go.
#include "engine/tools/plot/plot.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/dates.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kLongestName = 24;
constexpr size_t kLongestTitle = 70;
constexpr size_t kMaxBars = 1000;
constexpr double kIntervals = 6;  // between ticks, at most, before the ends are rounded outwards
constexpr double kSlack = 1e-9;   // keeps an end that is on a tick but for rounding from gaining another
constexpr double kDaysInMonth = 30.5;

// On one line, without what XML forbids or a terminal obeys.
std::string caption(std::string_view text, size_t longest) {
  const size_t end = text_length(text) > longest ? byte_offset(text, longest - 1) : text.size();
  std::string clean;
  for (size_t i = 0; i < end; ++i) {
    const std::string_view rest = text.substr(i);
    const size_t control = uint8_t(rest[0]) < ' ' || rest[0] == '\x7f'                ? 1
                           : rest[0] == '\xc2' && uint8_t(rest[1]) < 0xa0             ? 2
                           : rest.starts_with("\ufffe") || rest.starts_with("\uffff") ? 3
                                                                                      : 0;
    clean += control > 0 ? ' ' : rest[0];
    if (control > 0) i += control - 1;
  }
  return end < text.size() ? clean + "…" : clean;
}

// The next number that is 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

// Maps numbers to shares of an axis. A logarithmic one works on their logarithms throughout.
class Scale {
 public:
  explicit Scale(bool logarithmic) : logarithmic_(logarithmic) {}

  // The coordinate of a cell, which the scale then covers, or NaN if it has none.
  double admit(const Value& cell) {
    if (!cell.is_number() || (logarithmic_ && cell.number() <= 0)) return NAN;
    if (is_empty()) format_ = cell.format();
    // Held short of the largest doubles, so that differences and rounded ends stay finite.
    const double coordinate = logarithmic_ ? std::log10(cell.number()) : std::clamp(cell.number(), -4e307, 4e307);
    is_whole_ = is_whole_ && coordinate == std::floor(coordinate);
    low_ = std::min(low_, coordinate);
    high_ = std::max(high_, coordinate);
    return coordinate;
  }

  bool is_empty() const { return low_ > high_; }
  double share(double coordinate) const {
    return std::isnan(coordinate) ? NAN : std::clamp((coordinate - low_) / (high_ - low_), 0.0, 1.0);
  }

  // Bars start at 0, or below the smallest number on a logarithmic scale.
  double admit_baseline() {
    if (logarithmic_) return low_ = std::ceil(low_) - 1;
    return admit(0);
  }

  // Settles the ends, on ticks if `round_ends`, so it comes before any share.
  std::vector<Tick> ticks(bool round_ends, const Conventions& conventions) {
    if (high_ - low_ <= std::max(std::abs(high_) * 1e-13, 1e-300)) {
      const double margin = std::abs(high_) < 1e-290 || logarithmic_ || format_.has_date() ? 1 : std::abs(high_) / 10;
      low_ -= margin;
      high_ += margin;
    }
    const bool by_months = format_.has_date() && !logarithmic_ && high_ - low_ > 2 * kDaysInMonth &&
                           std::max(-low_, high_) < kFarthestSerial;
    std::vector<double> places = by_months ? month_starts() : round_numbers();
    if (round_ends || logarithmic_) {
      low_ = places.front();
      high_ = places.back();
    }
    const double slack = (high_ - low_) * kSlack;
    std::erase_if(places, [&](double place) { return place < low_ - slack || place > high_ + slack; });

    const auto labelled = [&](Format format) {
      std::vector<Tick> ticks;
      ticks.reserve(places.size());
      for (const double place : places) ticks.push_back({share(place), label(place, format, conventions)});
      return ticks;
    };
    // A format such as 0% may be too coarse to tell the ticks apart.
    const std::vector<Tick> ticks = labelled(format_);
    const auto alike = [](const Tick& a, const Tick& b) { return a.label == b.label; };
    return std::adjacent_find(ticks.begin(), ticks.end(), alike) == ticks.end() ? ticks : labelled(kAutomatic);
  }

 private:
  // Both of these run from at or below the low end to at or above the high one.
  std::vector<double> round_numbers() const {
    const double least = (high_ - low_) / kIntervals;
    const double step = (logarithmic_ || is_whole_) && least <= 1 ? 1 : round_step(least);
    const double first = std::floor(low_ / step + kSlack);
    const int intervals = std::max(1, int(std::ceil(high_ / step - kSlack) - first));
    std::vector<double> places;
    for (int i = 0; i <= intervals; ++i) places.push_back((first + i) * step + 0.0);
    return places;
  }

  std::vector<double> month_starts() const {
    const double least = (high_ - low_) / kDaysInMonth / kIntervals;
    const int step = least <= 3 ? int(std::ceil(least)) : least <= 6 ? 6 : 12 * int(round_step(least / 12));
    const CivilDate start = civil_date(int64_t(std::floor(low_)));
    auto month = int64_t(std::floor((start.year * 12.0 + start.month - 1) / step)) * step;
    std::vector<double> places;
    for (; places.empty() || places.back() < high_; month += step) places.push_back(double(serial_of(0, month + 1, 1)));
    return places;
  }

  std::string label(double coordinate, Format format, const Conventions& conventions) const {
    if (logarithmic_) {
      if (std::abs(coordinate) > 4) return fmt::format("1e{}", int(coordinate));
      return display_number(std::pow(10, coordinate), kAutomatic, conventions);
    }
    const double size = std::abs(coordinate);
    if (size != 0 && (size < 1e-6 || size >= 1e12)) return fmt::format("{:.14g}", coordinate);
    if (format.is_automatic()) return plain_number(coordinate, conventions.locale().decimal_mark);
    return caption(display_number(coordinate, format, conventions), kLongestName);
  }

  bool logarithmic_;
  bool is_whole_ = true;
  Format format_;
  double low_ = INFINITY;
  double high_ = -INFINITY;
};

bool is_empty(const Value& cell) { return cell.is_blank() || (cell.is_text() && cell.text().empty()); }

class ChartMaker {
 public:
  ChartMaker(const Array& array, const ChartOptions& options, const Conventions& conventions)
      : array_(array),
        options_(options),
        conventions_(conventions),
        size_(array.rows() == 1 ? Size{array.columns(), 1} : array.size()) {
    while (size_.rows > 0 && !any_in_row(size_.rows - 1, 0, [](const Value& cell) { return !is_empty(cell); })) {
      --size_.rows;
    }
    first_series_ = size_.columns > 1 && options.first_column_is_x ? 1 : 0;
    has_header_ = size_.rows > 1 && starts_with_names();
  }

  Chart make() {
    chart_.type = options_.type;
    chart_.title = caption(options_.title, kLongestTitle);
    read_series();
    if (options_.type == ChartType::bar && rows() * chart_.series.size() > kMaxBars) {
      throw ChartError(fmt::format("a bar chart takes at most {} bars; a line chart takes any number", kMaxBars));
    }
    if (has_header_ && first_series_ > 0) chart_.x_axis.title = name(0, 0);
    if (options_.type == ChartType::bar || !read_numeric_x()) read_named_x();
    return std::move(chart_);
  }

 private:
  Value at(int row, int column) const { return array_.borrow(size_t(row) * size_.columns + column); }
  int rows() const { return size_.rows - has_header_; }
  std::string name(int row, int column) const {
    return caption(display_text(at(row, column), conventions_), kLongestName);
  }

  template <class Test>
  bool any_in_row(int row, int first_column, Test test) const {
    for (int column = first_column; column < size_.columns; ++column) {
      if (test(at(row, column))) return true;
    }
    return false;
  }

  // Series may be named by numbers, such as years, if x shows that the row is a header.
  bool starts_with_names() const {
    const auto is_name = [](const Value& cell) { return cell.is_text() && !is_empty(cell); };
    if (is_name(at(0, 0)) && at(1, 0).is_number()) return true;
    return any_in_row(0, first_series_, is_name) &&
           !any_in_row(0, first_series_, [](const Value& cell) { return cell.is_number(); });
  }

  std::vector<double> coordinates(int column, Scale& scale, size_t& left_out) const {
    std::vector<double> all(rows());
    for (int i = 0; i < rows(); ++i) {
      const Value cell = at(i + has_header_, column);
      all[i] = scale.admit(cell);
      left_out += std::isnan(all[i]) && !is_empty(cell);
    }
    return all;
  }

  void read_series() {
    Scale scale(options_.log_y);
    for (int column = first_series_; column < size_.columns; ++column) {
      std::vector<double> y = coordinates(column, scale, chart_.left_out);
      if (std::all_of(y.begin(), y.end(), [](double value) { return std::isnan(value); })) continue;
      if (chart_.series.size() == kMaxSeries) {
        throw ChartError(fmt::format(
            "a chart takes at most {} series, each a column; TRANSPOSE turns rows into columns", kMaxSeries));
      }
      const std::string header = has_header_ ? name(0, column) : "";
      chart_.series.push_back({header.empty() ? fmt::format("column {}", column + 1) : header, std::move(y)});
      if (chart_.series.size() == 1) chart_.y_axis.title = header;
    }
    if (chart_.series.empty()) {
      throw ChartError(options_.log_y ? "there are no numbers above 0 to plot" : "there are no numbers to plot");
    }
    if (chart_.series.size() > 1) chart_.y_axis.title.clear();
    const double baseline = options_.type == ChartType::bar ? scale.admit_baseline() : 0;
    chart_.y_axis.ticks = scale.ticks(true, conventions_);
    chart_.baseline = scale.share(baseline);
    for (Series& series : chart_.series) {
      for (double& y : series.y) y = scale.share(y);
    }
  }

  // False if the first column holds names: more that is not a number than that is.
  bool read_numeric_x() {
    Scale scale(options_.log_x);
    if (first_series_ == 0) {
      for (int i = 1; i <= rows(); ++i) chart_.x.push_back(scale.admit(i));
    } else {
      int lead = 0;
      for (int row = has_header_; row < size_.rows; ++row) {
        lead += at(row, 0).is_number() ? 1 : is_empty(at(row, 0)) ? 0 : -1;
      }
      if (lead <= 0) return false;
      chart_.x = coordinates(0, scale, chart_.left_out);
      if (scale.is_empty()) throw ChartError("there is no x above 0 to plot");
    }
    chart_.x_axis.ticks = scale.ticks(options_.type == ChartType::scatter, conventions_);
    for (double& x : chart_.x) x = scale.share(x);
    return true;
  }

  void read_named_x() {
    if (options_.log_x)
      throw ChartError("x cannot be logarithmic in a bar chart, or where the first column holds names");
    for (int i = 0; i < rows(); ++i) {
      chart_.x.push_back((i + 0.5) / rows());
      chart_.x_axis.ticks.push_back(
          {chart_.x.back(), first_series_ > 0 ? name(i + has_header_, 0) : std::to_string(i + 1)});
    }
  }

  const Array& array_;
  const ChartOptions& options_;
  const Conventions& conventions_;
  Size size_;
  int first_series_ = 0;
  bool has_header_ = false;
  Chart chart_;
};

}  // namespace

Chart make_chart(const Value& data, const ChartOptions& options, const Conventions& conventions) {
  if (data.is_error()) {
    throw ChartError(fmt::format("cannot plot {}: {}", error_code(data.error().kind), data.error().message()));
  }
  const Value array = data.is_array() ? data : array_of({1, 1}, std::span(&data, 1));
  return ChartMaker(array.array(), options, conventions).make();
}

}  // namespace sheaf
