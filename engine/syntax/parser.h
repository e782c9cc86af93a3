// Text to Formula.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "engine/syntax/formula.h"

namespace sheaf {

inline constexpr size_t kMaxFormulaBytes = 2'000'000;
inline constexpr int kMaxNesting = 400;       // brackets within brackets; Sheets fails at about 280
inline constexpr int kMaxTreeHeight = 4'096;  // also counts chains of operators, so that walks may recurse

struct ParseOptions {
  Position origin;
  bool decimal_comma = false;
  SourcePlace place;
};

struct SyntaxError {
  std::string message;
  size_t offset = 0;  // in the text given; for an unclosed bracket or quote, where it opened
};

// `text` has no leading `=`.
std::variant<FormulaPtr, SyntaxError> parse_formula(std::string_view text, ParseOptions options = {});

// For where a bad formula may spoil only its cell: one that does not parse keeps its source, and gives #ERROR!.
FormulaPtr parse_or_spoil(std::string_view text, const ParseOptions& options = {});

}  // namespace sheaf
