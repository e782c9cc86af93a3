// sheaf convert.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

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
    {"OUT", "The file to write: .sheet, .xlsx, .csv, .tsv or .json; - is standard output", Arity::one, Need::required},
    {"--to sheet|xlsx|csv|tsv|json", "The format for standard output"},
    {"--force", "Replace OUT if it exists"},
    {"--expect", "In a .sheet file, pin the present results as expectations"},
    {"--sheet NAME", "The sheet for a CSV or TSV file, if not the first"},
};

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

// The name whose ending says the format.
std::string name_to_write(const Invocation& invocation) {
  std::string out = *invocation.text("OUT");
  const std::optional<std::string> format = invocation.text("--to");
  if (out != "-") {
    if (format && !has_ending(out, '.' + *format))
      throw UsageError(fmt::format("--to {} needs - or a .{} file to write", *format, *format));
    return out;
  }
  if (!format) throw UsageError("to write to standard output, name the format, as in --to sheet");
  if (format == "xlsx" && terminal_size()) throw UsageError("an xlsx file is no text; send it to a pipe or a file");
  return "output." + *format;
}

// What is lost in a new file can be had from the old one, but not if it takes that one's place.
void require_lossless(const Document& document, const Saved& saved, const std::string& path) {
  std::vector<std::string> losses = saved.notices;
  if (saved.is_respelt) losses.emplace_back("some fields would be spelt anew");
  const auto is_another = [&](const std::string& file) { return !is_same_file(file, path); };
  if (std::ranges::any_of(document.files, is_another))
    losses.emplace_back("the files that it names would be copied into it");
  if (losses.empty()) return;
  throw FileError(path,
                  fmt::format("converting it onto itself would lose something ({}); use `sheaf edit` or `sheaf fmt`, "
                              "or convert it to another name and move that here",
                              fmt::join(losses, "; ")));
}

Status run(Invocation& invocation) {
  const std::string in = invocation.path(), out = name_to_write(invocation);
  const bool is_printed = invocation.text("OUT") == "-";
  const auto type = file_type(out);
  const auto sheet_name = invocation.text("--sheet");
  if (invocation.has("--expect") && type != FileType::sheet) throw UsageError("--expect needs a .sheet file to write");
  if (sheet_name && type != FileType::csv && type != FileType::tsv)
    throw UsageError("--sheet needs a .csv or .tsv file to write");
  if (!is_printed && file_exists(out) && !invocation.has("--force"))
    throw FileError(out, "the file exists; add --force to replace it");

  const std::string bytes = read_file(in);
  invocation.set_loader([&](const std::string& path) { return path == in ? bytes : read_file(path); });
  Document& document = invocation.document();
  const auto sheet = sheet_name ? document.workbook.find_sheet(*sheet_name) : 0;
  if (!sheet) throw UsageError(fmt::format("there is no sheet named {}", *sheet_name));
  if (invocation.has("--expect")) pin_results(document);
  const Saved saved = save(document, out, *sheet, {in, bytes, invocation.text("--encoding")});

  if (is_printed) {
    print(saved.bytes);
  } else if (is_same_file(in, out)) {
    require_lossless(document, saved, out);
    update_file(out, bytes, saved.bytes);
  } else if (std::ranges::any_of(document.files, [&](const std::string& file) { return is_same_file(file, out); })) {
    throw FileError(out, fmt::format("{} reads this file; convert it to another name, and move that here", in));
  } else {
    (invocation.has("--force") ? write_file : create_file)(out, saved.bytes);
  }
  for (const std::string& notice : saved.notices) print_note(fmt::format("{}: {}", is_printed ? in : out, notice));
  if (type != FileType::sheet) note_stored_values(document.workbook);
  return Status::success;
}

}  // namespace

Command convert_command() {
  return {"convert",
          "Write a workbook in another format",
          "sheaf convert sheets/loan.sheet loan.xlsx\nsheaf convert loan.xlsx pinned.sheet --expect\n"
          "sheaf convert loan.xlsx schedule.csv --sheet Schedule --force\nsheaf convert loan.xlsx - --to sheet",
          kOptions,
          Common::calculating,
          run};
}

}  // namespace sheaf::cli
