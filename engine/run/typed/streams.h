// Fetches the elements that a block of steps reads, from arrays, cells and sequences.
#pragma once

#include "engine/run/loop.h"
#include "engine/run/typed/program.h"

namespace sheaf::typed {

// The cells that a stream over a fill's reference reads in those steps. Nothing if some lie off the sheet.
std::optional<Range> cells_of(const Stream& stream, const Loop& loop, int64_t first, int count);

// Gives the address of `count` doubles if the stream has a tag, and otherwise of borrowed Values. They lie in `room`,
// which has space for Values, or where they are stored if the cells cannot change meanwhile. Null if a cell is pending.
const void* fetch(const Stream& stream, const Loop& loop, int64_t first, int count, const CellSource& cells,
                  bool may_cells_change, void* room);

}  // namespace sheaf::typed
