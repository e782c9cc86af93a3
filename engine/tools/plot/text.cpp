// A chart in characters. One series is drawn in Braille dots, eight to a character. Several get a mark each, so that
// they can be told apart without colour.
#include <cmath>

#include "engine/tools/plot/plot.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr std::string_view kMarks[kMaxSeries] = {"•", "+", "x", "o", "*", "#", "=", "%", "@", "~"};
constexpr std::string_view kShades[kMaxSeries] = {"█", "▒", "░", "▓", "*", "#", "=", "%", "@", "~"};
constexpr int kNarrowest = 20;

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

int width_of(std::string_view text) { return int(display_width(text)); }

int widest_label(const ChartAxis& axis) {
  int widest = 0;
  for (const Tick& tick : axis.ticks) widest = std::max(widest, width_of(tick.label));
  return widest;
}

// The nearest of `count` places that run from one end of an axis to the other.
int place_of(double share, int count) { return int(std::lround(share * (count - 1))); }

class Canvas {
 public:
  Canvas(Size size, bool braille) : size_(size), braille_(braille), cells_(size.count()) {}

  // Joins two points, which may be the same.
  void draw_line(double x1, double y1, double x2, double y2, int series) {
    const double steps = std::ceil(std::max(std::abs(x2 - x1) * size_.columns * (braille_ ? 2 : 1),
                                            std::abs(y2 - y1) * size_.rows * (braille_ ? 4 : 1)));
    for (int step = 0; step <= steps; ++step) {
      const double along = steps > 0 ? step / steps : 0;
      draw_dot(std::lerp(x1, x2, along), std::lerp(y1, y2, along), series);
    }
  }

  ChartText at(int row, int column) const {
    const auto [dots, series] = cells_[size_t(row) * size_.columns + column];
    if (dots == 0) return {" "};
    if (!braille_) return {std::string(kMarks[series]), series};
    return {{'\xe2', char(0xa0 | dots >> 6), char(0x80 | (dots & 0x3f))}, series};  // U+2800 plus the dots
  }

 private:
  struct Character {
    int dots = 0;
    int series = 0;
  };

  // The axes run between the middles of the outer characters, so that a tick's row is centred on its value.
  void draw_dot(double x, double y, int series) {
    constexpr int kDots[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    const int across = int((x * (size_.columns - 1) + 0.5) * 2);
    const int down = int(((1 - y) * (size_.rows - 1) + 0.5) * 4);
    Character& character = cells_[size_t(down / 4) * size_.columns + across / 2];
    character = {character.dots | kDots[down % 4][across % 2], series};
  }

  Size size_;
  bool braille_;
  std::vector<Character> cells_;
};

class TextChart {
 public:
  explicit TextChart(const Chart& chart) : chart_(chart) {}

  std::vector<ChartText> draw(Size size) {
    const bool bars = chart_.type == ChartType::bar;
    const ChartAxis& side = bars ? chart_.x_axis : chart_.y_axis;
    const ChartAxis& bottom = bars ? chart_.y_axis : chart_.x_axis;
    margin_ = widest_label(side) + 1;
    columns_ = std::max(kNarrowest, size.columns - margin_ - 1);

    if (!chart_.title.empty()) add_centred(chart_.title);
    if (!side.title.empty()) add(side.title + "\n");
    if (bars) {
      add_bars();
    } else {
      add_points(size.rows);
    }
    add_bottom_axis(bottom);
    if (!bottom.title.empty()) add_centred(bottom.title);
    if (chart_.series.size() > 1) add_legend(bars ? kShades : kMarks);
    return std::move(pieces_);
  }

 private:
  void add(const std::string& text, int series = -1) {
    if (pieces_.empty() || pieces_.back().series != series) pieces_.push_back({"", series});
    pieces_.back().text += text;
  }

  void end_line() {
    std::string& last = pieces_.back().text;
    last.erase(last.find_last_not_of(' ') + 1);
    add("\n");
  }

