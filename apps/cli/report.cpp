#include "apps/cli/report.h"

#include <fmt/format.h>

#include "apps/cli/activity.h"
#include "apps/cli/terminal.h"

namespace sheaf::cli {
namespace {

void print_when_long(std::string& text) {
  if (text.size() < 1 << 16) return;
  poll_stop();
  print(text);
  text.clear();
}

}  // namespace

void print_section(std::string_view title, size_t count, const ItemText& line_of) {
  constexpr size_t kMostOnTerminal = 40;
  if (count == 0) return;
  print_line(title, Style::bold);
  const size_t shown = terminal_size() && count > kMostOnTerminal + 1 ? kMostOnTerminal : count;
  std::string text;
  for (size_t i = 0; i < shown; ++i) print_when_long(text.append("  ").append(line_of(i)) += '\n');
  print(text);
  if (shown < count) print_line(fmt::format("  … and {} more, which a pipe shows", count - shown), Style::dim);
}

void print_json_list(std::string_view before, std::string_view key, size_t count, const ItemText& json_of) {
  std::string text = fmt::format("{}\"{}\": [", before, key);
  for (size_t i = 0; i < count; ++i) print_when_long(text.append(i > 0 ? ", " : "").append(json_of(i)));
  print(text + ']');
}

}  // namespace sheaf::cli
