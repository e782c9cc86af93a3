#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "apps/cli/activity.h"
#include "apps/cli/files.h"
#include "apps/cli/help.h"
#include "apps/cli/invocation.h"
#include "apps/cli/memory.h"
#include "apps/cli/terminal.h"
#include "apps/cli/watch.h"
#include "engine/builtin/registry.h"

namespace sheaf::cli {
namespace {

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h"; }

Command find_command(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  std::string meant = closest_name(name, names);
  if (meant.empty() && file_exists(name)) meant = "run " + name;
  throw UsageError(fmt::format("there is no command {}; {}", name,
                               meant.empty() ? "see `sheaf --help`" : fmt::format("did you mean `sheaf {}`?", meant)));
}

// What the words ask for: a text to print, or a command to run.
struct Request {
  std::string text;
  Command command;
  std::vector<Argument> arguments;
  Invocation invocation{arguments};
  std::optional<double> timeout;
};

Request read_request(std::vector<std::string> words) {
  if (!words.empty() && words[0] == "--version") return {"sheaf " SHEAF_VERSION "\n"};
  if (!words.empty() && asks_for_help(words[0])) {
    return {words.size() > 1 ? command_help(find_command(words[1])) : general_help()};
  }
  if (words.empty() || words[0].starts_with("--")) words.insert(words.begin(), "repl");
  const Command command = find_command(words[0]);
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) return {command_help(command)};
  try {
    Request request{"", command, parse_arguments(options_of(command), std::span(words).subspan(1))};
    request.timeout = request.invocation.number("--timeout");
    if (request.timeout && *request.timeout <= 0) throw UsageError("--timeout must be above 0");
    return request;
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{}\nUsage: {}; see `sheaf {} --help`", error.what(), synopsis(command), command.name));
  }
}

Status carry_out(Request& request) {
  const auto work = [&] {
    if (request.command.run) return request.command.run(request.invocation);
    print(request.text);
    return Status::success;
  };
  std::optional<Status> status;
  if (request.invocation.has(kWatch.name())) {
    watch(request.command, request.arguments, request.timeout);
  } else {
    status = request.command.supervises_itself ? report_faults(work) : supervise(work, request.timeout, IfStuck::exit);
  }
  if (!status) {
    // A shell stops its script only if the command itself died of the signal.
    print_note("sheaf: stopped");
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  return status.value_or(Status::failure);
}

}  // namespace
}  // namespace sheaf::cli

int main(int argc, char** argv) {
  using namespace sheaf::cli;
  std::signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the program quietly
  std::signal(SIGXFSZ, SIG_IGN);  // a file that grows too large is an error like any other
  use_huge_pages();
  limit_memory();
  try {
    Request request = read_request({argv + std::min(argc, 1), argv + argc});
    const int status = int(carry_out(request));
#ifndef SHEAF_SANITIZED
    std::fflush(nullptr);
    std::_Exit(status);  // the system frees a large workbook much faster than its destructors do
#endif
    return status;
  } catch (const UsageError& error) {
    print_note(fmt::format("sheaf: {}", error.what()));
    return int(Status::unusable);
  }
}
