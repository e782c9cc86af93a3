#include "apps/cli/watch.h"

#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "apps/cli/activity.h"
#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"

namespace sheaf::cli {
namespace {

// Asking a few times a second works on every file system, and however an editor saves.
constexpr useconds_t kPause = 150'000;

// All zero for a file that is missing.
using Stamp = std::tuple<ino_t, off_t, time_t, long>;

Stamp stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

std::vector<std::string> listing(const Invocation& invocation) {
  try {
    return find_files(invocation.texts("PATH"), {".sheet", ".xlsx"});
  } catch (const FileError&) {
    return {};
  }
}

}  // namespace

void watch(const Command& command, const std::vector<Argument>& arguments, std::optional<double> timeout) {
  while (true) {
    std::map<std::string, Stamp> stamps;
    Invocation invocation(arguments);
    invocation.set_loader([&](const std::string& path) {
      stamps.try_emplace(path, stamp_of(path));
      return read_file(path);
    });
    const std::vector<std::string> listed = listing(invocation);
    clear_screen();
    if (!supervise([&] { return command.run(invocation); }, timeout, IfStuck::wait)) return;
    print_note("Watching for changes. Ctrl-C stops.", Style::dim);

    const auto changed = [](const auto& file) { return stamp_of(file.first) != file.second; };
    while (std::ranges::none_of(stamps, changed) && listing(invocation) == listed) usleep(kPause);
    usleep(kPause);  // lets the writer finish
  }
}

}  // namespace sheaf::cli
