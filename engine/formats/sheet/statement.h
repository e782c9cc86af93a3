// The statements of a .sheet file, as written. Every part is a view into the file's text, so a tool can tell where it
// stands and rewrite just those bytes. Formulas and inputs are delimited here, but not yet read.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/document.h"
#include "engine/formats/sheet/table_row.h"

namespace sheaf {

inline constexpr int kFormatVersion = 1;
inline constexpr size_t kMaxFaults = 100;  // reported for one file

enum class StatementKind : uint8_t {
  version,     // sheaf BODY
  use,         // use BODY, where a path has its quotes
  include,     // include BODY
  section,     // [BODY]
  input,       // SUBJECT: BODY
  formula,     // SUBJECT = BODY, or SUBJECT: =BODY
  table,       // table SUBJECT, and its rows
  table_from,  // table SUBJECT from BODY encoding OPTION
  function,    // function SUBJECT(PARAMETERS) = BODY
  name,        // name SUBJECT = BODY, and OPTION is "as table" or empty
  format,      // format SUBJECT BODY
  stored,      // stored SUBJECT: BODY
  set,         // set SUBJECT BODY
  expect,      // expect SUBJECT is BODY within OPTION
};

struct Statement {
  StatementKind kind = StatementKind::input;
  int line = 0;
  std::string_view text;     // all of it, without the last line end
  std::string_view comment;  // the comment lines right above it, with their # marks
  std::string_view subject;
  std::string_view body;
  std::string_view option;
  std::vector<std::string_view> parameters;
  std::vector<TableRow> rows;
  std::string sheet;       // the one that the subject names, as in Data!A1 or Data!rate, if any
  Range cells;             // what the subject covers, with no sheet, if it is an address
  bool overrides = false;  // whether `override` stands before this input or formula
  bool is_broken = false;  // it has a fault, and holds the parts that could be read
};

// A text, and the name that it has in messages. It does not own the text, which is valid UTF-8.
struct Source {
  std::string path;
  std::string_view text;

  int column_of(std::string_view part) const;
  // `part` is a view into the text. It lies on `line`, or anywhere within the statement.
  SourcePlace place(int line, std::string_view part) const;
  SourcePlace place(const Statement& statement, std::string_view part) const;
  Diagnostic fault(int line, std::string_view part, std::string message) const;
  Diagnostic fault(const Statement& statement, std::string_view part, std::string message) const;
};

// The number of the line on which `part` begins, if `start` begins on `line`.
int line_of(std::string_view part, std::string_view start, int line);

// Reads one statement at a time. One that is malformed adds to the faults. It is skipped, unless the reader
// `keeps_broken` ones and it is a header, a formula, a definition or an expectation.
class StatementReader {
 public:
  StatementReader(const Source& source, std::vector<Diagnostic>& faults, bool keeps_broken = false);
  std::optional<Statement> next();

 private:
  const Source& source_;
  std::vector<Diagnostic>& faults_;
  std::string_view rest_;
  int line_ = 1;
  bool keeps_broken_;
  bool after_fault_ = false;
};

// All the statements. Throws FileError with all the faults.
std::vector<Statement> parse_statements(const Source& source);

// The words that start statements.
std::vector<std::string_view> statement_keywords();

// Whether a line opens a statement, rather than a bare formula: "A1 = 5" does, and "A1:B2" and "A1 > 5" do not.
bool starts_statement(std::string_view line);
// Whether a typed statement or formula needs more lines: a bracket or quote is open, or no empty line has ended a
// table.
bool is_unfinished(std::string_view text);

}  // namespace sheaf
