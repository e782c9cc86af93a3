#include "engine/formats/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// The line, cut to what fits around the column, and a caret under that column.
std::string excerpt(std::string_view line, int column) {
  constexpr size_t kReach = 80;  // characters on either side
  const auto at = size_t(std::max(column, 1) - 1);
  const size_t begin = byte_offset(line, at > kReach ? at - kReach : 0);
  const size_t end = byte_offset(line, at + kReach);
  std::string shown = begin > 0 ? "..." : "";
  const size_t caret = shown.size() + byte_offset(line, at) - begin;
  shown += line.substr(begin, end - begin);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  std::string text = fmt::format("\n  {}{}", shown, end < line.size() ? "..." : "");
  if (column > 0) text += "\n  " + std::string(display_width(shown.substr(0, caret)), ' ') + '^';
  return text;
}

std::string render_all(const std::vector<Diagnostic>& faults) {
  std::string text;
  for (const Diagnostic& fault : faults) text += (text.empty() ? "" : "\n") + render(fault);
  return text;
}

}  // namespace

std::string render(const Diagnostic& diagnostic) {
  const auto& [file, line, column] = diagnostic.place;
  std::string text = file;
  if (line > 0) text += fmt::format(":{}", line);
  if (line > 0 && column > 0) text += fmt::format(":{}", column);
  text += (text.empty() ? "" : ": ") + diagnostic.message;
  return diagnostic.line.empty() ? text : text + excerpt(diagnostic.line, column);
}

FileError::FileError(std::vector<Diagnostic> faults)
    : std::runtime_error(render_all(faults)), faults_(std::move(faults)) {}

FileError::FileError(std::string_view file, std::string_view message)
    : FileError(std::vector<Diagnostic>{{{std::string(file)}, std::string(message)}}) {}

}  // namespace sheaf
