// Prints values and sheets in the format that --format asks for, and the results of tests.
#pragma once

#include "apps/cli/command.h"
#include "engine/tools/test/test.h"

namespace sheaf::cli {

enum class OutputFormat { table, csv, tsv, json, markdown };

OutputFormat output_format(const Invocation& invocation, OutputFormat by_default = OutputFormat::table);

// A single value or an array.
void print_value(const Workbook& workbook, const Value& value, OutputFormat format = OutputFormat::table);
// A formula's result. On a terminal, a table of a range has its row numbers and column letters.
void print_result(Workbook& workbook, const FormulaPtr& formula, OutputFormat format);
void print_sheet(Workbook& workbook, int sheet, OutputFormat format = OutputFormat::table);
// Every sheet. As CSV, which holds one, the first.
void print_workbook(Workbook& workbook, OutputFormat format = OutputFormat::table);
// Names the cells whose stored results stood in for formulas that cannot be calculated offline.
void note_stored_values(Workbook& workbook);

// What failed or was skipped, and why.
void print_unpassed(const TestSuite& suite);
// The closing line. It is a failure to have found nothing to test.
Status print_summary(std::span<const TestSuite> suites);

}  // namespace sheaf::cli
