// A block of cells on its way to another place: copied, cut, read from the clipboard, or about to be filled.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/edit/session.h"

namespace sheaf {

// It holds nothing of the workbook, so it outlives any edit.
class Clip {
 public:
  // A spill's cells are taken as values unless its formula is taken too.
  static Clip copy(Workbook& workbook, const Range& cells);
  // Clears the cells, and their formulas keep their references wherever they land. Throws FileError if a formula reads
  // one of the cells, since it would not follow.
  static Clip cut(Session& session, const Range& cells);
  // Tab-separated cells, with formulas as they read when pasted at `corner`. Throws FileError for one that is broken.
  static Clip read(std::string_view text, const Workbook& workbook, Cell corner);

  // One edit. The block is repeated as often as it fits into the target, and at least once. Gives the cells it covers.
  Range paste(Session& session, Range target) const;

 private:
  explicit Clip(const Range& source);

  std::string& input_at(Cell cell);
  void paste_inputs(Session& session, const Range& target) const;
  void paste_formulas(Session& session, const Range& target) const;

  Range source_;
  std::vector<std::string> inputs_;  // row by row, as a .sheet file spells them
  std::vector<FormulaRun> formulas_;
  bool keeps_references_ = false;
};

enum class FillDirection : uint8_t { down, right };

// Pastes the first row or column over the rest. If there is no rest, pastes the one before the cells over them.
void fill_cells(Session& session, const Range& cells, FillDirection direction);

}  // namespace sheaf
