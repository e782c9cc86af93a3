#include <fmt/core.h>

#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "engine/formats/save.h"
#include "engine/tools/test/saved_results.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    kFile,
    {"OUT", "The file to write: .sheet, .xlsx, .csv, .tsv or .json", Arity::one, Need::required},
    {"--force", "Replace OUT if it exists"},
    {"--expect", "In a .sheet file, pin the present results as expectations"},
    {"--sheet NAME", "The sheet for a CSV or TSV file, if not the first"},
};

Status run(Invocation& invocation) {
  const std::string out = *invocation.text("OUT");
  const auto type = file_type(out);
  const auto sheet_name = invocation.text("--sheet");
  if (invocation.has("--expect") && type != FileType::sheet) throw UsageError("--expect needs a .sheet file to write");
  if (sheet_name && type != FileType::csv && type != FileType::tsv)
    throw UsageError("--sheet needs a .csv or .tsv file to write");
  if (file_exists(out) && !invocation.has("--force"))
    throw FileError(out, "the file exists; add --force to replace it");

  Document& document = invocation.document();
  const auto sheet = sheet_name ? document.workbook.find_sheet(*sheet_name) : 0;
  if (!sheet) throw UsageError(fmt::format("there is no sheet named {}", *sheet_name));
  if (invocation.has("--expect")) pin_results(document);
  const Saved saved = save(document, out, *sheet);
  write_file(out, saved.bytes);
  for (const std::string& notice : saved.notices) print_note(fmt::format("{}: {}", out, notice));
  if (type != FileType::sheet) note_stored_values(document.workbook);
  return Status::success;
}

}  // namespace

Command convert_command() {
  return {"convert",
          "Write a workbook in another format",
          "sheaf convert sheets/loan.sheet loan.xlsx\nsheaf convert loan.xlsx pinned.sheet --expect\n"
          "sheaf convert loan.xlsx schedule.csv --sheet Schedule --force",
          kOptions,
          Common::calculating,
          run};
}

}  // namespace sheaf::cli
