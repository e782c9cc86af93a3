// Reads lines: on a terminal with libedit's editing, history and completion, and otherwise plainly, with no prompts.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/edit/entry.h"

namespace sheaf::cli {

// What may replace the end of a line, from the byte `start` on.
struct Completions {
  size_t start = 0;
  std::vector<std::string> words;
};

class Editor final : public LineSource {
 public:
  using Completer = std::function<Completions(std::string_view line_so_far)>;

  explicit Editor(Completer completer);
  ~Editor() override;

  // Each of these gives nothing at the end of the input, and throws Interrupted at Ctrl-C.
  std::optional<std::string> read(std::string_view prompt);  // one line, without its end
  std::optional<std::string> read_entry();

  std::optional<std::string> read_more() override { return read("  ...> "); }
  void put_back(std::string line) override { put_back_ = std::move(line); }
  bool is_interactive() const override { return terminal_ != nullptr; }
  bool has_more() const override;

 private:
  class Terminal;
  std::unique_ptr<Terminal> terminal_;
  std::optional<std::string> put_back_;
};

}  // namespace sheaf::cli
