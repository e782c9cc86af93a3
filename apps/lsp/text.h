// One version of a file that is open in the editor. It never changes, so threads can share it.
#pragma once

#include <memory>
#include <string>

#include "engine/formats/sheet/statement.h"
#include "engine/tools/source/lines.h"

namespace sheaf::lsp {

struct Text {
  // Every line end becomes \n, which moves no position.
  Text(std::string uri, int64_t version, std::string content);
  Text(const Text&) = delete;

  std::string uri;
  bool is_file;  // one that has never been saved has no folder, and may name no other file
  int64_t version;
  std::string content;
  Source source;
  Lines lines;
};

using TextPtr = std::shared_ptr<const Text>;

std::string uri_of(const std::string& path);

// The least part of `before` that must be replaced to give `after`, and what replaces it. Both are whole lines.
std::pair<std::string_view, std::string_view> difference(std::string_view before, std::string_view after);

}  // namespace sheaf::lsp
