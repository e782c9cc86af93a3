// sheaf lsp
#include "apps/cli/invocation.h"
#include "apps/lsp/server.h"
#include "engine/value/platform.h"

namespace sheaf::cli {
namespace {

constexpr double kDefaultSeconds = 5;
constexpr Option kOptions[] = {
    {"--timeout SECONDS", "How long to calculate after a change; 5 by default"},
    {"--stdio", "Changes nothing, but some editors pass it"},
};

Status run(Invocation& invocation) {
  LoadOptions options = invocation.load_options();
  options.calculation.threads = 1;  // the editor and the answers need the other cores
  const WorkLimits limits{invocation.number("--timeout").value_or(kDefaultSeconds), machine_memory() / 2};
  return lsp::serve(options, limits) ? Status::success : Status::failure;
}

}  // namespace

Command lsp_command() {
  return {.name = "lsp",
          .help = "Serve an editor: a language server on standard input and output",
          .example = "sheaf lsp --help",
          .options = kOptions,
          .common = Common::reading,
          .run = run,
          .supervises_itself = true};
}

}  // namespace sheaf::cli
