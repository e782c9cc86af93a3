// All that an editor shows while one cell's formula, or a few statements, are typed into a workbook. The entry is made
// into a small file, so that the tools for files serve it: highlight, check and completion.
#pragma once

#include <optional>
#include <vector>

#include "engine/tools/source/completion.h"
#include "engine/tools/source/finding.h"
#include "engine/tools/source/highlight.h"
#include "engine/tools/source/lines.h"

namespace sheaf {

struct TypedEntry {
  std::string text;  // with \n for its line ends
  LineAndColumn cursor;
  int sheet = 0;
  std::optional<Position> cell;  // that takes the text, if that is a formula with its `=` and not statements
};

// Places are in the entry's text.
struct EntryHelp {
  struct Part {
    LineAndColumn begin;
    LineAndColumn end;
  };

  std::vector<std::pair<Part, Role>> highlights;
  std::vector<std::pair<Part, Finding>> findings;
  Part word;  // that a completion replaces
  std::vector<Completion> completions;
  std::optional<OpenCall> call;
};

// Only the workbook's definitions are read, and no file is.
EntryHelp help_with(const TypedEntry& entry, const Workbook& workbook);

}  // namespace sheaf
