// sheaf edit and :edit.
#include <fmt/format.h>

#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    kFile,
    {"--set CELL=input", "Type an input or a formula into a cell, a range or a named range", Arity::repeated},
    {"--insert RANGE", "Insert whole rows or columns in that place, as in Data!5:6 or C:C", Arity::repeated},
    {"--delete RANGE", "Delete whole rows or columns", Arity::repeated},
    {"--rename OLD=NEW", "Rename a sheet, a named range or a named function", Arity::repeated},
    {"--out FILE", "Write this file, and leave the first as it is"},
    {"--force", "Replace that file if it exists"},
};

bool is_operation(const Argument& argument) {
  return std::ranges::any_of(kOptions, [&](const Option& option) {
    return option.name() == argument.option && option.arity == Arity::repeated;
  });
}

void rename(Session& session, std::string_view names) {
  // The old name of a sheet may hold an = too.
  size_t equals = names.find('=');
  if (equals == std::string_view::npos)
    throw UsageError(fmt::format("--rename takes OLD=NEW, not \"{}\"", visible(names)));
  for (size_t next = equals; next != std::string_view::npos; next = names.find('=', next + 1)) {
    if (visible(names) == names && session.workbook().find_sheet(names.substr(0, next))) equals = next;
  }
  session.rename(names.substr(0, equals), names.substr(equals + 1));
}

void carry_out(Session& session, const std::vector<Argument>& arguments) {
  session.as_one_edit([&] {
    for (const auto& [option, value] : arguments) {
      if (option == "--insert") session.insert(value);
      if (option == "--delete") session.remove(value);
      if (option == "--rename") rename(session, value);
      if (option != "--set") continue;
      const auto [cells, input] = setting_from(value, session.workbook(), session.sheet());
      session.type(cells, input);
    }
  });
}

Status run(Invocation& invocation) {
  if (std::ranges::none_of(invocation.arguments(), is_operation)) {
    throw UsageError("say what to change, with --set, --insert, --delete or --rename");
  }
  if (invocation.in_repl()) {
    if (invocation.has("--out") || invocation.has("--force"))
      throw UsageError(":edit changes the open workbook, and :save writes it");
    carry_out(invocation.session(), invocation.arguments());
    return Status::success;
  }

  const std::string path = invocation.path();
  const std::string out = invocation.text("--out").value_or(path);
  if (out == path && (file_type(path) == FileType::csv || file_type(path) == FileType::tsv)) {
    throw FileError(path, "only .sheet and xlsx files are edited in place; --out names a new file");
  }
  if (out != path && file_exists(out) && !invocation.has("--force")) {
    throw FileError(out, "the file exists; add --force to replace it");
  }
  Session session = invocation.open_to_edit(path, /*history=*/0);
  carry_out(session, invocation.arguments());
  print_notices(session);
  for (const std::string& notice :
       session.save(out, invocation.has("--force") ? Overwrite::other_files : Overwrite::own_file)) {
    print_note(fmt::format("{}: {}", out, notice));
  }
  return Status::success;
}

}  // namespace

Command edit_command() {
  return {"edit",
          "Set cells, insert and delete rows and columns, and rename, with references following",
          "sheaf edit sheets/loan.sheet --insert 2:2 --set 'A2=Fee' --rename yearly_rate=apr --out changed.sheet",
          kOptions,
          Common::calculating,
          run,
          ":edit OPERATION..."};
}

}  // namespace sheaf::cli
