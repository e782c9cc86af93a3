// Translates the formulas of Excel and LibreOffice into Sheets' language, so that the engine knows one dialect.
//
// Three steps each give text. The first respells the tokens that Sheets' grammar lacks (respell.h), the second the
// functions and operators that mean something else (functions.cpp), and the third the way that arrays are calculated
// (arrays.cpp). Where Sheets has no spelling for a meaning, the whole formula gives an error that names the construct.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/formats/xlsx/excel/respell.h"
#include "engine/grid/workbook.h"

namespace sheaf::xlsx {

// How Excel calculates a formula.
struct Evaluation {
  enum class Kind : uint8_t {
    ordinary,       // it gives one value, and a range where one value is needed is intersected
    unsaved,        // the same, but no spreadsheet has saved the file, so it is left to spill
    classic_array,  // entered with Ctrl-Shift-Enter, it fills `size` and no more
    dynamic_array,  // it spills
    definition,     // of a name
  };
  Kind kind = Kind::ordinary;
  Size size{1, 1};
};

struct Translated {
  FormulaPtr formula;
  bool can_be_filled = true;  // whether other cells may share it
};

class Translator {
 public:
  explicit Translator(Workbook& workbook) : names(workbook), workbook_(workbook) {}

  // `text` is as the file has it, for the cell at `written_for`.
  Translated translate(std::string_view text, Position written_for, Cell cell, Evaluation evaluation);
  // Once all cells are read: gives the formulas whose spills are referred to, as in B1#, their names.
  void name_spills();

  Respeller names;

 private:
  std::string spill_name(Cell anchor);

  Workbook& workbook_;
  std::set<Cell> spills_;
};

inline constexpr std::string_view kNoSpelling = "Sheets has no spelling for ";

// A formula that keeps its source and gives #ERROR! for that cause, even under an IFERROR of its own.
FormulaPtr refusal(std::string_view source, Position origin, std::string_view cause);

// For "precision as displayed": rounds each formula to the places that its cell's format shows.
void round_as_shown(Workbook& workbook, int sheet);

// The steps. They throw Untranslatable.
using SpillNamer = std::function<std::string(const SyntaxNode& anchor)>;
std::string translate_functions(const Formula& formula, const Workbook& workbook, const SpillNamer& name_of_spill);
std::string translate_arrays(const Formula& formula, const Workbook& workbook, int sheet, Evaluation evaluation);
// Whether a function must keep its _xlfn. prefix until the second step, as Sheets' own would mean something else.
bool has_translation(std::string_view function);

// The formula's source with each node's text offered to `rewrite`, from the leaves up. That is given the new texts of
// the node's children, which it may change, and gives nothing to keep the node around them.
using NodeRewriter = std::function<std::optional<std::string>(const SyntaxNode&, std::vector<std::string>& children)>;
std::string rewrite_nodes(const Formula& formula, const NodeRewriter& rewrite);
// The node's own source around those texts.
std::string with_children(const Formula& formula, const SyntaxNode& node, const std::vector<std::string>& children);

}  // namespace sheaf::xlsx
