// What loading a file of any format gives, and how loading fails.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

namespace xlsx {
struct Original;
}

// A message about a place in a file.
struct Diagnostic {
  SourcePlace place;
  std::string message;
  std::string line;  // the text of that line, if it should be shown with a caret
};

// "file:line:column: message", then the line and a caret.
std::string render(const Diagnostic& diagnostic);

// A file that cannot be read or written, with all the faults found in it. what() renders them.
class FileError : public std::runtime_error {
 public:
  explicit FileError(std::vector<Diagnostic> faults);
  FileError(std::string_view file, std::string_view message);

  const std::vector<Diagnostic>& faults() const { return faults_; }

 private:
  std::vector<Diagnostic> faults_;
};

// `expect actual is expected within tolerance`, or just `expect actual`.
struct Expectation {
  SourcePlace place;
  int sheet = 0;
  FormulaPtr actual;
  FormulaPtr expected;  // may be null
  std::optional<double> tolerance;
};

// What the program that saved a file had calculated for a formula's cell, or a cell of its spill.
struct SavedResult {
  Cell cell;
  Value value;
};

// A statement that stands over a filled field of a table from a file.
struct OverriddenField {
  SourcePlace place;  // of the statement
  Cell cell;
  std::string file;  // of the table
  Value field;
  bool is_formula = false;  // an input is a correction, but a formula needs `override`, and is #REF! without it
};

struct Document {
  Workbook workbook;
  std::vector<Expectation> expectations;
  std::vector<std::string> notices;       // what the user should know: what was dropped, assumed or taken as stored
  std::vector<std::string> files;         // every file that was read
  bool locale_is_stated = false;          // by the file or an option, rather than en-US by default
  std::vector<std::string> left_out;      // what the file has and a workbook has not, such as "charts"
  std::deque<SavedResult> saved_results;  // to test against; no calculation reads them
  std::vector<Diagnostic> faults;         // that LoadOptions::recovers passed over
  std::vector<Range> file_tables;         // the cells of each table that came from a CSV file
  std::shared_ptr<const xlsx::Original> original;  // of an xlsx file, so that saving can patch it
  std::vector<OverriddenField> overridden;         // the first of each statement that is not marked as meant
};

}  // namespace sheaf
