// Calculates a workbook once for each row of a CSV stream, on all cores and in bounded memory.
//
// Each worker edits a copy of the workbook, so a scenario costs only what depends on its cells. A result depends on its
// own row alone, and never on the rows before it or on the number of threads.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/formats/csv/stream.h"

namespace sheaf {

struct ShownFormula {
  std::string name;
  FormulaPtr formula;
};

struct SweepOptions {
  std::string path;  // of the scenarios, for messages
  std::vector<ShownFormula> shown;
  std::vector<std::string> labels;  // columns that are copied to the output and set no cell
  bool json = false;                // an object a line, and not CSV
  bool header = true;
  std::function<void(const std::string& notice)> on_notice;  // is told of what seems a mistake, from any thread
};

// Takes whole lines of output in order, with the count of scenarios done. It is called by one thread at a time.
using SweepSink = std::function<void(std::string_view lines, int64_t done)>;

// The first record names the cells. Throws FileError at a bad record, after giving the results of all before it.
void sweep(Workbook& workbook, CsvStream& scenarios, const SweepOptions& options, const SweepSink& sink);

// The same on values in hand, which run row by row. Gives a single value or an array for each row and shown formula.
std::vector<Value> sweep_values(Workbook& workbook, std::span<const std::string> columns, std::span<const Value> rows,
                                const SweepOptions& options);

}  // namespace sheaf
