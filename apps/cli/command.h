// A command is plain data. One declaration gives its arguments, its --help, its manual entry, its shell completion and
// its :command in the REPL, which runs the same function on the REPL's workbook.
//
//   constexpr Option kOptions[] = {kFile, {"FORMULA", "What to trace", Arity::one, Need::required},
//                                  {"--depth N", "How deep to go"}, {"--quiet", "Print less"}};
//   Command trace_command() {
//     return {"trace", "Show an evaluation as a tree", "sheaf trace sheets/loan.sheet B4", kOptions,
//             Common::calculating, run, ":trace FORMULA"};
//   }
#pragma once

#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace sheaf::cli {

class Invocation;

enum class Status { success = 0, failure = 1, unusable = 2 };

// Bad arguments. Like FileError and LimitError, it is printed and gives Status::unusable.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A `repeated` option takes one value each time that it is given. A `list` takes all words up to the next option.
enum class Arity { one, repeated, list };
enum class Need { optional, required };

struct Option {
  // "FILE" is positional, "--quiet" a flag, and "--depth N" takes a value. "--format a|b" takes one of those words.
  std::string_view usage;
  std::string_view help;
  Arity arity = Arity::one;
  Need need = Need::optional;

  std::string_view name() const { return usage.substr(0, usage.find(' ')); }
  std::string_view value_name() const { return usage.substr(std::min(usage.size(), name().size() + 1)); }
  bool is_positional() const { return !usage.starts_with('-'); }
};

// The workbook that Invocation::document() opens. The REPL does not ask for it.
inline constexpr Option kFile{"FILE", "A .sheet, .xlsx, .csv or .tsv file", Arity::one, Need::required};

// Which of the common options a command takes. Each level includes those before it.
enum class Common {
  none,
  reading,      // --locale, --encoding, --allow-read
  calculating,  // --set, --now, --seed, --threads, --timeout, --no-optimize, --sheets-limits
  printing,     // --format
};

struct Command {
  std::string_view name;
  std::string_view help;
  std::string_view example;  // whole command lines, which the tests run beside sheets/
  std::span<const Option> options;
  Common common = Common::none;
  Status (*run)(Invocation& invocation) = nullptr;
  std::string_view repl_usage = {};  // empty if it is no :command
  bool supervises_itself = false;    // as the REPL does, an entry at a time
};

// In the order of --help.
std::vector<Command> commands();

// Its own options, then the common ones that it has not declared itself.
std::vector<Option> options_of(const Command& command);
// As a :command, which works on the workbook that is open.
std::vector<Option> repl_options_of(const Command& command);

}  // namespace sheaf::cli