  void add_centred(const std::string& text) {
    add(repeated(" ", margin_ + 1 + (columns_ - width_of(text)) / 2) + text + "\n");
  }

  void add_side(const std::string& label) {
    add(repeated(" ", margin_ - 1 - width_of(label)) + label + (label.empty() ? " │" : " ┤"));
  }

  void add_points(int most_rows) {
    const std::vector<Tick>& ticks = chart_.y_axis.ticks;
    const int intervals = int(ticks.size()) - 1;
    const int rows_per_tick = std::max(1, (most_rows - 1) / intervals);
    const int rows = intervals * rows_per_tick + 1;
    Canvas canvas({rows, columns_}, chart_.series.size() == 1);
    for (int series = 0; series < int(chart_.series.size()); ++series) {
      const std::vector<double>& x = chart_.x;
      const std::vector<double>& y = chart_.series[series].y;
      for (size_t i = 0; i < y.size(); ++i) {
        if (std::isnan(x[i] + y[i])) continue;
        const size_t from = chart_.type == ChartType::line && i > 0 && !std::isnan(x[i - 1] + y[i - 1]) ? i - 1 : i;
        canvas.draw_line(x[from], y[from], x[i], y[i], series);
      }
    }
    for (int row = 0; row < rows; ++row) {
      add_side(row % rows_per_tick == 0 ? ticks[intervals - row / rows_per_tick].label : "");
      for (int column = 0; column < columns_; ++column) {
        const ChartText character = canvas.at(row, column);
        add(character.text, character.series);
      }
      end_line();
    }
  }

  // They lie on their sides, which leaves room for their names.
  void add_bars() {
    const int base = place_of(chart_.baseline, columns_);
    for (size_t row = 0; row < chart_.x.size(); ++row) {
      for (int series = 0; series < int(chart_.series.size()); ++series) {
        add_side(series == 0 ? chart_.x_axis.ticks[row].label : "");
        if (const double y = chart_.series[series].y[row]; !std::isnan(y) && y != chart_.baseline) {
          const int end = place_of(y, columns_);
          add(repeated(" ", std::min(base, end)));
          add(repeated(kShades[series], std::abs(end - base) + 1), series);
        }
        end_line();
      }
    }
  }

  // A tick whose label would touch the one before is left out.
  void add_bottom_axis(const ChartAxis& axis) {
    std::string rule = repeated(" ", margin_) + "└";
    std::string labels;
    int ruled = 0;
    int written = -2;
    for (const Tick& tick : axis.ticks) {
      const int column = place_of(tick.share, columns_);
      const int width = width_of(tick.label);
      const int start = std::max(0, margin_ + 1 + std::min(column - (width - 1) / 2, columns_ - width));
      if (start < written + 2 || column < ruled) continue;
      rule += repeated("─", column - ruled) + "┬";
      labels += repeated(" ", start - std::max(written, 0)) + tick.label;
      ruled = column + 1;
      written = start + width;
    }
    add(rule + repeated("─", columns_ - ruled) + "\n" + labels);
    end_line();
  }

  void add_legend(const std::string_view* marks) {
    int used = 0;
    for (int series = 0; series < int(chart_.series.size()); ++series) {
      const std::string entry = " " + chart_.series[series].name + "   ";
      if (used > 0 && used + width_of(entry) > columns_) {
        end_line();
        used = 0;
      }
      if (used == 0) add(repeated(" ", margin_ + 1));
      add(std::string(marks[series]), series);
      add(entry);
      used += width_of(entry) + 1;
    }
    end_line();
  }

  const Chart& chart_;
  int margin_ = 0;   // left of the side axis
  int columns_ = 0;  // right of it
  std::vector<ChartText> pieces_;
};

}  // namespace

std::vector<ChartText> chart_text(const Chart& chart, Size size) { return TextChart(chart).draw(size); }

}  // namespace sheaf
