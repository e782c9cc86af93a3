// sheaf sweep.
#include "engine/tools/sweep.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "apps/cli/activity.h"
#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    kFile,
    {"--scenarios CSV", "A scenario a row, under a header of cells or named ranges; - is standard input", Arity::one,
     Need::required},
    {"--show FORMULA", "A result to print for each scenario", Arity::repeated, Need::required},
    {"--label COLUMN", "A column that sets no cell, and is only copied to the output", Arity::repeated},
    {"--format csv|json", "CSV by default, or a JSON object a line"},
    {"--no-header", "Leave out the CSV header, as for the pieces of a split job"},
};

[[noreturn]] void cannot_read(const std::string& path) {
  throw FileError(path, fmt::format("cannot be read: {}", std::strerror(errno)));
}

// Unlike a workbook, scenarios may come from a pipe, so waiting for them must not hold up Ctrl-C or --timeout.
bool read_more(int file, const std::string& path, std::string& bytes) {
  constexpr size_t kChunk = 1 << 20;
  constexpr int kPatienceMs = 100;
  pollfd waiting{.fd = file, .events = POLLIN};
  do {
    poll_stop();
  } while (poll(&waiting, 1, kPatienceMs) <= 0);
  const size_t held = bytes.size();
  bytes.resize(held + kChunk);
  const ssize_t count = read(file, bytes.data() + held, kChunk);
  if (count < 0) cannot_read(path);
  bytes.resize(held + size_t(count));
  return count > 0;
}

Status run(Invocation& invocation) {
  Document& document = invocation.document();
  const std::string source = invocation.text("--scenarios").value_or("-");
  SweepOptions options{.path = source == "-" ? "standard input" : source,
                       .labels = invocation.texts("--label"),
                       .json = invocation.text("--format") == "json",
                       .header = !invocation.has("--no-header"),
                       .on_notice = [](const std::string& notice) { print_note(notice); }};
  for (const std::string& text : invocation.texts("--show")) {
    options.shown.push_back({text.substr(size_t{text.starts_with('=')}), invocation.formula(text)});
  }
  // It stays open until the program ends. Not blocking lets the wait for a named pipe's writer be stopped too.
  const int file = source == "-" ? STDIN_FILENO : open(source.c_str(), O_RDONLY | O_NONBLOCK);
  if (file < 0) cannot_read(source);

  // The stream adds its notices as it reads, so they are printed by the thread that reads.
  document.notices.clear();
  size_t noticed = 0;
  const auto print_notices = [&] {
    for (; noticed < document.notices.size(); ++noticed) print_note(document.notices[noticed]);
  };
  const auto supply = [&](std::string& bytes) {
    print_notices();
    return read_more(file, options.path, bytes);
  };
  CsvStream scenarios(supply, options.path, invocation.text("--encoding"), document);
  sweep(document.workbook, scenarios, options, [](std::string_view lines, int64_t done) {
    print(lines);
    flush_output();
    set_progress(fmt::format("{} scenarios", done));
  });
  print_notices();
  if (!document.workbook.stored_values().empty()) {
    note_stored_values(document.workbook);
    print_note(
        "A stored result holds only for the file's own inputs: a scenario that changes what it reads gives #N/A");
  }
  return Status::success;
}

}  // namespace

Command sweep_command() {
  return {"sweep",
          "Calculate a workbook for each row of a CSV file",
          "printf 'amount,yearly_rate\\n9000,0.03\\n15000,0.05\\n' > offers.csv\n"
          "sheaf sweep sheets/loan.sheet --scenarios offers.csv --show payment --show B5",
          kOptions,
          Common::calculating,
          run};
}

}  // namespace sheaf::cli
