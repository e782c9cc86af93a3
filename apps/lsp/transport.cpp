#include "apps/lsp/transport.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <utility>

#include "engine/formats/scan.h"

namespace sheaf::lsp {
namespace {

constexpr std::string_view kLengthHeader = "content-length:";
constexpr size_t kLongestBody = size_t{1} << 30;

std::optional<size_t> parse_length(std::string_view text) {
  text = scan::trim(text);
  size_t length = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), length);
  const bool is_valid = fault == std::errc() && end == text.data() + text.size() && length <= kLongestBody;
  return is_valid ? std::optional(length) : std::nullopt;
}

}  // namespace

bool FrameReader::read_more() {
  buffer_.erase(0, std::exchange(used_, 0));
  char block[1 << 16];
  ssize_t count = 0;
  while ((count = read(STDIN_FILENO, block, sizeof block)) < 0 && errno == EINTR) continue;
  if (count > 0) buffer_.append(block, count);
  return count > 0;
}

std::optional<std::string> FrameReader::read_line() {
  for (size_t searched = 0;;) {
    if (const size_t end = buffer_.find('\n', used_ + searched); end != std::string::npos) {
      const size_t begin = std::exchange(used_, end + 1);
      return buffer_.substr(begin, end - begin);
    }
    searched = buffer_.size() - used_;
    if (!read_more()) return std::nullopt;
  }
}

std::optional<Frame> FrameReader::next() {
  std::optional<size_t> length;
  for (bool has_headers = false;;) {
    const std::optional<std::string> line = read_line();
    if (!line) return std::nullopt;
    if (scan::trim(*line).empty()) {
      if (has_headers) break;
      continue;
    }
    has_headers = true;
    // The body of a frame that had no length stands before the next header, on its line.
    std::string lower(*line);
    for (char& c : lower) c = is_ascii_letter(c) ? char(c | 32) : c;
    if (const size_t at = lower.rfind(kLengthHeader); at != std::string::npos)
      length = parse_length(std::string_view(lower).substr(at + kLengthHeader.size()));
  }
  if (!length) return Frame{.fault = "a message needs a Content-Length header with its size in bytes, up to 1 GiB"};
  while (buffer_.size() - used_ < *length) {
    if (!read_more()) return std::nullopt;
  }
  used_ += *length;
  return Frame{buffer_.substr(used_ - *length, *length)};
}

void write_frame(std::string_view body) {
  fmt::print("Content-Length: {}\r\n\r\n{}", body.size(), body);
  std::fflush(stdout);
}

}  // namespace sheaf::lsp
