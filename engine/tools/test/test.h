// Runs a document's expectations, and reports on tests of any kind.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/formats/document.h"

namespace sheaf {

enum class Outcome { passed, failed, skipped };

struct TestResult {
  Outcome outcome = Outcome::passed;
  SourcePlace place;
  std::string name;    // what was tested, on one line
  std::string detail;  // indented lines that say why it did not pass
  int64_t count = 1;   // how many tests it stands for, such as all the cells that match
};

struct TestSuite {
  std::string file;
  std::vector<TestResult> results;
};

struct TestCounts {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
};

TestResult run_expectation(Workbook& workbook, const Expectation& expectation);
std::vector<TestResult> run_expectations(Document& document);

// "file:line", or just the file.
std::string location(const TestResult& result);
TestCounts tally(std::span<const TestSuite> suites);
// "N passed, N failed[, N skipped]"
std::string summary(const TestCounts& tally);
std::string junit_xml(std::span<const TestSuite> suites);

// An error's code and message, and the cell where it began unless that is `here`.
std::string explain_error(const Workbook& workbook, const Value& error, Cell here = {});

}  // namespace sheaf
