#include "apps/cli/command.h"

namespace sheaf::cli {

// Each command's file defines one of these. They are declared here, so that a new file recompiles no other.
Command repl_command();
Command help_command();
Command manual_command();
Command open_command();
Command run_command();
Command eval_command();
Command test_command();
Command convert_command();
Command info_command();
Command diff_command();
Command edit_command();
Command fit_command();
Command trace_command();
Command why_command();
Command profile_command();
Command check_command();
Command fmt_command();
Command inline_command();
Command functions_command();
Command sweep_command();
Command plot_command();
Command lsp_command();

std::vector<Command> commands() {
  // clang-format off
  return {
      repl_command(),
      open_command(),
      run_command(),
      eval_command(),
      test_command(),
      convert_command(),
      info_command(),
      diff_command(),
      edit_command(),
      fit_command(),
      trace_command(),
      why_command(),
      profile_command(),
      check_command(),
      fmt_command(),
      inline_command(),
      functions_command(),
      sweep_command(),
      plot_command(),
      lsp_command(),
      help_command(),
      manual_command(),
  };
  // clang-format on
}

}  // namespace sheaf::cli
