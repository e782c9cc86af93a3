// One part of a document as it was before an edit. Putting it back is an ordinary edit of the workbook, so undoing
// costs what the edit did, and only what depends on that part is calculated again.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/formats/document.h"

namespace sheaf {

struct Snapshot {
  // May be called once. Gives a snapshot of what it has replaced, which redoes the edit.
  std::function<Snapshot(Document&)> restore;
};

// Restores them from the last to the first, and gives the snapshots that take that back in the same way.
std::vector<Snapshot> restore_all(std::vector<Snapshot> snapshots, Document& document);

// The inputs and formulas of some cells, and how far their sheet reaches.
Snapshot snapshot_cells(const Workbook& workbook, const Range& cells);
// Their formats. If one edit changes both, this must be the earlier snapshot, as it also rewrites inputs.
Snapshot snapshot_formats(const Workbook& workbook, const Range& cells);

// Each of these also serves for one that does not exist yet.
Snapshot snapshot_sheet(const Workbook& workbook, std::string name);
Snapshot snapshot_function(const Workbook& workbook, std::string name);
Snapshot snapshot_name(const Workbook& workbook, std::string name, int scope);

Snapshot snapshot_functions(const Workbook& workbook);
// The time zone, iteration, and the declared size of a sheet.
Snapshot snapshot_settings(const Workbook& workbook, int sheet);
// The expectations after the first `kept`.
Snapshot snapshot_expectations(const Document& document, size_t kept);

}  // namespace sheaf
