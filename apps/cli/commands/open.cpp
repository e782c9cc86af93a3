// sheaf open
#include "apps/cli/activity.h"
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"
#include "apps/web/server.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    kFile,
    {"--port N", "The port of 127.0.0.1 to listen on; by default any free one"},
    {"--no-browser", "Only print the address of the page"},
    {"--timeout SECONDS", "Stop a calculation after that long"},
};

Status run(Invocation& invocation) {
  const web::ServerOptions options{.port = uint16_t(invocation.integer("--port", 0, UINT16_MAX).value_or(0)),
                                   .starts_browser = !invocation.has("--no-browser"),
                                   .timeout = invocation.number("--timeout"),
                                   .on_listening =
                                       [](std::string_view url) {
                                         print_line(url);
                                         flush_output();
                                         print_note("Ctrl-C stops.", Style::dim);
                                       },
                                   .on_note = [](std::string_view note) { print_note(note); }};
  const auto open = [&] {
    Session session = invocation.open_to_edit(invocation.text("FILE"));
    invocation.apply_settings(session);
    return session;
  };
  web::serve(open, supervisor(), options);
  return Status::success;
}

}  // namespace

Command open_command() {
  return {.name = "open",
          .help = "Work on a workbook in the browser: a live grid, traces, charts and fits",
          .example = "sheaf open --help",
          .options = kOptions,
          .common = Common::calculating,
          .run = run,
          .supervises_itself = true};
}

}  // namespace sheaf::cli
