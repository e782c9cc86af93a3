// The commands that look inside a calculation: trace, why and profile.
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"
#include "engine/tools/debug/profile.h"
#include "engine/tools/debug/trace.h"
#include "engine/tools/debug/why.h"

namespace sheaf::cli {
namespace {

constexpr Option kFormula{"FORMULA", "A formula, or a cell that holds one", Arity::one, Need::required};
constexpr Option kTraceOptions[] = {
    kFile,
    kFormula,
    {"--depth N", "How many levels to show; by default as many as 200 lines hold"},
    {"--function NAME", "Show only the calls of this named function"},
    {"--calls N", "How many of a loop's first calls to show; 3 by default, and 10 with --function"},
};
constexpr Option kWhyOptions[] = {kFile, kFormula};
constexpr Option kProfileOptions[] = {
    kFile,
    {"FORMULA", "A formula or a cell, with all that it reads; the whole workbook by default"},
    {"--top N", "How many of the slowest formulas and functions to list; 20 by default"},
};

Target target_of(Invocation& invocation) {
  return find_target(invocation.workbook(), invocation.formula(*invocation.text("FORMULA")), invocation.sheet());
}

Status run_trace(Invocation& invocation) {
  TraceOptions options{invocation.integer("--depth", 0, INT32_MAX)};
  if (const auto name = invocation.text("--function")) {
    options.function = invocation.workbook().find_function(*name);
    if (!options.function) throw UsageError("there is no named function " + visible(*name));
    options.calls = 10;
  }
  options.calls = invocation.integer("--calls", 0, 10'000).value_or(options.calls);
  print_report(report(trace(invocation.workbook(), target_of(invocation), options)));
  return Status::success;
}

Status run_why(Invocation& invocation) {
  print_report(report(why(invocation.workbook(), target_of(invocation))));
  return Status::success;
}

Status run_profile(Invocation& invocation) {
  const auto rows = size_t(invocation.integer("--top", 1, INT32_MAX).value_or(20));
  const auto target = invocation.has("FORMULA") ? std::optional(target_of(invocation)) : std::nullopt;
  print_report(report(profile(invocation.workbook(), target), rows));
  return Status::success;
}

}  // namespace

Command trace_command() {
  return {"trace",
          "Show an evaluation as a tree, with the value of each step",
          "sheaf trace sheets/loan.sheet B4\nsheaf trace sheets/life.sheet H2 --function EVOLVE --depth 2",
          kTraceOptions,
          Common::calculating,
          run_trace,
          ":trace FORMULA"};
}

Command why_command() {
  return {"why",
          "Follow an error to its cause, or show what a cell reads and what reads it",
          "sheaf why sheets/loan.sheet payment",
          kWhyOptions,
          Common::calculating,
          run_why,
          ":why FORMULA"};
}

Command profile_command() {
  return {"profile",
          "Show where the time goes, and whether Google Sheets' limits are kept",
          "sheaf profile sheets/adam.sheet\nsheaf profile sheets/life.sheet 'EVOLVE(TO_BOARD(glider), 24)'",
          kProfileOptions,
          Common::calculating,
          run_profile,
          ":profile [FORMULA]"};
}

}  // namespace sheaf::cli
