// A .sheet file's text as the tools see it beside its workbook: each statement with its sheet, and each formula bound,
// with its place in the text. Statements that are broken are given too, as far as they could be read.
#pragma once

#include <functional>

#include "engine/compile/binder.h"
#include "engine/formats/sheet/statement.h"

namespace sheaf {

// An input or a formula, and the cells that it is typed into.
struct Passage {
  // In a table a bar is written \|, and in a quoted field of a pasted one a quote is doubled.
  enum class Escapes : uint8_t { none, bars, quotes };

  std::string_view text;  // a view into the file; of a formula, without its `=`
  bool is_formula = true;
  std::optional<Range> cells;  // none for a definition or an expectation
  bool is_field = false;       // of a table
  Escapes escapes = Escapes::none;
};

// A statement whose `cells` have their sheet.
struct PlacedStatement : Statement {
  int section = 0;  // what a reference without a sheet means in it
  bool is_above_headers = false;

  // As `section`, but the formulas of a statement for cells are on the sheet of those.
  int home() const { return kind == StatementKind::name ? section : cells.sheet; }
  // Whether it is one of those that make Sheet1 exist without a header.
  bool opens_first_sheet() const;
  std::vector<Passage> passages() const;
  // A definition's name, without the sheet that it belongs to.
  std::string_view name() const { return subject.substr(subject.rfind('!') + 1); }
};

// A passage's formula with the meanings of its names. One that does not parse has a Formula::fault.
class ParsedPassage {
 public:
  // `conventions` are those that the file is spelt in, by default the workbook's.
  ParsedPassage(const Workbook& workbook, const PlacedStatement& statement, const Passage& passage,
                const Conventions* conventions = nullptr);
  ParsedPassage(const ParsedPassage&) = delete;

  const Formula& formula() const { return *formula_; }
  const BoundFormula& bound() const { return bound_; }
  // The part of the file that a span of the formula stands for.
  std::string_view in_file(Span span) const;
  // Where a variable is bound, in the formula or among the function's parameters.
  std::string_view declaration_of(int binding) const;

 private:
  Passage passage_;
  std::span<const std::string_view> written_parameters_;
  std::vector<std::string> parameters_;
  FormulaPtr formula_;
  BoundFormula bound_;
};

// Visits the statements in their order. Throws Interrupted once the workbook's Control says to stop.
void for_each_statement(const Workbook& workbook, const Source& source,
                        const std::function<void(const PlacedStatement&)>& visit);

// Whether an offset lies in a part of the text, or at its end.
inline bool touches(std::string_view part, const char* at) {
  return part.data() <= at && at <= part.data() + part.size();
}

}  // namespace sheaf
