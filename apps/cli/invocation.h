// One use of a command, from the shell or the REPL: its arguments, and the workbook that it works on.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/arguments.h"
#include "apps/cli/files.h"
#include "engine/edit/session.h"

namespace sheaf::cli {

// What the REPL lends to a :command.
struct ReplLink {
  Session* session = nullptr;
  std::function<FormulaPtr(const FormulaPtr&)> bind_answer;
};

// Options go by their names: "FORMULA", "--show". Members throw UsageError or FileError for bad input.
class Invocation {
 public:
  explicit Invocation(std::vector<Argument> arguments, ReplLink repl = {})
      : arguments_(std::move(arguments)), repl_(std::move(repl)) {}

  const std::vector<Argument>& arguments() const { return arguments_; }  // in the order given
  bool has(std::string_view option) const { return text(option).has_value(); }
  std::optional<std::string> text(std::string_view option) const;
  std::vector<std::string> texts(std::string_view option) const;
  std::optional<double> number(std::string_view option) const;  // finite
  std::optional<int64_t> integer(std::string_view option, int64_t least, int64_t most) const;

  // FILE or --file under the common options, opened at first use; with neither, an empty workbook that uses the bundled
  // libraries. It is not destroyed at exit, which takes long for a large one.
  Session& session();
  Document& document() { return session().document(); }
  Workbook& workbook() { return session().workbook(); }
  std::string path() const;                                             // of that document; empty if it has none
  int sheet() const { return in_repl() ? repl_.session->sheet() : 0; }  // what a reference without a sheet means

  // A formula outside a cell, with or without its `=`, in the workbook's locale.
  FormulaPtr formula(std::string_view text);
  // A cell, a range or a named range.
  Range range(std::string_view text);

  // For commands that take several files: what the common options say, and a file opened with them and with --set.
  // Prints its notices.
  LoadOptions load_options() const;
  Session open(const std::string& path) const;
  // The same without --set, for a session that is edited and saved. With no path, the workbook is empty.
  Session open_to_edit(const std::optional<std::string>& path, size_t history = SIZE_MAX) const;
  // Types each --set, in order.
  void apply_settings(Session& session) const;
  void set_loader(Loader loader) { loader_ = std::move(loader); }

  bool in_repl() const { return repl_.session != nullptr; }
  // In the REPL, makes an edit as if it were typed, such as "Inputs!B1: 5", so that :save and :undo know of it.
  // Several lines are one edit. References to the workbook must be fetched again afterwards.
  void enter(std::string_view statements) const { repl_.session->enter(statements); }

 private:
  std::vector<Argument> arguments_;
  ReplLink repl_;
  Loader loader_ = read_file;
  std::optional<Session> session_;
};

// Those that no earlier call has printed.
void print_notices(Session& session);

}  // namespace sheaf::cli
