// Reads lines: on a terminal with libedit's editing, history and completion, and otherwise plainly, with no prompts.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sheaf::cli {

// What may replace the end of a line, from the byte `start` on.
struct Completions {
  size_t start = 0;
  std::vector<std::string> words;
};

class Editor {
 public:
  using Completer = std::function<Completions(std::string_view line_so_far)>;

  explicit Editor(Completer completer);
  ~Editor();

  bool is_interactive() const { return terminal_ != nullptr; }
  // Without its line end. Nothing at the end of the input. Throws Interrupted at Ctrl-C.
  std::optional<std::string> read(std::string_view prompt);
  // Whether reading on keeps nobody waiting: the input is piped, or more of it has been pasted.
  bool has_more() const;
  // Makes it the next line to be read.
  void put_back(std::string line) { put_back_ = std::move(line); }
  // Adds to the history, which lasts from one session to the next.
  void remember(const std::string& entry);

 private:
  class Terminal;
  std::unique_ptr<Terminal> terminal_;
  std::optional<std::string> put_back_;
};

}  // namespace sheaf::cli
