// sheaf plot and :plot.
#include "engine/tools/plot/plot.h"

#include <fmt/format.h>

#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "engine/formats/encoding.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    kFile,
    {"RANGE", "A range or a formula: a column of x, then a column for each series", Arity::one, Need::required},
    {"--type line|scatter|bar", "The kind of chart; line by default"},
    {"--log", "Make the y axis logarithmic"},
    {"--log-x", "Make the x axis logarithmic"},
    {"--no-x", "Plot the first column too, and number the rows instead"},
    {"--title TEXT", "A title"},
    {"--out FILE.svg", "Write an SVG file instead of drawing in the terminal"},
    {"--force", "Replace that file if it exists"},
};

ChartOptions chart_options(const Invocation& invocation) {
  const std::optional<std::string> type = invocation.text("--type");
  const std::string title = invocation.text("--title").value_or("");
  if (!is_utf8(title)) throw UsageError("--title is not UTF-8 text");
  return {.type = type == "scatter" ? ChartType::scatter
                  : type == "bar"   ? ChartType::bar
                                    : ChartType::line,
          .log_x = invocation.has("--log-x"),
          .log_y = invocation.has("--log"),
          .first_column_is_x = !invocation.has("--no-x"),
          .title = title};
}

// This comes before the layout, which needs the widths of the texts as they are printed.
void spell_out_controls(Chart& chart) {
  chart.title = visible(chart.title);
  for (Series& series : chart.series) series.name = visible(series.name);
  for (ChartAxis* axis : {&chart.x_axis, &chart.y_axis}) {
    axis->title = visible(axis->title);
    for (Tick& tick : axis->ticks) tick.label = visible(tick.label);
  }
}

void print_chart(const Chart& chart) {
  constexpr Style kStyles[] = {Style::blue, Style::red, Style::green, Style::magenta, Style::yellow, Style::cyan};
  constexpr int kLinesAround = 7;  // titles, the bottom axis, the legend and the next prompt
  const Size screen = terminal_size().value_or(Size{24, 72});
  const Size size{std::min(screen.rows - kLinesAround, 25), std::min(screen.columns, 120)};
  for (const ChartText& piece : chart_text(chart, size)) {
    print(piece.text, piece.series < 0 ? Style::plain : kStyles[piece.series % std::size(kStyles)]);
  }
}

Status plot(Invocation& invocation) {
  const std::optional<std::string> out = invocation.text("--out");
  if (out && !has_ending(*out, ".svg")) throw UsageError(fmt::format("--out takes a .svg file, not \"{}\"", *out));
  const ChartOptions options = chart_options(invocation);
  Workbook& workbook = invocation.workbook();
  const Value data = workbook.evaluate(invocation.formula(*invocation.text("RANGE")),
                                       {.sheet = invocation.sheet(), .array_mode = true});
  Chart chart = make_chart(data, options, workbook.conventions());
  if (out) {
    (invocation.has("--force") ? write_file : create_file)(*out, chart_svg(chart));
  } else {
    spell_out_controls(chart);
    print_chart(chart);
  }
  if (chart.left_out > 0) {
    print_note(fmt::format("Left out {} {} holding no number{}.", chart.left_out,
                           chart.left_out == 1 ? "cell" : "cells",
                           options.log_x || options.log_y ? " that the logarithmic axis can show" : ""));
  }
  note_stored_values(workbook);
  return Status::success;
}

}  // namespace

Command plot_command() {
  return {"plot",
          "Draw a chart, in the terminal or as SVG",
          "sheaf plot sheets/words.sheet 'Counts!A:B' --type bar\n"
          "sheaf plot sheets/adam.sheet 'Training!A:B' --log --out loss.svg",
          kOptions,
          Common::calculating,
          plot,
          ":plot RANGE"};
}

}  // namespace sheaf::cli
