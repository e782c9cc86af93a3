#include "apps/lsp/text.h"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>

#include "engine/formats/encoding.h"
#include "engine/formats/load.h"
#include "engine/formats/scan.h"

namespace sheaf::lsp {
namespace {

// Empty unless it names a file on this machine.
std::string path_of(std::string_view uri) {
  if (!scan::skip(uri, "file:")) return "";
  if (!scan::skip(uri, "//localhost")) scan::skip(uri, "//");
  if (!uri.starts_with('/')) return "";
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    uint8_t byte = 0;
    const bool is_escape = uri[i] == '%' && i + 2 < uri.size() &&
                           std::from_chars(&uri[i + 1], &uri[i + 1] + 2, byte, 16).ptr == &uri[i + 1] + 2;
    path += is_escape ? char(byte) : uri[i];
    i += is_escape ? 2 : 0;
  }
  return std::filesystem::path(path).lexically_normal().string();
}

// The loader goes by a file's ending, and an editor may give any file the language.
std::string name_for_loading(const std::string& uri) {
  const std::string path = path_of(uri);
  return path.empty() ? "untitled.sheet" : file_type(path) == FileType::sheet ? path : path + ".sheet";
}

}  // namespace

Text::Text(std::string uri, int64_t version, std::string content)
    : uri(std::move(uri)),
      is_file(!path_of(this->uri).empty()),
      version(version),
      content(content.find('\r') == std::string::npos ? std::move(content) : with_line_feeds(content)),
      source{name_for_loading(this->uri), this->content},
      lines(this->content) {}

std::string uri_of(const std::string& path) {
  std::string uri = "file://";
  for (const char c : path) {
    const bool is_plain =
        is_ascii_letter(c) || is_ascii_digit(c) || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", uint8_t(c));
  }
  return uri;
}

std::pair<std::string_view, std::string_view> difference(std::string_view before, std::string_view after) {
  const size_t same = std::mismatch(before.begin(), before.end(), after.begin(), after.end()).first - before.begin();
  const size_t start = before.substr(0, same).rfind('\n') + 1;
  before.remove_prefix(start);
  after.remove_prefix(start);
  const size_t tail =
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first - before.rbegin();
  const size_t kept = before.size() - std::min(before.find('\n', before.size() - tail), before.size());
  return {before.substr(0, before.size() - kept), after.substr(0, after.size() - kept)};
}

}  // namespace sheaf::lsp
