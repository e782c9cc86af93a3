// Help while typing. Only the text before the cursor is read: its open quotes and brackets are closed, and the binder
// says what is in view at its end. Only the workbook's definitions are needed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/tools/source/describe.h"

namespace sheaf {

// With the quote and the brackets that it lacks at its end.
std::string with_brackets_closed(std::string_view formula);

// What is being typed: a .sheet file, or one entry at a prompt, which may also be a bare formula.
enum class Typing : uint8_t { file, entry };

struct Completion {
  std::optional<SymbolKind> kind;  // none for a keyword or a library
  std::string text;                // a sheet's has its quotes and its `!`
  Description description;
};

struct Completions {
  size_t start = 0;               // of the word that each would replace
  std::vector<Completion> items;  // variables first, then the workbook's own names, then built-ins
};

// All that starts like the word before the cursor, in any case.
Completions completions_at(const Workbook& workbook, std::string_view before_cursor, Typing typing = Typing::file);

struct OpenCall {
  Description function;
  size_t parameter = 0;  // that takes the argument at the cursor; past the last if none does
};

// The innermost call of a known function whose brackets the cursor is in.
std::optional<OpenCall> open_call_at(const Workbook& workbook, std::string_view before_cursor,
                                     Typing typing = Typing::file);

}  // namespace sheaf
