#include "engine/tools/test/test.h"

#include "apps/cli/activity.h"
#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "apps/cli/watch.h"
#include "engine/tools/test/saved_results.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    {"PATH", "Files, and folders to search for .sheet and .xlsx files", Arity::list, Need::required},
    {"--junit FILE", "Also write a JUnit XML report"},
    kWatch,
};

std::vector<TestResult> test_file(const Invocation& invocation, const std::string& path) {
  Session session = invocation.open(path);
  Document& document = session.document();
  if (file_type(path) != FileType::xlsx) return run_expectations(document);
  std::vector<TestResult> results = compare_with_saved(document, path);
  if (results.empty()) print_note(visible(path) + ": no formula has a stored result to compare with");
  return results;
}

Status run(Invocation& invocation) {
  const std::optional<std::string> report = invocation.text("--junit");
  // As in `sheaf test --junit *.sheet`, where the report's name was forgotten.
  if (report && file_type(*report))
    throw UsageError("--junit takes a name for the report, not the workbook " + *report);
  std::vector<TestSuite> suites;
  bool unreadable = false;
  for (const std::string& path : find_files(invocation.texts("PATH"), {".sheet", ".xlsx", ".xlsm"})) {
    poll_stop();
    set_progress("testing " + path);
    try {
      suites.push_back({path, test_file(invocation, path)});
    } catch (const FileError& error) {
      print_note(error.what());
      suites.push_back({path, {{Outcome::failed, {path}, "the file loads", error.what()}}});
      unreadable = true;
      continue;
    }
    print_unpassed(suites.back());
  }
  if (report) write_file(*report, junit_xml(suites));

  const Status status = print_summary(suites);
  return unreadable ? Status::unusable : status;
}

}  // namespace

Command test_command() {
  return {"test",
          "Run the expectations of .sheet files, or compare .xlsx files with their stored results",
          "sheaf test sheets/ --junit report.xml",
          kOptions,
          Common::calculating,
          run};
}

}  // namespace sheaf::cli
