// What the edits that rewrite a whole source share: changing the formulas of a statement, and spelling references.
#pragma once

#include <functional>

#include "engine/edit/outline.h"
#include "engine/syntax/rewriter.h"

namespace sheaf {

// Is given a formula that was parsed as if it stood in A1, and a rewriter of that formula's source.
using FormulaChange = std::function<void(const Formula& formula, Rewriter& rewriter)>;

// These make the change in the text that `rewriter` has. A formula that does not parse is left alone.
void change_formulas(const Statement& statement, const Conventions& conventions, const FormulaChange& change,
                     Rewriter& rewriter);
void change_field(const TableRow& row, std::string_view field, const Conventions& conventions,
                  const FormulaChange& change, Rewriter& rewriter);

// A reference as it reads in A1, without a sheet. Its letters have the case of those in `like`.
std::string reference_text(const Reference& reference, std::string_view like = {});

// `Data!` of `Data!A1`, or else nothing.
inline std::string_view sheet_prefix(std::string_view subject) { return subject.substr(0, subject.rfind('!') + 1); }

// All of the lines that `part` has a share in, with the last line end.
std::string_view whole_lines(std::string_view text, std::string_view part);

}  // namespace sheaf
