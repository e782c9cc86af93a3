// Charts of an array. A Chart holds the data and the axes, and knows no size; it is then drawn as text or as SVG.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "engine/value/value.h"

namespace sheaf {

class Conventions;

enum class ChartType { line, scatter, bar };

struct ChartOptions {
  ChartType type = ChartType::line;
  bool log_x = false;
  bool log_y = false;
  bool first_column_is_x = true;  // if there is more than one
  std::string title;
};

// Data that cannot be drawn.
struct ChartError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Tick {
  double share;
  std::string label;
};

struct ChartAxis {
  std::string title;
  std::vector<Tick> ticks;
};

struct Series {
  std::string name;
  std::vector<double> y;  // NaN is a gap
};

inline constexpr int kMaxSeries = 10;

// Positions are shares of their axis, from 0 to 1. Texts are short and free of control characters.
struct Chart {
  ChartType type = ChartType::line;
  std::string title;
  ChartAxis x_axis;  // has a tick for each row if the rows are named
  ChartAxis y_axis;
  std::vector<double> x;  // of each row; NaN leaves the row out
  std::vector<Series> series;
  double baseline = 0;  // where bars start
  size_t left_out = 0;  // cells that hold something which cannot be drawn
};

// Each column is a series, and a first row of text names them. A single row counts as a column. Throws ChartError.
Chart make_chart(const Value& data, const ChartOptions& options, const Conventions& conventions);

struct SvgOptions {
  int width = 720;  // in pixels, and both at least 200
  int height = 400;
  bool is_dark = false;
};

std::string chart_svg(const Chart& chart, const SvgOptions& options = {});

// A piece of a chart in characters. The pieces hold the line ends.
struct ChartText {
  std::string text;
  int series = -1;  // whose colour it has, if any
};

// Fills about `size`, but a bar chart takes a line for each bar.
std::vector<ChartText> chart_text(const Chart& chart, Size size);

}  // namespace sheaf
