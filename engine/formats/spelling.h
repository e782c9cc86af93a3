// What the writers need to know about formulas: how they read in another locale, and which functions they reach.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

enum class Spelling : uint8_t {
  decimal_point,  // {1.5, 2} and F(a, b); a `;` between arguments stays
  decimal_comma,  // {1,5\ 2} and F(a; b)
  strict,         // as decimal_point, with commas between all arguments, and no comments
};

// The formula as it reads in that cell.
std::string spell(const Formula& formula, Position cell, Spelling spelling);
Spelling spelling_of(const Conventions& conventions);

// The workbook's own functions, and the used ones that these, its cells, its names or `others` reach.
std::vector<const NamedFunction*> functions_in_use(const Workbook& workbook, std::span<const FormulaPtr> others = {});

// Starts a comment that silences findings of `check`, and is no part of a function's help.
inline constexpr std::string_view kSilencer = "sheaf-ignore";

// A function's help and that of its parameters, as the lines of a comment without their # marks, and back.
std::string help_text(const NamedFunction& function);
void read_help(std::string_view text, NamedFunction& function);

}  // namespace sheaf
