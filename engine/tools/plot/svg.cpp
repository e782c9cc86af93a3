// A chart as a self-contained SVG. Points that fall on one pixel are merged, so that a million rows make a small file.
#include <fmt/format.h>

#include <cmath>

#include "engine/tools/plot/plot.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr double kPadding = 16;
constexpr double kLine = 20;             // the height of a line of text
constexpr double kCharacterWidth = 7.5;  // a generous guess, as the viewer picks the font
constexpr double kLegendKey = 18;

struct Palette {
  std::string_view paper, text, grid, axes;
  // They start with Okabe and Ito's colours, which colour-blind readers can tell apart.
  std::string_view series[kMaxSeries];
};

constexpr Palette kLight{
    "#fff",
    "#333",
    "#e4e4e4",
    "#666",
    {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933", "#888888"}};
constexpr Palette kDark{
    "#1b1d21",
    "#d5d8de",
    "#33373e",
    "#8b919b",
    {"#56b4e9", "#e69f00", "#2cc59b", "#cc79a7", "#f0e442", "#ff7f45", "#ffffff", "#a28cf0", "#999933", "#888888"}};

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return out;
}

double width_of(std::string_view text) { return double(display_width(text)) * kCharacterWidth; }

class SvgChart {
 public:
  SvgChart(const Chart& chart, const SvgOptions& options)
      : chart_(chart), width_(options.width), height_(options.height), palette_(options.is_dark ? kDark : kLight) {}

  std::string draw() {
    out_ = fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                       R"(font-family="sans-serif" font-size="12" fill="{2}">)"
                       "\n"
                       R"(<rect width="{0}" height="{1}" fill="{3}"/>)"
                       "\n",
                       width_, height_, palette_.text, palette_.paper);
    for (const Tick& tick : chart_.y_axis.ticks) left_ = std::max(left_, width_of(tick.label));
    left_ += kPadding + 6 + (chart_.y_axis.title.empty() ? 0 : kLine);
    bottom_ -= kLine + (chart_.x_axis.title.empty() ? 0 : kLine);
    if (!chart_.title.empty()) {
      add_text(width_ / 2.0, top_ + 10, "middle", chart_.title, R"( font-size="15" font-weight="bold")");
      top_ += kLine + 6;
    }
    if (chart_.series.size() > 1) add_legend();
    // Long labels and legends may leave a small picture no room for the data.
    left_ = std::min(left_, right_ - kLine);
    top_ = std::min(top_, bottom_ - kLine);
    add_axes();
    for (size_t series = 0; series < chart_.series.size(); ++series) {
      if (chart_.type == ChartType::bar) {
        add_bars(series);
      } else {
        add_points(series);
      }
    }
    return out_ + "</svg>\n";
  }

 private:
  struct Point {
    double x;
    double y;
  };

  double x_of(double share) const { return left_ + share * (right_ - left_); }
  double y_of(double share) const { return bottom_ - share * (bottom_ - top_); }

  void add_text(double x, double y, std::string_view anchor, std::string_view text, std::string_view more = "") {
    out_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y, anchor, more,
                        escaped(text));
  }

  void add_box(Point corner, double width, double height, size_t series) {
    out_ += fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.2f}\" height=\"{:.1f}\" fill=\"{}\"/>\n", corner.x,
                        corner.y, width, height, palette_.series[series]);
  }

  void add_path(std::string_view path, std::string_view colour, double width) {
    if (path.empty()) return;
    out_ += fmt::format(R"(<path fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round" )"
                        R"(stroke-linejoin="round" d="{}"/>)"
                        "\n",
                        colour, width, path);
  }

  static std::string step(char command, Point to) { return fmt::format("{}{:.1f} {:.1f}", command, to.x, to.y); }
  static std::string segment(Point from, Point to) { return step('M', from) + step('L', to); }

  void add_legend() {
    double x = left_;
    for (size_t series = 0; series < chart_.series.size(); ++series) {
      const double width = kLegendKey + width_of(chart_.series[series].name);
      if (x + width > right_) {
        x = left_;
        top_ += kLine;
      }
      add_box({x, top_ - 2}, 12, 12, series);
      add_text(x + kLegendKey, top_ + 8, "start", chart_.series[series].name);
      x += width + kPadding;
    }
    top_ += kLine + 4;
  }

  void add_axes() {
    std::string grid;
    for (const Tick& tick : chart_.y_axis.ticks) {
      grid += segment({left_, y_of(tick.share)}, {right_, y_of(tick.share)});
      add_text(left_ - 6, y_of(tick.share) + 4, "end", tick.label);
    }
    std::string axes = step('M', {left_, top_}) + step('L', {left_, bottom_}) + step('L', {right_, bottom_});
    if (chart_.type == ChartType::bar) axes += segment({left_, y_of(chart_.baseline)}, {right_, y_of(chart_.baseline)});
    double free_from = 0;  // a label that would touch the one before is left out
    for (const Tick& tick : chart_.x_axis.ticks) {
      const double x = x_of(tick.share);
      const double half = width_of(tick.label) / 2;
      const double middle = std::max(half, std::min(x, width_ - half));
      if (middle - half < free_from) continue;
      free_from = middle + half + 6;
      axes += segment({x, bottom_}, {x, bottom_ + 4});
      add_text(middle, bottom_ + 18, "middle", tick.label);
    }
    add_path(grid, palette_.grid, 1);
    add_path(axes, palette_.axes, 1);
    if (!chart_.x_axis.title.empty()) add_text(x_of(0.5), height_ - kPadding, "middle", chart_.x_axis.title);
    if (!chart_.y_axis.title.empty()) {
      add_text(-y_of(0.5), kPadding + 8, "middle", chart_.y_axis.title, R"x( transform="rotate(-90)")x");
    }
  }

  void add_bars(size_t series) {
    const double group = 0.8 * (right_ - left_) / double(chart_.x.size());
    const double width = group / double(chart_.series.size());
    for (size_t row = 0; row < chart_.x.size(); ++row) {
      const double y = chart_.series[series].y[row];
      if (std::isnan(y)) continue;
      const double top = y_of(std::max(y, chart_.baseline));
      add_box({x_of(chart_.x[row]) - group / 2 + width * double(series), top}, width,
              y_of(std::min(y, chart_.baseline)) - top, series);
    }
  }

  // A point with no neighbour to join is a dot: a path of no length, with round ends.
  void add_points(size_t series) {
    const std::vector<double>& y = chart_.series[series].y;
    std::string lines;
    std::string dots;
    std::vector<bool> dotted(size_t(width_) * height_);
    std::vector<Point> run;
    for (size_t i = 0; i < y.size(); ++i) {
      if (std::isnan(chart_.x[i] + y[i])) continue;
      run.push_back({x_of(chart_.x[i]), y_of(y[i])});
      if (chart_.type == ChartType::line && i + 1 < y.size() && !std::isnan(chart_.x[i + 1] + y[i + 1])) continue;
      if (run.size() > 1) {
        lines += polyline(run);
      } else if (const size_t pixel = size_t(run[0].y) * width_ + size_t(run[0].x); !dotted[pixel]) {
        dotted[pixel] = true;
        dots += step('M', run[0]) + "h0";
      }
      run.clear();
    }
    add_path(lines, palette_.series[series], 2);
    add_path(dots, palette_.series[series], 6);
  }

  // Of neighbours in one column of pixels, only the first, the highest, the lowest and the last can show.
  static std::string polyline(const std::vector<Point>& points) {
    std::string path;
    for (auto first = points.begin(); first != points.end();) {
      const auto end = std::find_if(first, points.end(), [&](Point point) { return int(point.x) != int(first->x); });
      const auto [highest, lowest] = std::minmax_element(first, end, [](Point a, Point b) { return a.y < b.y; });
      for (auto point = first; point != end; ++point) {
        if (point == first || point == highest || point == lowest || point + 1 == end) {
          path += step(path.empty() ? 'M' : 'L', *point);
        }
      }
      first = end;
    }
    return path;
  }

  const Chart& chart_;
  int width_;
  int height_;
  const Palette& palette_;
  std::string out_;
  // The edges of the area that holds the data.
  double left_ = 0;
  double right_ = width_ - 1.5 * kPadding;
  double top_ = kPadding;
  double bottom_ = height_ - kPadding;
};

}  // namespace

std::string chart_svg(const Chart& chart, const SvgOptions& options) { return SvgChart(chart, options).draw(); }

}  // namespace sheaf
