// What someone types at a prompt. An entry is a formula, a statement, a :command or a comment, and may take several
// lines, although nobody says where it ends.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/range.h"

namespace sheaf {

class Workbook;

// The lines that follow the first of an entry.
class LineSource {
 public:
  virtual ~LineSource() = default;

  // Gives a line without its end, or nothing at the end of the input.
  virtual std::optional<std::string> read_more() = 0;
  // Makes it the next line to be read.
  virtual void put_back(std::string line) = 0;
  virtual bool is_interactive() const = 0;
  // Whether reading on keeps nobody waiting: the input is piped, or more of it has been pasted.
  virtual bool has_more() const = 0;
};

// Reads the rest of the entry that starts with that line.
std::string read_entry(std::string_view first_line, LineSource& lines);

enum class EntryKind : uint8_t { empty, comment, command, statement, formula };
EntryKind entry_kind(std::string_view entry);

// Whether a line is indented and starts with an operator, as the last lines of a long formula often are.
bool continues_formula(std::string_view line);

// Of a statement that was entered on that sheet, if it ends in a formula of a cell, a name or a function.
struct EnteredFormula {
  std::string_view statement;
  std::optional<Range> cells;
};
std::optional<EnteredFormula> entered_formula(std::string_view entry, const Workbook& workbook, int sheet);

// Takes the text up to the next space outside brackets and quotes.
std::string_view take_argument(std::string_view& text);

}  // namespace sheaf
