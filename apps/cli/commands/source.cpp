// The commands that read formulas without running them: check, fmt, inline and functions.
#include <fmt/format.h>

#include "apps/cli/activity.h"
#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"
#include "engine/formats/loading.h"
#include "engine/formats/sheet/formula_layout.h"
#include "engine/syntax/parser.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/source/call_order.h"
#include "engine/tools/source/check.h"
#include "engine/tools/source/fmt.h"
#include "engine/tools/source/inline.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

constexpr Option kPaths{"PATH", "Files, and folders to search for .sheet files", Arity::list, Need::required};
constexpr Option kCheckOptions[] = {kPaths, {"--format text|json", "How to print the findings"}};
constexpr Option kFmtOptions[] = {
    kPaths,
    {"--check", "Change nothing, but name the files that would change, and fail if there is one"},
    {"--width N", "The columns that a line may take; 100 by default"},
};
constexpr Option kInlineOptions[] = {
    kFile,
    {"FORMULA", "A formula, or a cell that holds one", Arity::one, Need::required},
    {"--width N", "Lay the result out in lines of that many columns"},
};
constexpr Option kFunctionsOptions[] = {kFile, {"NAME", "Print only these", Arity::list}};

std::optional<size_t> width_of(const Invocation& invocation) { return invocation.integer("--width", 20, 100'000); }

// Goes on past a file that cannot be used. `passes` says whether all is well with one.
Status for_each_file(const Invocation& invocation, const std::function<bool(const std::string& path)>& passes) {
  const std::vector<std::string> paths = find_files(invocation.texts("PATH"));
  if (paths.empty()) throw UsageError("found no .sheet file");
  Status status = Status::success;
  for (const std::string& path : paths) {
    poll_stop();
    try {
      if (!passes(path)) status = std::max(status, Status::failure);
    } catch (const FileError& error) {
      print_note(error.what());
      status = Status::unusable;
    }
  }
  return status;
}

std::vector<Finding> check_file(const std::string& path, const LoadOptions& options) {
  try {
    const std::string bytes = read_file(path);
    const Document document = load_bytes(bytes, path, standard_functions(), options);
    std::string storage;
    return check(document, {path, file_type(path) == FileType::sheet ? sheet_text(bytes, path, options, storage) : ""});
  } catch (const FileError& error) {
    std::vector<Finding> findings;
    for (const Diagnostic& fault : error.faults()) findings.push_back(as_finding(fault));
    return findings;
  }
}

Status run_check(Invocation& invocation) {
  LoadOptions options = invocation.load_options();
  options.recovers = true;
  options.calculation.keeps_trees = true;
  const bool wants_json = invocation.text("--format") == "json";
  std::vector<Finding> all;
  bool all_load = true;
  const Status status = for_each_file(invocation, [&](const std::string& path) {
    bool passes = true;
    for (Finding& finding : check_file(path, options)) {
      passes = passes && finding.severity == Severity::note;
      all_load = all_load && finding.code != rules::kDoesNotLoad.code;
      wants_json ? all.push_back(std::move(finding)) : print_report(render(finding));
    }
    return passes;
  });
  if (wants_json) print_line(findings_as_json(all));
  return all_load ? status : Status::unusable;
}

Status run_fmt(Invocation& invocation) {
  const LoadOptions options = invocation.load_options();
  const size_t width = width_of(invocation).value_or(kDefaultWidth);
  return for_each_file(invocation, [&](const std::string& path) {
    const std::string bytes = read_file(path);
    const std::string formatted = format_sheet(bytes, path, width, standard_functions(), options);
    if (formatted == bytes) return true;
    if (invocation.has("--check")) {
      print_line(visible(path) + " is not formatted");
      return false;
    }
    write_file(path, formatted);
    print_line("formatted " + visible(path));
    return true;
  });
}

Status run_inline(Invocation& invocation) {
  Workbook& workbook = invocation.workbook();
  const Target target = find_target(workbook, invocation.formula(*invocation.text("FORMULA")), invocation.sheet());
  const std::string flat = inline_functions(workbook, target, invocation.sheet());
  const FormulaPtr formula =
      parse_or_spoil(flat, {.decimal_comma = workbook.conventions().locale().decimal_mark == ','});
  std::string text = "=";
  if (const auto width = width_of(invocation); width && formula->fault.empty()) {
    lay_out(*formula, workbook.builtins(), *width, text);
  } else {
    text += flat;
  }
  print_line(text);
  if (!formula->fault.empty()) print_note("sheaf: " + formula->fault);
  if (const size_t length = text_length(text); length > kSheetsFormulaLength) {
    print_note(fmt::format("sheaf: the formula has {} characters, and Google Sheets takes {} at most",
                           grouped(int64_t(length)), grouped(kSheetsFormulaLength)));
  }
  return Status::success;
}

Status run_functions(Invocation& invocation) {
  const Workbook& workbook = invocation.workbook();
  std::vector<const NamedFunction*> functions;
  for (const std::string& name : invocation.texts("NAME")) {
    if (!functions.emplace_back(workbook.find_function(name)))
      throw UsageError("there is no named function " + visible(name));
  }
  if (functions.empty()) functions = workbook.functions();
  functions = with_callees_first(workbook, functions);
  if (functions.empty()) print_note("sheaf: there are no named functions");
  for (size_t i = 0; i < functions.size(); ++i)
    print((i > 0 ? "\n" : "") + describe_for_sheets(workbook, *functions[i]));
  return Status::success;
}

}  // namespace

Command check_command() {
  return {"check",
          "Find likely mistakes, and what Google Sheets would refuse",
          "sheaf check sheets/",
          kCheckOptions,
          Common::reading,
          run_check};
}

Command fmt_command() {
  return {"fmt",
          "Lay out the formulas and tables of .sheet files",
          "sheaf fmt sheets/loan.sheet\nsheaf fmt --check sheets/",
          kFmtOptions,
          Common::reading,
          run_fmt};
}

Command inline_command() {
  return {"inline",
          "Print a formula with no named function left in it, to paste into Google Sheets",
          "sheaf inline sheets/life.sheet H2 --width 80",
          kInlineOptions,
          Common::reading,
          run_inline,
          ":inline FORMULA"};
}

Command functions_command() {
  return {"functions",
          "Print named functions as Google Sheets' dialog asks for them",
          "sheaf functions sheets/life.sheet EVOLVE",
          kFunctionsOptions,
          Common::reading,
          run_functions,
          ":functions [NAME]"};
}

}  // namespace sheaf::cli
