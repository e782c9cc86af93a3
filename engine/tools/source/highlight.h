// Says what each part of a .sheet file is, for colouring it. Unlike a grammar in an editor, it knows what names mean.
#pragma once

#include <vector>

#include "engine/edit/outline.h"

namespace sheaf {

// The first seven are those of SymbolKind.
enum class Role : uint8_t {
  variable,
  parameter,
  function,
  builtin,
  range,
  sheet,
  cells,
  keyword,
  comment,
  text,
  number,
  symbol
};

struct Highlight {
  std::string_view text;  // a view into the file, within one line
  Role role = Role::text;
  bool is_definition = false;
};

// In the order of the text, and none overlaps another. Only the workbook's definitions are read.
std::vector<Highlight> highlight(const Workbook& workbook, const Source& source);

}  // namespace sheaf
