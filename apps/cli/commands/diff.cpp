// sheaf diff.
#include "engine/tools/diff.h"

#include <fmt/format.h>

#include "apps/cli/activity.h"
#include "apps/cli/invocation.h"
#include "apps/cli/report.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "engine/formats/input.h"
#include "engine/formats/json.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    {"OLD", "A workbook of any format", Arity::one, Need::required},
    {"NEW", "The workbook to compare with it", Arity::one, Need::required},
    {"--format table|json", "How to print the differences"},
};

using Text = std::optional<std::string>;

void print_json(const Differences& found) {
  const auto text = [](const Text& spelt) { return spelt ? json_string(*spelt) : "null"; };
  const auto value_change = [&](const ValueChange& change) {
    return fmt::format(R"({{"cell": {}, "old": {}, "new": {}}})", json_string(found.address(Range::of(change.cell))),
                       json_value(change.before), json_value(change.after));
  };
  print_json_list("{", "inputs", found.inputs, value_change);
  print_json_list(", ", "formulas", found.formulas, [&](const FormulaChange& change) {
    return fmt::format(R"({{"cell": {}, "old": {}, "new": {}}})", json_string(found.address(change.cells)),
                       text(change.before), text(change.after));
  });
  print_json_list(", ", "definitions", found.definitions, [&](const DefinitionChange& change) {
    return fmt::format(R"({{"kind": "{}", "name": {}, "old": {}, "new": {}}})", change.kind, json_string(change.name),
                       text(change.before), text(change.after));
  });
  print_json_list(", ", "results", found.results, value_change);
  print_line("}");
}

// Two short texts share a line, and long ones stand one above the other.
std::string change_line(const std::string& subject, const Text& before, const Text& after) {
  const std::string old = visible(before.value_or("(none)")), now = visible(after.value_or("(none)"));
  if (old.size() + now.size() <= 70) return fmt::format("{}: {} -> {}", visible(subject), old, now);
  return fmt::format("{}:\n    - {}\n    + {}", visible(subject), old, now);
}

void print_sections(const Differences& found, const Workbook& before, const Workbook& after) {
  const auto value_change = [&](const ValueChange& change) {
    const auto text = [](const Workbook& workbook, const Value& value) {
      return value.is_blank() ? Text() : write_input(value, workbook.conventions());
    };
    return change_line(found.address(Range::of(change.cell)), text(before, change.before), text(after, change.after));
  };
  print_section("Definitions", found.definitions, [](const DefinitionChange& change) {
    return change_line(fmt::format("{} {}", change.kind, change.name), change.before, change.after);
  });
  print_section("Inputs", found.inputs, value_change);
  print_section("Formulas", found.formulas, [&](const FormulaChange& change) {
    return change_line(found.address(change.cells), change.before, change.after);
  });
  print_section("Results", found.results, value_change);
}

// git names /dev/null for the missing side of a file that is added or removed.
Session open(const Invocation& invocation, const std::string& path) {
  if (path != "/dev/null") return invocation.open(path);
  return {standard_functions(), {invocation.load_options(), supervisor()}};
}

Status run(Invocation& invocation) {
  Session before = open(invocation, *invocation.text("OLD"));
  Session after = open(invocation, *invocation.text("NEW"));
  const Differences found = diff(before.workbook(), after.workbook());
  if (output_format(invocation) == OutputFormat::json) {
    print_json(found);
  } else {
    print_sections(found, before.workbook(), after.workbook());
  }
  return found.empty() ? Status::success : Status::failure;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Show the inputs, formulas, definitions and results in which two workbooks differ",
          "sheaf convert sheets/loan.sheet copy.xlsx\nsheaf diff sheets/loan.sheet copy.xlsx",
          kOptions,
          Common::calculating,
          run};
}

}  // namespace sheaf::cli
